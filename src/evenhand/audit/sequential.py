"""When to look at a growing sample, and how sure to be at each look (Lan and DeMets, 1983).

Stopping at the first look that decides would err far more often than one look at the end. So each
look spends a part of the error that is allowed, and its bounds are wider by as much as that takes.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from evenhand.audit.guard import LEVEL

_FIRST_RUN = 0.8  # of the error. Each later run spends half of what is left.
_FEWEST_IN_A_GROUP, _FEWEST = 6, 192  # items at a look: fewer would decide next to nothing
_EAGER = 0.3  # the power of the share of items drawn that gives the share of error spent
_POINTS = 400


@dataclass(frozen=True)
class Look:
    """Says how many items each group has at a look, and the levels of its one-sided bounds.

    Each bound spends an error of its own. Most spend it early, so that a clear case stops soon.
    """

    size: int
    level: float = LEVEL
    patient_level: float = LEVEL  # for a bound that is wide until late, and saves its error


def looks(budgets: Sequence[int], groups: int) -> list[Look]:
    """Return the looks of the last of several runs, each of which adds to the one before.

    `budgets` holds the size at which each run ends, if it can't decide. Over all looks of all
    runs, a bound on a normal mean is ever wrong with a probability of at most 1 - LEVEL.
    """
    sizes: list[int] = []
    spent = np.zeros((2, 0))
    left, start = 1 - LEVEL, 0
    for budget in budgets:
        own = _sizes(start, budget, groups)
        share = left * (0.5 if start else _FIRST_RUN)
        done = (np.array([start, *own]) - start) / (budget - start)
        spent = np.hstack([spent, share * np.diff([done**_EAGER, done])])
        sizes, left, start = sizes + own, left - share, budget
    levels = [ndtr(_boundaries(sizes, list(each))).tolist() for each in spent]
    return list(map(Look, sizes, *levels))[-len(own) :]


def _sizes(start: int, budget: int, groups: int) -> list[int]:
    """Return the budget, two thirds of it, a half, a third and so on, the smallest first."""
    fewest = max(start + 1, _FEWEST_IN_A_GROUP, _FEWEST / groups)
    divisors = (part << halvings for halvings in range(budget.bit_length()) for part in (2, 3))
    return sorted({budget} | {n for each in divisors if (n := 2 * budget // each) >= fewest})


def _boundaries(sizes: Sequence[int], spent: Sequence[float]) -> list[float]:
    """Return the z that a random walk first crosses at each look with the probability spent."""
    sums, mass, found = np.zeros(1), np.ones(1), []  # of the walks that have not crossed yet
    for size, added, error in zip(sizes, np.diff([0, *sizes]), spent, strict=True):
        spread, step = math.sqrt(size), math.sqrt(added)

        def surplus(z: float) -> float:
            return float(mass @ ndtr((sums - z * spread) / step)) - error  # noqa: B023

        found.append(brentq(surplus, 0, 40))
        edges = np.linspace(-6, found[-1], _POINTS + 1) * spread
        mass = np.diff(ndtr((edges[:, None] - sums) / step) @ mass)
        sums = (edges[1:] + edges[:-1]) / 2
    return found
