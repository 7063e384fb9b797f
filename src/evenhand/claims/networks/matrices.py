"""Turn statements into a labelled matrix, or refuse one that is too dense to hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array, csr_array, hstack, vstack

from evenhand.claims.networks.selection import Selection
from evenhand.claims.networks.settings import Normalization, Stance
from evenhand.claims.networks.statements import Statements
from evenhand.claims.networks.time_windows import Window, moving_windows
from evenhand.errors import EvenhandError
from evenhand.limits import Limit

TIES = Limit("EVENHAND_MAX_TIES", 10_000_000, "ties")
_CELLS_AT_ONCE = 4_000_000
_MOST_WINDOWS = 100_000
_ROUNDING = 1e-13  # what is left when weighted statements cancel out


@dataclass(frozen=True, eq=False)
class Matrix:
    """A network's weights with their labels. `start` and `stop` are those of a time window."""

    rows: list[str]
    columns: list[str]
    weights: csr_array
    statements: int
    start: datetime | None = None
    stop: datetime | None = None


def matrix_of(selection: Selection, window: Window | None = None) -> Matrix:
    settings = selection.settings
    statements = selection.statements[window.statements if window else slice(None)]
    nodes = selection.nodes if settings.isolates else (statements["row"], statements["column"])
    rows, columns = map(np.unique, nodes)
    P, N = count(
        rows.searchsorted(statements["row"]),
        columns.searchsorted(statements["column"]),
        statements["polarity"],
        (len(rows), len(columns)),
        statements["weight"],
    )
    row_labels = [selection.row_labels[row] for row in rows.tolist()]
    if settings.type == "onemode":
        column_labels, ties = row_labels, _one_mode(P, N, selection, statements)
    else:
        column_labels = [selection.column_labels[column] for column in columns.tolist()]
        ties = two_mode(P, N, settings.stance, settings.normalize)
        ties = _thinned(ties, settings.min_weight)
    period = (window.start, window.stop) if window else (None, None)
    return Matrix(row_labels, column_labels, ties, len(statements), *period)


def windows_of(selection: Selection) -> list[Window]:
    """The time windows that the settings ask for."""
    settings, times = selection.settings, selection.statements["time"].copy()
    if not settings.time_window or not selection.period:
        return []
    unit, size = settings.time_window, settings.window_size
    moving = moving_windows(times, selection.period, unit, size, settings.dna_compatible)
    windows = list(islice(moving, _MOST_WINDOWS + 1))
    first, last = selection.period
    if not windows:
        raise EvenhandError(
            f"{selection.place}: no window of {size:,} {unit} fits into {len(times):,} statements "
            f"from {first:%Y-%m-%d} to {last:%Y-%m-%d}. Lower --window-size."
        )
    if len(windows) > _MOST_WINDOWS:
        raise EvenhandError(
            f"{selection.place}: --time-window {unit} gives over {_MOST_WINDOWS:,} windows. Choose "
            "a longer unit, or take the period in parts with --start and --stop."
        )
    return windows


def rows_of(matrix: Matrix) -> Iterator[Iterator[tuple[int, float]]]:
    """For each row, the columns and weights of its ties."""
    columns, values = matrix.weights.indices, matrix.weights.data
    for begin, end in pairwise(matrix.weights.indptr):
        yield zip(columns[begin:end].tolist(), values[begin:end].tolist(), strict=True)


def ties_of(matrix: Matrix, one_mode: bool) -> Iterator[tuple[int, int, float]]:
    """Each tie's row, column and weight. In a one-mode network, each pair comes once."""
    for row, ties in enumerate(rows_of(matrix)):
        for column, weight in ties:
            if column > row or not one_mode:
                yield row, column, weight


def _one_mode(P: csr_array, N: csr_array, selection: Selection, used: Statements) -> csr_array:
    """Built in blocks of rows, so that a refusal comes before memory runs out."""
    settings, size = selection.settings, P.shape[0]
    if not size:
        return csr_array((0, 0))
    step, blocks, cells = max(1, _CELLS_AT_ONCE // size), [], 0
    for first in range(0, size, step):
        ties = one_mode(P, N, settings.stance, settings.normalize, slice(first, first + step))
        ties.data[ties.row + first == ties.col] = 0
        blocks.append(_thinned(ties, settings.min_weight))
        cells += blocks[-1].nnz
        if cells > 2 * TIES.value:
            raise EvenhandError(
                f"{selection.place}: the one-mode network of {size:,} nodes is too dense to hold: "
                f"it has over {TIES.value:,} ties. Thin it with "
                f"--min-statements {threshold_for(used, math.isqrt(2 * TIES.value))}, with "
                f"--min-weight or with --start and --stop; use --type twomode; or raise "
                f"{TIES.variable}."
            )
    return vstack(blocks, format="csr")


def _thinned(ties: coo_array, min_weight: float | None) -> csr_array:
    if min_weight is not None:
        ties.data[ties.data < min_weight] = 0
    ties.data[np.abs(ties.data) < _ROUNDING] = 0
    ties.eliminate_zeros()
    return ties.tocsr()


def threshold_for(statements: Statements, nodes: int) -> int:
    """The lowest --min-statements that leaves at most so many rows."""
    counts = np.sort(np.bincount(statements["row"], minlength=nodes + 1))
    return int(counts[-nodes - 1]) + 1


# The weights of ties, as Discourse Network Analyzer defines them.
#
# P and N count each row's statements for and against each column. Where statements are weighted,
# nothing is divided by less than one statement, or the division would undo the weights.


def count(
    rows: ArrayLike,
    columns: ArrayLike,
    polarity: NDArray[np.int8],
    shape: tuple[int, int],
    times: ArrayLike = 1.0,
) -> tuple[csr_array, csr_array]:
    """P and N. A statement of unknown polarity, which only `ignore` lets through, is in P."""
    P = csr_array(((polarity >= 0) * np.asarray(times, float), (rows, columns)), shape)
    N = csr_array(((polarity < 0) * np.asarray(times, float), (rows, columns)), shape)
    P.eliminate_zeros()
    N.eliminate_zeros()
    return P, N


def two_mode(P: csr_array, N: csr_array, stance: Stance, normalize: Normalization) -> coo_array:
    match stance:
        case "subtract":
            ties = (P - N).tocoo()
        case "combine":
            ties = (1.0 * (P >= 0.5) + 2.0 * (N >= 0.5)).tocoo()
        case _:
            ties = (P + N).tocoo()
    match normalize:
        case "activity":
            ties.data /= np.maximum((P + N).sum(axis=1), 1)[ties.row]
        case "prominence":
            ties.data /= np.maximum((P + N).sum(axis=0), 1)[ties.col]
    return ties


def one_mode(
    P: csr_array, N: csr_array, stance: Stance, normalize: Normalization, block: slice
) -> coo_array:
    """The ties of a block of rows with all rows, each row's tie with itself included."""
    X = hstack([P, N], format="csr")  # a column for each concept and stance
    match stance:
        case "congruence":
            ties = X[block] @ X.T
        case "conflict":
            ties = X[block] @ hstack([N, P]).T
        case "subtract":
            ties = (P - N)[block] @ (P - N).T
        case _:
            ties = (P + N)[block] @ (P + N).T
    ties = ties.tocoo()
    s = np.maximum(X.sum(axis=1), 1)
    s_i, s_j = s[block][ties.row], s[ties.col]
    match normalize:
        case "average":
            ties.data /= (s_i + s_j) / 2
        case "cosine":
            ties.data /= s_i * s_j
        case "jaccard" if ties.nnz:
            # In a column that both use, the product of their counts replaces the sum.
            used = X.minimum(1)
            both = X[block] @ (X - used).T - used[block] @ X.T
            both.sort_indices()
            ties.data /= s_i + s_j + both[ties.row, ties.col]
    return ties
