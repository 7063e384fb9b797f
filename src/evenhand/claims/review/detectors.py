"""Run and retrain a project's detectors. Torch is loaded only then."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from evenhand import claims
from evenhand.claims.corpora.articles import Article, Claim
from evenhand.claims.corpora.corpus import spool
from evenhand.claims.formats import Record, present
from evenhand.claims.model.info import BUNDLED, read_info
from evenhand.claims.review.codebook import codebook_file
from evenhand.claims.review.jobs import Outcome
from evenhand.claims.review.names import category_labels
from evenhand.claims.review.project import Project
from evenhand.claims.review.reader import records
from evenhand.claims.review.running import Machine, Run
from evenhand.claims.review.standing import detectors_beside, detectors_folder, for_training
from evenhand.claims.review.suggestions import take_stock
from evenhand.errors import EvenhandError
from evenhand.runs import replacing_folder


@dataclass(frozen=True)
class Detectors:
    project: Project
    machine: Machine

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
            {"name": name, "trained_on": len(i.training_articles), "shown": shown.get(i.coder, 0)}
            for name, i in infos.items()
        ]

    def adopt(self, folder: Path) -> None:
        """Copy a detector to the project's own, so that it is still there next time."""
        if read_info(folder).coder not in {read_info(f).coder for f in self.folders().values()}:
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
        copied = {"method", "encoder", "tagger", "language", "full", "layers", "epochs"}
        recipe = read_info(model).recipe.model_dump(include={*copied, "learning_rate"})
        # The bundled detector's recipe takes hours, and is for German alone.
        settings = {} if model == BUNDLED else recipe
        settings |= present(vars(self.machine))
        used = {code for a in corpus for c in _accepted(a) for code in c.categories or []}
        with codebook_file(self.project) as codebook:
            book = codebook if used & category_labels(self.project).keys() else None
            claims.train(corpus, **settings, codebook=book, out=out, force=True)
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
