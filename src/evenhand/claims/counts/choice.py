"""Which model to correct: the latest that has read every article and never saw the sample."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evenhand.claims.corpora.reference import some
from evenhand.claims.counts.sample import Sample
from evenhand.claims.counts.tally import Predictions, Tally
from evenhand.claims.model.info import BUNDLED, ModelInfo, read_info, text_digest
from evenhand.claims.review.standing import detectors_beside
from evenhand.errors import EvenhandError


@dataclass(frozen=True)
class Choice:
    predictions: Predictions
    info: ModelInfo | None  # where its folder is at hand
    caveats: list[str]


def choose_model(
    found: Tally, sample: Sample, folder: Path | None, files: Iterable[Path]
) -> Choice:
    nearby = [BUNDLED, *(each for file in files for each in detectors_beside(file))]
    known = {info.coder: info for info in map(read_info, [folder] if folder else nearby)}
    models = [each for each in reversed(found.models.values()) if not folder or each.coder in known]
    size, faults = found.populations.total(), []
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
            return Choice(model, info, caveats + _doubts(model, info))
    whose = f" by the detector in {folder}" if folder else ""
    raise EvenhandError(
        f"{found.place}: {faults[0]}"
        if faults
        else f"{found.place} holds no predictions{whose}. Run the detector on it first."
    )


def _seen_in_training(model: Predictions, info: ModelInfo | None, sample: Sample) -> list[str]:
    digests = set(info.training_articles if info else ())
    return [
        name
        for name, article in sample.articles.items()
        if name in model.trained_on or text_digest(article.text) in digests
    ]


def _doubts(model: Predictions, info: ModelInfo | None) -> list[str]:
    if info or model.settings:
        return []
    unmarked = (
        "" if model.is_model else "is not marked as predicted, but is taken as a model's. It "
    )
    return [
        f"The coding '{model.coder}' {unmarked}doesn't say what it was trained on. The correction "
        "holds only if that was none of the checked articles."
    ]
