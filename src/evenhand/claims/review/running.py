"""One detector's run over a project. It does only what is missing, so a stopped one carries on."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from evenhand import claims
from evenhand.claims.codebooks import read_codebook
from evenhand.claims.corpora.articles import Article
from evenhand.claims.corpora.corpus import Corpus
from evenhand.claims.labelling import by_descriptions, labelled
from evenhand.claims.model.info import read_info
from evenhand.claims.review.batches import batches
from evenhand.claims.review.codebook import codebook_file
from evenhand.claims.review.project import Project
from evenhand.claims.review.suggestions import show_model, store_suggestions
from evenhand.progress import progress

_HAS_READ = "EXISTS (SELECT 1 FROM suggestions WHERE article = number AND model = ?)"
_SORTED_OTHERWISE = (
    "EXISTS (SELECT 1 FROM suggestions WHERE article = number AND model = ? "
    "AND json_extract(coding, '$.codebook') IS NOT ?)"
)


@dataclass(frozen=True)
class Machine:
    """Where models run, and folders for those that can't be downloaded."""

    device: str | None = None
    encoder: Path | None = None
    embedder: str | None = None
    tagger: str | None = None


class Run:
    def __init__(self, project: Project, folder: Path, machine: Machine) -> None:
        self._project, self._folder, self._machine = project, folder, machine
        info, content = read_info(folder), project.setting("codebook")
        self._coder = info.coder
        # A detector that has learned no categories goes by the codebook's descriptions.
        sorts = content and not info.categories
        self._codebook = hashlib.sha256(content).hexdigest()[:12] if sorts else None

    def finish(self) -> int:
        """Says how many articles were new to the detector."""
        project, coder = self._project, self._coder
        for batch in batches(project.numbers(f"model != ? AND {_HAS_READ}", coder, coder)):
            with project.transaction(write=True) as db:
                for number in batch:
                    show_model(db, number, coder)
        if self._codebook and (stale := project.numbers(_SORTED_OTHERWISE, coder, self._codebook)):
            self._store(stale, self._as_read(stale))
        if unread := project.numbers(f"NOT {_HAS_READ}", coder):
            from evenhand.claims.detecting.marking import mark_claims

            detector = claims.load(self._folder, **vars(self._machine))
            corpus = Corpus(lambda: self._articles(unread), len(unread))
            self._store(unread, mark_claims(detector, corpus))
        return len(unread)

    def _articles(self, numbers: list[int]) -> Iterator[Article]:
        """With this detector's claims if there are any, and no one else's."""
        for number in numbers:
            ((record, coding, found),) = self._project.rows(
                "SELECT record, coding, claims FROM records LEFT JOIN suggestions "
                "ON suggestions.article = records.article AND model = ? WHERE records.article = ?",
                *(self._coder, number),
            )
            own = {"codings": [json.loads(coding)], "claims": json.loads(found)} if coding else {}
            yield Article.model_validate(json.loads(record) | own)

    def _as_read(self, numbers: list[int]) -> Iterator[Article]:
        with progress("Applying the codebook", len(numbers)) as advance:
            for article in self._articles(numbers):
                yield article
                advance(1)

    def _store(self, numbers: list[int], articles: Iterable[Article]) -> None:
        articles = self._sorted(articles) if self._codebook else articles
        for batch in batches(zip(numbers, articles, strict=True), 10):
            with self._project.transaction(write=True) as db:
                for number, article in batch:
                    store_suggestions(db, number, article)

    def _sorted(self, articles: Iterable[Article]) -> Iterator[Article]:
        with codebook_file(self._project) as path:
            book = read_codebook(str(path))
        sorter = by_descriptions(book, self._machine.embedder, self._machine.device)
        for article in labelled(articles, sorter, None, only=self._coder):
            noted = [
                c.model_copy(update={"codebook": self._codebook}) for c in article.all_codings()
            ]
            yield article.model_copy(update={"codings": noted})
