"""Correct a model's total by its errors on a random sample (the difference estimator).

    total = Σ predicted + Σ over the sample of (coded − predicted) / π

A unit is what was drawn, such as a whole article, so errors inside one may depend on each other.
"""

import heapq
import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import stdtrit

from evenhand.audit.intervals import Estimate


@dataclass(frozen=True)
class Stratum:
    """A simple random sample: at least two units, or all there are."""

    population: int
    checked: int
    errors: Sequence[float]  # coded minus predicted in each checked unit; zeros may be left out

    @property
    def correction(self) -> float:
        return sum(self.errors) * self.population / self.checked

    @property
    def spread(self) -> float:
        """Return the sample variance of the errors."""
        squares = self.checked * sum(error**2 for error in self.errors) - sum(self.errors) ** 2
        return squares / (self.checked * max(self.checked - 1, 1))


def corrected_total(predicted: float, strata: Sequence[Stratum], at_least: int = 0) -> Estimate:
    """Return the total with a 95% interval. `at_least` is what people have already found."""
    total = predicted + sum(stratum.correction for stratum in strata)
    margin = _margin(strata, [stratum.checked for stratum in strata])
    return Estimate(*(max(x, float(at_least)) for x in (total, total - margin, total + margin)))


def units_needed(strata: Sequence[Stratum], margin: float) -> int:
    """Return how many more to check for an interval of ± `margin`, if the errors stay alike."""
    populations, checked = [s.population for s in strata], [s.checked for s in strata]
    return bisect_left(
        range(sum(populations) - sum(checked)),
        True,
        key=lambda more: _margin(strata, allocate(populations, checked, more)) <= margin,
    )


def allocate(populations: Sequence[int], sizes: Sequence[int], more: int) -> list[int]:
    """Return the samples' sizes after `more` units go, one by one, to the least sampled stratum."""
    sizes = list(sizes)

    def turn(index: int) -> tuple[bool, float, int]:
        return sizes[index] >= 2, sizes[index] / populations[index], index

    waiting = sorted(turn(i) for i, size in enumerate(sizes) if size < populations[i])
    for _ in range(min(more, sum(populations) - sum(sizes))):
        *_, index = heapq.heappop(waiting)
        sizes[index] += 1
        if sizes[index] < populations[index]:
            heapq.heappush(waiting, turn(index))
    return sizes


def _margin(strata: Sequence[Stratum], sizes: Sequence[int]) -> float:
    """Return Student's margin, with the finite-population correction and Satterthwaite's df."""
    sampled = [(s, n) for s, n in zip(strata, sizes, strict=True) if n < s.population]
    if not sampled:
        return 0.0
    # Errors that all agree don't prove the rest alike: reckon as if one had been off by one.
    all_agree = all(stratum.spread < 1 / stratum.checked for stratum, _ in sampled)
    variances = [
        (s.population * (s.population - n) / n * (1 / s.checked if all_agree else s.spread), n)
        for s, n in sampled
    ]
    variance = sum(part for part, _ in variances)
    freedom = variance**2 / sum(part**2 / (n - 1) for part, n in variances)
    return float(stdtrit(freedom, 0.975)) * math.sqrt(variance)
