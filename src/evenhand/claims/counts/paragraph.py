"""A methods paragraph to paste into a paper. It says only what is known."""

from collections.abc import Mapping, Sequence
from typing import Any

from evenhand import __version__
from evenhand.audit import Estimate
from evenhand.claims.checked import CERTAIN
from evenhand.claims.counts.estimates import Accuracy, CountFigures
from evenhand.numerals import counted

_NAMES = {True: "replaced by placeholders", False: "unmasked"}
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
_LABELS = {
    "itself": "It comes with Evenhand, and learned to find claims from model-labelled text.",
    "adapted": "It builds on Evenhand's bundled detector, which learned from model-labelled text.",
    None: "[Say who labelled them. Evenhand's bundled models learned from model-labelled text.]",
}
_MOST_SOURCES = 5


def methods_paragraph(figures: CountFigures) -> str:
    total = figures.total
    opening = f"We counted political claims in {_data(figures)} with Evenhand {__version__}."
    if figures.exact:
        helped = describe_model(figures.model) if figures.model["name"] else []
        coded = (
            f"We coded every article in full, and found {counted(total.coded_in_sample, 'claim')}, "
            "so the counts have no sampling error."
        )
        return " ".join([opening, *helped, coded])
    return " ".join(
        [
            opening,
            *describe_model(figures.model),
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
            *["The sample holds too little data for this interval to be trusted."]
            * figures.too_little_data,
        ]
    )


def _data(figures: CountFigures) -> str:
    sources, months = figures.sources, figures.months
    text = f"{figures.articles:,} articles"
    if sources:
        few = len(sources) <= _MOST_SOURCES
        text += f" from {listed(sources) if few else f'{len(sources):,} sources'}"
    return text + (f" ({' to '.join(dict.fromkeys([months[0], months[-1]]))})" if months else "")


def describe_model(model: Mapping[str, Any]) -> list[str]:
    """Return sentences on a model and its training data, from what its coding records."""
    release = f", run with Evenhand {model['version']}" if model.get("version") else ""
    if isinstance(llm := model.get("llm"), dict):
        sentences = _language_model(llm, f"{model['name']}{release}")
    elif {"encoder", "method", "threshold"} <= model.keys():
        sentences = _detector(model, release)
    else:
        sentences = [
            f"Claims were predicted by '{model['name']}' [describe the model and its data; "
            "Evenhand's bundled models learned from model-labelled text]."
        ]
    if isinstance(stance := model.get("stance"), dict) and (llm := stance.get("llm")):
        sentences.append(
            f"The large language model {llm.get('model')} then judged each claim against our "
            f"concepts, with people's names {_NAMES[bool(llm.get('masked'))]} (digest of the "
            f"prompt: {llm.get('prompt')})."
        )
    elif isinstance(stance, dict):
        sentences.append(
            f"A second model ({stance['encoder']}) judged whether each actor was for or against "
            f"each concept of our codebook; a statement counted from a score of "
            f"{stance['threshold']:.3g}."
        )
        source = "It comes with Evenhand, and" if stance.get("bundled") else "It builds on one that"
        sentences.append(f"{source} learned largely from model-labelled and model-written text.")
    return sentences


def _language_model(llm: Mapping[str, Any], run: str) -> list[str]:
    name, options = llm.get("model"), llm.get("options") or {}
    served = f", served as {llm['served']}" if llm.get("served") not in (None, name) else ""
    settings = "".join(f", {key} {value}" for key, value in options.items() if value is not None)
    task = "the actors who were for or against a policy measure"
    if concepts := llm.get("concepts"):
        task = f"the actors who took a side on any of our {concepts:,} concepts"
    return [
        f"Claims were coded by the large language model {name} ({run}{served}{settings}).",
        f"It was given each article in numbered sentences, with people's names "
        f"{_NAMES[bool(llm.get('masked'))]}, and asked for {task}.",
        f"The prompt was Evenhand's{' with our own rules added' if llm.get('own_rules') else ''} "
        f"(digest {llm.get('prompt')}); only sentences and actors that occur in the article were "
        "accepted.",
    ]


def _detector(model: Mapping[str, Any], release: str) -> list[str]:
    masking = _MASKING.get(model["method"], model["method"])
    if str(model["method"]).startswith("mask") and model.get("tagger"):
        masking += f" (name tagger: {model['tagger']})"
    size, context = (
        model.get("training_articles"),
        " in their context" * bool(model.get("in_context")),
    )
    others, second = model.get("other_languages"), model.get("second_encoder")
    return [
        f"The detector ({model['name']}{release}) is {model['encoder']}, fine-tuned to classify "
        f"sentences{context} with {masking}; a sentence counted as a claim from a score of "
        f"{model['threshold']:.3g}.",
        *[f"Doubtful sentences were also scored by {second}, fine-tuned likewise."] * bool(second),
        *[f"For articles in English or French, {others} was fine-tuned likewise."] * bool(others),
        f"It was trained and tuned on {f'{size:,} ' if size else ''}articles that do not include "
        "the sample.",
        _LABELS.get(model.get("bundled"), _LABELS[None]),
    ]


def _sample(figures: CountFigures) -> str:
    strata = [each for each in figures.strata if each.stratum != CERTAIN]
    chances = listed([f"{each.probability:.3g}" for each in strata])
    size = figures.checked - figures.outside_sample
    design = f"a simple random sample of {size:,} whole articles (sampling probability"
    if len(strata) > 1:
        design = (
            f"a random sample of {size:,} whole articles, stratified by when they were added "
            "(sampling probabilities"
        )
    text = f"We coded all claims in {design} {chances})"
    found = f", and found {figures.total.coded_in_sample:,}."
    if figures.outside_sample:
        text += (
            f" and in {figures.outside_sample:,} more{found} The latter count as they were coded, "
            "and we took the sample to be typical of the articles that we did not code."
        )
    else:
        text += found
    if figures.saw_suggestions is None:
        return text
    if saw := figures.saw_suggestions:
        where = "the sample" if figures.outside_sample else "them"
        return f"{text} In {saw:,} of {where}, the model's suggestions were in view."
    return f"{text} In the sample, the model's suggestions were not shown."


def _accuracy(accuracy: Accuracy) -> list[str]:
    overall = {"precision": accuracy.precision, "recall": accuracy.recall}
    measures = [f"{name} was {percent(each)}" for name, each in overall.items() if each]
    sentences = [f"On this sample, the model's {listed(measures)}."] if measures else []
    bands = [
        f"{percent(group.recall, f'; n = {group.claims:,}')} for actors with {_BANDS[band]}"
        for band, group in accuracy.bands.items()
        if group.recall
    ]
    if bands:
        sentences.append(
            f"Recall on claims that name their actor was {listed(bands)} in the "
            f"{accuracy.bands_counted_in}."
        )
    return sentences


def percent(rate: Estimate, more: str = "") -> str:
    return f"{rate.value:.0%} (95% CI {100 * rate.low:.0f} to {100 * rate.high:.0f}{more})"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
