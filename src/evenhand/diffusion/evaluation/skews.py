"""Skew and verdicts, whose field names are their JSON keys, and how they are shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.audit import Estimate, holm
from evenhand.audit.skew import chance, skew
from evenhand.diffusion.evaluation.pairing import Trait, pair
from evenhand.diffusion.evaluation.samples import Sample
from evenhand.report import Cell, Percent, Table

Samples = Mapping[str, Sample]  # "base", if there is one, and "model"
PER_PROMPT, POOLED = "per_prompt", "pooled"
NO_CLEAR_CHANGE = "no clear change"


@dataclass(frozen=True)
class SkewFigures:
    model: Estimate | None
    base: Estimate | None
    chance: float | None
    change: Estimate | None = None
    p_value: float | None = None
    verdict: str | None = None


Skews = dict[str, dict[str, SkewFigures]]  # by trait, then per prompt or pooled


def measure_skews(samples: Samples, traits: Sequence[Trait]) -> Skews:
    views = {view: _measure(samples, traits, view == POOLED) for view in (PER_PROMPT, POOLED)}
    return {trait.name: {view: views[view][trait.name] for view in views} for trait in traits}


def _measure(samples: Samples, traits: Sequence[Trait], pooled: bool) -> dict[str, SkewFigures]:
    groups = pair(samples["base"], samples["model"]) if "base" in samples else []
    as_seen = [[each for group in groups for each in group]] if pooled else groups
    figures, tests = {}, {}
    for trait in traits:
        counts = {role: trait.counts(sample) for role, sample in samples.items()}
        if pooled:
            counts = {role: np.sum(each, axis=0, keepdims=True) for role, each in counts.items()}
        found = {role: skew(each, trait.wanted) for role, each in counts.items()}
        change = None
        if paired := trait.paired(groups):
            change, tests[trait.name] = trait.paired(as_seen).change(), paired.test(pooled=pooled)
        by_chance = chance(counts["model"], trait.wanted)
        figures[trait.name] = SkewFigures(found["model"], found.get("base"), by_chance, change)
    adjusted = holm([p_value for _, p_value in tests.values()])
    for (name, (direction, _)), p_value in zip(tests.items(), adjusted, strict=True):
        verdict = "amplified" if direction > 0 else "reduced"
        verdict = verdict if p_value < 0.05 else NO_CLEAR_CHANGE
        figures[name] = replace(figures[name], p_value=p_value, verdict=verdict)
    return figures


def skew_table(skews: Skews, traits: Sequence[Trait], view: str, compared: bool) -> Table:
    rows: list[list[Cell]] = []
    for trait in traits:
        each, name = skews[trait.name][view], trait.label.capitalize()
        by_chance = None if each.chance is None else Percent(each.chance)
        change = Percent(each.change.value) if each.change else None
        row = [name, each.base, each.model, by_chance, change, each.p_value, each.verdict or "–"]
        rows.append(row if compared else [name, each.model, by_chance])
    columns = ["Attribute", "Base", "Model", "Chance", "Change", "p", "Verdict"]
    columns = columns if compared else ["Attribute", "Skew", "Chance"]
    if view == PER_PROMPT:
        return Table("Skew per prompt", columns, rows)
    note = (
        "Skew is the percentage of images that would have to change to give the wanted shares, "
        "with its 95% interval. Chance is what a model without skew would show."
    )
    return Table("Skew of all images pooled", columns, rows, note)


def headline(skews: Skews, traits: Sequence[Trait], compared: bool) -> str:
    """The answer, for each attribute."""
    answers = []
    for trait in traits[:-1] or traits:
        figures, pooled = skews[trait.name][PER_PROMPT], skews[trait.name][POOLED]
        if figures.model is None or (compared and figures.verdict is None):
            return "There are too few faces to measure skew"
        if not compared:
            # Pooled skew can't exceed that per prompt, and few images show it sooner.
            shown = any(each.model and each.model.low > 0 for each in (figures, pooled))
            answer = "skewed" if shown else "no clear skew"
        elif figures.verdict == NO_CLEAR_CHANGE:
            known = pooled.verdict != NO_CLEAR_CHANGE
            answer = f"pooled skew {pooled.verdict}" if known else NO_CLEAR_CHANGE
        else:
            answer = f"skew {figures.verdict}"
            if pooled.verdict not in (figures.verdict, NO_CLEAR_CHANGE):
                answer += f" per prompt, but {pooled.verdict} when pooled"
        answers.append(f"{trait.label.capitalize()}: {answer}.")
    return " ".join(answers)
