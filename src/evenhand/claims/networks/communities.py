"""Signed modularity, and the search for the division into communities that has the highest."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_array, csr_array, diags_array, hstack
from scipy.sparse.csgraph import connected_components

# Signed modularity (Gómez, Jensen and Arenas 2009).
#
# A good division has more congruence and less conflict inside its groups than chance would give.
# networkx knows no negative ties, and needs the one-mode network, which can be too dense to hold.
# Here the modularity matrix stays a product of two thin ones, B = L Rᵀ.

Labels = NDArray[np.intp]

NEGLIGIBLE = 1e-9


def factors(P: csr_array, N: csr_array) -> tuple[csr_array, csr_array]:
    """B = (congruence − its expectation) − (conflict − its expectation)."""
    congruence = _expectation(_degrees(P, P) + _degrees(N, N))
    conflict = _expectation(_degrees(P, N) + _degrees(N, P))
    L = hstack([P - N, congruence, conflict], format="csr")
    R = hstack([P - N, -congruence, conflict], format="csr")
    return L, R


def _degrees(X: csr_array, Y: csr_array) -> NDArray[np.float64]:
    """The row sums of X Yᵀ without its diagonal."""
    return np.maximum(X @ Y.sum(axis=0) - (X * Y).sum(axis=1), 0)  # type: ignore[no-any-return]


def _expectation(degrees: NDArray[np.float64]) -> csr_array:
    """The column e for which e eᵀ is the weight that chance gives each tie."""
    return csr_array(degrees[:, None] / np.sqrt(max(degrees.sum(), NEGLIGIBLE)))


def modularity(L: csr_array, R: csr_array, labels: Labels) -> float:
    """Up to a constant and a factor."""
    members = membership(labels)
    return float(((members @ L) * (members @ R)).sum())


def membership(labels: Labels, spare: int = 0) -> csr_array:
    size = len(labels)
    return csr_array((np.ones(size), (labels, np.arange(size))), (labels.max() + 1 + spare, size))


# Community detection: the search for the division with the highest signed modularity.

NONE = -1
_MOST_SEEDS = 400
_MOST_ROUNDS = 30
_PATIENCE, _WORTHWHILE = 3, 0.001


def communities(P: csr_array, N: csr_array) -> Labels:
    """A number for each row's group, or NONE for a row that has no ally."""
    # Ties are divided by √(sᵢ·sⱼ), or the most quoted would form a coalition of their own.
    scale = diags_array(1 / np.sqrt(np.maximum((P + N).sum(axis=1), 1)))
    P, N = scale @ P, scale @ N
    positions = hstack([P, N], format="csr")
    L, R = factors(P, N)
    return _connected_parts(positions, _search(L, R, _by_favourite(positions)))


def _search(L: csr_array, R: csr_array, labels: Labels) -> Labels:
    """Moving nodes can't undo a bad merger, so groups are also halved at random while it pays."""
    random = np.random.default_rng(0)  # only stabilities depend on the user's seed
    best = _move_nodes(L, R, _merge_groups(L, R, labels))
    highest, failures = modularity(L, R, best), 0
    while failures < _PATIENCE:
        halves = _move_nodes(L, R, 2 * best + random.integers(2, size=len(best)))
        tried = _move_nodes(L, R, _merge_groups(L, R, halves))
        gain = modularity(L, R, tried) - highest
        failures = 0 if gain > _WORTHWHILE * abs(highest) + NEGLIGIBLE else failures + 1
        if gain > NEGLIGIBLE:
            best, highest = tried, highest + gain
    return best


def _by_favourite(positions: csr_array) -> Labels:
    """To begin with, those who take the same position most often form a group."""
    taken, favourite = positions.tocoo(), np.zeros(positions.shape[0], dtype=np.intp)
    # Much faster than a sparse argmax.
    is_top = taken.data == positions.max(axis=1).toarray().ravel()[taken.row]
    np.maximum.at(favourite, taken.row[is_top], taken.col[is_top])
    _, labels, sizes = np.unique(favourite, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.minimum(rank[labels], _MOST_SEEDS)


def _merge_groups(L: csr_array, R: csr_array, labels: Labels) -> Labels:
    """Join the two groups that gain most by it, for as long as any gain."""
    labels = np.unique(labels, return_inverse=True)[1]
    members = membership(labels)
    gains = ((members @ L) @ (members @ R).T).toarray()
    np.fill_diagonal(gains, -np.inf)
    joined = np.arange(len(gains))
    while gains.max() > NEGLIGIBLE:
        a, b = np.unravel_index(gains.argmax(), gains.shape)
        gains[a] = gains[:, a] = gains[a] + gains[b]
        gains[b] = gains[:, b] = -np.inf
        joined[joined == b] = a
    return np.unique(joined[labels], return_inverse=True)[1]


def _move_nodes(L: csr_array, R: csr_array, labels: Labels) -> Labels:
    """Move nodes to the groups that suit them best, many at once, while modularity rises."""
    nodes, with_itself = np.arange(len(labels)), (L * R).sum(axis=1)

    def pull(labels: Labels) -> NDArray[np.float64]:
        """Each node's sum of B over each group's other members. The last group is a new one."""
        sums: NDArray[np.float64] = L @ (membership(labels, spare=1) @ R).T.toarray()
        sums[nodes, labels] -= with_itself
        return sums

    sums, at_once = pull(labels), len(labels)
    for _ in range(_MOST_ROUNDS):
        gains = sums.max(axis=1) - sums[nodes, labels]
        movers = np.argsort(-gains, kind="stable")[: min(at_once, (gains > NEGLIGIBLE).sum())]
        if not len(movers):
            break
        moved = labels.copy()
        moved[movers] = sums[movers].argmax(axis=1)
        after = pull(moved)
        if after[nodes, moved].sum() > sums[nodes, labels].sum() + NEGLIGIBLE:
            labels, sums = moved, after
        else:  # they got in each other's way
            at_once = len(movers) // 2
    return labels


def _connected_parts(positions: csr_array, labels: Labels) -> Labels:
    """Split groups whose members are not linked by shared positions, and dissolve those of one."""
    taken = positions.tocoo()
    _, in_group = np.unique(labels[taken.row] * positions.shape[1] + taken.col, return_inverse=True)
    links = csr_array((taken.data, (taken.row, in_group)), (len(labels), in_group.max() + 1))
    _, parts = connected_components(block_array([[None, links], [links.T, None]]))
    parts = parts[: len(labels)].astype(np.intp)
    return np.where(np.bincount(parts)[parts] > 1, parts, NONE)
