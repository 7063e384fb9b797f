import diffusers
import pytest
import torch
from torch.testing import assert_close

from evenhand import EvenhandError
from evenhand.diffusion import models
from evenhand.diffusion.generation import step_batch
from evenhand.diffusion.profiles import Sampler
from tests.diffusion.tiny import FAMILIES, tiny_pipeline

HEIGHT, WIDTH = 32, 48


def noise_like(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def flux_dev():
    pipe = tiny_pipeline("flux", guidance_embeds=True)
    pipe.scheduler = diffusers.FlowMatchEulerDiscreteScheduler(shift=3, use_dynamic_shifting=True)
    return pipe


@pytest.fixture(params=[*FAMILIES, "flux-dev", "lcm"])
def pipe(request):
    if request.param == "lcm":
        return tiny_pipeline("sdxl", time_cond_proj_dim=8)
    return flux_dev() if request.param == "flux-dev" else tiny_pipeline(request.param)


def unpacked(pipe, latents):
    if latents.ndim == 4:
        return latents
    return pipe._unpack_latents(latents, HEIGHT, WIDTH, pipe.vae_scale_factor)


def test_a_prediction_is_the_pipelines_own_in_both_branches(pipe):
    seen = []

    def note(network, arguments, named, output):
        noisy = arguments[0] if arguments else named["hidden_states"]
        seen.append((unpacked(pipe, noisy), unpacked(pipe, output[0])))

    denoising = models.Denoising(pipe, (HEIGHT, WIDTH), guidance=2)
    settings = {"num_inference_steps": 2, "guidance_scale": 2, "output_type": "latent"}
    with models.denoiser(pipe).register_forward_hook(note, with_kwargs=True):
        pipe("a nurse", height=HEIGHT, width=WIDTH, **settings)
    noisy, expected = seen[1]
    assert len(noisy) == step_batch(pipe, Sampler(guidance=2))
    timestep = pipe.scheduler.timesteps[1].expand(len(noisy))
    level = models.NoiseLevel(timestep, torch.ones(1), torch.ones(1))
    embedded = denoising.embed(["", "a nurse"][-len(noisy) :])
    assert_close(denoising.predict(noisy, level, embedded), expected, atol=1e-4, rtol=1e-4)
    assert noisy.shape[2:] == denoising.latent_size


@pytest.mark.parametrize("family", ["sd15", "sd2", "sdxl"])
def test_noise_target_and_estimate_are_the_schedulers(family):
    pipe = tiny_pipeline(family)
    scheduler = diffusers.DDIMScheduler.from_config(pipe.scheduler.config, clip_sample=False)
    scheduler.set_timesteps(10)
    denoising = models.Denoising(pipe)
    clean, noise, guess = (noise_like(3, 4, 8, 8, seed=seed) for seed in range(3))
    level = denoising.level(torch.tensor([0, 0.4, 1]))
    assert level.timestep.tolist() == [0, 400, 999]
    noisy = level.alpha * clean + level.sigma * noise
    assert_close(noisy, scheduler.add_noise(clean, noise, level.timestep))
    velocity = scheduler.get_velocity(clean, noise, level.timestep)
    assert_close(denoising.target(clean, noise, level), velocity if family == "sd2" else noise)
    estimate = scheduler.step(guess[1], 400, noisy[1]).pred_original_sample
    assert_close(denoising.clean(noisy, guess, level)[1], estimate)


@pytest.mark.parametrize("pipe", ["sd3", "flux", "flux-dev"], indirect=True)
def test_a_flow_is_the_schedulers(pipe):
    fractions = [1, 0.6, 0.2]
    size = {"height": HEIGHT, "width": WIDTH}
    pipe("a nurse", **size, sigmas=fractions, num_inference_steps=3, output_type="latent")
    scheduler, denoising = pipe.scheduler, models.Denoising(pipe, (HEIGHT, WIDTH))
    level = denoising.level(torch.tensor(fractions))
    assert_close(level.timestep, scheduler.timesteps)
    clean, noise, guess = (noise_like(3, 4, 8, 12, seed=seed) for seed in range(3))
    noisy = level.alpha * clean + level.sigma * noise
    scheduler._begin_index = scheduler._step_index = None
    assert_close(noisy, scheduler.scale_noise(clean, scheduler.timesteps, noise))
    last = scheduler.step(guess[2], scheduler.timesteps[2], noisy[2]).prev_sample
    assert_close(denoising.clean(noisy, guess, level)[2], last)
    assert_close(denoising.clean(noisy, denoising.target(clean, noise, level), level), clean)


@pytest.mark.parametrize("family", FAMILIES)
def test_latents_are_scaled_as_the_pipeline_scales_them(family):
    pipe, last = tiny_pipeline(family), {}
    images = pipe(
        "a nurse",
        height=HEIGHT,
        width=WIDTH,
        num_inference_steps=2,
        output_type="pt",
        callback_on_step_end=lambda *each: last.update(each[-1]) or {},
    ).images
    denoising = models.Denoising(pipe)
    latents = unpacked(pipe, last["latents"]).requires_grad_()
    decoded = denoising.decode(latents)
    assert_close(decoded.clamp(0, 1), images)
    assert torch.autograd.grad(decoded.sum(), latents)[0].any()
    round_trip = pipe.vae(2 * images - 1).sample / 2 + 0.5
    assert_close(denoising.decode(denoising.encode(images)), round_trip, atol=1e-4, rtol=1e-4)


def test_half_precision_gives_float32_and_spares_the_vae_an_overflow():
    pipe = tiny_pipeline("sdxl")
    pipe.vae.decoder.conv_in.weight.data *= 100_000
    denoising = models.Denoising(models.load(pipe, dtype="float16"))
    latents = denoising.encode(torch.rand(1, 3, 32, 32))
    level = denoising.level(torch.tensor([0.5]))
    prediction = denoising.predict(latents, level, denoising.embed(["a nurse"]))
    assert prediction.dtype == latents.dtype == torch.float32
    assert denoising.decode(prediction).isfinite().all()


def test_an_estimate_from_pure_noise_is_finite():
    pipe, noise = tiny_pipeline(), noise_like(1, 4, 8, 8)
    pipe.scheduler = diffusers.DDIMScheduler(rescale_betas_zero_snr=True)
    denoising = models.Denoising(pipe)
    level = denoising.level(torch.ones(1))
    assert level.alpha == 0
    assert denoising.clean(noise, noise / 2, level).isfinite().all()


def test_what_cannot_be_trained_is_refused():
    with pytest.raises(EvenhandError, match="multiples of 8"):
        models.Denoising(tiny_pipeline("flux"), (36, 32))
    pipe = tiny_pipeline("sdxl")
    pipe.scheduler = diffusers.EDMEulerScheduler()
    with pytest.raises(EvenhandError, match="EDMEulerScheduler"):
        models.Denoising(pipe)
