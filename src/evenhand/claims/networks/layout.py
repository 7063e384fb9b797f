"""Where nodes go in a picture. They stay put as time passes, so that change shows in the ties."""

from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, csr_array

from evenhand.claims.networks.coalitions import Coalition
from evenhand.claims.networks.matrices import count, one_mode
from evenhand.claims.networks.selection import Selection

Points = NDArray[np.float64]

WIDTH, HEIGHT = 1300, 800
_MARGIN = np.array([60, 30])
_SPOTS = 30_000
_FILLED = 0.32  # the share of the page that the nodes' elbow room takes up
_WIDE = np.array([1.5, 1])  # labels need room to the sides


@dataclass(frozen=True, eq=False)
class Nodes:
    """The rows, followed in a two-mode network by the columns."""

    names: list[str]
    rows: int
    coalitions: NDArray[np.intp]  # from 1; 0 for none
    statements: NDArray[np.float64]  # by weight
    radii: NDArray[np.float64]
    places: Points
    P: csr_array  # the rows' statements for each column,
    N: csr_array  # and against it


def lay_out(selection: Selection, coalitions: Sequence[Coalition]) -> Nodes:
    (rows, columns), statements = selection.nodes, selection.statements
    cells = rows.searchsorted(statements["row"]), columns.searchsorted(statements["column"])
    P, N = count(*cells, statements["polarity"], (len(rows), len(columns)), statements["weight"])
    names = [selection.row_labels[row] for row in rows]
    found = {name: each.number for each in coalitions for name in each.members}
    numbers, counts = [found.get(name, 0) for name in names], (P + N).sum(axis=1)
    if selection.settings.type == "onemode":
        support = one_mode(P, N, "subtract", "average", slice(None)).tocsr().maximum(0)
    else:
        names += [selection.column_labels[column] for column in columns]
        numbers += [0] * len(columns)
        counts = np.r_[counts, (P + N).sum(axis=0)]
        support = block_array([[None, P + N], [(P + N).T, None]], format="csr")
    coalition, radius = np.array(numbers), radii(counts)
    places = arrange(support, coalition, radius, selection.settings.seed)
    return Nodes(names, len(rows), coalition, counts, radius, places, P, N)


def radii(statements: NDArray[np.float64]) -> NDArray[np.float64]:
    """Area grows with the number of statements, and shrinks as the page fills."""
    sizes = np.sqrt(statements + 1.0)
    scale = min(26 / sizes.max(), np.sqrt(12_000 / (sizes**2).sum()))
    return np.maximum(scale * sizes, 2.8)  # type: ignore[no-any-return]


def arrange(
    support: csr_array, coalition: NDArray[np.intp], radius: NDArray[np.float64], seed: int
) -> Points:
    """Each coalition has its region, and each node leans towards the others that it agrees with.

    `support` holds the positive ties among all nodes. `coalition` counts from 1; with 0, a node
    goes where its ties pull it.
    """
    room = radius + 0.6 * radius.mean()
    room *= np.sqrt(_FILLED * WIDTH * HEIGHT / _WIDE[0] / (np.pi * (room**2).sum()))
    room = np.maximum(room, radius + 1)
    member = np.eye(coalition.max() + 1)[coalition][:, 1:]
    pull = support @ member
    centres = _centres(member.T @ pull, np.sqrt(member.T @ room**2))
    total = pull.sum(axis=1, keepdims=True)
    leaning = pull / np.maximum(total, 1e-12)
    in_coalition = coalition[:, None] > 0
    targets = np.where(in_coalition, 0.8 * member + 0.2 * leaning, leaning) @ centres

    # A node with no pull goes to the rim.
    random = np.random.default_rng(seed)
    adrift = (total[:, 0] == 0) & (coalition == 0)
    angles = np.linspace(0, 2 * np.pi, adrift.sum(), endpoint=False)
    targets[adrift] = np.c_[np.cos(angles), np.sin(angles)] * [WIDTH / 2, HEIGHT / 2]
    half = np.array([WIDTH, HEIGHT]) / 2
    spots = random.uniform(_MARGIN - half, half - _MARGIN, (_SPOTS, 2))
    return _nearest_free(targets + half, room, spots + half, np.lexsort([-room, adrift]))


def _centres(agreement: Points, extent: NDArray[np.float64]) -> Points:
    """Round an ellipse, neighbours in opinion side by side, with more room for the larger."""
    if len(extent) < 2:
        return np.zeros((len(extent), 2))
    closeness = agreement / np.outer(extent, extent) ** 2
    graph = nx.from_numpy_array(2 * closeness.max() + 1e-12 - closeness)
    order = nx.approximation.greedy_tsp(graph, source=0)[:-1]
    arcs = extent[order] / extent.sum()
    angles = np.empty(len(extent))
    angles[order] = np.pi + 2 * np.pi * (arcs.cumsum() - arcs / 2 - arcs[0] / 2)
    reach = np.array([WIDTH, HEIGHT]) / 2 - _MARGIN - 0.85 * extent[:, None] * _WIDE
    return np.c_[np.cos(angles), np.sin(angles)] * reach  # type: ignore[no-any-return]


def _nearest_free(
    targets: Points, room: NDArray[np.float64], spots: Points, order: NDArray[np.intp]
) -> Points:
    """Each node in turn takes the spot nearest to its target that leaves everyone their room."""
    x, y = (spots / _WIDE).T.copy()
    placed, clearance = np.empty_like(targets), np.full(len(spots), np.inf)
    for node in order:
        free = np.flatnonzero(clearance >= min(room[node], clearance.max()))
        to_x, to_y = targets[node] / _WIDE
        spot = free[((x[free] - to_x) ** 2 + (y[free] - to_y) ** 2).argmin()]
        placed[node] = spots[spot]
        distance = np.sqrt((x - x[spot]) ** 2 + (y - y[spot]) ** 2)
        clearance = np.minimum(clearance, distance - room[node])
    return placed
