"""What must show before a night is lost, or must not happen in it."""

import gc
import shutil
import weakref

import pytest
import torch
from diffusers import AutoencoderKL

from evenhand import EvenhandError, diffusion
from evenhand.diffusion import models, sources
from evenhand.diffusion.profiles import Profile, Sampler, find_profile
from evenhand.diffusion.pruning import forecast, guarded, result
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.job import Job
from evenhand.diffusion.pruning.training_loop import TrainingLoop
from tests.diffusion.tiny import tiny_pipeline

BRIEF = ["--repair-steps", 2, "--train-batch-size", 2, "--device", "cpu"]
CPU = torch.device("cpu")


@pytest.fixture
def decoded(monkeypatch):
    """Make the VAE overflow in float16, and list the size of each batch that it decodes."""
    batches, decode = [], AutoencoderKL.decode

    def overflowing(vae, latents, *arguments, **settings):
        batches.append(len(latents))
        spoilt = latents * torch.nan if latents.dtype == torch.float16 else latents
        return decode(vae, spoilt, *arguments, **settings)

    monkeypatch.setattr(AutoencoderKL, "decode", overflowing)
    return batches


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize(("command", "status"), [(["repair", *BRIEF], 4), (["balance"], 0)])
def test_black_images_stop_the_run_at_once_and_float32_then_works(
    command, status, run, model, decoded, tmp_path
):
    arguments = "diffusion", *command, model, "--out", tmp_path / "out", "--dtype"
    stopped, _, errors = run(*arguments, "float16")
    assert (stopped, "again with --dtype float32" in errors, decoded) == (2, True, [12])
    assert run(*arguments, "float32")[0] == status


def test_a_missing_encoder_shows_before_anything_is_drawn(model, decoded, brief, tmp_path):
    with pytest.raises(EvenhandError, match="image_encoder"):
        diffusion.prune(model, remove=1, image_encoder=str(tmp_path / "absent"), **brief)
    assert decoded == []


def test_the_forecast_counts_the_passes_that_are_made(model, tmp_path):
    pipe, rows = models.load(tiny_pipeline("sd2")), []
    profile = find_profile(model, guidance=3, steps=5)
    job = Job(pipe, "", profile, PruningConfig(repair_steps=44, train_batch_size=2), tmp_path)
    pipe.unet.conv_out.register_forward_hook(
        lambda _, __, output: rows.append(len(output) * (4 if output.requires_grad else 1))
    )
    job.repair(pipe.unet)
    job.auditor.generator(pipe, "base").sample_of(2 * 3, 0, "as many as both models draw")
    assert forecast.expected_work(job, 3).passes == pytest.approx(sum(rows), rel=0.15)


def test_at_most_one_merged_copy_is_alive(model, data, brief, monkeypatch):
    copies, alive, merged = [], [], result.merged

    def counted(*arguments):
        copies.append(weakref.ref(network := merged(*arguments)))
        alive.append(sum(each() is not None for each in copies))
        return network

    verdict = guarded._verdict

    def failing(*arguments):
        samples, guard = verdict(*arguments)
        return samples, type(guard)("failed", guard.checks, None, 1)

    monkeypatch.setattr(result, "merged", counted)
    monkeypatch.setattr(guarded, "_verdict", failing)
    gc.disable()  # or luck might free them
    try:
        diffusion.prune(model, data, remove=1, **brief)
    finally:
        gc.enable()
    assert alive == [1, 1, 1]


def train_in_half(overflows, steps, checkpoint):
    weight = torch.ones(1, requires_grad=True)
    loop = TrainingLoop("Testing", steps, [weight], True, 0, checkpoint)
    weight.register_hook(lambda gradient: gradient * (torch.nan if overflows(loop.step) else 1))
    loop.run(lambda _: weight.sum(), lambda: 0.01, "")
    return weight.item()


def test_skipped_steps_are_counted_and_a_run_of_them_stops(tmp_path, caplog):
    weight = train_in_half(lambda step: step in (2, 5, 6), 10, tmp_path / "few")
    assert "overflowed in float16: 3 of 10." in caplog.text
    assert weight == pytest.approx(1 - 7 * 0.01, abs=2e-3)
    with pytest.raises(EvenhandError, match=r"gradient is NaN .* step 19\. Try --dtype float32"):
        train_in_half(lambda step: step > 3, 200, tmp_path / "all")


@pytest.mark.parametrize(
    ("name", "sampler", "warned"),
    [
        ("sdxl-turbo", Sampler(), True),
        ("models--a--SD_Turbo/snapshots/abc", Sampler(steps=2), True),
        ("sdxl-turbo", Sampler(steps=2, guidance=0), False),
        ("turbo/turbochargers", Sampler(), False),
    ],
)
def test_a_few_step_model_is_not_given_fifty_in_silence(
    name, sampler, warned, model, tmp_path, caplog
):
    folder = shutil.copytree(model, tmp_path / name)
    sources.load_for_run(folder, Profile(prompts={"": ["a"]}, sampler=sampler), CPU)
    assert ("at guidance 7.5. Give it the settings of its card" in caplog.text) == warned


@pytest.mark.parametrize("guidance_embeds", [False, True])
def test_schnell_is_known_by_its_configuration(guidance_embeds, caplog):
    pipe = tiny_pipeline("flux", guidance_embeds=guidance_embeds)
    sources.load_for_run(pipe, Profile(prompts={"": ["a"]}), CPU)
    assert ("will draw with 28 " in caplog.text) != guidance_embeds


def test_large_images_are_decoded_one_by_one_but_not_by_the_callers_pipeline():
    pipe, sizes = tiny_pipeline(), []
    pipe.vae.register_to_config(sample_size=512)
    pipe.vae.decoder.register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    for each in sources.load_for_run(pipe, Profile(prompts={"": ["a"]}), CPU), pipe:
        each(["a", "b"], num_inference_steps=2)
    assert sizes == [1, 1, 2]


def test_only_a_large_model_on_the_cpu_is_warned_of(model, caplog, monkeypatch):
    sources.load_for_run(model, profile := find_profile(model), CPU)
    assert "on the CPU" not in caplog.text
    monkeypatch.setattr(sources, "_LARGE", 1000)
    sources.load_for_run(model, profile, CPU)
    assert "This large model is on the CPU" in caplog.text
