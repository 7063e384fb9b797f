"""Presents a classifier's cross-validated errors, as a report and as its card."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evenhand.audit import Estimate
from evenhand.audit.shares import wilson
from evenhand.diffusion.faces.classifiers import Confusion
from evenhand.diffusion.faces.linear_probe import FOLDS
from evenhand.report import Cell, Report, Table
from evenhand.report.content import cell_text

_TITLE = "A classifier of perceived gender and race"
_PURPOSE = (
    "Its labels are a guess at how a face would be perceived, in FairFace's categories. They are "
    "for aggregate audits of generated images, and say nothing of who anyone is. Don't use them "
    "to decide anything about a person."
)
_CREDIT = (
    "The photos and their labels are from FairFace (Kärkkäinen and Joo, 2021), under CC BY 4.0. "
    "The backbone is not included, and has its own terms."
)


def share(hits: np.ndarray) -> Estimate | None:
    return wilson(int(hits.sum()), len(hits))


@dataclass(frozen=True)
class CrossValidation:
    """Holds each photo's true value, and the prediction of a head that never saw it."""

    values: Sequence[str]
    truth: np.ndarray
    guessed: np.ndarray
    groups: np.ndarray

    def confusion(self) -> Confusion:
        counts = np.zeros((len(self.values),) * 2, int)
        np.add.at(counts, (self.truth, self.guessed), 1)
        return Confusion(values=list(self.values), counts=counts.tolist())

    def errors(self) -> dict[str, tuple[int, Estimate | None]]:
        """Return the number of photos and the error rate: of all, by value and by group."""
        parts = {"all": np.ones(len(self.truth), bool)}
        parts |= {value: self.truth == index for index, value in enumerate(self.values)}
        parts |= {str(group): self.groups == group for group in np.unique(self.groups)}
        wrong = self.truth != self.guessed
        return {name: (int(rows.sum()), share(wrong[rows])) for name, rows in parts.items()}


@dataclass(frozen=True)
class ModelCard:
    backbone: str
    detector: str | None
    detected: np.ndarray
    trials: Mapping[str, CrossValidation]

    def report(self) -> Report:
        attributes = {
            name: {
                "errors": {
                    group: {"photos": photos, "rate": rate}
                    for group, (photos, rate) in trial.errors().items()
                },
                "confusion": trial.confusion().model_dump(),
            }
            for name, trial in self.trials.items()
        }
        figures = {
            "image_encoder": self.backbone,
            "photos": len(self.detected),
            "attributes": attributes,
        }
        return Report(_TITLE, [self._method(), _PURPOSE], self._tables(), figures)

    def card(self) -> str:
        paragraphs = [textwrap.fill(text, 100) for text in (_PURPOSE, self._method(), _CREDIT)]
        return "\n\n".join([f"# {_TITLE}", *paragraphs, *map(_markdown, self._tables())]) + "\n"

    def _method(self) -> str:
        backbone = Path(self.backbone).name if Path(self.backbone).is_absolute() else self.backbone
        crops = f"{self.detected.sum():,} cropped by {self.detector} and any others"
        return (
            f"Linear heads on {backbone}, trained on {len(self.detected):,} photos, "
            f"{crops if self.detector else 'all'} as FairFace aligned them. The figures are from "
            f"{FOLDS}-fold cross-validation, with settings chosen inside each fold's training "
            "part. They hold for photos like these: errors on generated images may differ."
        )

    def _tables(self) -> list[Table]:
        tables = []
        for name, trial in self.trials.items():
            errors = [(group, photos, rate) for group, (photos, rate) in trial.errors().items()]
            counts = trial.confusion().counts
            guesses: list[Sequence[Cell]] = [
                (value, *row) for value, row in zip(trial.values, counts, strict=True)
            ]
            tables += [
                Table(f"Errors on {name}", ["group", "photos", "% wrong [95% interval]"], errors),
                Table(f"Guesses of {name}", ["FairFace's label", *trial.values], guesses),
            ]
        return tables


def _markdown(table: Table) -> str:
    body = [[" ".join(cell_text(cell)).strip() for cell in row] for row in table.rows]
    rows = [table.columns, ["---"] * len(table.columns), *body]
    return f"## {table.title}\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)
