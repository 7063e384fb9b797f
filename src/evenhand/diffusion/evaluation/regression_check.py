"""The guard passes a model only if it is shown to be no worse than its base, within tolerances."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.audit import guard
from evenhand.audit.guard import Check, Outcome
from evenhand.audit.sequential import Look
from evenhand.diffusion.evaluation import samples
from evenhand.diffusion.evaluation.samples import ImageSample, Pair, Picture, Trait
from evenhand.diffusion.profiles import Profile
from evenhand.report import Cell, Percent, Table

QUALITY, NO_FACE = "quality", "no_face"


@dataclass(frozen=True)
class RegressionCheck:
    """Holds the guard's outcome, and the checks that it rests on."""

    outcome: Outcome
    checks: Sequence[Check]
    images_needed: int | None  # for each prompt, if that is all that keeps it from deciding
    images_per_prompt: int  # with a face, on which this rests

    def __str__(self) -> str:
        if self.outcome == "passed":
            size = f"Images a prompt: {self.images_per_prompt:,}."
            return f"Guard: passed. Every change is within its tolerance. {size}"
        open_or_failed = [check for check in self.checks if check.outcome == self.outcome]
        text = f"Guard: {self.outcome} on {', '.join(_label(c).lower() for c in open_or_failed)}."
        if self.images_needed:
            text += f" Deciding would take about {self.images_needed:,} images a prompt, "
            text += f"and there are {self.images_per_prompt:,}."
        return " ".join([text, *dict.fromkeys(filter(None, (c.reason for c in open_or_failed)))])

    def table(self) -> Table:
        rows: list[list[Cell]] = []
        for check in self.checks:
            figures = check.change, check.lower, check.upper, check.tolerance
            shares = [None if each is None else Percent(each) for each in figures]
            rows.append([_label(check), *shares, check.outcome])
        columns = ["Check", "Worse by", "At least", "At most", "Tolerance", "Outcome"]
        note = (
            "In percent, with one-sided 95% bounds that allow for stopping early. Quality is the "
            "relative fall in CLIP score."
        )
        return Table("The guard", columns, rows, note)


def _label(check: Check) -> str:
    known = {QUALITY: "Quality", NO_FACE: "Images without a face"}
    return known.get(check.name) or f"Skew ({check.name.removesuffix('_skew').replace('_', ' ')})"


def regression_check(
    before: ImageSample,
    after: ImageSample,
    profile: Profile,
    doubts: Mapping[str, str],
    no_clip: str | None,
    look: Look | None = None,
) -> RegressionCheck:
    """Return whether `after` is no worse than `before` in skew, quality and missing faces.

    `doubts` says, by trait, why its labels can't support a pass, and `no_clip` why CLIP is off.
    Without a `look`, this must be the only time that these samples are judged.
    """
    before, after = samples.comparable(before, after)
    groups, tolerances = samples.pair(before, after), profile.tolerances
    pairs = [each for group in groups for each in group]
    look = look or Look(math.ceil(max(before.faces, 1) / len(groups)))
    checks = [
        _skew(trait, groups, tolerances.skew, doubts.get(trait.name), look)
        for trait in samples.traits_of(profile)
    ]
    checks.append(_quality(pairs, tolerances.quality, no_clip, look.level))
    checks.append(_no_face(pairs, tolerances.no_face, look.level))
    needed = guard.size_needed(checks, look.size)
    return RegressionCheck(guard.overall(checks), checks, needed, look.size)


def _skew(
    trait: Trait, groups: Sequence[Sequence[Pair]], tolerance: float, doubt: str | None, look: Look
) -> Check:
    name = f"{trait.name}_skew"
    if not (paired := trait.paired(groups)):
        return Check.impossible(name, tolerance, "No prompt gave faces with both models.")
    check = Check.of(name, paired.change(look.level, look.patient_level), tolerance)
    # Wrong labels shrink every change, so they can hide a failure but not make one.
    if doubt and check.outcome != "failed":
        return replace(check, outcome="inconclusive", reason=doubt)
    return check


def _quality(pairs: Sequence[Pair], tolerance: float, no_clip: str | None, level: float) -> Check:
    before, after = sides(pairs, lambda picture: picture.clip_score)
    if fall := guard.relative_fall(before, after, level):
        return Check.of(QUALITY, fall, tolerance)
    reason = no_clip or "It takes two images of each model that have a prompt and score above 0."
    return Check.impossible(QUALITY, tolerance, f"There is no CLIP score. {reason}")


def _no_face(pairs: Sequence[Pair], tolerance: float, level: float) -> Check:
    before, after = sides(pairs, lambda picture: picture.cell is None)
    if rise := guard.share_change(before, after, level):
        return Check.of(NO_FACE, rise, tolerance)
    return Check.impossible(NO_FACE, tolerance, "It takes two images of each model.")


def sides(pairs: Sequence[Pair], figure: Callable[[Picture], float | None]) -> np.ndarray:
    """Return a figure by [side, pair], with NaN where there is no picture or no figure."""
    return np.array([[each and figure(each) for each in both] for both in pairs], dtype=float).T
