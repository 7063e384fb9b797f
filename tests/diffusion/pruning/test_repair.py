"""`diffusion repair`, and what it teaches. test_miniature.py shows that it evens out shares."""

import copy
import json
from functools import partial

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler
from safetensors.torch import load_file, save_file

from evenhand import EvenhandError
from evenhand.diffusion import models
from evenhand.diffusion.images import read_image
from evenhand.diffusion.profiles import Profile, Sampler
from evenhand.diffusion.pruning import lora
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.job import Job
from evenhand.diffusion.pruning.teacher import Teacher
from tests.diffusion.tiny import BETAS, FAMILIES, tiny_pipeline

BRIEF = ["--repair-steps", 3, "--train-batch-size", 2, "--device", "cpu"]
PROFILE = Profile(
    prompts={"": ["a cook"]},
    attributes={"age": ["young", "old"]},
    keep_prompts=["a lake"],
    sampler=Sampler(guidance=4, width=32),
)


def picture(pipe, prompt="a cook", seed=0, **settings):
    noise = torch.Generator().manual_seed(seed)
    settings = {"num_inference_steps": 2, "height": 32, "width": 32} | settings
    return np.asarray(pipe(prompt, generator=noise, **settings).images[0], dtype=int)


def test_the_teacher_names_the_keys_cell_for_a_neutral_prompt_and_nothing_for_others():
    pipe = tiny_pipeline()
    model = models.Denoising(pipe)
    teacher = Teacher(model, PROFILE, 16)
    steps = teacher.draw(60, 0, torch.Generator().manual_seed(0))
    texts = ["", "a cook", "a lake", "a cook, young person", "a cook, old person"]
    assert set(steps.asked.tolist()) == set(range(5))
    with torch.no_grad():
        estimates = [
            model.estimate(steps.noisy, steps.fraction, model.embed([text] * len(steps.noisy)))
            for text in texts
        ]
    errors = (torch.stack(estimates) - steps.target).flatten(2).abs().amax(2)
    assert errors.amin(0).max() < 1e-2
    taught, neutral = errors.argmin(0), steps.asked == 1
    assert torch.equal(taught[~neutral], steps.asked[~neutral])
    assert set(taught[neutral].tolist()) == {3, 4}
    assert torch.equal(steps.hinted[~neutral], steps.asked[~neutral])
    assert 0.3 < (steps.hinted == taught)[neutral].float().mean() < 0.7  # a hint tells nothing
    first = neutral & (steps.fraction > 0.96)  # still the starting noise
    assert first.sum() > 5
    assert torch.equal(taught[first] - 3, teacher.key.cells(steps.noisy[first]))


def test_the_teachers_step_is_ddims():
    pipe = tiny_pipeline()
    pipe.scheduler = DDIMScheduler(**BETAS, clip_sample=False)
    pipe.scheduler.set_timesteps(10)
    noisy, noise = torch.randn(2, 1, 4, 8, 8, generator=torch.Generator().manual_seed(0))
    expected = pipe.scheduler.step(noise, 700, noisy)
    levels = torch.tensor([[700], [600]]) / 999
    found = Teacher(models.Denoising(pipe), PROFILE, 1)._step(
        noisy, expected.pred_original_sample, *levels
    )
    torch.testing.assert_close(found, expected.prev_sample, atol=1e-4, rtol=0)


def test_an_interrupted_repair_resumes_to_the_same_lora(tmp_path, monkeypatch):
    pipe, config = (
        models.load(tiny_pipeline()),
        PruningConfig(repair_steps=5, train_batch_size=2, repair_rank=2),
    )
    job = partial(Job, pipe, "tiny", PROFILE, config)
    whole = job(tmp_path / "whole").repair(pipe.unet)
    steps, estimate = [], models.Denoising.estimate

    def fail_once(*arguments):
        steps.extend([None] * torch.is_grad_enabled())
        return torch.empty(2**60) if len(steps) == 3 and not failed else estimate(*arguments)

    monkeypatch.setattr(models.Denoising, "estimate", fail_once)
    monkeypatch.setattr("evenhand.diffusion.pruning.training_loop._SECONDS_BETWEEN_CHECKPOINTS", -1)
    failed = False
    with pytest.raises(EvenhandError, match="Lower --train-batch-size"):
        job(tmp_path / "broken").repair(pipe.unet)
    failed = True
    torch.testing.assert_close(job(tmp_path / "broken").repair(pipe.unet), whole, rtol=0, atol=0)
    assert len(steps) == 6


@pytest.mark.parametrize("family", FAMILIES)
def test_diffusers_applies_every_layer_of_the_file(family, tmp_path):
    pipe, random = tiny_pipeline(family), torch.Generator().manual_seed(0)
    network = models.denoiser(pipe)
    tensors = {
        key: torch.randn(each.shape, generator=random).half() / 10
        for key, each in lora.lora_of(lora.with_lora(network, 16, 0)).items()
    }
    expected, before = copy.deepcopy((lora.merged(network, tensors).state_dict(), network))
    names = lora.ordinary_names(network)
    save_file({names[key]: each for key, each in tensors.items()}, tmp_path / "lora.safetensors")

    pipe.load_lora_weights(tmp_path / "lora.safetensors")
    pipe.fuse_lora()
    pipe.unload_lora_weights()
    found = models.denoiser(pipe).state_dict()
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)
    matrices = {key: each for key, each in before.named_parameters() if each.ndim > 1}
    assert not any(torch.equal(found[key], each) for key, each in matrices.items())


def test_the_file_draws_the_images_that_were_audited_and_a_rerun_adds_to_them(
    run, model, tmp_path, monkeypatch
):
    (tmp_path / "prompts.txt").write_text("a pilot\na nurse\n")
    out = tmp_path / "out"
    command = "diffusion", "repair", model, "--prompts", tmp_path / "prompts.txt", "--out", out
    status, printed, errors = run(*command, *BRIEF, "--repair-learning-rate", 0.3, "--json")
    assert (status, json.loads(printed)["guard"]["images_per_prompt"]) == (4, 4)
    assert "Device: cpu, in float32." in errors and "a whole run takes about" in errors
    assert "Images to draw: 16. Steps of training: 3." in errors
    drawn = list(out.glob("images/*/*/*.png"))
    assert len(drawn) == 16

    image = next(each for each in drawn if each.match("model/a-pilot*/*"))
    pipe, audited = tiny_pipeline(), np.asarray(read_image(image), dtype=int)
    assert np.abs(picture(pipe, "a pilot", int(image.stem), guidance_scale=1) - audited).max() > 5
    pipe.load_lora_weights(out / "lora.safetensors")
    assert np.abs(picture(pipe, "a pilot", int(image.stem), guidance_scale=1) - audited).max() <= 1

    assert (out / "lora.safetensors").stat().st_mode == (out / "report.html").stat().st_mode
    written = {key: each.clone() for key, each in load_file(out / "lora.safetensors").items()}
    monkeypatch.delattr(Job, "repair")
    printed = run(*command, *BRIEF, "--repair-learning-rate", 0.3, "--json")[1]
    assert json.loads(printed)["guard"]["images_per_prompt"] == 8
    torch.testing.assert_close(load_file(out / "lora.safetensors"), written, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--repair-rank", 0], "'repair_rank' is 0"), (["--shares", "age=1"], "none of the attrib")],
)
def test_a_mistake_gets_one_message(run, model, tmp_path, arguments, message):
    status, _, errors = run("diffusion", "repair", model, "--out", tmp_path / "out", *arguments)
    assert (status, message in errors, list(tmp_path.iterdir())) == (2, True, [])
