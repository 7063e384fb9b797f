"""A project behind its server, used as the page uses it. The people are fictional."""

import shutil
import time
from uuid import uuid4

from fastapi.testclient import TestClient

from evenhand import claims
from evenhand.claims.formats.hints import Hints
from evenhand.claims.project.opening import open_project
from evenhand.claims.review.add_files import add_files, read_files
from evenhand.claims.review.detectors import Detectors, RuntimeOptions
from evenhand.claims.review.jobs import Jobs
from evenhand.claims.review.server import create_app
from tests.toy import TINY_ENCODER, write_jsonl

ADDRESS = "http://127.0.0.1:8642"
SENTENCES = ["Brandl will Busse.", "Özoğuz will Parks.", "Weidner sah Busse.", "Sie will mehr."]
TEXT = " ".join(SENTENCES)


def span(sentence):
    start = TEXT.index(SENTENCES[sentence])
    return {"start": start, "end": start + len(SENTENCES[sentence])}


def detected(name, scores=None, model="model", actors=("Brandl", "Özoğuz", "Weidner", "Weidner")):
    """`scores` has one for each sentence that is suggested."""
    found = [
        span(sentence) | {"score": score, "actor": actors[sentence]}
        for sentence, score in ({0: 0.9, 2: 0.6} if scores is None else scores).items()
    ]
    codings = [{"coder": model, "kind": "predicted", "model": {"method": "standard"}}]
    return {"id": str(name), "text": f"{TEXT}\n\nText {name}", "claims": found, "codings": codings}


class Office:
    def __init__(self, folder, path=None):
        self.folder, self.project = folder, open_project(path or folder / "p.evenhand")
        (folder / "scratch").mkdir()
        self.detectors = Detectors(self.project, RuntimeOptions("cpu", embedder=str(TINY_ENCODER)))
        app = create_app(self.detectors, Jobs(), folder / "scratch")
        self.client = TestClient(app, ADDRESS)

    def add(self, *records):
        return self.add_file(write_jsonl(self.folder / "a.jsonl", records))

    def add_file(self, path):
        return add_files(self.project, read_files([path], Hints()), "Ada")

    def add_table(self, content):
        (path := self.folder / "table.csv").write_text(content, encoding="utf-8")
        return self.add_file(path)

    def copy(self, name):
        """The project on a colleague's computer."""
        (folder := self.folder / name).mkdir()
        return Office(folder, shutil.copyfile(self.project.path, folder / f"{name}.evenhand"))

    def merge(self, *others):
        return " ".join(self.add_file(other.project.path) for other in others)

    def undo(self, title=""):
        """The latest step in the history whose title begins so."""
        steps = self.call("GET", "steps")
        step = next(each for each in steps if each["live"] and each["title"].startswith(title))
        return self.call("DELETE", f"steps/{step['id']}")["message"]

    def undo_step(self, number, step, **options):
        return self.call("DELETE", f"articles/{number}/steps/{step}", name=str(uuid4()), **options)

    def download(self, suffix, **query):
        job = self.job("jobs/export", suffix=suffix, **query)
        path = self.folder / f"export-{uuid4()}.{suffix}"
        path.write_bytes(self.client.get(f"/results/{job['result']}").content)
        return path

    def coded(self, *keys):
        """These keys of every claim by a person."""
        return [
            tuple(getattr(claim, key) for key in keys)
            for article in self.corpus().values()
            for coding, claim in article.coded_claims()
            if coding.kind == "reference"
        ]

    def call(self, method, path, status=200, json=None, coder="Ada", **query):
        params = {"coder": coder, **query}
        response = self.client.request(method, f"/api/{path}", params=params, json=json)
        assert response.status_code == status, response.text
        return response.json()

    def open(self, number, coder="Ada"):
        return self.call("GET", f"articles/{number}", coder=coder)

    def queue(self, name, **query):
        return [each["number"] for each in self.call("GET", f"queues/{name}", **query)["articles"]]

    def step(self, number, *changes, name=None, **options):
        step = {"name": name or str(uuid4()), "changes": list(changes)}
        return self.call("POST", f"articles/{number}/steps", json=step, **options)

    def code(self, number, sentences, coder="Ada", finish=True, **fields):
        """Reject every suggestion, and mark these sentences."""
        changes = [change(each, "rejected") for each in self.open(number, coder)["claims"]]
        changes += [added(**span(sentence), **fields) for sentence in sentences]
        return self.step(number, *changes, *[FINISH] * finish, coder=coder)

    def job(self, path, **query):
        number = self.call("POST", path, **query)["number"]
        while True:
            job = next(j for j in self.call("GET", "jobs").values() if j["number"] == number)
            if job["state"] != "running":
                return job
            time.sleep(0.02)

    def corpus(self):
        return {article.id: article for article in claims.read(self.project.path)}


FINISH = {"subject": "article", "verdict": "finished"}


def change(shown, verdict="accepted", **edit):
    return {"subject": shown["key"], "after": shown["decision"], "verdict": verdict, "edit": edit}


def added(**edit):
    return {"subject": f"added-{uuid4()}", "verdict": "accepted", "edit": edit}


def statuses(article):
    return [(each["claim"]["start"], each["status"]) for each in article["claims"]]
