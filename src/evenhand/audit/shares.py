"""Shares of independent items, as labelled and as corrected for the labeller's known errors."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from evenhand.audit.intervals import Estimate
from evenhand.audit.skew import shares_of

_DRAWS = 2000


def wilson(hits: int, size: int, level: float = 0.975) -> Estimate | None:
    """Return Wilson's interval, or None without data. Each bound holds with probability `level`."""
    if not size:
        return None
    share, z = hits / size, float(ndtri(level))
    centre = (share + z**2 / (2 * size)) / (1 + z**2 / size)
    half = z * math.sqrt(share * (1 - share) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    return Estimate(share, max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half)))


def strength(confusion: ArrayLike) -> float:
    """Return how much of a true change in shares the labels show at least: 1 is all, 0 nothing.

    `confusion` holds counts, [true, labelled].
    """
    rates = shares_of(np.asarray(confusion, dtype=float))
    if np.isnan(rates).any():  # a value that was never tried
        return 0.0
    # Changes in shares sum to zero, so the last singular value belongs to none.
    return float(np.linalg.svd(rates - rates.mean(axis=0), compute_uv=False)[-2])


def corrected_shares(counts: ArrayLike, confusion: ArrayLike) -> list[Estimate] | None:
    """Return the true shares that would give these counts, or None if nothing can be said.

    The 95% intervals allow for chance in both the counts and the confusion matrix.
    """
    labelled, errors = np.asarray(counts, dtype=float), np.asarray(confusion, dtype=float)
    if not labelled.sum() or strength(errors) < 0.05:
        return None
    solved = shares_of(np.linalg.solve(shares_of(errors).T, shares_of(labelled)).clip(0))
    random, prior = np.random.default_rng(0), 1 / len(labelled)
    rates = np.stack([random.dirichlet(row + prior, _DRAWS) for row in errors], axis=-1)
    draws = np.linalg.solve(rates, random.dirichlet(labelled + prior, _DRAWS)[..., None])[..., 0]
    lows, highs = np.quantile(draws, [0.025, 0.975], axis=0).clip(0, 1)
    return [
        Estimate(float(value), float(min(low, value)), float(max(high, value)))
        for value, low, high in zip(solved, lows, highs, strict=True)
    ]
