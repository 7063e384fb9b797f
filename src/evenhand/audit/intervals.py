"""95% intervals from a cluster bootstrap.

Percentiles of the resamples cover too seldom when clusters are few or a rate is near 0 or 1, which
is just where rare groups are. So the resamples supply only variances and correlations.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from evenhand.audit.bootstrap import Resampled


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


def _degrees_of_freedom(clusters: float) -> float:
    return max(clusters - 1, 1)


def _variance(draws: np.ndarray, clusters: float) -> float:
    """Return the bootstrap's variance, without its small-sample shrinkage."""
    return float(np.nanvar(draws)) * clusters / _degrees_of_freedom(clusters)


def rate(ratio: Resampled) -> Estimate | None:
    """Return Wilson's interval at the sample size that clustering leaves, or None without data."""
    if not ratio.items:
        return None
    share, variance = ratio.value, _variance(ratio.draws, ratio.clusters)
    # If all clusters agree, nothing shows that the items in one are independent.
    size = min(share * (1 - share) / variance, ratio.items) if variance > 1e-12 else ratio.clusters
    t = float(stdtrit(_degrees_of_freedom(ratio.clusters), 0.975))
    centre = (share + t**2 / (2 * size)) / (1 + t**2 / size)
    half = t * math.sqrt(share * (1 - share) / size + (t / (2 * size)) ** 2) / (1 + t**2 / size)
    return Estimate(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


def gap(first: Resampled, second: Resampled) -> Estimate | None:
    """Return one group's rate minus another's, by Newcombe's combination of their two intervals."""
    a, b = rate(first), rate(second)
    if a is None or b is None:
        return None
    both = np.stack([first.draws, second.draws])
    both = both[:, ~np.isnan(both).any(axis=0)]
    both_vary = both.std(axis=1).min() > 1e-9
    correlation = float(np.asarray(np.corrcoef(both))[0, 1]) if both_vary else 0.0

    def combined(x: float, y: float) -> float:
        return math.sqrt(max(0.0, x**2 + y**2 - 2 * correlation * x * y))

    difference = a.value - b.value
    return Estimate(
        difference,
        difference - combined(a.value - a.low, b.high - b.value),
        difference + combined(a.high - a.value, b.value - b.low),
    )


def paired_difference(first: Resampled, second: Resampled) -> tuple[Estimate, float] | None:
    """Return `first` minus `second` on the same resamples, and its two-sided p-value."""
    if not (first.items and second.items):
        return None
    clusters = min(first.clusters, second.clusters)
    if clusters <= 1:
        return None
    difference = first.value - second.value
    error = math.sqrt(_variance(first.draws - second.draws, clusters))
    freedom = _degrees_of_freedom(clusters)
    half = float(stdtrit(freedom, 0.975)) * error
    if error > 1e-9:
        p_value = 2 * float(stdtr(freedom, -abs(difference) / error))
    else:  # every cluster differs alike, which leaves the sign test
        p_value = min(1.0, 2 * 0.5**clusters) if difference else 1.0
    return Estimate(difference, difference - half, difference + half), p_value


def holm(p_values: Sequence[float]) -> list[float]:
    """Return p-values that are adjusted for testing them all (Holm's step-down method)."""
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted
