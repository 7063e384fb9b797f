"""What the page hands out: counts, networks, figures and exports, made in a temporary folder."""

import secrets
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from evenhand import tables
from evenhand.claims.counts.count import count
from evenhand.claims.networks.network import Network, network
from evenhand.claims.networks.settings import Stance
from evenhand.claims.project.concepts import codebook_file, codebook_rows
from evenhand.claims.project.database import Project
from evenhand.claims.project.entities import directory
from evenhand.claims.review.jobs import Outcome
from evenhand.claims.review.snapshots import as_they_stand, named, sample_snapshot, snapshot
from evenhand.claims.validation.validate import validate
from evenhand.errors import EvenhandError
from evenhand.numerals import counted


class Export(BaseModel):
    suffix: Literal["xlsx", "csv", "dna", "jsonl"]
    suggestions: bool = False
    every_coder: bool = False


class NetworkChoice(BaseModel):
    picture: Literal["twomode", "onemode"] = "twomode"
    rows: Literal["actor", "organization"] = "actor"
    suggestions: bool = False


class FigureChoice(NetworkChoice):
    figure: Literal["network", "stances", "timeline"] = "network"
    suffix: Literal["pdf", "svg", "png"] = "pdf"


@dataclass(frozen=True)
class Results:
    project: Project
    folder: Path

    def counts(self, precision: float) -> Outcome:
        report = count(snapshot(self.project, named(self.project)), precision=precision)
        place = self._new_place()
        shutil.make_archive(str(place / "counts"), "zip", report.save(place / "counts").parent)
        figures = report.to_dict()
        total = f"{figures['total']['estimate']:,.0f}"
        said = f"There are {'exactly' if figures['exact'] else 'about'} {total} claims."
        return self._outcome(said, place / "counts" / "report.html")

    def validation(self) -> Outcome:
        """Compare the suggestions with the finished part of the random sample."""
        names = named(self.project)
        with codebook_file(names.concepts, named=True) as codebook:
            report = validate(sample_snapshot(self.project, names), codebook=codebook)
        figures, page = report.to_dict(), report.save(self._new_place() / "validation")
        details = {
            key: figures[key]
            for key in (
                "verdict",
                "articles",
                "edges",
                "edges_all_organizations",
                "correlation",
                "intervals",
            )
        }
        return replace(self._outcome(figures["advice"], page), details=details)

    def network(self, choice: NetworkChoice) -> Outcome:
        found, place = self._network(choice), self._new_place()
        for name in ("network.html", "network.graphml"):
            found.save(place / name)
        return self._outcome("The network is ready.", place / "network.html")

    def figure(self, choice: FigureChoice) -> Outcome:
        path = self._new_place() / f"{self.project.path.stem}-{choice.figure}.{choice.suffix}"
        self._network(choice).save(path, figure=choice.figure)
        return self._outcome(f"{path.name} is ready.", path)

    def _network(self, choice: NetworkChoice) -> Network:
        """With suggestions, the finished articles show how much each is to weigh."""
        names = named(self.project)
        if choice.suggestions:
            corpus = snapshot(self.project, names)
        else:
            corpus = snapshot(self.project, names, as_they_stand(False, every_coder=True))
        if not any(c.actor and c.categories for article in corpus for c in article.claims or []):
            raise EvenhandError(
                "A network links actors through concepts, and no claim has both yet. Choose or "
                "draft a codebook, and confirm the concepts that are proposed for your claims"
                + (
                    ", or run the detector again."
                    if choice.suggestions
                    else ", or include the suggestions."
                )
            )
        stance: Stance = "congruence" if choice.picture == "onemode" else "ignore"
        has_stances = any(c.polarity for article in corpus for c in article.claims or [])
        with codebook_file(names.concepts, named=True) as codebook:
            return network(
                corpus,
                type=choice.picture,
                rows=choice.rows,
                stance=stance if has_stances else "ignore",
                codebook=codebook,
            )

    def export(self, choice: Export) -> Outcome:
        path = self._new_place() / f"{self.project.path.stem}.{choice.suffix}"
        if choice.suffix == "jsonl":  # it holds everything, so that counts can be repeated from it
            corpus = snapshot(self.project)
            corpus.save(path)
            held = f"{counted(len(corpus), 'article')}, with every coder's and detector's claims"
            return self._outcome(f"{path.name} has {held}.", path)
        names = named(self.project)
        corpus = snapshot(
            self.project, names, as_they_stand(choice.suggestions, choice.every_coder)
        )
        kinds = [coding.kind for article in corpus for coding, _ in article.coded_claims()]
        if not kinds and choice.suffix != "dna":
            raise EvenhandError(
                "There are no claims to put in a table yet. Review some"
                + (
                    ", or run the detector."
                    if choice.suggestions
                    else ", or include the suggestions."
                )
            )
        corpus.save(path)
        news = [f"{path.name} has {counted(kinds.count('reference'), 'reviewed claim')}"]
        news[0] += (
            f" and {counted(kinds.count('predicted'), 'suggestion')}."
            if choice.suggestions
            else "."
        )
        query = "SELECT count(*) FROM (SELECT 1 FROM work GROUP BY article HAVING count(*) > 1)"
        if shared := self.project.value(query):
            rule = (
                "each coder's claims"
                if choice.every_coder
                else "the coding that was finished first"
            )
            news.append(
                f"Of the {counted(shared, 'article')} with several coders, it holds {rule}."
            )
        return self._outcome(" ".join(news), path)

    def codebook(self) -> Outcome:
        with self.project.transaction() as db:
            rows = codebook_rows(directory(db).concepts)
        tables.write(rows, path := self._new_place() / "codebook.xlsx")
        return self._outcome(f"{path.name} has {counted(len(rows) - 1, 'concept')}.", path)

    def _new_place(self) -> Path:
        place = self.folder / secrets.token_hex(8)
        place.mkdir(parents=True)
        return place

    def _outcome(self, message: str, file: Path) -> Outcome:
        return Outcome(message, file.relative_to(self.folder).as_posix())
