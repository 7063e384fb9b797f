"""Count each model's predictions in one pass, and choose the model to correct."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any

from evenhand.claims.checked import CERTAIN, Sample, predictions, require_same_text
from evenhand.claims.coder import CoderInfo
from evenhand.claims.corpus import describe
from evenhand.claims.detector import BUNDLED, FIRST_BUNDLED, read_info
from evenhand.claims.gold import some
from evenhand.claims.project.database import detectors_beside
from evenhand.claims.schema import (
    Article,
    Claim,
    is_detector,
    text_digest,
)
from evenhand.errors import EvenhandError

# Count each model's predictions in one pass.

VARIABLES = ("actor", "organization", "category", "month")
Cell = tuple[str, str | None]  # a variable and its value; None where a claim has none
TOTAL: Cell = ("total", None)


def month_of(article: Article) -> str | None:
    return f"{datetime.fromisoformat(article.date):%Y-%m}" if article.date else None


def count_cells(claims: Iterable[Claim], month: str | None) -> Counter[Cell]:
    """A claim counts once in each of its categories."""
    cells: Counter[Cell] = Counter()
    for claim in claims:
        cells.update([TOTAL, ("actor", claim.actor or None), ("month", month)])
        collective = claim.actor if claim.actor_kind in ("organization", "group") else None
        cells["organization", claim.organization or collective or None] += 1
        codes: set[str | None] = set(claim.categories or ()) or {None}
        cells.update(("category", code) for code in codes)
    return cells


def weigh_cells(claims: Iterable[Claim], month: str | None, by_score: bool) -> dict[Cell, float]:
    """A doubtful claim counts for less, which leaves smaller errors to correct."""
    weights: defaultdict[Cell, float] = defaultdict(float)
    for claim in claims:
        score = claim.score if by_score else None
        for cell in count_cells([claim], month):
            weights[cell] += score if score is not None and 0 <= score <= 1 else 1
    return weights


@dataclass
class Predictions:
    coder: str
    is_model: bool
    settings: Mapping[str, Any]  # what `detect` recorded of the model
    articles: int = 0  # without those that stand only for themselves, which need no model
    cells: Counter[Cell] = field(default_factory=Counter)
    weights: defaultdict[Cell, float] = field(default_factory=lambda: defaultdict(float))
    in_sample: dict[str, list[Claim]] = field(default_factory=dict)
    trained_on: set[str] = field(default_factory=set)  # ids in the sample

    @property
    def is_weighted(self) -> bool:
        """Only the scores of Evenhand's detectors are known to be probabilities."""
        return is_detector(self.coder)


@dataclass
class Tally:
    place: str
    populations: Counter[int] = field(default_factory=Counter)
    left_out: int = 0
    months: set[str | None] = field(default_factory=set)
    sample_months: dict[str, str | None] = field(default_factory=dict)
    sources: Counter[str] = field(default_factory=Counter)
    models: dict[str, Predictions] = field(default_factory=dict)  # the latest last


def tally(corpus: Iterable[Article], sample: Sample) -> Tally:
    found = Tally(describe(corpus))
    for article in corpus:
        if (stratum := sample.stratum_of(article.id)) is None:
            found.left_out += 1
            continue
        month, checked = month_of(article), sample.articles.get(article.id)
        found.populations[stratum] += 1
        found.months.add(month)
        found.sources.update([article.source] if article.source else [])
        if checked:
            require_same_text(found.place, article, checked)
            found.sample_months[article.id] = month
        for coding, claims in predictions(article):
            recorded = coding.model_extra or {}
            settings = recorded["model"] if isinstance(recorded.get("model"), dict) else {}
            model = found.models.pop(coding.coder, None) or Predictions(
                coding.coder, coding.kind == "predicted", settings
            )
            found.models[coding.coder] = model
            model.articles += stratum != CERTAIN
            model.cells.update(count_cells(claims, month))
            for cell, weight in weigh_cells(claims, month, model.is_weighted).items():
                model.weights[cell] += weight
            if checked:
                model.in_sample[article.id] = claims
                model.trained_on.update([article.id] if recorded.get("trained_on") else [])
    _require_population(found, sample)
    return found


def _require_population(found: Tally, sample: Sample) -> None:
    if strangers := [name for name in sample.articles if name not in found.sample_months]:
        raise EvenhandError(
            f"{found.place} lacks these checked articles: {some(strangers)}. The sample must be "
            "drawn from the articles that are counted, and keep their ids."
        )
    if sample.strata and (lacking := len(sample.strata) - found.populations.total()):
        raise EvenhandError(
            f"{found.place} lacks {lacking:,} of the articles from which the sample was drawn. "
            "Run the detector on the whole project."
        )
    if len(sample.articles) < min(2, found.populations.total()):
        raise EvenhandError(
            "One checked article gives no interval. Code more, drawn at random: 30 are a start."
        )


# Which model to correct: the latest that has read every article and never saw the sample.


@dataclass(frozen=True)
class Choice:
    predictions: Predictions
    info: CoderInfo | None  # where its folder is at hand
    caveats: list[str]

    def about(self) -> dict[str, Any]:
        """Return what a methods paragraph may say of the model."""
        about: dict[str, Any] = {"name": self.predictions.coder or None}
        about["weighted"] = self.predictions.is_weighted
        if info := self.info:
            about |= {**info.settings, "training_articles": len(info.training_articles)}
        about |= self.predictions.settings
        # A coder that wraps the detector has its own name, but records the detector's settings.
        bundled = (read_info(each).settings.items() for each in (BUNDLED, FIRST_BUNDLED))
        if any(all(about.get(key) == value for key, value in own) for own in bundled):
            about["bundled"] = "itself"
        elif about.get("builds_on") or (info and info.inherited_articles):
            about["bundled"] = "adapted"
        return _without_folders(about)


def _without_folders(about: Mapping[str, Any]) -> dict[str, Any]:
    """A paper has no use for the folders on someone's laptop."""
    about = dict(about)
    for key, value in about.items():
        if isinstance(value, dict):
            about[key] = _without_folders(value)
        elif key.endswith(("encoder", "tagger")) and (path := PurePath(str(value))).is_absolute():
            about[key] = path.name
    return about


def choose_model(
    found: Tally, sample: Sample, folder: Path | None, files: Iterable[Path]
) -> Choice:
    nearby = [FIRST_BUNDLED, BUNDLED, *(each for file in files for each in detectors_beside(file))]
    known = {info.name: info for info in map(read_info, [folder] if folder else nearby)}
    models = [each for each in reversed(found.models.values()) if not folder or each.coder in known]
    size, faults = found.populations.total() - found.populations[CERTAIN], []
    for model in models:
        info = known.get(model.coder)
        if model.articles < size:
            faults.append(
                f"'{model.coder}' has read only {model.articles:,} of the {size:,} articles. "
                "Run the detector on all of them."
            )
        elif seen := _seen_in_training(model, info, sample):
            faults.append(
                f"'{model.coder}' was trained on {len(seen):,} of the checked articles "
                f"({some(seen, 3)}), so they would hide its errors. Train it without them, and "
                "run it again."
            )
        else:
            caveats = [f"A later model was passed over: {fault}" for fault in faults]
            return Choice(model, info, caveats + (_doubts(model, info) if size else []))
    if not size and not folder:
        return Choice(Predictions("", False, {}), None, [])
    whose = f" by the detector in {folder}" if folder else ""
    raise EvenhandError(
        f"{found.place}: {faults[0]}"
        if faults
        else f"{found.place} holds no predictions{whose}. Run the detector on it first."
    )


def _seen_in_training(model: Predictions, info: CoderInfo | None, sample: Sample) -> list[str]:
    digests = set(info.training_articles if info else ())
    return [
        name
        for name, article in sample.drawn.items()
        if name in model.trained_on or text_digest(article.text) in digests
    ]


def _doubts(model: Predictions, info: CoderInfo | None) -> list[str]:
    if info or model.settings:
        return []
    unmarked = (
        "" if model.is_model else "is not marked as predicted, but is taken as a model's. It "
    )
    return [
        f"The coding '{model.coder}' {unmarked}doesn't say what it was trained on. The correction "
        "holds only if that was none of the checked articles."
    ]
