"""A model as users give it, by name or as a pipeline: finding, loading and recognising it."""

import hashlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import torch

from evenhand.device import enough_memory
from evenhand.diffusion.generation.samplers import configured
from evenhand.diffusion.models import Pipeline, denoiser, load, locate, source_folder
from evenhand.diffusion.models.families import family_of, weighted_parts
from evenhand.diffusion.models.folders import read_index
from evenhand.diffusion.models.loading import default_dtype
from evenhand.diffusion.profiles.profile import Profile

Source = str | PathLike[str] | Pipeline


def is_name(source: Source) -> bool:
    return isinstance(source, str | PathLike)


def located(source: Source) -> Source:
    """With a path in place of a name, so that the hub is asked only once."""
    return locate(source) if is_name(source) else source


def home_of(source: Source) -> Path | None:
    """Where a model's profile would be."""
    return locate(source) if is_name(source) else source_folder(source)


def load_aside(source: Source, profile: Profile, device: torch.device) -> Pipeline:
    """In the precision for `device`, but in main memory, unless it is a pipeline elsewhere."""
    dtype: str | torch.dtype | None = profile.sampler.dtype
    if dtype is None and (is_name(source) or denoiser(source).device.type != device.type):
        family = read_index(locate(source))[0] if is_name(source) else family_of(source)
        dtype = default_dtype(family, device)
    with enough_memory("The model doesn't fit. Try --dtype float16, or a larger machine."):
        pipe = load(source, device="cpu" if is_name(source) else None, dtype=dtype)
    with configured(pipe, profile.sampler):  # refuses a scheduler or LoRA before any work is done
        return pipe


def manifest(profile: Profile, seed: int, pipes: Mapping[str, Pipeline]) -> dict[str, object]:
    """All that decides which images are drawn. The batch size doesn't, so it may be lowered."""
    drawing = {"prompts", "images_per_prompt", "tries_per_image", "face_detector"}
    return {
        "seed": seed,
        **profile.model_dump(include=drawing),
        **profile.sampler.model_dump(exclude={"batch_size"}),
        **{role: _fingerprint(pipe) for role, pipe in pipes.items()},
    }


def _fingerprint(pipe: Pipeline) -> str:
    """From the start of every weight: a model's name says nothing of what is in it today."""
    digest = hashlib.sha256()
    for part in weighted_parts(pipe).values():
        for weight in part.parameters():
            digest.update(weight.detach().flatten()[:32].half().cpu().numpy().tobytes())
    return digest.hexdigest()
