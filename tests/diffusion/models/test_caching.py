import json
from collections import Counter

import diffusers
import pytest
import torch
from DeepCache import DeepCacheSDHelper
from diffusers.callbacks import SDCFGCutoffCallback

from evenhand.diffusion import models
from evenhand.diffusion.generation import network_of
from evenhand.diffusion.models import StepCache
from evenhand.diffusion.pruning.result import apply_plan
from tests.diffusion.models.examples import draw, some_blocks
from tests.diffusion.tiny import FAMILIES, tiny_pipeline

EVERYTHING = StepCache(interval=3, depth=1, cross_attention_until=600, guidance_until=400)


def cached(pipe, cache, removed=()):
    plan = models.Plan(base="tiny", method="guarded", removed=removed, cache=cache, guard="passed")
    return apply_plan(pipe, plan)


def rows_by_step(pipe, layer, **options):
    """Return how many rows a layer computed in each step in which it ran."""
    network, steps, rows = network_of(pipe), [], Counter()
    with (
        network.register_forward_pre_hook(lambda *_: steps.append(None)),
        network.get_submodule(layer).register_forward_hook(
            lambda _, __, output: rows.update({len(steps) - 1: len(output)})
        ),
    ):
        draw(pipe, **options)
    return rows


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_until_there_is_a_slope_it_is_deepcache(depth):
    def second_step(pipe):
        seen = []

        def note(pipe, step, timestep, tensors):
            seen.append(tensors["latents"])
            return tensors

        draw(pipe, num_inference_steps=3, callback_on_step_end=note)
        return seen[1]

    pipe = tiny_pipeline("sd2", layers_per_block=2)
    plain, ours = second_step(pipe), second_step(cached(pipe, StepCache(4, depth)))
    helper = DeepCacheSDHelper(pipe)
    helper.set_params(cache_interval=4, cache_branch_id=depth - 1)
    helper.enable()
    assert torch.equal(ours, second_step(pipe)) and not torch.equal(ours, plain)


def test_deep_features_go_on_along_the_line_through_the_last_two():
    pipe, seen = cached(tiny_pipeline("sd2"), StepCache(4)), []
    after = pipe.unet.up_blocks[-1].resnets[-1]
    after.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][:, :16]))
    draw(pipe, num_inference_steps=10)
    torch.testing.assert_close(seen[5], seen[2] + 1.5 * (seen[2] - seen[0]))
    torch.testing.assert_close(seen[7], seen[6] + 0.25 * (seen[6] - seen[2]))


@pytest.mark.parametrize(
    ("family", "layer"),
    [
        ("sdxl", "mid_block.resnets.0.conv1"),
        ("sd3", "transformer_blocks.2.attn.to_q"),
        ("flux", "single_transformer_blocks.1.attn.to_q"),
    ],
)
def test_deep_layers_run_at_the_interval_and_last_at_any_number_of_steps(family, layer):
    base = tiny_pipeline(family)
    for depth in models.caching.depths(models.denoiser(base)):
        pipe = cached(base, StepCache(4, depth))
        assert list(rows_by_step(pipe, layer, num_inference_steps=9)) == [0, 2, 6, 8]
        assert list(rows_by_step(pipe, layer, num_inference_steps=5)) == [0, 2, 4]


def test_a_fraction_of_an_interval_holds_on_average():
    assert [n for n in range(14) if StepCache(2.5).is_full(n, 900, 910)] == [0, 2, 5, 7, 10, 12]


def test_late_steps_drop_guidance_as_diffusers_own_callback_does():
    pipe = tiny_pipeline("sd2")  # its timesteps are 801, 601, 401, 201 and 1
    ours = cached(pipe, StepCache(guidance_until=500))
    cutoff = SDCFGCutoffCallback(cutoff_step_ratio=None, cutoff_step_index=1)
    expected = draw(pipe, num_inference_steps=5, callback_on_step_end=cutoff)
    torch.testing.assert_close(draw(ours, num_inference_steps=5), expected)
    assert list(rows_by_step(ours, "conv_in", num_inference_steps=5).values()) == [2, 2, 1, 1, 1]


def test_two_prompts_on_one_noise_are_not_taken_for_guidance():
    pipe = tiny_pipeline("sd2")
    options = {"guidance_scale": 1, "num_inference_steps": 3, "output_type": "latent"}
    options["latents"] = torch.randn(1, 4, 8, 8).repeat(2, 1, 1, 1)
    both = [p(["a", "b"], **options)[0] for p in (pipe, cached(pipe, StepCache(1, 1, 0, 1000)))]
    assert torch.equal(*both)


def test_cross_attention_runs_once_more_below_its_timestep():
    pipe = cached(tiny_pipeline("sd2"), StepCache(cross_attention_until=500))
    layer = "mid_block.attentions.0.transformer_blocks.0.attn2.to_q"
    assert list(rows_by_step(pipe, layer, num_inference_steps=5)) == [0, 1, 2]


@pytest.mark.parametrize("family", FAMILIES)
def test_nothing_is_left_over_from_an_earlier_call_even_an_interrupted_one(family):
    def interrupt(pipe, step, timestep, tensors):
        if step == stop:
            raise KeyboardInterrupt
        return tensors

    base = tiny_pipeline(family)
    pipe = cached(base, EVERYTHING)
    first = draw(pipe, num_inference_steps=5)
    for stop in 0, 3:  # noqa: B007
        with pytest.raises(KeyboardInterrupt):
            pipe("a", height=32, width=32, num_inference_steps=5, callback_on_step_end=interrupt)
        assert torch.equal(draw(pipe, num_inference_steps=5), first)
    assert torch.equal(draw(models.load(pipe), num_inference_steps=5), first)
    assert 0 < (first - draw(base, num_inference_steps=5)).abs().mean() < 0.1


def test_fluxs_true_guidance_keeps_a_cache_for_each_prompt():
    pipe, options = cached(tiny_pipeline("flux"), StepCache(3)), {"num_inference_steps": 5}
    guided = options | {"negative_prompt": "blur", "true_cfg_scale": 1 + 1e-6}
    assert [*rows_by_step(pipe, "transformer_blocks.0.attn.to_q", **guided)] == [0, 1, 4, 5, 8, 9]
    torch.testing.assert_close(draw(pipe, **guided), draw(pipe, **options), atol=1e-4, rtol=0)


def test_it_carries_over_to_controlnet_and_to_image_to_image():
    base = tiny_pipeline("sd2")
    control = diffusers.ControlNetModel.from_unet(
        base.unet, conditioning_embedding_out_channels=(4, 4, 4)
    )
    pipe, image = cached(base, EVERYTHING), torch.rand(1, 3, 32, 32)
    controlled = diffusers.StableDiffusionControlNetPipeline.from_pipe(pipe, controlnet=control)
    # A new ControlNet adds zeros.
    torch.testing.assert_close(
        draw(controlled, image=image, num_inference_steps=6), draw(pipe, num_inference_steps=6)
    )
    again = diffusers.StableDiffusionImg2ImgPipeline.from_pipe(pipe)
    options = {"image": image, "strength": 0.5, "num_inference_steps": 10}
    assert rows_by_step(again, "mid_block.resnets.0.conv1", **options) == {0: 2, 2: 1, 4: 1}


@pytest.mark.parametrize(
    ("family", "layer"),
    [("sd15", "mid_block.resnets.0.conv1"), ("sd3", "transformer_blocks.0.attn.to_q")],
)
def test_the_export_skips_the_same_work_in_stock_diffusers(family, layer, tmp_path):
    base = tiny_pipeline(family)
    pipe = cached(base, EVERYTHING, some_blocks(models.denoiser(base)) * (family == "sd15"))
    models.export(pipe, tmp_path, ["model"])
    stock = diffusers.DiffusionPipeline.from_pretrained(tmp_path / "model", trust_remote_code=True)
    for steps in 5, 7:
        rows = [rows_by_step(each, layer, num_inference_steps=steps) for each in (stock, pipe)]
        assert rows[0] == rows[1] and len(rows[0]) < steps
    assert torch.equal(*(draw(each, num_inference_steps=5) for each in (stock, pipe)))


def test_the_stock_forms_have_neither_the_cache_nor_its_verdict(tmp_path):
    base = tiny_pipeline("sd2")
    pipe = cached(base, EVERYTHING, some_blocks(base.unet))
    models.export(pipe, tmp_path, models.COPIES)
    with pytest.warns(UserWarning, match="without its step cache"):
        models.load(tmp_path / "model", device="cpu").save_pretrained(tmp_path / "saved")
    uncached = draw(cached(base, None, some_blocks(base.unet)), num_inference_steps=5)
    for form in "compatible", "model.safetensors", "saved":
        loaded = models.load(tmp_path / form, device="cpu")
        torch.testing.assert_close(draw(loaded, num_inference_steps=5), uncached)
    plans = [models.read_plan(tmp_path / form) for form in models.COPIES.values()]
    assert [(each.cache, each.guard) for each in plans] == [
        (EVERYTHING, guard) for guard in ("passed", None, None)
    ]
    assert "_step_cache" not in json.loads((tmp_path / "saved/unet/config.json").read_text())
