from itertools import product

import numpy as np
import pytest
from scipy import stats

from evenhand.audit import Estimate
from evenhand.audit.guard import Check, mean_change, overall, share_change, size_needed
from evenhand.audit.shares import corrected_shares, strength, wilson
from evenhand.audit.skew import chance, cross_fitted, measured, skew
from evenhand.audit.skew_change import MISSING, PairedSkew

HALVES, QUARTERS = np.full(2, 1 / 2), np.full(4, 1 / 4)


def test_skew_worked_on_paper():
    assert skew([[8, 2], [0, 5], [0, 0]], HALVES).value == pytest.approx((0.3 + 0.5) / 2)
    assert skew([[8, 2]], [0.8, 0.2]).value == 0
    assert skew([[0, 0]], HALVES) is None


@pytest.mark.parametrize("truth", [[0.2, 0.3, 0.5], [0.25, 0.3, 0.45], [0.9, 0.1, 0]])
def test_over_all_samples_the_two_estimates_lie_either_side_of_the_truth(truth):
    wanted = np.array([0.2, 0.3, 0.5])
    samples = np.array([each for each in product(range(7), repeat=3) if sum(each) == 6])
    odds = stats.multinomial.pmf(samples, 6, truth)
    low, high = (odds @ each(samples[:, None], wanted) for each in (cross_fitted, measured))
    true = np.abs(truth - wanted).sum() / 2
    assert low - 1e-12 <= true <= high
    if not true:
        assert chance([[6, 0, 0]], wanted) == pytest.approx(high)


@pytest.mark.parametrize("images", [5, 48])
@pytest.mark.parametrize("true", [0, 0.05, 0.1, 0.3])
def test_intervals_cover_even_near_zero(images, true):
    shares = QUARTERS + true * np.array([1, -1 / 3, -1 / 3, -1 / 3])
    rounds = np.random.default_rng(0).multinomial(images, shares, (50, 16))
    found = [skew(counts, QUARTERS) for counts in rounds]
    assert np.mean([each.low <= true <= each.high for each in found]) >= 0.9
    assert images == 5 or max(each.high - each.low for each in found) < 0.17


@pytest.mark.parametrize("true", [0, 0.05, 0.1, 0.15, 0.2, 0.3])
def test_exact_coverage_for_one_group(true):
    found = [skew([[hits, 80 - hits]], HALVES) for hits in range(81)]
    covers = [each.low <= true <= each.high for each in found]
    assert stats.binom.pmf(range(81), 80, 0.5 + true) @ covers > 0.92


def test_with_one_value_ahead_the_paired_test_is_mcnemars():
    pairs = [(0, 0)] * 60 + [(0, 1)] * 9 + [(1, 0)] * 2
    direction, p_value = PairedSkew([pairs], HALVES).test()
    assert direction == -1
    assert p_value == pytest.approx(stats.binomtest(2, 11).pvalue, abs=0.02)


def test_without_partners_it_is_fishers():
    singles = [(0, MISSING)] * 30 + [(1, MISSING)] * 9 + [(MISSING, 0)] * 36 + [(MISSING, 1)] * 3
    direction, p_value = PairedSkew([singles], HALVES).test()
    assert direction == 1
    assert p_value == pytest.approx(stats.fisher_exact([[30, 9], [36, 3]]).pvalue, abs=0.03)


def test_losing_items_is_not_taken_for_more_skew():
    random, p_values = np.random.default_rng(0), []
    for _ in range(20):
        pairs = random.integers(4, size=(8, 24, 2))
        pairs[:, 6:, 1] = MISSING
        p_values.append(PairedSkew(pairs, QUARTERS).test()[1])
    assert np.median(p_values) > 0.2


def test_the_upper_bound_holds_where_the_measured_change_falls_short():
    luck = np.random.default_rng(0).random((40, 16, 48, 1))
    found = [PairedSkew(each > [0.5, 0.58], HALVES).change(0.95) for each in luck]
    assert np.mean([each.value for each in found]) < 0.05
    assert np.mean([each.high >= 0.08 for each in found]) >= 0.9


def test_plain_intervals_agree_with_scipy():
    reference = stats.binomtest(7, 30).proportion_ci(method="wilson")
    assert (wilson(7, 30).low, wilson(7, 30).high) == pytest.approx(reference)
    before, after = np.random.default_rng(0).normal(size=(2, 20))
    change = mean_change(before, after)
    reference = stats.ttest_rel(after, before).confidence_interval()
    assert (change.low, change.high) == pytest.approx(reference)
    assert share_change([0] * 10, [0] * 10).high > 0.25  # ten alike don't prove much


def test_corrected_shares_cover_the_truth_that_raw_ones_miss():
    random, truth = np.random.default_rng(0), np.array([0.7, 0.2, 0.1])
    rates = np.array([[0.7, 0.2, 0.1], [0.1, 0.8, 0.1], [0.05, 0.15, 0.8]])
    found = [
        corrected_shares(random.multinomial(500, truth @ rates), random.multinomial(100, rates))[0]
        for _ in range(100)
    ]
    assert np.mean([each.value for each in found]) == pytest.approx(0.7, abs=0.02)
    assert 0.9 <= np.mean([each.low <= 0.7 <= each.high for each in found]) < 1


def test_a_classifiers_strength():
    assert strength([[9, 1], [3, 7]]) == pytest.approx(0.9 + 0.7 - 1)
    assert strength(np.eye(4)) == pytest.approx(1)
    blind_to_one_pair = [[10, 0, 0], [0, 5, 5], [0, 5, 5]]
    assert strength(blind_to_one_pair) == pytest.approx(0)
    assert corrected_shares([1, 2, 3], blind_to_one_pair) is None


def test_outcomes():
    bounds = [(0, -0.05, 0.05), (0, -0.1, 0.1), (0.2, 0.06, 0.3)]
    within, unsure, beyond = (Check.of("", Estimate(*each), 0.05) for each in bounds)
    assert overall([within]) == "passed"
    assert overall([within, unsure]) == "inconclusive"
    assert overall([within, unsure, beyond]) == "failed"
    assert size_needed([within, unsure], 10) == 10 * (2 * 1.5) ** 2
