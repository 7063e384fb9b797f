"""Resample whole clusters (articles, prompts), because the items in one are not independent."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RESAMPLES = 2000
_BLOCK = 100  # resamples multiplied at once, to bound memory


@dataclass(frozen=True)
class Resampled:
    """A ratio in the data and in each resample (NaN where its denominator is zero)."""

    value: float
    draws: NDArray[np.float64]
    clusters: float  # the effective number: one that holds most items counts for little more than 1
    items: float

    def __sub__(self, other: "Resampled") -> "Resampled":
        """Return a gap between two groups, to compare with the same gap under another model."""
        return Resampled(
            self.value - other.value,
            self.draws - other.draws,
            min(self.clusters, other.clusters),
            min(self.items, other.items),
        )


class ClusterBootstrap:
    """One fixed set of resamples, so that all ratios drawn from it can be compared in pairs."""

    def __init__(self, clusters: Sequence[Hashable], seed: int = 0) -> None:
        """Draw the resamples. `clusters` names the cluster of each row of the data."""
        numbers: dict[Hashable, int] = {}
        self._cluster_of_row = [numbers.setdefault(name, len(numbers)) for name in clusters]
        size, random = len(numbers), np.random.default_rng(seed)
        self._times_drawn = np.empty((_RESAMPLES, size), dtype=np.uint8)
        for row in self._times_drawn:
            row[:] = np.bincount(random.integers(size, size=size), minlength=size)

    def ratio(self, numerators: ArrayLike, denominators: ArrayLike) -> Resampled:
        """Return the sum of the rows' numerators over the sum of their denominators."""
        columns = (np.asarray(each, dtype=float) for each in (numerators, denominators))
        totals = np.stack([np.bincount(self._cluster_of_row, each) for each in columns], axis=1)
        blocks = np.split(self._times_drawn, _RESAMPLES // _BLOCK)
        sums = np.concatenate([block @ totals for block in blocks])
        numerator, denominator = totals.sum(axis=0)
        with np.errstate(invalid="ignore"):
            return Resampled(
                value=float(numerator / denominator),
                draws=sums[:, 0] / sums[:, 1],
                clusters=float(denominator**2 / (totals[:, 1] ** 2).sum()),
                items=float(denominator),
            )
