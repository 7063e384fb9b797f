import diffusers
import numpy as np
import pytest
import torch
from peft import LoraConfig, get_peft_model_state_dict

from evenhand import EvenhandError
from evenhand.device import enough_memory
from evenhand.diffusion.generation import Request, as_used, generate, scheduler_for, seed_for
from evenhand.diffusion.profiles import Sampler
from tests.diffusion.tiny import FAMILIES, tiny_pipeline

REQUESTS = [Request("a cook", 1), Request("a judge", 2), Request("a cook", 3)]


def drawn(pipe, requests=REQUESTS, **settings):
    sampler = Sampler(steps=2, width=32, **settings)
    return np.array([np.asarray(image, int) for image in generate(pipe, requests, sampler)])


@pytest.mark.parametrize("family", FAMILIES)
def test_an_image_in_a_batch_is_the_one_that_stock_diffusers_draws_alone(family):
    pipe = tiny_pipeline(family)
    images = drawn(pipe, REQUESTS[:2], guidance=2)
    settings = {"num_inference_steps": 2, "guidance_scale": 2, "width": 32, "height": 32}
    alone = pipe("a judge", generator=torch.Generator().manual_seed(2), **settings).images[0]
    assert np.abs(images[1] - np.asarray(alone)).max() <= 1


def test_a_scheduler_that_adds_noise_does_so_by_each_images_seed():
    pipe = tiny_pipeline()
    together, apart = (drawn(pipe, scheduler="Euler a", batch_size=size) for size in (3, 1))
    assert np.abs(together - apart).max() <= 1 < np.abs(together - drawn(pipe)).max()


def test_schedulers_by_their_usual_names():
    pipe, flow = tiny_pipeline(), tiny_pipeline("sd3")
    scheduler = scheduler_for(pipe, "DPM++ 2M Karras")
    assert type(scheduler).__name__ == "DPMSolverMultistepScheduler"
    assert (scheduler.config.use_karras_sigmas, scheduler.config.beta_end) == (True, 0.012)
    assert type(scheduler_for(pipe, "ddim")).__name__ == "DDIMScheduler"
    assert type(scheduler_for(flow, "euler")).__name__ == "FlowMatchEulerDiscreteScheduler"
    for each, name in (pipe, "fast"), (pipe, "ddim karras"), (flow, "ddim"):
        with pytest.raises(EvenhandError, match="Choose from"):
            scheduler_for(each, name)


def test_a_named_scheduler_keeps_no_quirk_of_the_models_own():
    pipe = tiny_pipeline()
    pipe.scheduler = diffusers.EulerDiscreteScheduler(beta_end=0.012, use_karras_sigmas=True)
    assert scheduler_for(pipe, None).config.use_karras_sigmas
    assert not scheduler_for(pipe, "DPM++ 2M").config.use_karras_sigmas
    assert not scheduler_for(pipe, "ddim").config.clip_sample  # latents go far beyond ±1
    assert scheduler_for(pipe, "pndm").config.skip_prk_steps


@pytest.mark.filterwarnings("error::FutureWarning")
def test_sdxl_draws_quietly_in_half_precision(caplog, monkeypatch):
    pipe = tiny_pipeline("sdxl").to(torch.float16)
    monkeypatch.setattr(diffusers.utils.logging.get_logger("diffusers"), "propagate", True)
    caplog.clear()
    assert np.abs(drawn(pipe) - drawn(tiny_pipeline("sdxl"))).mean() < 2
    assert (pipe.vae.dtype, caplog.text) == (torch.float16, "")


def test_settings_that_the_model_refuses_are_a_users_mistake():
    with pytest.raises(EvenhandError, match="1001"):
        next(generate(tiny_pipeline("sd2"), REQUESTS, Sampler(steps=1001)))


def test_what_is_recorded_is_what_was_used():
    pipe = tiny_pipeline()
    used = as_used(pipe, Sampler(negative_prompt="blur"))
    assert (used.steps, used.guidance, used.scheduler) == (50, 7.5, "PNDMScheduler")
    assert not np.array_equal(drawn(pipe, negative_prompt="blur"), drawn(pipe))
    assert used.negative_prompt == "blur"
    assert as_used(pipe, Sampler(negative_prompt="blur", guidance=1)).negative_prompt is None


def test_a_lora_changes_the_images_but_not_the_pipeline(tmp_path):
    donor, pipe = tiny_pipeline(), tiny_pipeline()
    donor.unet.add_adapter(LoraConfig(r=2, target_modules=["to_v"], init_lora_weights=False))
    donor.save_lora_weights(
        tmp_path, get_peft_model_state_dict(donor.unet), weight_name="a.safetensors"
    )
    plain, lora = drawn(pipe), str(tmp_path / "a.safetensors")
    assert np.abs(drawn(pipe, lora=lora) - plain).max() > 1
    assert np.abs(drawn(pipe, lora=lora, lora_scale=0) - plain).max() <= 1
    (tmp_path / "a.safetensors").write_text("damaged")
    with pytest.raises(EvenhandError, match=r"a\.safetensors' can't be applied"):
        drawn(pipe, lora=lora)
    assert np.array_equal(drawn(pipe), plain)
    assert pipe.unet.state_dict().keys() == tiny_pipeline().unet.state_dict().keys()


def test_what_the_safety_checker_blacks_out_is_no_image():
    pipe = tiny_pipeline()
    pipe.run_safety_checker = lambda images, *_: (images, [False, True, False])
    assert [image is None for image in generate(pipe, REQUESTS, Sampler(steps=2))] == [0, 1, 0]


def test_seeds_never_change_and_streams_stay_apart():
    assert seed_for(0, "audit", "a cook", 0) == 0xD7E23427  # the start of their SHA-256
    seeds = {seed_for(s, p, i) for s in range(10) for p in ("a", "b") for i in range(100)}
    assert len(seeds) == 2000


def test_only_want_of_memory_is_reported_as_such():
    with (
        pytest.raises(EvenhandError, match=r"out of memory\. Try less"),
        enough_memory("Try less."),
    ):
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), enough_memory("Try less."):
        torch.ones(2) @ torch.ones(3)
