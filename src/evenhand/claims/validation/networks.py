"""How well the model's network agrees with people's: edge F1 and r, with jackknife intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu
from scipy.special import stdtrit

from evenhand.audit import Estimate
from evenhand.claims.networks.matrices import count, one_mode
from evenhand.claims.validation.pairs import Pair, edges_of

_MOST_BLOCKS = 50
_Rows = NDArray[np.intp]  # for each edge of each article: block, organisation, concept, stance


@dataclass(frozen=True)
class Agreement:
    """The field names are JSON keys. A figure is None where people's coding doesn't define it."""

    edges: Estimate | None  # among the organisations that people coded
    edges_all_organizations: Estimate | None
    correlation: Estimate | None


def network_agreement(pairs: Sequence[Pair]) -> Agreement:
    """Return the agreement of the two networks that the articles give together."""
    numbers: tuple[dict[str, int], ...] = {}, {}, {}

    def rows(side: str) -> _Rows:
        found = []
        for pair in pairs:
            block = numbers[0].setdefault(pair.group, len(numbers[0])) % _MOST_BLOCKS
            for organization, concept, stance in sorted(edges_of(getattr(pair, side))):
                row = numbers[1].setdefault(organization, len(numbers[1]))
                found.append((block, row, numbers[2].setdefault(concept, len(numbers[2])), stance))
        return np.array(found, dtype=np.intp).reshape(-1, 4)

    coded, predicted = rows("coded"), rows("predicted")
    return Agreement(
        _jackknife(lambda a, b: _f1(a, _among(b, a)), coded, predicted, lowest=0),
        _jackknife(_f1, coded, predicted, lowest=0),
        _jackknife(_correlation, coded, predicted, lowest=-1),
    )


def _among(predicted: _Rows, coded: _Rows) -> _Rows:
    return predicted[np.isin(predicted[:, 1], coded[:, 1])]


def _f1(coded: _Rows, predicted: _Rows) -> float:
    ours, theirs = (set(map(tuple, rows[:, 1:].tolist())) for rows in (coded, predicted))
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours else np.nan


def _correlation(coded: _Rows, predicted: _Rows) -> float:
    """Pearson's r over all pairs of people's organisations, of which most have no tie."""
    organizations = np.unique(coded[:, 1])
    size = len(organizations) * (len(organizations) - 1) / 2
    if size < 2:
        return np.nan
    x, y = (_ties(rows, organizations) for rows in (coded, _among(predicted, coded)))
    xx, yy, xy = ((a * b).sum() - a.sum() * b.sum() / size for a, b in ((x, x), (y, y), (x, y)))
    if xx < 1e-12:
        return np.nan
    # A network whose ties are all alike says nothing of people's.
    return float(np.clip(xy / np.sqrt(xx * yy), -1, 1)) if yy > 1e-12 else 0.0


def _ties(rows: _Rows, organizations: NDArray[np.intp]) -> csr_array:
    shape = len(organizations), int(rows[:, 2].max(initial=0)) + 1
    P, N = count(
        organizations.searchsorted(rows[:, 1]), rows[:, 2], rows[:, 3].astype(np.int8), shape
    )
    return csr_array(triu(one_mode(P, N, "subtract", "average", slice(None)), k=1))


def _jackknife(
    figure: Callable[[_Rows, _Rows], float], coded: _Rows, predicted: _Rows, lowest: float
) -> Estimate | None:
    """Leaves out each article in turn. One drawn twice, as in a bootstrap, would add no edge."""
    if np.isnan(value := figure(coded, predicted)):
        return None
    blocks = np.union1d(coded[:, 0], predicted[:, 0])
    without = np.array([figure(*(r[r[:, 0] != b] for r in (coded, predicted))) for b in blocks])
    if len(blocks) < 2 or np.isnan(without).any():
        return Estimate(value, lowest, 1.0)
    # Articles that all agree don't prove the rest alike: reckon as if one edge had differed.
    error = max(np.sqrt((len(blocks) - 1) * without.var()), 1 / len(coded))
    margin = float(stdtrit(len(blocks) - 1, 0.975) * error)
    return Estimate(value, max(lowest, value - margin), min(1.0, value + margin))
