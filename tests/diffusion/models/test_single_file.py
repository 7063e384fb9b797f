import json
import shutil

import diffusers
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from benchmarks.real_configs import real_pipeline
from evenhand import EvenhandError
from evenhand.diffusion import models
from evenhand.diffusion.generation import scheduler_for
from evenhand.diffusion.models import single_file
from tests.diffusion.models.examples import draw, gated_drawing, pruned_copy, size_of
from tests.diffusion.tiny import tiny_pipeline

UNET, VAE = "model.diffusion_model.", "first_stage_model."
# From published listings of the real checkpoints: how many tensors each part has (but for CLIP's
# position_ids, which is no weight), and some that are easy to get wrong.
VAE_SHAPES = {
    f"{VAE}decoder.mid.attn_1.q.weight": [512, 512, 1, 1],
    f"{VAE}decoder.up.0.block.0.nin_shortcut.weight": [128, 256, 1, 1],
    f"{VAE}decoder.up.3.upsample.conv.weight": [512, 512, 3, 3],
    f"{VAE}encoder.down.0.downsample.conv.bias": [128],
    f"{VAE}quant_conv.weight": [8, 8, 1, 1],
}
REAL = {
    "sd15": (
        686 + 248 + 196,
        {
            f"{UNET}input_blocks.9.0.op.weight": [1280, 1280, 3, 3],
            f"{UNET}output_blocks.2.1.conv.weight": [1280, 1280, 3, 3],
            f"{UNET}output_blocks.5.2.conv.bias": [1280],
            "cond_stage_model.transformer.text_model.final_layer_norm.bias": [768],
        },
    ),
    "sd21-base": (
        686 + 248 + 294,
        {
            f"{UNET}output_blocks.11.1.transformer_blocks.0.norm1.bias": [320],
            "cond_stage_model.model.transformer.resblocks.23.attn.in_proj_weight": [3072, 1024],
            "cond_stage_model.model.text_projection": [1024, 1024],
        },
    ),
    "sdxl-base": (
        1680 + 248 + 196 + 390,
        {
            f"{UNET}input_blocks.4.1.transformer_blocks.1.attn2.to_k.weight": [640, 2048],
            f"{UNET}output_blocks.2.2.conv.bias": [1280],
            f"{UNET}output_blocks.8.0.skip_connection.weight": [320, 640, 1, 1],
            "conditioner.embedders.1.model.transformer.resblocks.9.mlp.c_fc.weight": [5120, 1280],
            "conditioner.embedders.1.model.text_projection": [1280, 1280],
        },
    ),
}


@pytest.mark.parametrize("name", REAL)
def test_the_keys_are_those_of_the_real_checkpoints(real_configs, name, monkeypatch):
    monkeypatch.setattr(single_file, "as_stored", getattr)  # it would copy from the meta device
    pipe = real_pipeline(name, device="meta")
    shapes = {key: list(each.shape) for key, each in single_file.original_weights(pipe).items()}
    count, known = REAL[name]
    assert len(shapes) == count
    assert (known | VAE_SHAPES).items() <= shapes.items()


@pytest.mark.parametrize("family", ["sd15", "sd2", "sdxl"])
def test_from_single_file_draws_what_the_gated_model_draws(exported, family):
    file, base = exported(family) / "model.safetensors", tiny_pipeline(family)
    if family == "sd2":  # diffusers ignores the spare last layer only when it is the 24th
        assert not any(v.any() for k, v in load_file(file).items() if "resblocks.2." in k)
    pipe = type(base).from_single_file(str(file), config=str(exported(family) / "base"))
    assert_close(draw(pipe), gated_drawing(family))
    with safe_open(file, "pt") as opened:
        plan = json.loads(opened.metadata()["evenhand.plan"])
    assert plan == json.loads((exported(family) / "plan.json").read_text())


def test_a_single_file_loads_small_and_is_exported_in_its_dtype(tmp_path):
    pipe = pruned_copy(tiny_pipeline("sd2").to(torch.float16))
    models.export(pipe, tmp_path / "first", models.COPIES)
    loaded = models.load(tmp_path / "first" / "model.safetensors", device="cpu")
    assert size_of(loaded.unet) == size_of(pipe.unet)
    assert loaded.text_encoder.dtype == loaded.unet.dtype == torch.float32
    models.export(loaded, tmp_path / "second", models.COPIES)
    first, second = (
        load_file(tmp_path / each / "model.safetensors") for each in ("first", "second")
    )
    assert_close(second, first, atol=0, rtol=0)
    assert {each.dtype for each in first.values()} == {torch.float16}


@pytest.mark.parametrize("family", ["sd15", "sdxl"])
def test_a_file_that_predicts_v_does_so_with_any_scheduler(exported, family, tmp_path):
    pipe = tiny_pipeline(family)
    settings = {"prediction_type": "v_prediction", "rescale_betas_zero_snr": family == "sdxl"}
    pipe.scheduler = diffusers.EulerDiscreteScheduler.from_config(pipe.scheduler.config, **settings)
    plan = models.Plan(base="tiny", method="fairprune", removed=[])
    single_file.write_single_file(pipe, plan, tmp_path / "a.safetensors")
    stock = shutil.copytree(exported(family) / "base", tmp_path / "a")
    config = json.loads((file := stock / "scheduler" / "scheduler_config.json").read_text())
    del config["prediction_type"]  # as in SD 1.5's
    file.write_text(json.dumps(config))
    loaded = models.load(tmp_path / "a.safetensors", device="cpu")
    assert_close(loaded.scheduler.alphas_cumprod, pipe.scheduler.alphas_cumprod)
    assert settings.items() <= scheduler_for(loaded, "ddim").config.items()


def test_comfyui_still_sees_that_sd2_predicts_v():
    levels = {
        "block_out_channels": [8] * 4,
        "layers_per_block": 2,
        "down_block_types": ["CrossAttnDownBlock2D"] + ["DownBlock2D"] * 3,
        "up_block_types": ["UpBlock2D"] * 3 + ["CrossAttnUpBlock2D"],
    }
    pipe = tiny_pipeline("sd2")
    pipe.unet = tiny_pipeline("sd15", use_linear_projection=True, **levels).unet
    pipe = pruned_copy(pipe, ["up_blocks.3.attentions.2.transformer_blocks.0.attn1"])
    weights, block = single_file.original_weights(pipe), "output_blocks.11.1.transformer_blocks.0"
    assert weights[f"{UNET}{block}.norm1.bias"].std(unbiased=False) > 0.09
    assert not any(each.any() for key, each in weights.items() if f"{block}.attn1." in key)


@pytest.mark.parametrize(
    ("width", "spread", "config"),
    [(768, 1, "v1-5"), (1024, 0, "diffusion-2-base"), (1024, 1, "diffusion-2-1"), (2048, 0, "xl")],
)
def test_a_file_on_its_own_gets_its_architectures_configuration(
    tmp_path, monkeypatch, width, spread, config
):
    block = f"{UNET}output_blocks.11.1.transformer_blocks.0"
    weights = {
        f"{UNET}input_blocks.0.0.weight": torch.zeros(1, 4, 3, 3),
        f"{block}.attn2.to_k.weight": torch.zeros(1, width),
        f"{block}.norm1.bias": spread * torch.arange(4.0),
        f"{VAE}x": torch.zeros(1),
        "cond_stage_model.x": torch.zeros(1),
    }
    save_file(weights, tmp_path / "a.safetensors")
    monkeypatch.setattr(single_file, "locate", lambda name, weights: name)
    assert config in single_file.config_folder(tmp_path / "a.safetensors")


def test_files_that_cannot_be_loaded(exported, tmp_path):
    file = shutil.copy(exported("sd15") / "model.safetensors", tmp_path / "a.safetensors")
    with pytest.raises(EvenhandError, match=r"another size, put a diffusers folder's files"):
        models.load(file)
    shutil.copytree(exported("sdxl") / "base", tmp_path / "a")
    with pytest.raises(EvenhandError, match="does not fit the configuration"):
        models.load(file)
    (tmp_path / "cut.safetensors").write_bytes(file.read_bytes()[:-10])
    with pytest.raises(EvenhandError, match="cut short"):
        models.load(tmp_path / "cut.safetensors")
    with pytest.raises(EvenhandError, match="no whole checkpoint"):
        models.load(next((exported("flux") / "base" / "transformer").glob("*.safetensors")))


def test_other_families_are_refused_before_anything_is_written(tmp_path):
    with pytest.raises(EvenhandError, match=r"only for SD 1\.5, SD 2 and SDXL"):
        models.export(tiny_pipeline("flux"), tmp_path, models.COPIES)
    assert not any(tmp_path.iterdir())
