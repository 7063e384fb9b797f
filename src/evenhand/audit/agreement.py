"""Krippendorff's alpha for nominal values, from any number of coders, with gaps allowed."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from scipy.special import stdtrit

from evenhand.audit.intervals import Estimate

Unit = Sequence[Hashable]  # the value from each coder who coded it


def krippendorff_alpha(clusters: Iterable[Iterable[Unit]]) -> Estimate | None:
    """Return alpha, with a 95% interval from leaving out one cluster at a time.

    None where all values are the same, so that chance alone would agree.
    """
    parts = [part for part in map(_coincidences, clusters) if part[1]]
    disagreement, values = sum(d for d, _ in parts), Counter[Hashable]()
    for _, own in parts:
        values.update(own)
    size, squares = values.total(), sum(count**2 for count in values.values())
    alpha = _alpha(disagreement, size, squares)
    if alpha is None:
        return None
    without_each = [
        _alpha(
            disagreement - own_disagreement,
            size - own.total(),
            squares - sum(values[v] ** 2 - (values[v] - n) ** 2 for v, n in own.items()),
        )
        for own_disagreement, own in parts
    ]
    others = [each for each in without_each if each is not None]
    if len(others) < len(parts):  # it all hangs on one cluster
        return Estimate(alpha, -1.0, 1.0)
    mean, freedom = sum(others) / len(others), len(others) - 1
    error = math.sqrt(freedom / len(others) * sum((each - mean) ** 2 for each in others))
    margin = float(stdtrit(freedom, 0.975)) * error
    return Estimate(alpha, max(-1.0, alpha - margin), min(1.0, alpha + margin))


def _coincidences(units: Iterable[Unit]) -> tuple[float, Counter[Hashable]]:
    """Return the weighted pairs that differ, and how often each value could be paired."""
    disagreement, values = 0.0, Counter[Hashable]()
    for unit in units:
        if len(unit) > 1:
            counts = Counter(unit)
            disagreement += (len(unit) ** 2 - sum(n**2 for n in counts.values())) / (len(unit) - 1)
            values.update(counts)
    return disagreement, values


def _alpha(disagreement: float, size: int, squares: int) -> float | None:
    return 1 - (size - 1) * disagreement / (size**2 - squares) if size**2 > squares else None
