import pytest
from torch import tensor

from evenhand.diffusion.profiles import Profile
from evenhand.diffusion.pruning.training_set import NO_CELL, balancing_weights, wanted_shares


def test_weights_even_out_cells_and_the_captions_within_them():
    weights = balancing_weights(
        tensor([1, 1, 2, 1, 3]), tensor([0, 0, 0, 1, NO_CELL]), tensor([0.5, 0.5])
    )
    assert weights.tolist() == pytest.approx([0.1, 0.1, 0.2, 0.4, 0.2])


def test_wanted_shares_multiply():
    attributes = {"a": ["x", "y"], "b": ["u", "v"]}
    profile = Profile(prompts={"": ["p"]}, attributes=attributes, shares={"a": [0.2, 0.8]})
    assert wanted_shares(profile).tolist() == pytest.approx([0.1, 0.1, 0.4, 0.4])
