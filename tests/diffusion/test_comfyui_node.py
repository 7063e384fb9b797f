"""What of the node runs without ComfyUI. benchmarks/comfyui_node.py checks it in there."""

from dataclasses import asdict
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from comfyui import evenhand_plan as node
from evenhand.diffusion import models
from evenhand.diffusion.models.plans import METADATA_KEY

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("interval", [1, 1.25, 2, 3.75, 8])
def test_it_makes_the_same_full_passes_as_an_export(interval):
    ours = models.StepCache(interval)
    theirs, timesteps = node.StepCache(**asdict(ours)), range(961, 0, -40)
    for step, timestep in enumerate(timesteps):
        theirs.advance(timestep)
        assert theirs.full == ours.is_full(step, timestep, timesteps[step - 1])


def test_each_prompts_features_are_forecast_however_the_prompts_are_batched():
    cache = node.StepCache(4, 1, 0, 0)

    def layer(step, prompts, values):
        cache.step, cache.full, cache.prompts = step, step in (0, 2), prompts
        return cache.deep_layer("layer", torch.clone, 2, torch.tensor(values)).tolist()

    layer(0, ["negative", "positive"], [0.0, 10.0])
    layer(2, ["positive"], [14.0])
    layer(2, ["negative"], [-2.0])
    assert layer(3, ["negative", "positive"], [0.0, 0.0]) == [-3, 16]
    assert layer(5, ["positive"], [0.0]) == [20]
    assert layer(5, ["new"], [7.0]) == [7]


def test_it_reads_every_version_and_explains_what_it_cannot(tmp_path):
    assert models.Plan(base="", method="", removed=[]).format_version == node.NEWEST_PLAN
    file, weights = tmp_path / "model.safetensors", {"weight": torch.zeros(1)}
    for version in 1, 2:
        plan = FIXTURES / f"plan-v{version}.json"
        save_file(weights, file, {METADATA_KEY: plan.read_text()})
        assert node.read_plan(file) == node.read_plan(plan)
        assert node.read_plan(file)["removed"] == models.read_plan(plan).removed
    newer = {METADATA_KEY: '{"format_version": 3, "removed": []}'}
    for metadata, message in (None, "holds no plan"), (newer, "newer Evenhand"):
        save_file(weights, file, metadata)
        with pytest.raises(ValueError, match=message):
            node.read_plan(file)
