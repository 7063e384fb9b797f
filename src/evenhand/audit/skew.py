"""Skew: the total variation distance between the shares in a group and the wanted ones.

Counts are [..., group, value], and each figure is a mean over the groups that aren't empty.
Measured skew overstates the truth, most of all near zero, so its bootstrap doesn't cover there.
An interval here runs from below an estimate that errs low to above one that errs high.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from evenhand.audit.intervals import Estimate

Counts = NDArray[np.int64]
Shares = NDArray[np.float64]

RESAMPLES = 200  # they supply only a standard error
_SOFTNESS = 0.5  # in standard errors: a hard choice in `cross_fitted` would be very noisy


def measured(counts: Counts, wanted: Shares) -> Shares:
    """Return the skew of the counts as they are. On average it is at least the true one."""
    return mean_over_groups(np.abs(shares_of(counts) - wanted).sum(axis=-1) / 2)


def cross_fitted(counts: Counts, wanted: Shares) -> Shares:
    """Return a cross-fitted skew, which on average is at most the true one.

    Skew is the summed excess of the values that are too common. Here the other items of a group
    choose those values, and the item that was left out measures their excess.
    """
    return mean_over_groups(cross_fitted_excess(counts, wanted).sum(axis=-1))


def cross_fitted_excess(counts: Counts | Shares, wanted: Shares) -> Shares:
    """Return each value's part in `cross_fitted`."""
    others = np.maximum(counts.sum(axis=-1, keepdims=True) - 1, 0)
    error = _SOFTNESS * np.sqrt(others * wanted * (1 - wanted)) + 1e-9
    chosen_if_own = ndtr((counts - 1 - others * wanted) / error)
    chosen_if_not = ndtr((counts - others * wanted) / error)
    shares = shares_of(counts)
    return np.asarray(shares * (1 - wanted) * chosen_if_own - (1 - shares) * wanted * chosen_if_not)


def excess(differences: Shares, found: Shares) -> Shares:
    """Return the summed `differences` of the values that are too common in `found`.

    Standard errors come from this. Resampled distances fold over at zero, and so vary too little.
    """
    too_common = found + np.linspace(-1e-9, 1e-9, found.shape[-1]) > 0  # a tie takes a side too
    return mean_over_groups((differences * too_common).sum(axis=-1))


def skew(counts: ArrayLike, wanted: ArrayLike) -> Estimate | None:
    """Return the skew with a 95% interval for these very groups, or None without data."""
    table, target = np.asarray(counts), np.asarray(wanted, dtype=float)
    table = table[table.sum(axis=1) > 0]
    if not len(table):
        return None
    sizes = table.sum(axis=1, keepdims=True)
    smoothed = table + pseudo_items(sizes, len(table)) / len(target)
    draws = np.random.default_rng(0).multinomial(
        sizes[:, 0], shares_of(smoothed), size=(RESAMPLES, len(table))
    )
    value, z = float(measured(table, target)), float(ndtri(0.975))
    low = cross_fitted(table, target) - z * cross_fitted(draws, target).std()
    high = value + z * excess(shares_of(draws) - target, shares_of(table) - target).std()
    return Estimate(value, float(np.clip(low, 0, value)), float(min(high, 1 - target.min())))


def chance(counts: ArrayLike, wanted: ArrayLike) -> float | None:
    """Return what groups of these sizes would measure on average if their true skew were 0."""
    sizes, target = np.asarray(counts).sum(axis=1), np.asarray(wanted, dtype=float)
    if not sizes.any():
        return None
    sizes = sizes[sizes > 0, None]
    above = np.floor(sizes * target) + 1  # de Moivre's mean absolute deviation of a binomial
    deviations = 2 * above * (1 - target) * binom.pmf(above, sizes, target) / sizes
    return float(deviations.sum(axis=1).mean() / 2)


def pseudo_items(size: ArrayLike, groups: int) -> Shares:
    """Return the items to add before resampling, as a few that agree don't prove the rest."""
    return np.asarray(4 / groups + 1 / np.asarray(size), dtype=float)


def shares_of(counts: Counts | Shares) -> Shares:
    with np.errstate(invalid="ignore"):
        return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def mean_over_groups(figures: Shares) -> Shares:
    filled = np.maximum(np.isfinite(figures).sum(axis=-1), 1)
    return np.asarray(np.nansum(figures, axis=-1) / filled)
