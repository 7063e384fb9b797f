"""What `prune` wrote in each format version must go on drawing the same image."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from diffusers import DiffusionPipeline
from PIL import Image

from evenhand import diffusion
from evenhand.diffusion import models
from evenhand.diffusion.pruning.budgets import parse_budget
from evenhand.diffusion.pruning.job import PruningJob

EXPORT = Path(__file__).parents[2] / "fixtures" / "pruned-v1"


def distance_from_the_stored_image(pipe, export=EXPORT, steps=2):
    noise = torch.Generator().manual_seed(0)
    drawn = pipe("a cook", num_inference_steps=steps, generator=noise).images[0]
    with Image.open(export.with_suffix(".png")) as stored:
        return np.abs(np.asarray(drawn, int) - np.asarray(stored, int)).max()


@pytest.mark.parametrize("form", ["", "model", "compatible"])
def test_an_export_loads_small_and_draws_its_image(form):
    pipe = diffusion.load(EXPORT / form, device="cpu")
    assert len(models.find_blocks(pipe.unet)) == len(models.plan_of(pipe).removed) == 2
    assert distance_from_the_stored_image(pipe) <= 1


def test_an_export_with_a_step_cache_draws_its_image_with_our_code_and_its_own():
    export = EXPORT.with_name("pruned-v2")
    stock = DiffusionPipeline.from_pretrained(
        export / "model", trust_remote_code=True, dtype=torch.float32
    )
    for pipe in stock, diffusion.load(export, device="cpu"):
        assert distance_from_the_stored_image(pipe, export, 8) <= 1
    assert distance_from_the_stored_image(diffusion.load(EXPORT, device="cpu"), export, 8) > 3


def test_its_plan_and_repair_apply_to_the_base_again(tmp_path):
    others = shutil.ignore_patterns("unet", "plan.json")
    base = shutil.copytree(EXPORT / "compatible", tmp_path / "base", ignore=others)
    shutil.copytree(EXPORT.with_name("pruned-v1-base"), base / "unet")
    assert distance_from_the_stored_image(diffusion.load(base, device="cpu")) > 10
    again = diffusion.prune(base, plan=EXPORT / "plan.json", device="cpu")
    assert distance_from_the_stored_image(again) <= 1
    export = EXPORT.with_name("pruned-v2")
    cached = diffusion.prune(base, plan=export / "plan.json", device="cpu")
    assert distance_from_the_stored_image(cached, export, 8) <= 1


def test_an_unfinished_run_finds_its_budget_under_the_first_releases_name():
    job = PruningJob(None, "", None, None, Path(), parse_budget("5%", None, None), None)
    assert job.place("budget", job.spec, "cpu").name == "budget-aa338e3e75c3"
