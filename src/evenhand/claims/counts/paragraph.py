"""A methods paragraph to paste into a paper. It says only what is known."""

from collections.abc import Mapping, Sequence
from typing import Any

from evenhand import __version__
from evenhand.audit import Estimate
from evenhand.claims.counts.estimates import Accuracy, CountFigures

_MASKING = {
    "standard": "no masking",
    "mask-name": "person names masked",
    "mask-name-pron": "person names and pronouns masked",
    "adversarial": "no masking but an adversary for actor frequency",
    "sample-weighting": "no masking but more weight on rare actors",
}
_BANDS = {
    "unseen": "no claim",
    "low": "one claim",
    "mid": "two or three",
    "high": "more than three",
}
_MOST_SOURCES = 5


def methods_paragraph(figures: CountFigures) -> str:
    total = figures.total
    return " ".join(
        [
            f"We counted political claims in {_data(figures)} with Evenhand {__version__}.",
            *_model(figures.model),
            _sample(figures),
            *_accuracy(figures.accuracy),
            "We corrected the model's counts by adding, for each sampled article, the difference "
            "between its coded and predicted claims divided by its sampling probability "
            "(design-based supervised learning; Egami et al. 2023). Intervals treat the article as "
            "the unit, and use the finite-population correction and Student's t.",
            *["In this sum, each predicted claim was weighted by its score."]
            * figures.model["weighted"],
            f"The model found {total.predicted:,} claims; the corrected total is "
            f"{total.estimate:,.0f} (95% CI {total.low:,.0f} to {total.high:,.0f}).",
        ]
    )


def _data(figures: CountFigures) -> str:
    sources, months = figures.sources, figures.months
    text = f"{figures.articles:,} articles"
    if sources:
        few = len(sources) <= _MOST_SOURCES
        text += f" from {_listed(sources) if few else f'{len(sources):,} sources'}"
    return text + (f" ({' to '.join(dict.fromkeys([months[0], months[-1]]))})" if months else "")


def _model(model: Mapping[str, Any]) -> list[str]:
    if not {"encoder", "method", "threshold"} <= model.keys():
        return [f"Claims were predicted by '{model['name']}' [describe the model and its data]."]
    masking = _MASKING.get(model["method"], model["method"])
    if str(model["method"]).startswith("mask") and model.get("tagger"):
        masking += f" (name tagger: {model['tagger']})"
    release = f", run with Evenhand {model['version']}" if model.get("version") else ""
    size = model.get("training_articles")
    return [
        f"The detector ({model['name']}{release}) is {model['encoder']}, fine-tuned to classify "
        f"sentences with {masking}; a sentence counted as a claim from a score of "
        f"{model['threshold']:.3g}.",
        f"It was trained and tuned on {f'{size:,} ' if size else ''}articles that do not include "
        "the sample.",
    ]


def _sample(figures: CountFigures) -> str:
    chances = _listed([f"{each.probability:.3g}" for each in figures.strata])
    design = f"a simple random sample of {figures.checked:,} whole articles (sampling probability"
    if len(figures.strata) > 1:
        design = (
            f"a random sample of {figures.checked:,} whole articles, stratified by when they were "
            "added (sampling probabilities"
        )
    text = (
        f"We coded all claims in {design} {chances}), and found {figures.total.coded_in_sample:,}."
    )
    if figures.saw_suggestions:
        return (
            f"{text} In {figures.saw_suggestions:,} of them, the model's suggestions were in view."
        )
    return (
        text
        if figures.saw_suggestions is None
        else f"{text} The model's suggestions were not shown."
    )


def _accuracy(accuracy: Accuracy) -> list[str]:
    overall = {"precision": accuracy.precision, "recall": accuracy.recall}
    measures = [f"{name} was {_percent(each)}" for name, each in overall.items() if each]
    sentences = [f"On this sample, the model's {_listed(measures)}."] if measures else []
    bands = [
        f"{_percent(group.recall, f'; n = {group.claims:,}')} for actors with {_BANDS[band]}"
        for band, group in accuracy.bands.items()
        if group.recall
    ]
    if bands:
        sentences.append(
            f"Recall on claims that name their actor was {_listed(bands)} in the "
            f"{accuracy.bands_counted_in}."
        )
    return sentences


def _percent(rate: Estimate, more: str = "") -> str:
    return f"{rate.value:.0%} (95% CI {100 * rate.low:.0f} to {100 * rate.high:.0f}{more})"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
