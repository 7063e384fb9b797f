import random

import pytest

from evenhand import EvenhandError
from evenhand.diffusion import models
from evenhand.diffusion.pruning.budgets import Budget, parse_budget, resolve_budget


@pytest.fixture(scope="module")
def unet():
    return models.load("miniature", device="cpu").unet


@pytest.mark.parametrize(
    ("remove", "count"), [("5%", 2), ("10 %", 3), ("7,5%", 2), (0.25, 8), ("1", 1), (31, 31)]
)
def test_a_share_of_32_blocks_is_rounded_to_the_nearest(unet, remove, count):
    assert resolve_budget(parse_budget(remove, None, None), unet, (8, 8), 1).needed == count


@pytest.mark.parametrize(
    ("budget", "message"),
    [
        *(
            ((each, None, None), "--remove takes")
            for each in (0, "0%", "100%", -1, 2.5, "a", "inf")
        ),
        (("1%", None, None), "none of this model's 32"),
        (("99%", None, None), "all of this model's 32"),
        ((33, None, None), "from 1 to 31"),
        ((None, "15", None), "--save-flops takes"),
        ((None, "60%", None), "every block"),
        ((None, None, 1), "above 1"),
        ((None, None, "50x"), "every block"),
        ((None, None, None), "Give one budget"),
        ((2, "5%", None), "Give one budget"),
    ],
)
def test_a_budget_of_nothing_or_everything_is_refused(unet, budget, message):
    with pytest.raises(EvenhandError, match=message):
        resolve_budget(parse_budget(*budget), unet, (8, 8), 1)


def test_feed_forward_layers_are_gated_only_for_large_budgets(unet):
    small, large = (
        resolve_budget(parse_budget(None, each, None), unet, (8, 8), 1) for each in ("5%", "30%")
    )
    assert (len(small.costs), len(large.costs)) == (32, 48)


def test_a_costly_block_is_passed_over_if_cheaper_ones_fit():
    budget = Budget({"a": 4, "b": 9, "c": 3, "d": 3, "e": 1}, needed=10)
    assert budget.choose("abcde") == ["a", "c", "d"]
    assert budget.choose("ebacd") == ["e", "b"]


def test_the_chosen_blocks_meet_the_budget_and_none_is_to_spare():
    dice = random.Random(0)
    for _ in range(200):
        costs = {str(name): dice.lognormvariate(0, 1.5) for name in range(20)}
        budget = Budget(costs, dice.uniform(0.01, 0.9) * sum(costs.values()))
        chosen = [costs[name] for name in budget.choose(list(costs))]
        assert sum(chosen) - min(chosen) < budget.needed <= sum(chosen)
