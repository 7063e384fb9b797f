"""Run and retrain a project's detectors. Torch is loaded only then."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from evenhand.claims.codebook import read_codebook
from evenhand.claims.coder import code_corpus
from evenhand.claims.corpus import Corpus, for_training, spool
from evenhand.claims.detector import (
    BUNDLED,
    load,
    open_detector,
    read_info,
    stance_coder,
    train,
    training_options,
)
from evenhand.claims.labelling import labelled
from evenhand.claims.project.autocomplete import category_labels
from evenhand.claims.project.database import (
    Project,
    batches,
    codebook_file,
    detectors_beside,
    detectors_folder,
)
from evenhand.claims.project.records import records
from evenhand.claims.project.suggestions import show_model, store_suggestions, take_stock
from evenhand.claims.review.jobs import Outcome
from evenhand.claims.schema import Article, Claim, Record, present
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import replacing_folder

# One detector's run over a project. It does only what is missing, so a stopped one carries on.

_HAS_READ = "EXISTS (SELECT 1 FROM suggestions WHERE article = number AND model = ?)"
_SORTED_OTHERWISE = (
    "EXISTS (SELECT 1 FROM suggestions WHERE article = number AND model = ? "
    "AND json_extract(coding, '$.codebook') IS NOT ?)"
)


@dataclass(frozen=True)
class RuntimeOptions:
    """Where models run, and folders for those that can't be downloaded."""

    device: str | None = None
    encoder: Path | None = None
    embedder: str | None = None
    tagger: str | None = None


class Run:
    def __init__(self, project: Project, folder: Path, machine: RuntimeOptions) -> None:
        self._project, self._folder, self._machine = project, folder, machine
        info, content = read_info(folder), project.setting("codebook")
        self._coder = info.name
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
            detector = load(self._folder, **vars(self._machine))
            corpus = Corpus(lambda: self._articles(unread), len(unread))
            self._store(unread, code_corpus(detector.coder, corpus))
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
        classifier = stance_coder(open_detector(self._folder, **vars(self._machine)), book, True)
        for article in labelled(articles, classifier, None, only=self._coder):
            noted = [
                c.model_copy(update={"codebook": self._codebook}) for c in article.all_codings()
            ]
            yield article.model_copy(update={"codings": noted})


@dataclass(frozen=True)
class Detectors:
    project: Project
    machine: RuntimeOptions

    def folders(self) -> dict[str, Path]:
        """By the name that the page shows, the newest last."""
        own = {f"Detector {folder.name}": folder for folder in detectors_beside(self.project.path)}
        return {"Bundled German detector": BUNDLED, **own}

    def listing(self) -> list[Record]:
        shown = dict(
            map(tuple, self.project.rows("SELECT model, count(*) FROM articles GROUP BY 1"))
        )
        infos = {name: read_info(folder) for name, folder in self.folders().items()}
        return [
            {"name": name, "trained_on": len(i.training_articles), "shown": shown.get(i.name, 0)}
            for name, i in infos.items()
        ]

    def adopt(self, folder: Path) -> None:
        """Copy a detector to the project's own, so that it is still there next time."""
        if read_info(folder).name not in {read_info(f).name for f in self.folders().values()}:
            with replacing_folder(self._next_folder()) as staged:
                for file in filter(Path.is_file, folder.iterdir()):
                    shutil.copyfile(file, staged / file.name)

    def detect(self, name: str) -> Outcome:
        try:
            read = Run(self.project, self._folder(name), self.machine).finish()
        finally:
            take_stock(self.project)
        news = f"Articles newly read: {read:,}." if read else "No article had to be read again."
        return Outcome(f"The suggestions are ready. {news}")

    def retrain(self, name: str) -> Outcome:
        """A new detector, with the settings of the one named, from what has been reviewed."""
        numbers = self.project.numbers(
            "number IN (SELECT article FROM decisions WHERE undone IS NULL)"
        )
        corpus = for_training(spool(map(Article.model_validate, records(self.project, numbers))))
        model, out = self._folder(name), self._next_folder()
        if not any(c.kind == "reference" and c.complete for a in corpus for c in a.all_codings()):
            raise EvenhandError(
                "There is nothing to learn from yet. Finish some articles outside the random "
                "sample, which never enters training."
            )
        # The bundled detector's recipe takes hours, and is for German alone.
        settings = {} if model == BUNDLED else training_options(model)
        settings |= present(vars(self.machine))
        used = {code for a in corpus for c in _accepted(a) for code in c.categories or []}
        with codebook_file(self.project) as codebook:
            book = codebook if used & category_labels(self.project).keys() else None
            train(corpus, **settings, codebook=book, out=out, force=True)
        return Outcome(
            f"Detector {out.name} has learnt from {len(corpus):,} articles. Run it under 'Find "
            "claims' to get its suggestions; your decisions stay."
        )

    def _folder(self, name: str) -> Path:
        if folder := self.folders().get(name):
            return folder
        raise EvenhandError(f"There is no '{name}'. Choose from: {', '.join(self.folders())}.")

    def _next_folder(self) -> Path:
        taken = [int(folder.name) for folder in detectors_beside(self.project.path)]
        return detectors_folder(self.project.path) / str(max(taken, default=0) + 1)


def _accepted(article: Article) -> list[Claim]:
    return [claim for coding, claim in article.coded_claims() if coding.kind == "reference"]
