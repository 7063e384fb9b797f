import json
import re
import shutil

import accelerate
import diffusers
import pytest
import torch
import transformers
from diffusers.pipelines.stable_diffusion import StableDiffusionSafetyChecker
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from evenhand import EvenhandError, diffusion
from evenhand.diffusion import models
from evenhand.diffusion.models.folders import parts_of, read_index, stock_class
from tests.diffusion.models.examples import draw, gated_drawing, some_blocks
from tests.diffusion.tiny import tiny_pipeline

WEIGHTS = "unet/diffusion_pytorch_model.safetensors"


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    "saving", [{"variant": "fp16"}, {"safe_serialization": False}, {"max_shard_size": "100KB"}]
)
def test_any_form_of_weights_loads_quietly_in_one_dtype(saving, tmp_path, capfd):
    half = models.load(tiny_pipeline(), dtype="float16")
    half.save_pretrained(tmp_path, **saving)
    half.vae.float().save_pretrained(tmp_path / "vae")
    capfd.readouterr()
    pipe = models.load(tmp_path, device="cpu")
    assert_close(draw(pipe), draw(models.load(half, dtype="float32")))
    assert capfd.readouterr() == ("", "")
    models.export(pipe, tmp_path / "out")
    assert load_file(tmp_path / "out" / "model" / WEIGHTS)["conv_in.bias"].dtype == torch.float16


def test_sd15_as_it_was_published_in_2022(tmp_path):
    """With a safety checker, and with the libraries' earlier names for classes and tensors."""
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 1, "image_size": 32, "patch_size": 16}
    checker = StableDiffusionSafetyChecker(transformers.CLIPConfig(vision_config=sizes))
    extractor = transformers.CLIPImageProcessor(size=32, crop_size=32)
    pipe = tiny_pipeline()
    pipe.register_modules(safety_checker=checker.eval(), feature_extractor=extractor)
    pipe.save_pretrained(tmp_path)
    edit(tmp_path / "model_index.json", feature_extractor=["transformers", "CLIPFeatureExtractor"])
    renamed = {
        "text_encoder": {r"^(text_model\.)?": "text_model."},
        "safety_checker": {r"^(vision_model\.)+": "vision_model.vision_model."},
        "vae": {"to_q": "query", "to_k": "key", "to_v": "value", r"to_out\.0": "proj_attn"},
    }
    for part, rules in renamed.items():
        file = next((tmp_path / part).glob("*.safetensors"))
        weights = {key: each.clone() for key, each in load_file(file).items()}
        for pattern, name in rules.items():
            weights = {re.sub(pattern, name, key): each for key, each in weights.items()}
        save_file(weights, file)
    models.export(models.load(tmp_path, device="cpu"), tmp_path / "out")
    again = models.load(tmp_path / "out", device="cpu")
    assert_close(draw(again), draw(pipe))
    assert_close(again.safety_checker.state_dict(), checker.state_dict())
    index = read_index(tmp_path / "out" / "compatible")[1]
    assert index["feature_extractor"] == ["transformers", "CLIPImageProcessor"]


def test_a_given_pipeline_is_left_as_it_was():
    pipe = tiny_pipeline()
    pipe.text_encoder.half()
    config = dict(pipe.config)
    loaded = models.load(pipe)
    assert loaded.text_encoder.dtype == torch.float32
    assert loaded.unet.conv_in.weight.data_ptr() == pipe.unet.conv_in.weight.data_ptr()
    models.remove_blocks(loaded.unet, some_blocks(loaded.unet))
    models.set_plan(loaded, models.Plan(base="tiny", method="fairprune", removed=[]))
    loaded.to(torch.bfloat16)
    assert (pipe.text_encoder.dtype, pipe.unet.dtype) == (torch.float16, torch.float32)
    assert pipe.unet.conv_in.weight.requires_grad
    assert len(models.find_blocks(pipe.unet)) == 8
    assert (models.plan_of(pipe), dict(pipe.config)) == (None, config)


@pytest.mark.parametrize(
    "hook",
    [
        lambda unet: accelerate.cpu_offload(unet, torch.device("cpu")),
        lambda unet: unet.enable_group_offload(torch.device("cpu"), offload_type="leaf_level"),
        lambda unet: unet.enable_layerwise_casting(torch.float8_e4m3fn),
    ],
)
def test_a_pipeline_whose_copy_would_run_the_original_is_refused(hook):
    pipe = tiny_pipeline()
    hook(pipe.unet)
    with pytest.raises(EvenhandError, match="offloaded"):
        models.load(pipe)


def test_a_quantised_pipeline_is_refused_before_any_work(tmp_path):
    pipe = tiny_pipeline()
    pipe.unet.hf_quantizer = "as diffusers marks it"
    with pytest.raises(EvenhandError, match="unet is quantised"):
        diffusion.prune(pipe, remove=1, out=tmp_path / "out")
    assert not any(tmp_path.iterdir())


def test_the_real_tokenizers_schedulers_and_class_names(real_configs):
    for folder in real_configs.iterdir():
        parts = parts_of(read_index(folder)[1])
        kinds = {name: stock_class(folder, *entry) for name, entry in parts.items()}
        for name in {"scheduler", "feature_extractor"} & kinds.keys():
            assert kinds[name].from_pretrained(folder / name)
    tokenizer = kinds["tokenizer"].from_pretrained(folder / "tokenizer")
    assert tokenizer("a photo").input_ids == [49406, 320, 1125, 49407]


def test_the_code_in_an_export_is_not_run(exported, tmp_path):
    folder = shutil.copytree(exported("sd15") / "model", tmp_path / "model")
    (folder / "unet" / "pruned.py").write_text("raise SystemExit")
    assert_close(draw(models.load(folder, device="cpu")), gated_drawing("sd15"))


def drop_a_tensor(folder):
    weights = {k: v.clone() for k, v in load_file(folder / WEIGHTS).items() if k != "conv_in.bias"}
    save_file(weights, folder / WEIGHTS)


FAULTS = {
    "holds a KandinskyPipeline, which is not supported": lambda folder: edit(
        folder / "model_index.json", _class_name="KandinskyPipeline"
    ),
    "runs no code from a model's folder": lambda folder: edit(
        folder / "model_index.json", unet=["mine", "MyUNet"]
    ),
    "model_index.json is not valid JSON": lambda folder: (folder / "model_index.json").write_text(
        ""
    ),
    "has no model_index.json": lambda folder: (folder / "model_index.json").unlink(),
    "has no text_encoder": lambda folder: edit(
        folder / "model_index.json", text_encoder=[None, None]
    ),
    "unet has no weights": lambda folder: (folder / WEIGHTS).unlink(),
    "unet can't be loaded": lambda folder: (folder / WEIGHTS).write_text("version https://git-lfs"),
    "unet is quantised, and can't be loaded here": lambda folder: edit(
        folder / "unet" / "config.json",
        quantization_config={"quant_method": "bitsandbytes", "load_in_4bit": True},
    ),
    "missing, such as conv_in.bias": drop_a_tensor,
    "vocabulary is missing": lambda folder: (folder / "tokenizer" / "tokenizer.json").unlink(),
    "scheduler can't be loaded": lambda folder: shutil.rmtree(folder / "scheduler"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_folder(folder, message):
    FAULTS[message](folder)
    with pytest.raises(EvenhandError, match=message):
        models.load(folder)


def test_what_is_no_supported_model(run, folder):
    (folder / "old.ckpt").touch()
    edit(folder / "unet" / "config.json", block_out_channels=[16])
    for model, message in {
        "minature": "There is no model at minature",
        folder / "old.ckpt": "A pickle can run code",
        folder: "config.json describes no usable model",
    }.items():
        status, _, error = run("diffusion", "blocks", model)
        assert status == 2
        assert message in error
    with pytest.raises(EvenhandError, match="Img2ImgPipeline is not supported"):
        models.load(diffusers.StableDiffusionImg2ImgPipeline.from_pipe(tiny_pipeline()))
