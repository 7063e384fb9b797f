"""How long the review page waits for the server in a large project.

    python -m benchmarks.review CORPUS

The coded articles of CORPUS are repeated, each copy with a text and actors of its own, up to
--articles. Their claims stand in for a detector's suggestions, and the first --finished articles
have them as a person's coding too.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from evenhand import claims
from evenhand.claims.corpus import Corpus
from evenhand.claims.project.history import Step
from evenhand.claims.project.opening import open_project
from evenhand.claims.review.add_articles import add_articles
from evenhand.claims.review.random_sample import draw_sample
from evenhand.claims.schema import Article, Coding
from evenhand.report import Report, Table


def copies(originals: list[Article], size: int, finished: int) -> Iterator[Article]:
    generator = random.Random(0)
    for number, article in enumerate(islice(cycle(originals), size)):
        codings = [Coding(coder="Ada")] * (number < finished)
        codings.append(Coding(coder="model", kind="predicted"))
        coded = [
            claim.model_copy(
                update={
                    "actor": f"{claim.actor or 'Sprecherin'} {number % 100}",
                    "categories": [f"Concept {(number + place) % 50}"],
                    "coder": coding.coder,
                    "score": generator.random() if coding.kind == "predicted" else None,
                }
            )
            for coding in codings
            for place, claim in enumerate(article.claims or [])
        ]
        own = {"id": f"copy-{number}", "text": f"{article.text} {number}", "group": None}
        yield article.model_copy(update=own | {"claims": coded, "codings": codings})


class Client:
    def __init__(self, address: str) -> None:
        self.connection = HTTPConnection(address.split("/")[2])
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._steps = count()

    def call(self, label: str, method: str, path: str, body: bytes | None = None) -> Any:
        path += "&" if "?" in path else "?"
        started = time.perf_counter()
        headers = {"Content-Type": "application/json"}
        self.connection.request(method, f"/api/{path}coder=Ada", body, headers)
        response = self.connection.getresponse()
        answer = json.load(response)
        self.seconds[label].append(time.perf_counter() - started)
        assert response.status == 200, answer
        return answer

    def review(self, number: int, when: str = "") -> None:
        article = self.call(f"Open an article{when}", "GET", f"articles/{number}")
        for claim in [each for each in article["claims"] if each["status"] == "open"][:1]:
            changes = [{"subject": claim["key"], "verdict": "accepted", "edit": {"polarity": 1}}]
            step = json.dumps({"name": f"step-{next(self._steps)}", "changes": changes}).encode()
            self.call(f"Save a decision{when}", "POST", f"articles/{number}/steps", step)


def measure(client: Client, size: int, more: bytes) -> None:
    generator = random.Random(1)  # with the seed of the sample, it would meet no suggestions
    for _ in range(300):
        client.review(generator.randint(1, size))
    for _ in range(30):
        for queue in ("uncertain", "rare", "sample", "second"):
            client.call(f"List the queue '{queue}'", "GET", f"queues/{queue}")
        client.call("Search the titles", "GET", "queues/all?search=nirgendwo")
        client.call("Complete an actor", "GET", "names/actor?typed=s")
        client.call("List suggestions by score", "GET", "statements?lowest=0.9")
    actors = [each["name"] for each in client.call("List the actors", "GET", "actors")["actors"]]
    for start in range(0, len(actors) - 9, 10):
        merger = json.dumps({"keys": actors[start : start + 10], "into": actors[start]}).encode()
        step = client.call("Merge ten of the most quoted actors", "POST", "actors/merge", merger)
    client.call("Undo a merge", "DELETE", f"steps/{step['step']}")
    client.call("Show the project page", "GET", "project")
    with tempfile.TemporaryFile(dir=".", buffering=0) as file:
        for _ in range(300):
            started = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            client.seconds["The disk alone: flush 4 kB"].append(time.perf_counter() - started)
    client.call("", "PUT", "uploads/0?name=more.jsonl", more)
    client.call("", "POST", "uploads/0/articles")
    while client.call("", "GET", "jobs")["files"]["state"] == "running":
        client.review(generator.randint(1, size), ", during an import")
        time.sleep(0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--articles", type=int, default=50_000)
    parser.add_argument("--finished", type=int, default=5_000)
    arguments = parser.parse_args()
    originals, size = list(claims.read(arguments.corpus)), arguments.articles
    later = islice(copies(originals, size + 2000, 0), size, None)
    more = "\n".join(json.dumps(article.to_dict()) for article in later).encode()
    with tempfile.TemporaryDirectory(dir=".") as folder:
        project, started = open_project(Path(folder) / "large"), time.process_time()
        corpus = Corpus(lambda: copies(originals, size, arguments.finished), size)
        add_articles(project, corpus, Step("file", "Ada", "Added the articles"))
        draw_sample(project, 500, seed=0)
        summary = (
            f"{size:,} articles with {project.value('SELECT sum(claims) FROM readings'):,} "
            f"suggestions, {project.path.stat().st_size / 1e6:.0f} MB, added in "
            f"{time.process_time() - started:.0f} s of CPU time."
        )
        command = ["-m", "evenhand", "claims", "review", project.path, "--no-browser", "--port=0"]
        with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as server:
            try:
                client = Client(server.stdout.readline().decode().split()[-1])
                with closing(client.connection):
                    client.call("", "GET", "project")
                    measure(client, size, more)
            finally:
                server.terminate()
    rows = [
        [label, len(times), *(round(1000 * x) for x in np.percentile(times, [50, 95, 100]))]
        for label, times in client.seconds.items()
        if label
    ]
    table = Table("Milliseconds, over HTTP", ["Request", "Times", "Median", "95%", "Most"], rows)
    print(Report("Review", [summary], [table], {}))


if __name__ == "__main__":
    main()
