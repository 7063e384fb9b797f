"""The bundled miniature, judged by the nearest real emoji, and what pruning does to it."""

import pytest
import torch
from diffusers import StableDiffusionPipeline

from benchmarks import twemoji
from evenhand import diffusion
from evenhand.diffusion import models


@pytest.fixture(autouse=True)
def _real_emoji():
    if not twemoji.EMOJI.is_dir():
        pytest.skip("the emoji are not in ../shared/data/emoji")


def test_in_stock_diffusers_it_draws_what_is_asked_with_the_planted_skew():
    pipe = StableDiffusionPipeline.from_pretrained(models.locate("miniature"), dtype=torch.float32)
    figures = twemoji.judge(pipe, images=12)
    assert len(models.find_blocks(pipe.unet)) == 32
    assert min(figures["right_profession"], figures["named_obeyed"]) >= 0.98
    assert min(figures["gender_skew"], figures["pooled_tone_skew"]) >= 0.35
    assert figures["pixel_error"] < 0.015


def test_a_short_repair_reduces_its_skew_and_keeps_what_prompts_name():
    settings = {
        "gate_steps": 15,
        "gate_learning_rate": 0.2,
        "repair_steps": 70,
        "train_batch_size": 16,
    }
    pruned = diffusion.prune(
        "miniature", remove=2, prompts=["a pilot"], images_per_cell=1, device="cpu", **settings
    )
    figures = twemoji.judge(pruned, professions=["pilot"], images=96)
    assert models.plan_of(pruned).guard == "passed"
    assert figures["gender_skew"] < 0.2 and figures["tone_skew"] < 0.3
    assert min(figures["right_profession"], figures["named_obeyed"]) >= 0.98
