"""Is a change for the worse within its tolerance? Yes, no, or there are too few items to say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from evenhand.audit.intervals import Estimate

Outcome = Literal["passed", "failed", "inconclusive"]

LEVEL = 0.95  # of each one-sided bound. All must hold to pass, so none needs adjusting.
_SPARE = 1.5  # a margin that only just fits would decide every other time
_CLOSEST = 0.25  # of the tolerance: a change right at it would need items without end


@dataclass(frozen=True)
class Check:
    name: str
    change: float | None  # more is worse
    lower: float | None
    upper: float | None
    tolerance: float
    outcome: Outcome
    reason: str | None = None  # why more items wouldn't decide it

    @classmethod
    def of(cls, name: str, change: Estimate, tolerance: float) -> "Check":
        outcome: Outcome = "failed" if change.low > tolerance else "inconclusive"
        outcome = "passed" if change.high <= tolerance else outcome
        return cls(name, change.value, change.low, change.high, tolerance, outcome)

    @classmethod
    def impossible(cls, name: str, tolerance: float, reason: str) -> "Check":
        return cls(name, None, None, None, tolerance, "inconclusive", reason)


def overall(checks: Sequence[Check]) -> Outcome:
    outcomes = {check.outcome for check in checks}
    if "failed" in outcomes:
        return "failed"
    return "passed" if outcomes == {"passed"} else "inconclusive"


def size_needed(checks: Sequence[Check], size: int) -> int | None:
    """Estimate how many items, in place of `size`, would decide if the changes stay as they are."""
    to_pass, to_fail = [], []
    for check in checks:
        change, lower, upper = check.change, check.lower, check.upper
        if check.outcome != "inconclusive" or check.reason:
            continue
        assert change is not None and lower is not None and upper is not None
        room = max(abs(check.tolerance - change), _CLOSEST * check.tolerance)
        if change > check.tolerance:
            to_fail.append((change - lower) / room)
        else:
            to_pass.append((upper - change) / room)
    can_pass = not any(check.reason for check in checks)
    if overall(checks) != "inconclusive" or not (to_fail or can_pass):
        return None
    shrink = min(to_fail) if to_fail else max(to_pass)  # one failure settles it
    return math.ceil(size * (_SPARE * max(shrink, 1)) ** 2)


def score_margin(variance: ArrayLike, step: ArrayLike, z: float) -> NDArray[np.float64]:
    """Return z standard errors as they would be at the bound, like Wilson's interval.

    `step` is what one item can add to the mean. Harm that is rare may not have shown yet, and
    then it is missing from the variance too.
    """
    half = z**2 * np.asarray(step) / 2
    return np.asarray(half + np.sqrt(z**2 * np.asarray(variance) + half**2))


def mean_of(values: ArrayLike, level: float = 0.975) -> Estimate | None:
    """Return the mean with Student's interval, or None for fewer than two values."""
    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return None
    mean = float(sample.mean())
    half = float(stdtrit(len(sample) - 1, level) * sample.std(ddof=1)) / math.sqrt(len(sample))
    return Estimate(mean, mean - half, mean + half)


def mean_change(
    before: ArrayLike, after: ArrayLike, level: float = 0.975, most: float = 0
) -> Estimate | None:
    """Return the mean after minus the mean before. Items are paired, with NaN for no partner.

    `most` is how far a rare item may change, which the items seen so far need not show.
    """
    sides = np.array([before, after], dtype=float)
    sizes = np.isfinite(sides).sum(axis=1, keepdims=True)
    if (size := sizes.min()) < 2:
        return None
    means = np.nanmean(sides, axis=1, keepdims=True)
    influence = np.nan_to_num(sides - means) / np.sqrt(sizes * (sizes - 1))
    variance = ((influence[1] - influence[0]) ** 2).sum()
    half = float(score_margin(variance, most / size, float(stdtrit(size - 1, level))))
    change = float(means[1, 0] - means[0, 0])
    return Estimate(change, change - half, change + half)


def share_change(before: ArrayLike, after: ArrayLike, level: float = 0.975) -> Estimate | None:
    """Return the `mean_change` of zeros and ones."""
    if (found := mean_change(before, after, level, most=1)) is None:
        return None
    return Estimate(found.value, max(-1.0, found.low), min(1.0, found.high))


def relative_fall(before: ArrayLike, after: ArrayLike, level: float = 0.975) -> Estimate | None:
    """Return the share of the mean score that was lost, allowing that an item may lose all."""
    scores = np.array([before, after], dtype=float)
    if np.isnan(scores[0]).all() or not (base := float(np.nanmean(scores[0]))):
        return None
    plain, wary = (mean_change(scores[1] / base, scores[0] / base, level, most) for most in (0, 1))
    return plain and wary and Estimate(plain.value, plain.low, wary.high)
