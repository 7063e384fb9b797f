"""Finds, loads and fingerprints a model as users give it: by name or as a pipeline."""

import hashlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import torch

from evenhand.device import enough_memory
from evenhand.diffusion.generation import configured
from evenhand.diffusion.models import Pipeline, denoiser, load, locate, source_folder
from evenhand.diffusion.models.families import family_of, weighted_parts
from evenhand.diffusion.models.folders import family_at
from evenhand.diffusion.models.loading import default_dtype
from evenhand.diffusion.profiles import Profile

ModelSource = str | PathLike[str] | Pipeline


def is_name(source: ModelSource) -> bool:
    return isinstance(source, str | PathLike)


def located(source: ModelSource) -> ModelSource:
    """Return the source with a path in place of a name, so that the hub is asked only once."""
    return locate(source) if is_name(source) else source


def home_of(source: ModelSource) -> Path | None:
    """Return the folder in which a `located` model's profile would be."""
    return Path(source) if is_name(source) else source_folder(source)


def load_for_run(
    source: ModelSource, profile: Profile, device: torch.device, aside: bool = False
) -> Pipeline:
    """Return a `located` model on `device`, or with `aside` only in the precision for it."""
    dtype: str | torch.dtype | None = profile.sampler.dtype
    if dtype is None and (is_name(source) or denoiser(source).device.type != device.type):
        family = family_at(Path(source)) if is_name(source) else family_of(source)
        dtype = default_dtype(family, device)
    with enough_memory("The model doesn't fit. Try --dtype float16, or a larger machine."):
        waiting = "cpu" if is_name(source) else None
        pipe = load(source, device=waiting if aside else device, dtype=dtype)
    with configured(pipe, profile.sampler):  # refuses a scheduler or LoRA before any work is done
        return pipe


def manifest(profile: Profile, seed: int, pipes: Mapping[str, Pipeline]) -> dict[str, object]:
    """Return all that decides which images are made. The batch size doesn't, and may change."""
    drawing = {"prompts", "images_per_prompt", "tries_per_image", "face_detector"}
    return {
        "seed": seed,
        **profile.model_dump(include=drawing),
        **profile.sampler.model_dump(exclude={"batch_size"}),
        **{role: _fingerprint(pipe) for role, pipe in pipes.items()},
    }


def _fingerprint(pipe: Pipeline) -> str:
    """Return a digest of the start of every weight: a name says nothing of the content."""
    digest = hashlib.sha256()
    for part in weighted_parts(pipe).values():
        for weight in part.parameters():
            digest.update(weight.detach().flatten()[:32].half().cpu().numpy().tobytes())
    return digest.hexdigest()


def name_of(model: ModelSource) -> str:
    """Return a hub name as it is, and of a path only the end, since plans are passed on."""
    name = str(model if isinstance(model, str | PathLike) else model.name_or_path or "unknown")
    return Path(name).resolve().name if Path(name).exists() else name
