import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array

from evenhand import claims
from evenhand.claims.networks.coalitions import match
from evenhand.claims.networks.communities import NONE, communities
from evenhand.claims.networks.matrices import count
from tests.claims.networks.debates import TOWN, article, random_debate, two_camps


def test_opposite_camps_on_the_same_concepts_are_found_and_are_stable():
    found = claims.network(two_camps(), resamples=20).coalitions
    left, right = sorted(found, key=lambda coalition: min(coalition.members))
    assert set(left.members) == {f"left {n}" for n in range(4)}
    assert set(right.members) == {f"right {n}" for n in range(4)}
    assert set(left.supports) == set(right.opposes) == {"c0", "c2"}
    assert {left.stability, right.stability, *left.members.values()} == {1}


def test_coalitions_in_noise_are_not_stable():
    found = claims.network(
        random_debate(0, actors=30, concepts=12, articles=150), resamples=20
    ).coalitions
    assert len(found) > 1
    assert max(coalition.stability for coalition in found) < 0.65


def test_a_member_who_wavers_is_less_stable_than_the_rest():
    wavering = [article(f"w{n}", None, ("Waverer", "c0", 1 if n < 4 else -1)) for n in range(7)]
    found = claims.network(two_camps() + wavering).coalitions
    (members,) = (coalition.members for coalition in found if "Waverer" in coalition.members)
    assert 0.3 < members.pop("Waverer") < 0.85
    assert set(members.values()) == {1}


def test_the_seed_repeats_the_stabilities():
    def stabilities(seed):
        found = claims.network(random_debate(0, articles=20), seed=seed, resamples=10).coalitions
        return [coalition.stability for coalition in found]

    assert stabilities(1) == stabilities(1) != stabilities(2)


def test_passages_of_one_article_give_no_stability():
    passages = [each.model_copy(update={"group": "one"}) for each in two_camps()]
    assert [coalition.stability for coalition in claims.network(passages).coalitions] == [None] * 2


def test_nobody_is_in_a_coalition_without_an_ally():
    loners = [article(name, None, (name, f"idea of {name}", 1)) for name in ("Di", "Ed", "Flo")]
    assert claims.network(loners).coalitions == []
    found = claims.network(loners + two_camps(), resamples=5).coalitions
    assert [len(coalition.members) for coalition in found] == [4, 4]


def test_two_allies_alone_are_a_coalition():
    (found,) = claims.network(
        TOWN, only={"concept": "tolls", "polarity": -1}, resamples=0
    ).coalitions
    assert list(found.members) == ["Cy", "Bo"]


@pytest.mark.parametrize("seed", range(5))
def test_four_planted_camps_are_told_apart(seed):
    random = np.random.default_rng(seed)
    camps, opinions = np.arange(400) % 4, random.choice([1, -1], (4, 100))
    actors, concepts = random.integers(400, size=20_000), random.integers(100, size=20_000)
    polarity = opinions[camps[actors], concepts] * random.choice([1, -1], 20_000, p=[0.8, 0.2])
    labels = communities(*count(actors, concepts, polarity, (400, 100)))
    found = [np.bincount(labels[camps == camp]) for camp in range(4)]
    assert len({each.argmax() for each in found}) == 4
    assert min(each.max() for each in found) >= 95


def test_matching_worked_on_paper():
    labels = np.array([0, 0, 0, 0, 1, 1, 2, NONE])
    redrawn = np.array([1, 1, 0, NONE, 0, 0, NONE, 1])
    present = np.array([1, 1, 1, 0, 1, 1, 0, 1], dtype=bool)
    overlap, stayed = match(labels, redrawn, present)
    np.testing.assert_equal(overlap, [2 / 4, 2 / 3, np.nan])
    np.testing.assert_equal(stayed, [1, 1, 0, np.nan, 1, 1, np.nan, np.nan])


@pytest.mark.parametrize("seed", range(5))
def test_without_conflict_the_modularity_is_about_that_of_louvain(seed):
    random = np.random.default_rng(seed)
    at_home = np.arange(120)[:, None] % 4 == np.arange(24) % 4
    P = random.poisson(np.where(at_home, 0.7, 0.15)).astype(float)
    scaled = P / np.sqrt(np.maximum(P.sum(axis=1, keepdims=True), 1))
    graph = nx.from_numpy_array(scaled @ scaled.T * (1 - np.eye(120)))
    labels = communities(csr_array(P), csr_array(P.shape))
    ours = [set(np.flatnonzero(labels == label)) for label in set(labels)]
    theirs = nx.community.louvain_communities(graph, seed=seed)
    assert nx.community.modularity(graph, ours) > 0.97 * nx.community.modularity(graph, theirs)
