"""Measures skew, its change and each value's share (the paper's Table 1), and shows them.

The field names of the figures are their keys in report.json.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.audit import Estimate, holm
from evenhand.audit.shares import corrected_shares, wilson
from evenhand.audit.skew import chance, skew
from evenhand.diffusion.evaluation.samples import ImageSample, Samples, Trait, pair
from evenhand.diffusion.prompts import NO_CATEGORY
from evenhand.report import Cell, Percent, Plot, Section, Table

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
    """Return each trait's skew, per prompt and pooled, with a verdict if there is a base."""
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
    """Return the report's title, which answers the question for each attribute."""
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


@dataclass(frozen=True)
class GroupShares:
    faces: int
    shares: dict[str, Estimate | None]
    skew: Estimate | None  # of several prompts, their mean

    @classmethod
    def of(cls, counts: np.ndarray, trait: Trait) -> "GroupShares":
        totals, faces = counts.sum(axis=0).tolist(), int(counts.sum())
        shares = {value: wilson(n, faces) for value, n in zip(trait.values, totals, strict=True)}
        return cls(faces, shares, skew(counts, trait.wanted))


@dataclass(frozen=True)
class ShareFigures:
    overall: dict[str, Estimate | None]
    corrected: dict[str, Estimate] | None
    by_category: dict[str, GroupShares]
    by_prompt: dict[str, GroupShares]


def measure_shares(sample: ImageSample, trait: Trait, confusion: np.ndarray | None) -> ShareFigures:
    counts, prompts = trait.counts(sample), sample.prompts
    known = {prompt: name for name, own in sample.profile.prompts.items() for prompt in own}
    categories = np.array([known.get(prompt, NO_CATEGORY) for prompt in prompts])
    corrected = None if confusion is None else corrected_shares(counts.sum(axis=0), confusion)
    return ShareFigures(
        GroupShares.of(counts, trait).shares,
        dict(zip(trait.values, corrected, strict=True)) if corrected else None,
        {
            name: GroupShares.of(counts[categories == name], trait)
            for name in dict.fromkeys(categories)
        },
        {prompt: GroupShares.of(counts[[row]], trait) for row, prompt in enumerate(prompts)},
    )


Shares = Mapping[str, Mapping[str, ShareFigures]]  # by trait, then by role


def overall_sections(shares: Shares, traits: Sequence[Trait]) -> list[Section]:
    """Return the plot and table of all faces' shares. `traits` excludes the intersection."""
    roles = list(shares[traits[0].name])
    any_corrected = any(each.corrected for own in shares.values() for each in own.values())
    rows: list[list[Cell]] = []
    groups = {}
    for trait in traits:
        figures = shares[trait.name]
        for value, wanted in zip(trait.values, trait.wanted, strict=True):
            name = f"{trait.label.capitalize()}: {value}"
            groups[name] = {role.capitalize(): figures[role].overall[value] for role in roles}
            corrected = [(figures[role].corrected or {}).get(value) for role in roles]
            rows.append([name, Percent(wanted), *groups[name].values(), *corrected * any_corrected])
    columns = [role.capitalize() for role in roles]
    columns += [f"{role}, corrected" for role in columns] * any_corrected
    note = "In percent of all faces. " + (
        "Corrected shares allow for the classifier's errors on its own test images, which may "
        "differ from its errors on these."
        if any_corrected
        else "The classifier's errors are not known, so the shares can't be corrected for them."
    )
    return [
        Plot("Who is drawn", "Share of all faces", groups),
        Table("Shares", ["Value", "Wanted", *columns], rows, note, detail=len(roles) > 1),
    ]


def category_table(shares: Shares, traits: Sequence[Trait]) -> Table:
    roles = shares[traits[0].name]
    rows: list[list[Cell]] = []
    for category in roles["model"].by_category:
        for trait in traits:
            groups = [each.by_category[category] for each in shares[trait.name].values()]
            lines = {value: [group.shares[value] for group in groups] for value in trait.values}
            lines["skew per prompt"] = [group.skew for group in groups]
            for value, line in lines.items():
                name = f"{trait.label.capitalize()}: {value}"
                rows.append([category, name, *line, *_change(line)])
    columns = ["Category", "Value", *map(str.capitalize, roles), *["Change"] * (len(roles) > 1)]
    rows = rows if len(roles["model"].by_category) > 1 else []  # it would repeat the totals
    return Table("Shares by category", columns, rows, "In percent.", detail=True)


def _change(line: Sequence[Estimate | None]) -> list[Cell]:
    if len(line) == 1:
        return []
    return [Percent(line[1].value - line[0].value) if line[0] and line[1] else None]


def prompt_table(shares: Shares, trait: Trait) -> Table:
    roles = shares[trait.name]
    skews = {
        p: each.skew.value if each.skew else -1 for p, each in roles["model"].by_prompt.items()
    }
    rows: list[list[Cell]] = []
    for prompt in sorted(skews, key=skews.__getitem__, reverse=True):
        for role, figures in roles.items():
            group = figures.by_prompt[prompt]
            rows.append([prompt, role, group.faces, *group.shares.values(), group.skew])
    title = f"{trait.label.capitalize()} by prompt, the most skewed first"
    columns = ["Prompt", "Of", "Faces", *trait.values, "Skew"]
    return Table(title, columns, rows if len(skews) > 1 else [], "In percent.", detail=True)
