"""On a classifier whose guesses are known: a window is (its name, then a percentage for each)."""

import numpy as np
import pytest
from scipy.special import logit

from evenhand.claims.detector_v1.cascade import Cascade, HiddenStateCache
from evenhand.claims.detector_v1.config import Blend
from evenhand.threads import thread_pool

HALVED = np.log(0.5)


class Known:
    threads, hidden_size, middle_layer, split_layers = 1, 1, 2, (1, 2)

    def __init__(self):
        self.work = []

    def batches(self, windows):
        return [sorted(set(windows))]

    def advance(self, rows, start, stop):
        self.work += [(row[0], stop) for row in rows]
        return rows, logit([row[stop] / 100 for row in rows])

    def finish(self, rows, start):
        return self.advance(rows, start, 3)[1]


def scores(cascade, *articles, states_cache=None):
    with thread_pool(1) as pool:
        found = cascade.scores(articles, states_cache or HiddenStateCache(Known()), pool)
    return [pytest.approx(each.tolist()) for each in found]


def test_what_leaves_skips_the_rest_and_no_layer_runs_twice():
    first, second, third = (1, 20, 90, 90), (2, 60, 20, 90), (3, 60, 50, 90)
    cascade = Cascade(Blend(exit_share=0.5, exit_offset=HALVED), cutoffs={1: 0.3, 2: 0.3})
    states_cache = HiddenStateCache(backend := Known())
    # Odds of 1:4 are halved to 1:8; the geometric mean of 1:1 and 9:1 is 3:1.
    found = scores(
        cascade, [[first], [second], [third], [first, third]], [], states_cache=states_cache
    )
    assert found == [[1 / 9, 1 / 9, 3 / 4, 3 / 4], []]
    assert backend.work == [(1, 1), (2, 1), (3, 1), (2, 2), (3, 2), (3, 3)]
    assert len(dict(states_cache.token_states([first, second, third]))) == 3
    assert backend.work[6:] == [(1, 2)]


def test_a_shortcut_goes_by_the_own_article_though_another_has_the_same_sentence():
    cascade = Cascade(Blend(context_weight=1, usual_score=0.5), floors={1: 0.2})
    shared, dull, lively = (1, 20, 20, 80), (2, 20, 20, 20), (3, 80, 80, 80)
    quiet, debate = [[shared], [dull]], [[shared], [lively]]
    # Company that averages 0.4 takes odds of 1:4 to 1:5, under the floor. 0.6 takes 4:1 to 24:5.
    assert scores(cascade, quiet, debate) == [[1 / 6, 1 / 6], [24 / 29, 24 / 29]]
    assert scores(cascade, quiet) == [[1 / 6, 1 / 6]]


def test_articles_without_sentences():
    assert scores(Cascade(Blend(context_weight=1), {1: 0.5}, {1: 0.5}), [], []) == [[], []]
