"""Bounds the rise in skew between two models that were given the same items.

No estimate of a distance is unbiased, and near the wanted shares the measured rise errs low. Here
are four estimates whose means are at least the true rise, whatever the shares. Each is close to
it in other cases, so the bound is the lowest of theirs. All are sums of a term for each value.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from evenhand.audit.guard import score_margin
from evenhand.audit.skew import Counts, Shares, cross_fitted_excess

_CURVATURE = 0.36
_FEWEST_EXPECTED = 2  # items of a value in a group, below which its share is far from normal
_KERNEL, _FAR, _IN_DOUBT = 0.5, 2.5, 3.5  # in standard errors of a share
_MOST_UNEQUAL = 1.5  # the ratio of the two sides' sizes


@dataclass(frozen=True)
class Tally:
    """Holds the items of some groups, by [..., value]."""

    before: Shares
    after: Shares
    same: Shares  # pairs with this value on both sides
    paired_before: Shares  # like `before`, of the items that have a partner
    paired_after: Shares

    @classmethod
    def of(cls, tables: Counts) -> "Tally":
        """`tables` counts pairs by [..., before, after]. The last value stands for no item."""
        counts = tables.astype(float)
        whole = counts[..., :-1, :-1]
        sides = counts[..., :-1, :].sum(axis=-1), counts[..., :-1].sum(axis=-2)
        return cls(*sides, whole.diagonal(0, -2, -1), whole.sum(axis=-1), whole.sum(axis=-2))

    def without(self, groups: NDArray[np.intp], items: "Tally") -> "Tally":
        both = zip(vars(self).values(), vars(items).values(), strict=True)
        return Tally(*(own[groups] - item for own, item in both))


class Shift:
    """Holds each value's share before and after, and the variance of their difference."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        m, n = (np.maximum(c.sum(axis=-1, keepdims=True), 1) for c in (tally.before, tally.after))
        p, q = tally.before / m, tally.after / n
        pairs = tally.paired_before.sum(axis=-1, keepdims=True)
        together = tally.same - q * tally.paired_before - p * tally.paired_after + pairs * p * q
        less_m, less_n = np.maximum(m - 1, 1), np.maximum(n - 1, 1)
        self.variance = p * (1 - p) / less_m + q * (1 - q) / less_n
        self.variance -= 2 * together / np.sqrt(m * less_m * n * less_n)
        self.sizes, self.before, self.after = (m, n), p, q
        self.pooled = (tally.before + tally.after) / (m + n)


class Tuning(NamedTuple):
    """Holds the estimates' choices by [group, value]. The jackknife keeps them fixed."""

    curvature: Shares
    usable: NDArray[np.bool_]
    far: NDArray[np.bool_]  # whether the share has moved out of the kernel's reach

    @classmethod
    def of(cls, shift: Shift, wanted: Shares) -> "Tuning":
        fewer, more = np.minimum(*shift.sizes), np.maximum(*shift.sizes)
        error = np.sqrt(wanted * (1 - wanted) / fewer)
        unrelated = (2 * shift.pooled * (1 - shift.pooled) / fewer).sum()
        unlike = max(shift.variance.sum(), 0) / max(unrelated, 1e-9)  # 0 if no pair differs
        # A higher curvature errs less but is noisier, which more groups make up for.
        noise = np.maximum(error * np.sqrt(2 * unlike), 1.5 / fewer)
        common = fewer * np.minimum(wanted, 1 - wanted) >= _FEWEST_EXPECTED
        return cls(
            _CURVATURE * len(fewer) ** 0.25 / noise,
            common & (more <= _MOST_UNEQUAL * fewer),
            np.abs(shift.after - shift.before) > _FAR * error,
        )


def upper_bound(tables: Counts, wanted: Shares, level: float) -> float:
    """Return a bound on the mean rise in skew, from counts of pairs by [group, before, after]."""
    tally, count = Tally.of(tables), len(tables)
    shift = Shift(tally)
    tuning = Tuning.of(shift, wanted)
    estimates = rises(shift, wanted, tuning).mean(axis=1)

    # The jackknife, within each group. Pairs that are alike need to be left out only once.
    groups, before, after = np.nonzero(tables)
    one = np.eye(len(wanted) + 1, len(wanted))
    whole = ((before < len(wanted)) & (after < len(wanted)))[:, None]
    first, second = one[before], one[after]
    others = tally.without(
        groups, Tally(first, second, first * second, first * whole, second * whole)
    )
    left_out = rises(Shift(others), wanted, Tuning._make(each[groups] for each in tuning))
    times, sizes = tables[groups, before, after], tables.sum(axis=(1, 2))[groups]
    means = np.stack([np.bincount(groups, each * times / sizes) for each in left_out])
    variances = (left_out - means[:, groups]) ** 2 @ (times * (sizes - 1) / sizes) / count**2

    steps = _steps(shift, wanted, tuning).mean(axis=1) / count
    return float((estimates + score_margin(variances, steps, float(ndtri(level)))).min())


def _steps(shift: Shift, wanted: Shares, tuning: Tuning) -> Shares:
    """Return how much each estimate may have missed at one stroke, by [estimate, group]."""
    fewer = np.minimum(*shift.sizes)
    error = np.sqrt(wanted * (1 - wanted) / fewer) + 1e-9
    # The variance of a square grows with the shift, and at the bound the shift is larger.
    square = 2 * tuning.curvature * shift.variance / (1 - 1 / len(wanted))
    # A share that seems to be off the wanted one may be on it. Among many groups such luck evens
    # out, and shows in the variance. Among few, it doesn't.
    doubt = np.exp(-(((shift.before - wanted) / error / _IN_DOUBT) ** 4)) * 1.25 / len(fewer) ** 0.5
    moved = np.sqrt((shift.after - shift.before) ** 2 + shift.variance.clip(0))
    lumps = [(doubt * each).max(axis=-1) for each in (error, moved)]
    own = np.stack([np.zeros(len(fewer)), square.mean(axis=-1), *lumps])
    return np.asarray(own + 1 / fewer[:, 0])


def rises(shift: Shift, wanted: Shares, tuning: Tuning) -> Shares:
    """Return the four estimates of each group's rise, by [estimate, group]."""
    p, q, (m, n) = shift.before, shift.after, shift.sizes
    # Skew can't move further than the shares do. This is close if few items differ.
    moved = np.abs(q - p)
    # Unlike |d|, the square of a shift d has an unbiased estimate, and |d| <= c d² + 1 / 4c for
    # any curvature c. This is close if many items differ, but no share has moved much.
    squared = tuning.curvature * ((q - p) ** 2 - shift.variance) + 1 / (4 * tuning.curvature)
    # What errs high after, minus what errs low before. This is close far from the wanted shares.
    low = 2 * cross_fitted_excess(shift.tally.before, wanted) - (p - wanted)
    apart = np.abs(q - wanted) - low
    # The measured rise falls short by at most |d|, and only near the wanted share. On average,
    # `nearness` is 1 there and 0 far from it.
    spread = np.sqrt(wanted * (1 - wanted)) + 1e-9
    distance = (shift.pooled - wanted) / spread * np.sqrt(np.minimum(m, n))
    nearness = (1 + _KERNEL**-2) ** 0.5 * np.exp(-((distance / _KERNEL) ** 2) / 2)
    unequal = np.maximum(m**-0.5 - n**-0.5, 0) * spread * (2 / np.pi) ** 0.5  # fewer err higher
    corrected = np.abs(q - wanted) - np.abs(p - wanted) + nearness * (squared + unequal)
    corrected = np.where(tuning.far, np.maximum(corrected, apart), corrected)
    estimates = [
        moved,
        np.where(np.minimum(m, n) > 1, squared, moved),
        apart,
        np.where(tuning.usable, corrected, apart),
    ]
    return np.asarray(np.stack(estimates).sum(axis=-1) / 2)
