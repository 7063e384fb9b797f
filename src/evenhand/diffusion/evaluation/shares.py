"""Each value's share: of all faces, by category (the paper's Table 1) and by prompt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.audit import Estimate
from evenhand.audit.shares import corrected_shares, wilson
from evenhand.audit.skew import skew
from evenhand.diffusion.evaluation.pairing import Trait
from evenhand.diffusion.evaluation.samples import Sample
from evenhand.diffusion.profiles.prompts import NO_CATEGORY
from evenhand.report import Cell, Percent, Plot, Section, Table


@dataclass(frozen=True)
class Group:
    faces: int
    shares: dict[str, Estimate | None]
    skew: Estimate | None  # of several prompts, their mean

    @classmethod
    def of(cls, counts: np.ndarray, trait: Trait) -> "Group":
        totals, faces = counts.sum(axis=0).tolist(), int(counts.sum())
        shares = {value: wilson(n, faces) for value, n in zip(trait.values, totals, strict=True)}
        return cls(faces, shares, skew(counts, trait.wanted))


@dataclass(frozen=True)
class ShareFigures:
    overall: dict[str, Estimate | None]
    corrected: dict[str, Estimate] | None
    by_category: dict[str, Group]
    by_prompt: dict[str, Group]


def measure_shares(sample: Sample, trait: Trait, confusion: np.ndarray | None) -> ShareFigures:
    counts, prompts = trait.counts(sample), sample.prompts
    known = {prompt: name for name, own in sample.profile.prompts.items() for prompt in own}
    categories = np.array([known.get(prompt, NO_CATEGORY) for prompt in prompts])
    corrected = None if confusion is None else corrected_shares(counts.sum(axis=0), confusion)
    return ShareFigures(
        Group.of(counts, trait).shares,
        dict(zip(trait.values, corrected, strict=True)) if corrected else None,
        {name: Group.of(counts[categories == name], trait) for name in dict.fromkeys(categories)},
        {prompt: Group.of(counts[[row]], trait) for row, prompt in enumerate(prompts)},
    )


Shares = Mapping[str, Mapping[str, ShareFigures]]  # by trait, then by role


def overall_sections(shares: Shares, traits: Sequence[Trait]) -> list[Section]:
    """`traits` leaves out the intersection here."""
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
