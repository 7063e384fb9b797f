"""Images with the metadata that A1111 and ComfyUI write: made-up cases in their layouts."""

import json

import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from evenhand import diffusion
from evenhand.diffusion.evaluation.image_metadata import read_metadata

SETTINGS = (
    "Steps: 20, Sampler: DPM++ 2M, Schedule type: Karras, CFG scale: 7, Seed: 41, Size: 16x16"
)


def saved(path, colour=(50, 50, 90), **texts):
    info = PngInfo()
    for key, text in texts.items():
        info.add_text(key, text if isinstance(text, str) else json.dumps(text))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (16, 16), colour).save(path, pnginfo=info)
    return path


def node(kind, **inputs):
    return {"class_type": kind, "inputs": inputs}


def sampler(positive="6", kind="KSampler", latent="5", **inputs):
    links = {"negative": ["7", 0], "positive": [positive, 0], "latent_image": [latent, 0]}
    return node(kind, steps=20, cfg=7.0, sampler_name="euler", scheduler="normal", **links | inputs)


def workflow(text="a cook", seed=41, **changes):
    nodes = {
        "7": node("CLIPTextEncode", text="blur", clip=["4", 1]),
        "6": node("CLIPTextEncode", text=text, clip=["4", 1]),
        "5": node("EmptyLatentImage", width=16, height=16, batch_size=2),
        "4": node("CheckpointLoaderSimple", ckpt_name="a.safetensors"),
        "3": sampler(seed=seed),
        "8": node("VAEDecode", samples=["3", 0], vae=["4", 2]),
        "9": node("SaveImage", filename_prefix="ComfyUI", images=["8", 0]),
    }
    return nodes | {key.removeprefix("n"): each for key, each in changes.items()}


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        (f"a cook\n{SETTINGS}", "a cook"),
        (f"a cook,\r\n Seed: 3\nNegative prompt: blur,\nnoise\n{SETTINGS}", "a cook, Seed: 3"),
        (
            f'a cook, <lora:lcm:1>\n{SETTINGS}, Hires prompt: "a, Seed: 9", Variation seed: 7',
            "a cook",
        ),
        (f"une cuisinière 厨师\n{SETTINGS}\nTemplate: a {{cook|judge}}", "une cuisinière 厨师"),
    ],
)
def test_a1111(text, prompt, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + text.encode("utf-16-be")
    Image.new("RGB", (16, 16)).save(tmp_path / "a.jpg", exif=exif)
    for path in saved(tmp_path / "a.png", parameters=text), tmp_path / "a.jpg":
        found = read_metadata(path)
        assert (found.prompt, found.seed) == (prompt, 41)
        assert (found.sampler.steps, found.sampler.scheduler) == (20, "DPM++ 2M Karras")


WORKFLOWS = {
    "default": {},
    "control net": {
        "n10": node("ControlNetApplyAdvanced", negative=["7", 0], positive=["6", 0], strength=1),
        "n3": sampler("10", seed=41, negative=["10", 1]),
    },
    "a second pass": {
        "n10": node("CLIPTextEncode", text="sharp"),
        "n11": sampler("10", "KSamplerAdvanced", latent="3", noise_seed=0),
        "n8": node("VAEDecode", samples=["11", 0]),
    },
    "another output": {
        "n10": sampler("7", seed=5),
        "n11": node("SaveImage", filename_prefix="other/Comfy", images=["10", 0]),
    },
    "flux": {
        "n10": node("FluxGuidance", conditioning=["6", 0], guidance=3.5),
        "n11": node("BasicGuider", conditioning=["10", 0]),
        "n12": node("RandomNoise", noise_seed=41),
        "n13": node("BasicScheduler", scheduler="simple", steps=20),
        "n3": node(
            "SamplerCustomAdvanced",
            noise=["12", 0],
            guider=["11", 0],
            sigmas=["13", 0],
            latent_image=["5", 0],
        ),
    },
    "sdxl with primitives": {
        "n10": node("PrimitiveString", value="a"),
        "n11": node("StringConcatenate", string_a=["10", 0], string_b="cook", delimiter=" "),
        "n12": node("PrimitiveInt", value=41),
        "n6": node("CLIPTextEncodeSDXL", text_g=["11", 0], text_l="photo"),
        "n3": sampler(seed=["12", 0]),
    },
}


@pytest.mark.parametrize("name", WORKFLOWS)
def test_comfyui(name, tmp_path):
    found = read_metadata(
        saved(tmp_path / "ComfyUI_00001_.png", prompt=workflow(**WORKFLOWS[name]))
    )
    assert (found.prompt, found.seed, found.sampler.steps) == ("a cook", 41, 20)


@pytest.mark.parametrize(
    "texts",
    [
        {"parameters": "a holiday"},
        {"prompt": "a cook"},
        {"prompt": [1]},
        {"prompt": workflow(n6=node("Loop", conditioning=["6", 0]))},
        {"prompt": workflow(["10", 0], n10=node("Wildcards", text="a __job__", seed=3))},
    ],
)
def test_a_prompt_is_not_guessed(texts, tmp_path):
    assert read_metadata(saved(tmp_path / "a.png", **texts)) is None


def test_the_two_programs_folders_are_grouped_by_prompt_and_paired_by_seed(model, tmp_path):
    for index, (prompt, red) in enumerate([("a cook", 50), ("a judge", 210)] * 4):
        text = f"{prompt}\n{SETTINGS.replace('41', str(index))}"
        saved(
            tmp_path / "a" / "2026-01-01" / f"{index:05}.png",
            (red, 30 * index, 90),
            parameters=text,
        )
        name = f"ComfyUI_{9 - index:05}_.png"
        saved(tmp_path / "b" / name, (red, 30 * index, 90), prompt=workflow(prompt, index))
    saved(tmp_path / "a" / "grid-0000.png", parameters=text)
    saved(tmp_path / "a" / "screenshot.png")
    report = diffusion.audit(tmp_path / "b", against=tmp_path / "a", profile=model / "profile.json")
    figures = report.to_dict()
    skews = figures["skew"]["warmth"]
    assert (skews["per_prompt"]["base"]["value"], skews["pooled"]["base"]["value"]) == (0.5, 0)
    assert figures["quality"]["distances"]["ssim"]["value"] == pytest.approx(1)
    assert len(figures["models"]["base"]["left_out"]) == 2
    assert "2, such as grid-0000.png" in " ".join(figures["warnings"])


def test_a_model_draws_as_many_images_as_a_comfyui_batch_has(model, tmp_path):
    for index in range(3):
        saved(tmp_path / f"ComfyUI_{index:05}_.png", prompt=workflow())
    asked = []

    def draw(prompts, seeds):
        asked.extend(zip(prompts, seeds, strict=True))
        return [Image.new("RGB", (16, 16), "red")] * len(seeds)

    diffusion.audit(draw, against=tmp_path, profile=model / "profile.json")
    assert (asked[0], len(set(asked))) == (("a cook", 41), 3)
