from collections import Counter
from itertools import permutations

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.networks import matrices
from tests.claims.networks.debates import TOWN, article, cells, random_debate


@pytest.mark.parametrize(
    ("stance", "normalize", "expected"),
    [
        ("ignore", "no", [[2, 1], [1, 1], [2, 2]]),
        ("subtract", "no", [[2, 1], [1, -1], [0, -2]]),
        ("combine", "no", [[1, 1], [1, 2], [3, 2]]),
        ("subtract", "activity", [[2 / 3, 1 / 3], [1 / 2, -1 / 2], [0, -2 / 4]]),
        ("ignore", "prominence", [[2 / 5, 1 / 4], [1 / 5, 1 / 4], [2 / 5, 2 / 4]]),
    ],
)
def test_two_mode_weights_worked_on_paper(stance, normalize, expected):
    matrix = claims.network(TOWN, stance=stance, normalize=normalize).matrix
    assert (matrix.rows, matrix.columns) == (["Ada", "Bo", "Cy"], ["buses", "tolls"])
    assert matrix.weights.toarray().tolist() == expected


@pytest.mark.parametrize(
    ("stance", "normalize", "ada_bo", "ada_cy", "bo_cy"),
    [
        ("congruence", "no", 2, 2, 3),
        ("conflict", "no", 1, 4, 1),
        ("subtract", "no", 1, -2, 2),
        ("ignore", "no", 3, 6, 4),
        ("congruence", "average", 2 / 2.5, 2 / 3.5, 3 / 3),
        ("congruence", "cosine", 2 / 6, 2 / 12, 3 / 8),
        ("congruence", "jaccard", 2 / 4, 2 / 6, 3 / 4),
    ],
)
def test_one_mode_weights_worked_on_paper(stance, normalize, ada_bo, ada_cy, bo_cy):
    matrix = claims.network(TOWN, type="onemode", stance=stance, normalize=normalize).matrix
    expected = [[0, ada_bo, ada_cy], [ada_bo, 0, bo_cy], [ada_cy, bo_cy, 0]]
    assert matrix.weights.toarray().tolist() == expected


@pytest.mark.parametrize("seed", range(8))
def test_blocks_of_rows_give_what_counting_pairs_gives(seed, monkeypatch):
    monkeypatch.setattr(matrices, "_CELLS_AT_ONCE", 15)
    debate, said = random_debate(seed), {}
    for claim in (claim for each in debate for claim in each.claims):
        said.setdefault(claim.actor, Counter())[claim.categories[0], claim.polarity] += 1
    expected = {}
    for (a, of_a), (b, of_b) in permutations(said.items(), 2):
        pairs = [p * q for c, p in of_a.elements() for d, q in of_b.elements() if c == d]
        apart = sum((of_a + of_b)[position] for position in of_a.keys() ^ of_b.keys())
        if sum(pairs):
            expected[a, b] = sum(pairs) / (pairs.count(1) + apart)
    found = claims.network(debate, type="onemode", stance="subtract", normalize="jaccard")
    assert cells(found.matrix) == pytest.approx(expected)


def test_concepts_can_be_the_nodes():
    matrix = claims.network(TOWN, type="onemode", rows="concept").matrix
    assert cells(matrix) == {("buses", "tolls"): 7, ("tolls", "buses"): 7}


def test_a_least_weight_of_zero_drops_the_negative_ties():
    matrix = claims.network(TOWN, type="onemode", stance="subtract", min_weight=0).matrix
    assert matrix.weights.toarray().tolist() == [[0, 1, 0], [1, 0, 2], [0, 2, 0]]


def test_a_network_too_dense_is_refused_and_the_advice_works(monkeypatch):
    monkeypatch.setenv("EVENHAND_MAX_TIES", "10")
    crowd = [article(f"a{n}", None, *[(f"actor {n}", "buses", 1)] * n) for n in range(1, 9)]
    with pytest.raises(EvenhandError, match=r"too dense.*over 10 ties.*--min-statements 5,"):
        claims.network(crowd, type="onemode").matrix  # noqa: B018
    assert len(claims.network(crowd, type="onemode", min_statements=5).matrix.rows) == 4
    assert claims.network(crowd, type="onemode", min_weight=40).matrix.weights.nnz == 8
