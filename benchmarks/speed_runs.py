"""The timed processes of `benchmarks.speed`."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from evenhand import claims
from evenhand.claims.formats import jsonl
from evenhand.claims.schema import Article
from training.splits import split_of


class Cost(NamedTuple):
    sentences: int
    seconds: float
    cpu_seconds: float
    gigabytes: float


class Run(NamedTuple):
    cost: Cost
    articles: list[Article]


def timed(command: Sequence[object], sentences: int = 0) -> Cost:
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"This failed: {child.args}")
    peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return Cost(sentences, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak)


class Bench:
    def __init__(self, data: Path, folder: Path, stock_every: int) -> None:
        self._folder, self._stock_every = folder, stock_every
        self.costs: dict[str, Cost] = {}
        news = [each for each in claims.read(data / "news.jsonl") if split_of(each.id) == "test"]
        self.articles: list[Article] = [*claims.read(data / "swiss.jsonl"), *news]

    @cached_property
    def usual(self) -> Run:
        self.detect("the first ever, converting", self.articles[:1])
        return self.detect("detect", self.articles)

    def detect(
        self, name: str, articles: Sequence[Article], *flags: object, kill_first: bool = False
    ) -> Run:
        out = self._folder / f"out-{len(self.costs)}.jsonl"
        command = [sys.executable, "-m", "evenhand", "claims", "detect", self._file(articles)]
        command = list(map(str, [*command, "--out", out, "--device", "cpu", *flags]))
        if kill_first:
            _kill_at_work(command, Path(f"{out}.partial") / "finished.sqlite")
        self.costs[name] = timed(command, _count(articles))
        return Run(self.costs[name], list(claims.read(out)))

    def stock(self, task: str) -> Cost:
        return self._inside(task, task, self.articles, self._stock_every)

    def head_alone(self, articles: Sequence[Article]) -> Cost:
        return self._inside("reading and writing alone", "head", articles)

    def _inside(self, name: str, task: str, articles: Sequence[Article], *more: object) -> Cost:
        """Timed by the process itself, without its start."""
        file = self._file(articles)
        whole = timed([sys.executable, "-m", "benchmarks.speed_inside", task, file, *more])
        self.costs[name] = Cost(*json.loads(file.with_suffix(".json").read_text()), whole.gigabytes)
        return self.costs[name]

    def _file(self, articles: Sequence[Article]) -> Path:
        jsonl.write(articles, path := self._folder / "in.jsonl")
        return path


def _count(articles: Sequence[Article]) -> int:
    return sum(len(article.sentence_spans()) for article in articles)


def _kill_at_work(command: list[str], journal: Path) -> None:
    with subprocess.Popen(command) as child:
        while child.poll() is None:
            time.sleep(0.5)
            address = f"{journal.as_uri()}?mode=ro"
            with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
                if database.execute("SELECT 1 FROM chunks").fetchone():
                    return child.kill()
    sys.exit("It ended before it could be killed.")


def reworded(article: Article, copy: int) -> Article:
    """With two words of each sentence swapped, so that nothing is remembered from another copy."""
    text = article.text
    for start, end in article.sentence_spans():
        words = text[start:end].split(" ")
        if len(words) > 3:
            n = 1 + copy % (len(words) - 3)
            words[n : n + 2] = words[n + 1], words[n]
        text = text[:start] + " ".join(words) + text[end:]
    return article.model_copy(update={"id": f"{article.id}-{copy}", "text": text})


def compare_flags(exact: Run, fast: Run) -> str:
    true, found = (
        {(a.id, claim.start) for a in run.articles for claim in a.claims or [] if claim.score}
        for run in (exact, fast)
    )
    return f"{len(true)}; the fast path misses {len(true - found)} and adds {len(found - true)}"


def differences(first: Run, second: Run) -> str:
    pairs = list(
        zip(*(sorted(r.articles, key=lambda a: a.id) for r in (first, second)), strict=True)
    )
    differing, largest = 0, 0.0
    for pair in pairs:
        records = [article.to_dict() for article in pair]
        scores = [[claim.pop("score", 0) for claim in record["claims"]] for record in records]
        differing += records[0] != records[1]
        largest = max([largest, *(abs(a - b) for a, b in zip(*scores, strict=False))])
    return f"{differing} of {len(pairs):,} articles differ; scores by at most {largest:.0e}"
