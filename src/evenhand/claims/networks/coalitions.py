"""Coalitions, and how well they hold when other articles happen to be sampled."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from evenhand.claims.networks.communities import NONE, Labels, communities
from evenhand.claims.networks.matrices import count
from evenhand.claims.networks.selection import Selection, without_duplicates
from evenhand.claims.networks.statements import Statements
from evenhand.progress import progress

Shares = NDArray[np.float64]


@dataclass(frozen=True)
class Coalition:
    """A stability lies between 0 and 1, or is None where nothing could be resampled."""

    number: int  # from 1, by number of statements
    stability: float | None
    members: dict[str, float | None]  # each with its own stability, the most active first
    supports: list[str]  # what its members say most often
    opposes: list[str]
    checked: float  # the share of its statements' weight that people coded


def resamples_for(selection: Selection) -> int:
    if len(np.unique(selection.with_duplicates["group"])) < 2:
        return 0
    if selection.settings.resamples is not None:
        return selection.settings.resamples
    effort = len(selection.with_duplicates) + 20 * len(selection.nodes[0])
    return int(np.clip(10_000_000 // effort, 10, 100))


def find_coalitions(selection: Selection) -> list[Coalition]:
    P, N = _count(selection, selection.statements)
    labels, activity = communities(P, N), (P + N).sum(axis=1)
    of_coalitions, of_nodes = _stability(selection, labels)
    most_active = np.argsort(-activity, kind="stable")
    groups = [most_active[labels[most_active] == label] for label in np.setdiff1d(labels, [NONE])]
    groups.sort(key=lambda members: -activity[members].sum())
    by_people = selection.statements[~selection.statements["unreviewed"]]
    checked = sum(_count(selection, by_people), csr_array(P.shape)).sum(axis=1)

    def most(balance: NDArray[np.float64]) -> list[str]:
        top = np.argsort(-balance, kind="stable")[:3]
        return [selection.column_labels[column] for column in top if balance[column] > 0]

    return [
        Coalition(
            number,
            _or_none(of_coalitions[labels[members[0]]]),
            {selection.row_labels[node]: _or_none(of_nodes[node]) for node in members},
            supports=most((P[members] - N[members]).sum(axis=0)),
            opposes=most((N[members] - P[members]).sum(axis=0)),
            checked=float(checked[members].sum() / activity[members].sum()),
        )
        for number, members in enumerate(groups, 1)
    ]


def _count(
    selection: Selection, statements: Statements, times: NDArray[np.intp] | int = 1
) -> tuple[csr_array, csr_array]:
    # Unknown polarities are no evidence of agreement, unless there is no other.
    if selection.statements["polarity"].any():
        times = times * (statements["polarity"] != 0)
    shape = len(selection.row_labels), len(selection.column_labels)
    weights = times * statements["weight"]
    return count(statements["row"], statements["column"], statements["polarity"], shape, weights)


def _stability(selection: Selection, labels: Labels) -> tuple[Shares, Shares]:
    """Each coalition's mean overlap with its match, and how often each node is in that match."""
    resamples, random = resamples_for(selection), np.random.default_rng(selection.settings.seed)
    checks = selection.weighting.checks if selection.weighting else []
    groups = np.union1d(selection.with_duplicates["group"], [c.group for c in checks]).astype(int)
    overlaps, stays = [np.full(labels.max() + 1, np.nan)], [np.full(len(labels), np.nan)]
    with progress("Resampling articles", resamples) as advance:
        for _ in range(resamples if labels.max() != NONE else 0):
            drawn = np.bincount(random.choice(groups, len(groups)), minlength=groups[-1] + 1)
            statements, times = _resample(selection, drawn)
            P, N = _count(selection, statements, times)
            present = (P + N).sum(axis=1) > 0
            if selection.weighting:
                # Each statement is right or wrong. A node that is left with none has not stayed.
                statements["weight"] = random.random(len(statements)) < statements["weight"]
                P, N = _count(selection, statements, times)
            if P.nnz + N.nnz:
                overlap, stayed = match(labels, communities(P, N), present)
                overlaps.append(overlap)
                stays.append(stayed)
            advance(1)
    return _mean(np.array(overlaps)), _mean(np.array(stays))


def _resample(
    selection: Selection, drawn: NDArray[np.intp]
) -> tuple[Statements, NDArray[np.intp] | int]:
    """Return the statements of the drawn articles, and how many times each counts."""
    pool, settings = selection.with_duplicates, selection.settings
    statements = pool[drawn[pool["group"]] > 0]
    if weighting := selection.weighting:
        weight = weighting.weight(drawn[[check.group for check in weighting.checks]])
        statements["weight"][statements["unreviewed"]] = weight
    statements = without_duplicates(statements, settings)
    # Under a rule that spans articles, an article drawn twice only repeats itself.
    copies_count = settings.duplicates in ("include", "document")
    return statements, drawn[statements["group"]] if copies_count else 1


def match(labels: Labels, redrawn: Labels, present: NDArray[np.bool_]) -> tuple[Shares, Shares]:
    """Hennig's (2007) comparison, on the nodes that a resample holds; NaN for what it doesn't.

    Gives each coalition's best Jaccard index with a redrawn one, and whether each node is in it.
    """
    overlap, stayed = np.full(labels.max() + 1, np.nan), np.full(len(labels), np.nan)
    sizes = np.bincount(redrawn[redrawn != NONE], minlength=1)
    for label in np.setdiff1d(labels[present], [NONE]):
        members = present & (labels == label)
        shared = np.bincount(redrawn[members & (redrawn != NONE)], minlength=len(sizes))
        jaccard = shared / (members.sum() + sizes - shared)
        overlap[label], stayed[members] = jaccard.max(), redrawn[members] == jaccard.argmax()
    return overlap, stayed


def _mean(draws: Shares) -> Shares:
    with np.errstate(invalid="ignore"):
        return np.nansum(draws, axis=0) / (~np.isnan(draws)).sum(axis=0)  # type: ignore[no-any-return]


def _or_none(share: float) -> float | None:
    return None if np.isnan(share) else float(share)
