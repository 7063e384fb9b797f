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
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from evenhand.claims.codebook import Codebook
from evenhand.claims.coder import Numbered, chunks, log_tally, packed, tally_of, unpacked
from evenhand.claims.corpus import Corpus
from evenhand.claims.detector_v1.config import BUNDLED, ModelConfig
from evenhand.claims.labelling import (
    CategoryClassifier,
    by_descriptions,
    categorised,
    log_classification,
)
from evenhand.claims.languages import warn_of_other_languages
from evenhand.claims.schema import Article
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import absolute_if_folder, work_folder

if TYPE_CHECKING:
    from torch import Tensor

    from evenhand.claims.detector import Detector

log = logging.getLogger(__name__)

# What is to be done to each chunk, in a form that can be sent to another machine.


class Result(NamedTuple):
    number: int  # of the chunk
    articles: bytes
    tally: Counter[str]


Results = Generator[Result, None, None]


@dataclass(frozen=True)
class DetectJob:
    info: ModelConfig
    weights: "dict[str, Tensor]"
    codebook: Codebook | None
    encoder: str | None
    tagger: str | None
    embedder: str | None
    device: str | None
    exact: bool

    @classmethod
    def of(
        cls,
        model: Path | None,
        codebook: Codebook | None,
        pretrained: Iterable[str | Path | None],
        device: str | None,
        exact: bool,
    ) -> Self:
        """`pretrained` holds what replaces the model's encoder, tagger and embedder."""
        from evenhand.claims.detector_v1.storage import load_model

        info, weights = load_model(model or BUNDLED)
        if codebook and info.categories:
            log.warning("The detector has learned its categories, so --codebook is not used.")
            codebook = None
        encoder, tagger, embedder = (absolute_if_folder(str(x)) if x else None for x in pretrained)
        return cls(info, weights, codebook, encoder, tagger, embedder, device, exact)

    def manifest(self, corpus: Corpus) -> dict[str, object]:
        """All that the output depends on. The engine, machine and release may change."""
        return {
            "job": "claims detect",
            "input": _digest(map(packed, chunks(corpus))),
            "model": _digest([self.info.model_dump_json().encode()]),
            "codebook": self.codebook and _digest([repr(self.codebook).encode()]),
            "tagger": self.tagger,
            "embedder": self.embedder,
            "exact": self.exact,
        }

    def results(self, numbered: Numbered) -> Results:
        """In this process. The models are loaded for the first call, and kept."""
        from evenhand.claims.detector import mark_chunks

        detector, classifier = self._models
        for number, marked in mark_chunks(detector, numbered):
            tally = tally_of(marked, self.info.coder)
            if classifier:
                marked = list(categorised(marked, classifier, self.info.coder, tally))
            yield Result(number, packed(marked), tally)

    @cached_property
    def _models(self) -> tuple["Detector", CategoryClassifier | None]:
        from evenhand.claims.detector import Detector

        settings = self.device, self.encoder, self.tagger, self.embedder, self.exact
        book = self.codebook
        classifier = by_descriptions(book, self.embedder, self.device) if book else None
        return Detector(self.info, self.weights, *settings), classifier


def _digest(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]


# The chunks that are finished. Each is kept whole or not at all, and only once.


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
        """In the input's order, whichever was finished first."""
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


def run(job: DetectJob, corpus: Corpus, output: Output, force: bool, engine: Engine | None) -> None:
    """Without an engine, in this process."""
    warn_of_other_languages(corpus, job.info.recipe.language)
    with (
        work_folder(output.path, job.manifest(corpus), force) as work,
        open_journal(work) as journal,
    ):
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
        output.write_through(work, journal.articles())
    log_tally(tally, job.info.coder)
    if job.codebook:
        log_classification(tally)
