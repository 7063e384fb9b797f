"""The guard's bounds, against exact enumeration and simulated walks."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from evenhand.audit.guard import relative_fall
from evenhand.audit.sequential import _boundaries, looks
from evenhand.audit.skew_bounds import Shift, Tally, Tuning, rises
from evenhand.audit.skew_change import MISSING, PairedSkew


def test_equal_boundaries_are_pococks():
    # His constant for five looks at a one-sided 2.5% is 2.413 (Biometrika, 1977).
    walks = np.random.default_rng(0).normal(size=(400_000, 5)).cumsum(axis=1)
    crossed = np.maximum.accumulate(walks / np.sqrt([1, 2, 3, 4, 5]) > 2.413, axis=1).mean(axis=0)
    assert crossed[-1] == pytest.approx(0.025, abs=0.001)
    found = _boundaries([1, 2, 3, 4, 5], np.diff([0, *crossed]))
    assert found == pytest.approx([2.413] * 5, abs=0.03)


@pytest.mark.parametrize("level", ["level", "patient_level"])
def test_all_looks_of_all_runs_share_the_error(level):
    runs = [looks([96, 192, 500][: n + 1], 75) for n in range(3)]
    assert [each.size for each in runs[0]] == [6, 8, 12, 16, 24, 32, 48, 64, 96]
    every = [each for run in runs for each in run]
    sizes = np.array([each.size for each in every])
    steps = np.random.default_rng(0).normal(0, np.diff([0, *sizes]) ** 0.5, (200_000, len(sizes)))
    wrong = steps.cumsum(axis=1) / sizes**0.5 > stats.norm.ppf([getattr(e, level) for e in every])
    assert wrong[:, :9].any(axis=1).mean() == pytest.approx(0.04, abs=0.0015)
    assert wrong.any(axis=1).mean() == pytest.approx(0.0475, abs=0.0015)


@pytest.mark.parametrize(
    ("size", "wanted"), [(2, 0.5), (8, 0.5), (9, 0.25), (18, 0.125), (24, 0.25)]
)
def test_over_all_samples_no_estimate_of_the_rise_errs_low(size, wanted):
    cells = np.array(
        [(*c, size - sum(c)) for c in product(range(size + 1), repeat=3) if sum(c) <= size]
    )
    tables = np.pad(cells.reshape(-1, 2, 2), [(0, 0), (0, 1), (0, 1)])
    shares, error = np.array([wanted, 1 - wanted]), (wanted * (1 - wanted) / size) ** 0.5
    shift, lowest = Shift(Tally.of(tables)), []
    tuning = Tuning.of(shift, shares)
    for redrawn in 0, 0.3, 1:
        noise = max(error * (2 * redrawn) ** 0.5, 1.5 / size)
        curved = (tuning._replace(curvature=np.full((1, 2), c / noise)) for c in (0.36, 1.1))
        estimates = np.concatenate([rises(shift, shares, each) for each in curved])
        near = (wanted + error * np.array([-3, -1, -0.3, 0, 0.3, 1, 2, 3, 5])).clip(0.001, 0.999)
        for p, q in product(near, repeat=2):
            both = (1 - redrawn) * min(p, q) + redrawn * p * q
            odds = np.clip([both, p - both, q - both, 1 - p - q + both], 0, 1)
            mean = estimates @ stats.multinomial.pmf(cells, size, odds)
            lowest.append((mean - abs(q - wanted) + abs(p - wanted)).min())
    assert -0.01 * error < min(lowest) < 0.01 * error


def test_the_same_shares_pass_though_a_fifth_of_the_labels_differ():
    random, passed = np.random.default_rng(0), []
    for _ in range(20):
        shares = random.dirichlet([4, 2, 1, 0.5, 0.5, 0.3, 0.3, 0.2], 75)
        pairs = np.array([random.choice(8, (36, 2), p=each) for each in shares])
        pairs[..., 1] = np.where(random.random((75, 36)) < 0.2, pairs[..., 1], pairs[..., 0])
        passed.append(PairedSkew(pairs, [1 / 8] * 8).change(0.95).high <= 0.05)
    assert np.mean(passed) >= 0.9


@pytest.mark.parametrize("kept", [8, 34, 48])
def test_a_base_with_fewer_items_hides_no_rise(kept):
    pairs = (np.random.default_rng(0).random((60, 30, 48, 2)) > [0.5, 0.55]).astype(int)
    pairs[..., kept:, 0] = MISSING
    assert (
        np.mean([PairedSkew(each, [0.5, 0.5]).change(0.95).high < 0.05 for each in pairs]) <= 0.05
    )


def test_scores_that_all_agree_do_not_rule_out_a_rare_ruin():
    few, many = (relative_fall([30] * n, [30] * n, 0.95).high for n in (20, 200))
    assert few > 0.05 > many  # one ruin in twenty leaves no trace in 20 images a third of the time
