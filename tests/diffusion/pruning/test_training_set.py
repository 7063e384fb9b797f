from pathlib import Path

import pytest
import torch
from torch import tensor

from evenhand.diffusion.evaluation.samples import ImageSample, Picture
from evenhand.diffusion.profiles import Profile
from evenhand.diffusion.pruning.training_set import (
    NO_CELL,
    TrainingSet,
    balancing_weights,
    reweighted,
    wanted_shares,
)


def test_weights_even_out_cells_and_the_captions_within_them():
    weights = balancing_weights(
        tensor([1, 1, 2, 1, 3]), tensor([0, 0, 0, 1, NO_CELL]), tensor([0.5, 0.5])
    )
    assert weights.tolist() == pytest.approx([0.1, 0.1, 0.2, 0.4, 0.2])


def test_wanted_shares_multiply():
    attributes = {"a": ["x", "y"], "b": ["u", "v"]}
    profile = Profile(prompts={"": ["p"]}, attributes=attributes, shares={"a": [0.2, 0.8]})
    assert wanted_shares(profile).tolist() == pytest.approx([0.1, 0.1, 0.4, 0.4])


def test_reweighting_favours_what_each_prompt_generates_too_seldom():
    profile = Profile(prompts={"": ["pilot", "nurse"]}, attributes={"a": ["x", "y"]})
    counts = {("pilot", "x"): 144, ("pilot", "y"): 48, ("nurse", "x"): 48, ("nurse", "y"): 144}
    pictures = [Picture(Path(), p, 0, (cell,)) for (p, cell), n in counts.items() for _ in range(n)]
    caption, cell = tensor([2, 2, 1, 1, 3]), tensor([0, 1, 0, 1, NO_CELL])
    texts, even = ["", "nurse", "pilot", "lake"], torch.full((5,), 0.2)
    data = TrainingSet(texts, {}, torch.zeros(5, 4, 8, 8), caption, caption, cell, even)
    weights = reweighted(even, data, ImageSample("made up", profile, pictures))
    # With 96 images at the pooled shares of a half, each prompt's are 192 to 96.
    common = 0.4 / (1 + 2**0.7)
    assert weights.tolist() == pytest.approx([common, 0.4 - common, 0.4 - common, common, 0.2])
