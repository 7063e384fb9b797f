"""Detect from a corpus to a file. What is finished lasts in OUT.partial until all of it is."""

import logging
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Protocol

from evenhand.claims.corpora.articles import Article
from evenhand.claims.corpora.corpus import Corpus
from evenhand.claims.detecting.chunks import Numbered, chunks, log_tally
from evenhand.claims.detecting.job import Job, Results
from evenhand.claims.detecting.journal import open_journal
from evenhand.claims.labelling import log_sorting
from evenhand.claims.text.language_check import warn_of_other_languages
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import work_folder

log = logging.getLogger(__name__)


class Output(Protocol):
    @property
    def path(self) -> Path: ...
    def write_through(self, work: Path, articles: Iterable[Article]) -> None: ...


class Engine(Protocol):
    def results(self, job: Job, waiting: Numbered, work: Path) -> Results: ...


def run(job: Job, corpus: Corpus, output: Output, force: bool, engine: Engine | None) -> None:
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
        log_sorting(tally)
