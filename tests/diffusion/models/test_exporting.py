import copy
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import diffusers
import pytest
import torch
from diffusers.pipelines.stable_diffusion import StableDiffusionSafetyChecker
from safetensors.torch import load_file, save_file
from torch.testing import assert_close
from transformers import CLIPConfig, CLIPImageProcessorPil

from evenhand import EvenhandError
from evenhand.diffusion import models
from tests.diffusion.models.examples import (
    closed,
    draw,
    gated_drawing,
    pruned_copy,
    size_of,
    some_blocks,
    step,
)
from tests.diffusion.tiny import FAMILIES, tiny_pipeline

FORMS = ["model", "compatible"]
PLAN = Path(__file__).parents[2] / "fixtures" / "plan-v1.json"
WITHOUT_EVENHAND = """
import sys
sys.modules["evenhand"] = None  # so that importing it fails
import torch
from diffusers import DiffusionPipeline
from safetensors.torch import save_file

def draw(folder, **options):
    pipe = DiffusionPipeline.from_pretrained(folder, **options)
    settings = {"height": 32, "width": 32, "num_inference_steps": 2, "output_type": "pt"}
    return pipe, pipe("a nurse", generator=torch.Generator().manual_seed(0), **settings).images

for family, folder in zip(sys.argv[1::2], sys.argv[2::2]):
    pipe, small = draw(f"{folder}/model", trust_remote_code=True)
    pipe.save_pretrained(family)
    images = {"model": small, "again": draw(family)[1], "stock": draw(f"{folder}/compatible")[1]}
    save_file({name: each.contiguous() for name, each in images.items()}, f"{family}.safetensors")
"""


def weights_in(folder):
    files = folder.glob("*/*.safetensors")
    return {(file.parent.name, k): v for file in files for k, v in load_file(file).items()}


def test_stock_diffusers_draws_what_the_gated_model_draws(exported, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    arguments = [str(each) for family in FAMILIES for each in (family, exported(family))]
    subprocess.run([sys.executable, "-c", WITHOUT_EVENHAND, *arguments], cwd=tmp_path, check=True)
    for family in FAMILIES:
        expected = gated_drawing(family)
        assert not torch.allclose(expected, draw(tiny_pipeline(family)), atol=1e-3)
        images = load_file(tmp_path / f"{family}.safetensors")
        assert_close(images, dict.fromkeys(["model", "again", "stock"], expected))


@pytest.mark.parametrize("family", FAMILIES)
def test_one_export_is_smaller_and_the_other_is_stock(exported, family):
    base, small, stock = (weights_in(exported(family) / form) for form in ["base", *FORMS])
    network = models.denoiser(tiny_pipeline(family))
    names = some_blocks(network)
    saved = sum(b.parameters for b in models.find_blocks(network, True) if b.name in names)
    assert sum(map(torch.numel, base.values())) - sum(map(torch.numel, small.values())) == saved
    assert {k: v.shape for k, v in stock.items()} == {k: v.shape for k, v in base.items()}
    assert not list((exported(family) / "compatible").rglob("*.py"))
    for file in exported(family).glob("[mc]*/**/*.json"):
        assert str(exported(family)) not in file.read_text("utf-8")


@pytest.mark.parametrize("family", ["sd15", "sd3", "flux"])
def test_the_stock_class_refuses_the_small_weights(exported, family):
    kind = type(models.denoiser(tiny_pipeline(family)))
    part = "unet" if family == "sd15" else "transformer"
    with pytest.raises((ValueError, RuntimeError), match=r"shape|size mismatch"):
        kind.from_pretrained(exported(family) / "model", subfolder=part)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("family", ["sd15", "flux"])
def test_an_export_can_be_pruned_again(exported, family, form, tmp_path):
    pipe, base = models.load(exported(family) / form), models.denoiser(tiny_pipeline(family))
    first, more = models.plan_of(pipe).removed, some_blocks(models.denoiser(pipe))
    assert first == some_blocks(base)
    models.export(pruned_copy(pipe, more), tmp_path)
    for each in FORMS:
        again = models.load(tmp_path / each, device="cpu")
        assert sorted(models.plan_of(again).removed) == sorted(first + more)
        with closed(base, first + more):
            assert_close(step(models.denoiser(again)), step(base))


@pytest.mark.parametrize(
    ("family", "stored", "run"),
    [*((each, "float16", "float32") for each in FAMILIES), ("flux", "float32", "bfloat16")],
)
def test_exports_keep_every_digit_of_the_source(family, stored, run, tmp_path):
    pipe = models.load(tiny_pipeline(family), dtype=stored)
    pipe.vae.float()
    pipe.save_pretrained(tmp_path / "base")
    models.export(pruned_copy(models.load(tmp_path / "base", dtype=run)), tmp_path)
    base = weights_in(tmp_path / "base")
    for form in FORMS:
        for key, weight in weights_in(tmp_path / form).items():
            assert weight.dtype == base[key].dtype
            if weight.any():
                assert torch.equal(weight, base[key].where(weight != 0, 0))


def test_weights_under_sd_15s_old_names_keep_their_digits_too(tmp_path):
    pipe, base = tiny_pipeline(), tmp_path / "base"
    tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    tower |= {"num_attention_heads": 1}
    config = CLIPConfig(text_config=tower, vision_config=tower, projection_dim=8)
    pipe.register_modules(
        safety_checker=StableDiffusionSafetyChecker(config),
        feature_extractor=CLIPImageProcessorPil(),
    )
    pipe.save_pretrained(base)
    old_names = {"to_q": "query", "to_k": "key", "to_v": "value", "to_out.0": "proj_attn"}
    old_names["^(vision_model.)+"] = "vision_model.vision_model."
    for part in "vae", "safety_checker":
        weights = getattr(pipe, part).state_dict()
        for new, old in old_names.items():
            weights = {re.sub(new, old, key): each for key, each in weights.items()}
        save_file(weights, next((base / part).glob("*.safetensors")), {"format": "pt"})
    models.export(pruned_copy(models.load(base, dtype="float16")), tmp_path, ["compatible"])
    again = models.load(tmp_path / "compatible", device="cpu")
    for part in "vae", "safety_checker":
        found, expected = (getattr(each, part).state_dict() for each in (again, pipe))
        assert_close(found, expected, rtol=0, atol=0)


def test_weights_changed_in_memory_are_exported(exported, tmp_path):
    pipe = pruned_copy(models.load(exported("sd15") / "base", device="cpu"))
    pipe.vae = tiny_pipeline(seed=1).vae
    pipe.unet.conv_out.bias.data = pipe.unet.conv_out.bias + 1
    models.export(pipe, tmp_path)
    assert_close(draw(models.load(tmp_path, device="cpu")), draw(pipe))


def test_exports_hold_the_plan_and_the_sources_extras(exported, tmp_path):
    base = shutil.copytree(exported("sd15") / "base", tmp_path / "base")
    kept = ["profile.json", "README.md", "prompts.txt", "classifier/model.safetensors"]
    dropped = [".git/HEAD", "v1-5.safetensors", "earlier/model/model_index.json"]
    for name in kept + dropped:
        (base / name).parent.mkdir(exist_ok=True, parents=True)
        (base / name).write_text(name)
    pipe = pruned_copy(diffusers.DiffusionPipeline.from_pretrained(base))
    models.export(pipe, base / "out")
    for folder in (base / "out" / form for form in FORMS):
        assert [(folder / name).read_text() for name in kept] == kept
        assert not any((folder / name).exists() for name in [*dropped, "out"])
        assert models.read_plan(folder) == models.read_plan(base / "out") == models.plan_of(pipe)


def test_a_tokenizer_keeps_its_files_unless_it_has_new_words(folder, real_configs, tmp_path):
    shutil.rmtree(folder / "tokenizer")
    (folder / "tokenizer").mkdir()
    for file in (real := list((real_configs / "sd15" / "tokenizer").iterdir())):
        shutil.copyfile(file, folder / "tokenizer" / file.name)
    pipe = pruned_copy(models.load(folder, device="cpu"))
    models.export(pipe, tmp_path / "same")
    for file in real:
        assert (tmp_path / "same/model/tokenizer" / file.name).read_bytes() == file.read_bytes()
    pipe.tokenizer.add_tokens(["<style>"])
    models.export(pipe, tmp_path / "more")
    assert "<style>" in models.load(tmp_path / "more", device="cpu").tokenizer.get_vocab()


def test_a_repositorys_other_forms_of_its_weights_are_not_exported(folder, tmp_path):
    shutil.copytree(folder / "vae", folder / "vae_1_0")
    models.export(pruned_copy(models.load(folder, device="cpu")), tmp_path / "out")
    assert [each.name for each in tmp_path.glob("out/model/vae*")] == ["vae"]


@pytest.mark.parametrize("family", ["sd15", "flux"])
def test_save_pretrained_gives_a_folder_that_loads(family, tmp_path):
    pipe = tiny_pipeline(family)
    models.remove_blocks(models.denoiser(pipe), some_blocks(models.denoiser(pipe)))
    pipe.save_pretrained(tmp_path, variant="fp16")
    assert all(".fp16." in file.name for file in tmp_path.rglob("*.safetensors"))
    stock = diffusers.DiffusionPipeline.from_pretrained(tmp_path, variant="fp16")
    assert_close(draw(stock), gated_drawing(family))
    assert size_of(models.denoiser(models.load(tmp_path))) == size_of(models.denoiser(pipe))


def test_a_copy_saves_its_own_weights(tmp_path):
    network = copy.deepcopy(pruned_copy(tiny_pipeline()).unet)
    network.conv_out.bias.data += 1
    network.save_pretrained(tmp_path)
    assert_close(step(diffusers.UNet2DConditionModel.from_pretrained(tmp_path)), step(network))


def test_a_block_that_training_revived_is_kept(exported, caplog):
    pipe = diffusers.DiffusionPipeline.from_pretrained(exported("sd15") / "compatible")
    first, *rest = models.removed_blocks(pipe.unet)
    pipe.unet.get_submodule(first).to_out[0].bias.data = torch.linspace(0, 1, 16)
    loaded = models.load(pipe)
    assert models.removed_blocks(loaded.unet) == rest
    assert first in caplog.text
    assert_close(step(loaded.unet), step(pipe.unet))


@pytest.mark.parametrize(("version", "later"), [(1, {"cache", "trials"}), (2, set())])
def test_a_plan_of_each_version_applies_to_its_base(version, later):
    file = PLAN.with_name(f"plan-v{version}.json")
    plan, network = models.read_plan(file), tiny_pipeline().unet
    assert plan.model_fields_set == set(models.Plan.model_fields) - later
    assert plan.model_dump(exclude=later) == json.loads(file.read_text()) | {"format_version": 2}
    with closed(network, plan.removed):
        expected = step(network)
    models.remove_blocks(network, plan.removed)
    assert_close(step(network), expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 3, "more": 1', "newer release. Upgrade"),
        ('"decided"', '"settled"', "'settled' is not a known setting"),
        ('"decided"', '"cache": {"every": 2}, "decided"', "cache.every"),
        ('"decided"', '"cache": {"interval": 0}, "decided"', "interval must be 1 or more"),
        ("}\n", "", "Expecting .* line 17"),
    ],
)
def test_a_plan_that_cannot_be_read(tmp_path, old, new, message):
    (tmp_path / "plan.json").write_text(PLAN.read_text().replace(old, new))
    with pytest.raises(EvenhandError, match=message):
        models.read_plan(tmp_path)
