"""Losses, budgets and weights, on cases worked by hand."""

import math
import random
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from evenhand import EvenhandError
from evenhand.diffusion import models
from evenhand.diffusion.profiles.profile import Profile
from evenhand.diffusion.pruning import losses
from evenhand.diffusion.pruning.budgets import Budget, price, read_wish
from evenhand.diffusion.pruning.recipe import make_recipe
from evenhand.diffusion.pruning.reweighting import reweighted
from evenhand.diffusion.pruning.training_set import NO_CELL, balancing_weights, wanted_shares

t = torch.tensor


@pytest.fixture(scope="module")
def unet():
    return models.load("miniature", device="cpu").unet


def test_the_four_losses():
    gates = t([1, 0.5, 0.25, 0])
    assert losses.concave_sparsity(gates) == 0.25 + 0.1875
    assert losses.count_penalty(gates, torch.ones(4), kept=3) == 1.25**2
    assert losses.count_penalty(gates, t([2.0, 2, 4, 9]), kept=3) == 1
    assert losses.denoising(t([1.0, 2]), t([0.0, 5])) == 5
    assert losses.semantic(t([[1.0, 0], [0, 2]]), t([[1.0, 1], [0, 7]])).item() == pytest.approx(
        (1 - math.sqrt(0.5)) / 2
    )


@pytest.mark.parametrize(
    ("remove", "count"), [("5%", 2), ("10 %", 3), ("7,5%", 2), (0.25, 8), ("1", 1), (31, 31)]
)
def test_a_share_of_32_blocks_is_rounded_to_the_nearest(unet, remove, count):
    assert price(read_wish(remove, None, None), unet, (8, 8), 1).needed == count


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
        price(read_wish(*budget), unet, (8, 8), 1)


def test_feed_forward_layers_are_gated_only_for_large_budgets(unet):
    small, large = (price(read_wish(None, each, None), unet, (8, 8), 1) for each in ("5%", "30%"))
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


def test_weights_even_out_cells_and_the_captions_within_them():
    weights = balancing_weights(t([1, 1, 2, 1, 3]), t([0, 0, 0, 1, NO_CELL]), t([0.5, 0.5]))
    assert weights.tolist() == pytest.approx([0.1, 0.1, 0.2, 0.4, 0.2])


def test_wanted_shares_multiply():
    attributes = {"a": ["x", "y"], "b": ["u", "v"]}
    profile = Profile(prompts={"": ["p"]}, attributes=attributes, shares={"a": [0.2, 0.8]})
    assert wanted_shares(profile).tolist() == pytest.approx([0.1, 0.1, 0.4, 0.4])


def test_reweighting_favours_what_each_prompt_draws_too_seldom():
    profile = Profile(prompts={"": ["pilot", "nurse"]}, attributes={"a": ["x", "y"]})
    counts = np.array([[900, 100], [100, 900]])
    sample = SimpleNamespace(profile=profile, prompts=["pilot", "nurse"], counts=lambda: counts)
    data = SimpleNamespace(
        texts=["", "nurse", "pilot", "lake"], caption=t([2, 2, 1, 1, 3]), cell=t([0, 1, 0, 1, -1])
    )
    pilot_x, pilot_y, nurse_x, nurse_y, lake = reweighted(torch.full((5,), 0.2), data, sample)
    assert pilot_y > 2 * pilot_x and nurse_x > 2 * nurse_y
    assert (lake, pilot_x + pilot_y + nurse_x + nurse_y) == pytest.approx((0.2, 0.8))


def test_the_preset_has_the_papers_settings_and_flags_go_over_it():
    recipe = make_recipe({"preset": "paper", "count_weight": 3, "gate_steps": None})
    assert (recipe.method, recipe.gate_steps, recipe.gate_learning_rate) == ("fairprune", 500, 1e-4)
    weights = recipe.sparsity_weight, recipe.denoising_weight, recipe.semantic_weight
    assert (weights, recipe.count_weight, recipe.penalty_ramp) == ((1, 1, 1), 3, 0)
