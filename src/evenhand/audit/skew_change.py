"""How skew differs between two models that were given the same items."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from evenhand.audit.intervals import Estimate
from evenhand.audit.skew import (
    RESAMPLES,
    Counts,
    Shares,
    cross_fitted,
    excess,
    measured,
    pseudo_items,
    shares_of,
)

MISSING = -1
_PERMUTATIONS = 2000


class PairedSkew:
    """The skew of two models that were given the same items.

    Each group is an array [item, 2]: its value's index before and after, or MISSING.

    An item without a partner is MISSING on the other side. Groups with nothing on one side
    can't be compared, and are left out.
    """

    def __init__(self, groups: Sequence[ArrayLike], wanted: ArrayLike) -> None:
        self._wanted = np.asarray(wanted, dtype=float)
        arrays = (np.asarray(group, dtype=int).reshape(-1, 2) for group in groups)
        self._groups = [self._tally(each) for each in arrays if (each != MISSING).any(axis=0).all()]
        self._one_hot = np.eye(len(self._wanted) + 1, len(self._wanted))  # MISSING counts nowhere

    def __bool__(self) -> bool:
        return bool(self._groups)

    def change(self, level: float = 0.975) -> Estimate:
        """Return the skew after minus that before. Each bound holds with probability `level`."""
        data, draws = self._each_group(self._counts), self._each_group(self._redraw)
        z, wanted = float(ndtri(level)), self._wanted
        found, redrawn = shares_of(data), shares_of(draws)
        highs = [excess(redrawn[side] - wanted, found[side] - wanted) for side in (0, 1)]
        lows = cross_fitted(draws, wanted)
        high, low = measured(data, wanted), cross_fitted(data, wanted)
        rise = high[1] - low[0] + z * (highs[1] - lows[0]).std()
        fall = high[0] - low[1] + z * (highs[0] - lows[1]).std()
        # Skew can't move further than the shares do. This is the tighter bound if few items differ.
        shift = found[1] - found[0]
        moved = excess(shift, shift) + z * excess(redrawn[1] - redrawn[0], shift).std()
        value = float(high[1] - high[0])
        lower, upper = float(-min(fall, moved, 1)), float(min(rise, moved, 1))
        return Estimate(value, min(lower, value), max(upper, value))

    def test(self, *, pooled: bool = False) -> tuple[int, float]:
        """Return a permutation test's direction (1: more skewed after) and two-sided p-value."""
        found, by_chance = (
            self._difference(counts.sum(axis=-2, keepdims=True) if pooled else counts)
            for counts in map(self._each_group, (self._counts, self._permute))
        )
        as_high, as_low = (by_chance >= found - 1e-12).sum(), (by_chance <= found + 1e-12).sum()
        p_value = 2 * (min(as_high, as_low) + 1) / (_PERMUTATIONS + 1)
        return int(np.sign(as_low - as_high)), min(1.0, float(p_value))

    def _tally(self, pairs: Counts) -> tuple[Counts, Counts]:
        """Return each distinct pair, and how often it occurs."""
        codes = pairs @ [len(self._wanted) + 1, 1]
        _, first, times = np.unique(codes, return_index=True, return_counts=True)
        return pairs[first], times

    def _difference(self, counts: Counts) -> Shares:
        return measured(counts[1], self._wanted) - measured(counts[0], self._wanted)

    def _each_group(self, count: Callable[[Counts, Counts], Counts]) -> Counts:
        """Return each group's counts, as an array [side, ..., group, value]."""
        self._random = np.random.default_rng(0)
        return np.stack([count(*group) for group in self._groups], axis=-2)

    def _counts(self, pairs: Counts, times: Counts) -> Counts:
        return np.stack([times @ self._one_hot[side] for side in pairs.T]).astype(int)

    def _redraw(self, pairs: Counts, times: Counts) -> Counts:
        size, values = times.sum(), len(self._wanted)
        weights = np.append(times, pseudo_items(size, len(self._groups))).astype(float)
        drawn = self._random.multinomial(size, shares_of(weights), RESAMPLES)
        pseudo = self._random.multinomial(drawn[:, -1], [1 / values] * values, (2, RESAMPLES))
        return self._counts(pairs, drawn[:, :-1]) + pseudo

    def _permute(self, pairs: Counts, times: Counts) -> Counts:
        """Swap partners' sides and deal single items out anew, so that each side keeps its size."""
        whole = (pairs != MISSING).all(axis=1)
        swapped = self._random.binomial(times[whole], 0.5, (_PERMUTATIONS, whole.sum()))
        partners = self._counts(pairs[whole], times[whole] - swapped)
        partners += self._counts(pairs[whole, ::-1], swapped)
        singles = self._counts(pairs[~whole], times[~whole])
        both = singles.sum(axis=0)
        dealt = self._random.multivariate_hypergeometric(both, singles[0].sum(), _PERMUTATIONS)
        return partners + np.stack([dealt, both - dealt])
