import json

import pytest

from evenhand.diffusion import models
from tests.diffusion.models.examples import size_of
from tests.diffusion.tiny import tiny_pipeline


@pytest.mark.parametrize(
    ("name", "count", "millions"),  # the parameters are the publishers' figures
    [
        ("sd15", 32, 860),
        ("sd21-base", 32, 865),
        ("sdxl-base", 140, 2567),
        ("sd3-medium", 24, 2028),
        ("flux1-schnell", 57, 11891),
    ],
)
def test_the_real_configurations(run, real_configs, name, count, millions):
    status, output, _ = run("diffusion", "blocks", real_configs / name, "--json")
    figures = json.loads(output)
    assert status == 0
    assert list(figures) == ["path", "parameters", "flops", "blocks"]
    assert len(figures["blocks"]) == count
    assert figures["parameters"] / 1e6 == pytest.approx(millions, abs=1)
    # On paper: four projections of each token, then scores and their weighted sum.
    tokens, width = {"sdxl-base": (64 * 64, 640), "flux1-schnell": (64 * 64 + 512, 3072)}.get(
        name, (64 * 64 + 77 + 256, 1536) if name == "sd3-medium" else (64 * 64, 320)
    )
    assert figures["blocks"][0]["flops"] == 8 * tokens * width**2 + 4 * tokens**2 * width


@pytest.mark.parametrize("form", ["", "model", "compatible", "model.safetensors"])
def test_the_command_lists_the_blocks_still_present(run, exported, form):
    figures = json.loads(run("diffusion", "blocks", exported("sd15") / form, "--json")[1])
    network = models.load(exported("sd15") / "model", device="cpu").unet
    assert [each["name"] for each in figures["blocks"]] == [
        block.name for block in models.find_blocks(network)
    ]
    assert figures["parameters"] == size_of(network)
    assert figures["path"] == str(exported("sd15") / (form or "model"))


def test_the_table_is_never_cut_short(run, tmp_path):
    tiny_pipeline(transformer_layers_per_block=6).save_pretrained(tmp_path)
    assert run("diffusion", "blocks", tmp_path)[1].count(".attn") == 48
