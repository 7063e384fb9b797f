"""Builds full-size pipelines with random weights, from the real configurations."""

from pathlib import Path

import diffusers
import torch
import transformers

from evenhand.diffusion.models.folders import has_weights, parts_of, read_index

CONFIGS = Path(__file__).parents[2] / "shared" / "data" / "sd-configs"


def real_denoiser(name: str, device: str):
    family, _ = read_index(CONFIGS / name)
    kind = family.network.stock
    with torch.device(device):
        return kind.from_config(kind.load_config(CONFIGS / name / family.part)).eval()


def real_pipeline(name: str, dtype: torch.dtype = torch.float32, seed: int = 0, device="cpu"):
    """Return one of the folders in `CONFIGS`, such as sd15, without a safety checker."""
    folder = CONFIGS / name
    family, index = read_index(folder)
    parts = {}
    torch.manual_seed(seed)
    for part, (library, class_name) in parts_of(index).items():
        if part in ("safety_checker", "feature_extractor"):
            continue
        kind = getattr(diffusers if library == "diffusers" else transformers, class_name)
        if not has_weights(part):
            parts[part] = kind.from_pretrained(folder / part)
            continue
        with torch.device(device):
            if library == "diffusers":
                network = kind.from_config(kind.load_config(folder / part))
            else:
                network = kind(kind.config_class.from_pretrained(folder / part))
        parts[part] = torch.nn.Module.to(network, dtype).eval()
    if family.pipeline == "StableDiffusionPipeline":
        parts |= {"safety_checker": None, "feature_extractor": None}
        parts["requires_safety_checker"] = False
    return getattr(diffusers, family.pipeline)(**parts)
