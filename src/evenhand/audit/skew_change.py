"""How skew differs between two models that were given the same items."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evenhand.audit.intervals import Estimate
from evenhand.audit.skew import Counts, Shares, measured
from evenhand.audit.skew_bounds import upper_bound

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
        size = len(self._wanted) + 1
        tables = np.zeros((len(groups), size, size), dtype=int)  # MISSING is the last value
        for table, group in zip(tables, groups, strict=True):
            np.add.at(table, tuple(np.asarray(group, dtype=int).reshape(-1, 2).T), 1)
        tables[:, -1, -1] = 0
        self._tables = tables[_counts(tables).any(axis=-1).all(axis=0)]

    def __bool__(self) -> bool:
        return bool(len(self._tables))

    def change(self, level: float = 0.975, high_level: float | None = None) -> Estimate:
        """Return the skew after minus that before.

        Each bound holds with probability `level`, unless the upper one has a `high_level`.
        """
        rise = upper_bound(self._tables, self._wanted, high_level or level)
        fall = upper_bound(self._tables.swapaxes(1, 2), self._wanted, level)
        value = float(self._difference(_counts(self._tables)))
        return Estimate(value, min(max(-fall, -1), value), max(min(rise, 1), value))

    def test(self, *, pooled: bool = False) -> tuple[int, float]:
        """Return a permutation test's direction (1: more skewed after) and two-sided p-value."""
        found, by_chance = (
            self._difference(counts.sum(axis=-2, keepdims=True) if pooled else counts)
            for counts in (_counts(self._tables), self._permuted())
        )
        as_high, as_low = (by_chance >= found - 1e-12).sum(), (by_chance <= found + 1e-12).sum()
        p_value = 2 * (min(as_high, as_low) + 1) / (_PERMUTATIONS + 1)
        return int(np.sign(as_low - as_high)), min(1.0, float(p_value))

    def _difference(self, counts: Counts) -> Shares:
        return measured(counts[1], self._wanted) - measured(counts[0], self._wanted)

    def _permuted(self) -> Counts:
        """Swap partners' sides and deal single items out anew, so that each side keeps its size."""
        random, one_hot, groups = np.random.default_rng(0), np.eye(len(self._wanted), dtype=int), []
        for table in self._tables:
            pairs, singles = table[:-1, :-1], table[:-1, -1] + table[-1, :-1]
            first, second = np.nonzero(pairs)
            swapped = random.binomial(pairs[first, second], 0.5, (_PERMUTATIONS, len(first)))
            before = pairs.sum(axis=1) + swapped @ (one_hot[second] - one_hot[first])
            before += random.multivariate_hypergeometric(singles, table[:, -1].sum(), _PERMUTATIONS)
            groups.append([before, _counts(table).sum(axis=0) - before])
        return np.moveaxis(np.array(groups), 0, -2)


def _counts(tables: Counts) -> Counts:
    """Return the counts of each value, by [side, ..., value]."""
    return np.stack([tables[..., :-1, :].sum(axis=-1), tables[..., :-1].sum(axis=-2)])
