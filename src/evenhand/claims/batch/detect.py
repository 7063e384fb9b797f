"""Detect from a corpus to a file. What is finished lasts in OUT.partial until all of it is."""

import errno
import hashlib
import json
import logging
import sqlite3
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path
from typing import NamedTuple, Protocol

from evenhand.claims.actors.affiliations import Affiliations
from evenhand.claims.coder import Coder, chunks, code_articles, log_tally
from evenhand.claims.corpus import Corpus
from evenhand.claims.labelling import labelled
from evenhand.claims.languages import warn_of_other_languages
from evenhand.claims.schema import Article, dumped, loaded
from evenhand.claims.stance.stance_coder import StanceCoder
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import has_begun, work_folder

log = logging.getLogger(__name__)


class Result(NamedTuple):
    number: int  # of the chunk
    articles: bytes
    tally: Counter[str]


Results = Generator[Result, None, None]
Numbered = Iterable[tuple[int, list[Article]]]


def packed(chunk: Iterable[Article]) -> bytes:
    return "\n".join(map(dumped, chunk)).encode()


def unpacked(content: bytes) -> list[Article]:
    return list(map(loaded, content.split(b"\n")))


@dataclass
class DetectJob:
    """What is to be done to each chunk, in a form that can be sent to another machine."""

    coder: Coder
    device: str | None = None  # by which a cluster shares out its GPUs

    def manifest(self, corpus: Corpus) -> dict[str, object]:
        """Return all that the output depends on. The engine, machine and release may change."""
        return {
            "job": "claims detect",
            "input": _digest(map(packed, chunks(corpus))),
            **self.coder.info.manifest,
        }

    def results(self, numbered: Numbered) -> Results:
        """Code the chunks in this process. The models are loaded for the first call, and kept."""
        tally = Counter[str]()
        ours, theirs = tee(numbered)
        coded = code_articles(self.coder, (each for _, chunk in theirs for each in chunk), tally)
        with closing(coded):
            for number, chunk in ours:
                yield Result(number, packed(islice(coded, len(chunk))), tally.copy())
                tally.clear()


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            "CREATE TABLE IF NOT EXISTS chunks (number INTEGER PRIMARY KEY, tally TEXT, articles)"
        )

    def add(self, result: Result) -> None:
        row = result.number, json.dumps(result.tally), result.articles
        with self._database:
            self._database.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?)", row)

    def numbers(self) -> set[int]:
        return {number for (number,) in self._database.execute("SELECT number FROM chunks")}

    def tally(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for (tally,) in self._database.execute("SELECT tally FROM chunks"):
            total.update(json.loads(tally))
        return total

    def articles(self) -> Iterator[Article]:
        """Yield the articles in the input's order, whichever was finished first."""
        for (content,) in self._database.execute("SELECT articles FROM chunks ORDER BY number"):
            yield from unpacked(content)


@contextmanager
def open_journal(work: Path) -> Iterator[Journal]:
    path, is_empty = work / "finished.sqlite", False
    try:
        with open_database(path) as database:
            journal = Journal(database)
            try:
                yield journal
            finally:
                is_empty = not journal.numbers()
    finally:
        if is_empty:  # with nothing to resume, it would only block a corrected command
            path.unlink()


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, f"Can't be written, as {error}", str(path)) from None
    except sqlite3.DatabaseError:
        raise EvenhandError(f"{path} is damaged. Delete {path.parent} to start afresh.") from None


class Output(Protocol):
    @property
    def path(self) -> Path: ...
    def write_through(self, work: Path, articles: Iterable[Article]) -> None: ...


class Engine(Protocol):
    def results(self, job: DetectJob, waiting: Numbered, work: Path) -> Results: ...


def _as_begun(
    job: DetectJob, corpus: Corpus, out: Path
) -> tuple[DetectJob, dict[str, object], Coder | None]:
    """Return the job, its manifest, and a coder that is to label its result.

    A run with a codebook that the first release began holds claims that no stance model has seen.
    So it is finished by the detector alone, and all its claims are judged at the end.
    """
    manifest = job.manifest(corpus)
    if isinstance(coder := job.coder, StanceCoder):
        earlier = {key: value for key, value in manifest.items() if key != "stance"}
        earlier["codebook"] = _digest([repr(coder.codebook).encode()])
        if has_begun(out, earlier):
            return DetectJob(coder.detector), earlier, coder
    return job, manifest, None


def run(job: DetectJob, corpus: Corpus, output: Output, force: bool, engine: Engine | None) -> int:
    """Run the job, without an engine in this process, and return how many articles failed."""
    warn_of_other_languages(corpus, job.coder.info.languages)
    job, manifest, judge = _as_begun(job, corpus, output.path)
    with work_folder(output.path, manifest, force) as work, open_journal(work) as journal:
        finished, done = journal.numbers(), journal.tally()["articles"]
        if done:
            log.info(f"Resuming: {done:,} of {len(corpus):,} articles are done.")
        if done < len(corpus):
            waiting = (each for each in enumerate(chunks(corpus)) if each[0] not in finished)
            results = engine.results(job, waiting, work) if engine else job.results(waiting)
            task = "Detecting claims in articles"
            with closing(results), progress(task, len(corpus), done) as advance:
                for result in results:
                    journal.add(result)
                    advance(result.tally["articles"])
        tally = journal.tally()
        if tally["articles"] != len(corpus):
            raise EvenhandError(
                f"{work} holds {tally['articles']:,} of {len(corpus):,} articles. "
                "Run the command again to finish it."
            )
        # Only now, so that it makes no difference where and when each chunk was coded.
        known = Affiliations(journal.articles, job.coder.info.name, by_rule=True)
        articles = known.completed(journal.articles())
        if judge:
            articles = labelled(articles, judge, None, only=judge.info.name)
        output.write_through(work, articles)
    log_tally(tally, job.coder.info.name)
    return tally["failed"]
