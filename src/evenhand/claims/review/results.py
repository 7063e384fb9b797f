"""What the page hands out: counts, networks, drafts and exports, made in a temporary folder."""

import secrets
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from evenhand import tables
from evenhand.claims.corpus import Corpus, spool
from evenhand.claims.counts.count import count
from evenhand.claims.networks.network import network
from evenhand.claims.project.database import Project, codebook_file
from evenhand.claims.project.records import records
from evenhand.claims.review.jobs import Outcome
from evenhand.claims.review.suggest import RuntimeOptions
from evenhand.claims.schema import Article
from evenhand.errors import EvenhandError
from evenhand.progress import progress

Format = Literal["xlsx", "csv", "dna", "jsonl"]
Picture = Literal["twomode", "onemode"]


@dataclass(frozen=True)
class Results:
    project: Project
    folder: Path

    def counts(self, precision: float) -> Outcome:
        report = count(self._snapshot(), precision=precision)
        place = self._new_place()
        shutil.make_archive(str(place / "counts"), "zip", report.save(place / "counts").parent)
        return self._outcome("The counts are ready.", place / "counts" / "report.html")

    def network(self, picture: Picture, suggestions: bool) -> Outcome:
        corpus = self._snapshot(partial(_current_claims, suggestions=suggestions))
        if not any(c.actor and c.categories for article in corpus for c in article.claims or []):
            raise EvenhandError(
                "A network links actors through categories, and no claim has both yet. While you "
                "review, press W to say who makes a claim, and C to give it a category. Or choose "
                "a codebook, run the detector, and include its suggestions here."
            )
        has_stances = picture == "onemode" and any(
            c.polarity for a in corpus for c in a.claims or []
        )
        with codebook_file(self.project) as codebook:
            found = network(
                corpus,
                type=picture,
                stance="congruence" if has_stances else "ignore",
                codebook=codebook,
            )
            place = self._new_place()
            for name in ("network.html", "network.graphml"):
                found.save(place / name)
        return self._outcome("The network is ready.", place / "network.html")

    def export(self, suffix: Format, suggestions: bool) -> Outcome:
        """A corpus file holds everything, so that counts can be repeated from it."""
        narrowed = partial(_current_claims, suggestions=suggestions)
        corpus = self._snapshot() if suffix == "jsonl" else self._snapshot(narrowed)
        path = self._new_place() / f"{self.project.path.stem}.{suffix}"
        corpus.save(path)
        return self._outcome(f"{path.name} is ready.", path)

    def codebook(self, machine: RuntimeOptions) -> Outcome:
        from evenhand.claims.categories.clustering import draft_codebook

        corpus = self._snapshot(partial(_current_claims, suggestions=True))
        if not any(article.claims for article in corpus):
            raise EvenhandError("A draft is made from claims. Run the detector first.")
        path = self._new_place() / "codebook.xlsx"
        tables.write(draft_codebook(corpus, None, machine.embedder, machine.device, seed=0), path)
        return self._outcome(
            "The draft is ready. Rename, merge or delete its rows in a spreadsheet. Then choose it "
            "as the codebook, and run the detector again to sort the suggestions.",
            path,
        )

    def _snapshot(self, change: Callable[[Article], Article] = lambda article: article) -> Corpus:
        """A copy, because the review goes on while a result takes several passes."""
        numbers = self.project.numbers()
        if not numbers:
            raise EvenhandError("The project has no articles yet. Add some first.")

        def articles() -> Iterator[Article]:
            with progress("Gathering articles", len(numbers)) as advance:
                for record in records(self.project, numbers):
                    yield change(Article.model_validate(record))
                    advance(1)

        copy = spool(articles())
        return Corpus(copy.__iter__, len(copy), [self.project.path])

    def _new_place(self) -> Path:
        place = self.folder / secrets.token_hex(8)
        place.mkdir(parents=True)
        return place

    def _outcome(self, message: str, file: Path) -> Outcome:
        return Outcome(message, file.relative_to(self.folder).as_posix())


def _current_claims(article: Article, suggestions: bool) -> Article:
    """What people have accepted, and perhaps the latest suggestions that they have not reached."""
    codings, coded = article.all_codings(), article.coded_claims()
    kept = [coding for coding in codings if coding.kind == "reference"]
    accepted = [claim for coding, claim in coded if coding.kind == "reference"]
    open_claims = []
    if suggestions and not any(coding.complete for coding in kept):
        latest = [coding for coding in codings if coding.kind == "predicted"][-1:]
        kept += latest
        open_claims = [
            claim
            for coding, claim in coded
            if coding in latest
            and not any(claim.start < c.end and c.start < claim.end for c in accepted)
        ]
    found = accepted + open_claims if kept else None
    return article.model_copy(update={"claims": found, "codings": kept or None})
