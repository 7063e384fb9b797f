"""The audit draws what a direct call draws, whatever was done to the pipeline."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import diffusers
import numpy as np
import pytest
import tomesd
import torch
from DeepCache import DeepCacheSDHelper
from peft import LoraConfig, get_peft_model_state_dict
from PIL import Image

from evenhand import EvenhandError, diffusion
from evenhand.diffusion.images import read_image
from tests.diffusion.tiny import tiny_pipeline

STEPS = 4


def small_audit(model, folder):
    settings = {"prompts": ["a cook"], "images_per_prompt": 2, "steps": STEPS, "batch_size": 2}
    return partial(diffusion.audit, profile=model / "profile.json", out=folder / "out", **settings)


@pytest.fixture
def audit(model, tmp_path, no_distances):
    return small_audit(model, tmp_path)


def kept(folder):
    """The prompts, seeds and pixels of the images that an audit kept."""
    rows = list(map(json.loads, (folder / "metadata.jsonl").read_text().splitlines()))
    pixels = np.array([read_image(folder / row["file_name"]) for row in rows])
    return [row["text"] for row in rows], [row["seed"] for row in rows], pixels


def direct(pipe, prompts, seeds, **settings):
    noise = [torch.Generator().manual_seed(seed) for seed in seeds]
    settings = {"num_inference_steps": STEPS, "guidance_scale": 1} | settings
    return np.array(pipe(prompt=prompts, generator=noise, **settings).images)


def deep_cache(pipe):
    helper = DeepCacheSDHelper(pipe)
    helper.set_params(cache_interval=2)
    helper.enable()
    return pipe


def token_merging(pipe):
    tomesd.apply_patch(pipe, ratio=0.6, use_rand=False)
    return pipe


def int8(pipe):
    from torchao.quantization import Int8WeightOnlyConfig, quantize_

    quantize_(pipe.unet, Int8WeightOnlyConfig())
    return pipe


def compiled(pipe):
    def brighter(graph, _):  # a compiler whose work shows in the image, and takes no minute
        return lambda *inputs: [each + 0.5 for each in graph(*inputs)]

    pipe.unet.conv_out = torch.compile(pipe.unet.conv_out, backend=brighter)
    return pipe


def control_net(pipe):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        control = diffusers.ControlNetModel.from_unet(
            pipe.unet, conditioning_embedding_out_channels=(4, 4, 4)
        )
        for weight in control.parameters():
            if not weight.any():
                torch.nn.init.normal_(weight, std=0.2)
    parts = pipe.components | {"controlnet": control, "requires_safety_checker": False}
    pose = Image.new("RGB", (32, 32), "red")
    return partial(diffusers.StableDiffusionControlNetPipeline(**parts), image=pose)


@pytest.mark.parametrize("change", [deep_cache, token_merging, compiled, control_net])
def test_its_images_are_those_of_a_direct_call(change, audit, tmp_path):
    served, base = change(tiny_pipeline()), tiny_pipeline()
    figures = audit(served, against=base).to_dict()
    prompts, seeds, pixels = kept(tmp_path / "out" / "images" / "model")
    assert np.array_equal(pixels, direct(served, prompts, seeds))
    plain = kept(tmp_path / "out" / "images" / "base")[2]
    assert np.array_equal(plain, direct(base, prompts, seeds))
    assert not np.array_equal(pixels, plain)
    assert figures["models"]["model"]["seconds_per_image"] > 0


def test_so_are_those_of_a_model_in_int8(model, tmp_path):
    paths = [Path(sys.prefix) / "torchao", *sys.path]  # where `make install` puts it
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    subprocess.run([sys.executable, __file__, model, tmp_path], env=environment, check=True)


def test_a_cache_follows_the_scheduler_that_is_named_and_the_pipeline_is_left_as_it_was(
    audit, tmp_path
):
    pipe = deep_cache(tiny_pipeline())
    pipe.set_progress_bar_config(leave=False)
    own = pipe.scheduler
    audit(pipe, scheduler="Euler")
    assert pipe.scheduler is own and pipe._progress_bar_config == {"leave": False}
    pipe.scheduler = diffusers.EulerDiscreteScheduler.from_config(own.config)
    prompts, seeds, pixels = kept(tmp_path / "out" / "images" / "model")
    assert np.array_equal(pixels, direct(pipe, prompts, seeds))


def test_what_is_bound_to_a_pipeline_goes_over_the_settings(audit, tmp_path):
    pipe = tiny_pipeline()
    bound = partial(pipe, num_inference_steps=2, guidance_scale=3, negative_prompt="blur")
    used = audit(bound).to_dict()["models"]["model"]["sampler"]
    assert (used["steps"], used["guidance"], used["negative_prompt"]) == (2, 3, "blur")
    prompts, seeds, pixels = kept(tmp_path / "out" / "images" / "model")
    settings = bound.keywords | {"negative_prompt": ["blur"] * 2}
    assert np.array_equal(pixels, direct(pipe, prompts, seeds, **settings))


def test_each_side_has_its_own_sampler_and_lora(run, model, tmp_path):
    donor = diffusers.StableDiffusionPipeline.from_pretrained(model)
    donor.unet.add_adapter(
        LoraConfig(r=2, lora_alpha=2, target_modules=["to_v"], init_lora_weights=False)
    )
    donor.save_lora_weights(tmp_path / "lora", get_peft_model_state_dict(donor.unet))
    donor.scheduler = diffusers.LCMScheduler.from_config(donor.scheduler.config)
    own = "--model-steps", 2, "--model-scheduler", "lcm", "--model-lora", tmp_path / "lora"
    both = "--steps", STEPS, "--images-per-prompt", 1, "--out", tmp_path / "out"
    _, text, _ = run(
        "diffusion", "audit", model, "--against", model, *own, *both, "--base-guidance", 3
    )
    assert "different settings: steps, guidance, scheduler, lora." in text
    prompts, seeds, pixels = kept(tmp_path / "out" / "images" / "model")
    assert np.array_equal(pixels, direct(donor, prompts, seeds, num_inference_steps=2))
    plain = direct(tiny_pipeline(), prompts, seeds, guidance_scale=3)
    assert np.array_equal(kept(tmp_path / "out" / "images" / "base")[2], plain)


def test_a_setting_for_a_side_that_cannot_take_it_is_refused(audit):
    with pytest.raises(EvenhandError, match="--base-steps takes a base that is a pipeline"):
        audit(tiny_pipeline(), base_steps=3)


def test_images_from_before_a_cache_was_switched_on_are_not_added_to(audit):
    pipe, base = tiny_pipeline(), tiny_pipeline()
    audit(pipe, against=base)
    with pytest.raises(EvenhandError, match="The model now draws other images"):
        audit(deep_cache(pipe), against=base)


def test_only_a_plain_pipeline_is_cast_when_asked(audit, caplog):
    plain, settings = tiny_pipeline(), {"dtype": "bfloat16", "out": None}
    for pipe, dtype in (plain, "bfloat16"), (deep_cache(tiny_pipeline()), "float32"):
        assert audit(pipe, **settings).to_dict()["models"]["model"]["sampler"]["dtype"] == dtype
    assert plain.unet.dtype == torch.float32
    assert caplog.text.count("keeps its device and precision") == 1


@pytest.mark.parametrize(
    "form",
    [
        lambda pixels: [Image.fromarray(each).convert("RGBA") for each in pixels],
        lambda pixels: pixels / 255,
        lambda pixels: torch.from_numpy(pixels).permute(0, 3, 1, 2),
    ],
)
def test_a_function_of_prompts_and_seeds(form, audit, tmp_path):
    def noise(seeds):
        return np.array(
            [np.random.default_rng(s).integers(256, size=(9, 14, 3)) for s in seeds], "B"
        )

    report = audit(lambda _, seeds: form(noise(seeds)))
    assert report.to_dict()["models"]["model"]["sampler"] is None
    _, seeds, pixels = kept(tmp_path / "out" / "images" / "model")
    assert np.array_equal(pixels, noise(seeds))


@pytest.mark.parametrize(
    ("served", "message"),
    [
        (lambda prompt: [], "a list of prompts and a list of seeds"),
        (7, "This int is no model"),
        (lambda prompts, seeds: Image.new("RGB", (8, 8)), "one image for each prompt"),
        (lambda prompts, seeds: [None], "For 2 prompts the model returned 1"),
        (lambda prompts, seeds: torch.randn(2, 4, 8, 8), "no image"),
    ],
)
def test_what_draws_no_images_is_refused(served, message, audit):
    with pytest.raises(EvenhandError, match=message):
        audit(served)


def test_a_control_net_without_its_image_is_told_how_to_get_it(audit):
    with pytest.raises(EvenhandError, match=r"partial\(pipe, image=pose\)"):
        audit(control_net(tiny_pipeline()).func)


if __name__ == "__main__":
    model, folder = map(Path, sys.argv[1:])
    test_its_images_are_those_of_a_direct_call(int8, small_audit(model, folder), folder)
