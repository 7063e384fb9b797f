"""Finds, loads and fingerprints a model as users give it: a name, a pipeline or a function."""

import hashlib
import inspect
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from evenhand.device import enough_memory
from evenhand.diffusion.generation import as_used, configured, network_of, pipeline_of
from evenhand.diffusion.models import Pipeline, denoiser, load, locate, source_folder
from evenhand.diffusion.models.caching import CACHE_KEY, has_own_hooks, step_cache_of
from evenhand.diffusion.models.families import FAMILIES, FLUX, family_of, weighted_parts
from evenhand.diffusion.models.folders import family_at
from evenhand.diffusion.models.loading import default_dtype
from evenhand.diffusion.profiles import Profile, Sampler
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

ImageFunction = Callable[[list[str], list[int]], Any]
ModelSource = str | PathLike[str] | Pipeline | ImageFunction

_PLAIN = (torch.Tensor, torch.nn.Parameter)  # a quantised weight has a class of its own
_LARGE = 100_000_000  # parameters of a denoiser
_FEW_STEPS = re.compile(r"(?<![a-z])(turbo|schnell|lightning|hyper|lcm|dmd)(?![a-z])|xlturbo")


def is_name(source: ModelSource) -> bool:
    return isinstance(source, str | PathLike)


def located(source: ModelSource) -> ModelSource:
    """Return the source with a path in place of a name, so that the hub is asked only once."""
    if isinstance(source, str | PathLike):
        return locate(source)
    if pipeline_of(source) is None:
        try:
            inspect.signature(source).bind([], [])
        except (TypeError, ValueError):
            raise EvenhandError(
                f"This {type(source).__name__} is no model. Give a name, a folder, a diffusers "
                "pipeline, or a function that takes a list of prompts and a list of seeds."
            ) from None
    return source


def home_of(source: ModelSource) -> Path | None:
    """Return the folder in which a `located` model's profile would be."""
    if isinstance(source, str | PathLike):
        return Path(source)
    return source_folder(pipe) if (pipe := pipeline_of(source)) else None


def load_for_run(
    source: Any, profile: Profile, device: torch.device, aside: bool = False
) -> Pipeline:
    """Return a `located` model on `device`, or with `aside` only in the precision for it."""
    dtype: str | torch.dtype | None = profile.sampler.dtype
    if dtype is None and (is_name(source) or denoiser(source).device.type != device.type):
        family = family_at(Path(source)) if is_name(source) else family_of(source)
        dtype = default_dtype(family, device)
    with enough_memory("The model doesn't fit. Try --dtype float16, or a larger machine."):
        waiting = "cpu" if is_name(source) else None
        pipe = load(source, device=waiting if aside else device, dtype=dtype)
    _say_where(pipe, device)
    _warn_if_distilled(pipe, profile.sampler)
    if pipe.vae.config.get("sample_size", 0) >= 256:
        pipe.vae.enable_slicing()  # SDXL takes 3 GB to decode each image of a batch
    with configured(pipe, profile.sampler):  # refuses a scheduler or LoRA before any work is done
        return pipe


def _say_where(pipe: Pipeline, device: torch.device) -> None:
    network = denoiser(pipe)
    name = f" ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else ""
    log.info("Device: %s%s, in %s.", device, name, str(network.dtype).removeprefix("torch."))
    if device.type == "cpu" and network.num_parameters() > _LARGE:
        log.warning(
            "This large model is on the CPU, where each image takes minutes. If the machine has "
            "a GPU, check --device, and that torch was built for it: pip's for Windows is not."
        )


def _warn_if_distilled(pipe: Pipeline, sampler: Sampler) -> None:
    """Warn if a model that seems made for few steps is left to its class's many.

    No file of a model states its steps, and those of one name differ, so none are guessed.
    """
    config, path = denoiser(pipe).config, Path(pipe.name_or_path or "")
    name = path.parts[-3] if path.parent.name == "snapshots" else path.name  # in the hub's cache
    schnell = family_of(pipe) is FLUX and not config.guidance_embeds
    distilled = schnell or config.get("time_cond_proj_dim") or _FEW_STEPS.search(name.lower())
    unset = sampler.steps is None or (sampler.guidance is None and not schnell)
    if distilled and unset and (used := as_used(pipe, sampler)):
        log.warning(
            "This model seems to be made for few steps, but will draw with %s steps at guidance "
            "%s. Give it the settings of its card, such as --steps 4 --guidance 0.",
            used.steps,
            used.guidance,
        )


def as_served(model: Any, sampler: Sampler, device: torch.device | None, dtype: str | None) -> Any:
    """Return a user's pipeline or function itself, unless it is asked to run otherwise.

    For another `device` or `dtype`, a pipeline that a copy can stand in for is copied.
    """
    if (pipe := pipeline_of(model)) is None:
        return model
    here, network = pipe._execution_device, network_of(pipe) or pipe
    moved = device is not None and device.type != here.type
    if moved or (dtype and f"torch.{dtype}" != str(network.dtype)):
        if is_measurable(model) and not is_optimised(pipe):
            with enough_memory("The model doesn't fit. Try --dtype float16, or a larger machine."):
                model = load(pipe, device=device, dtype=dtype)
        else:
            log.warning("This pipeline can't be copied, so it keeps its device and precision.")
    elif device is None and here.type == "cpu" and torch.cuda.is_available():
        log.warning("The pipeline draws on the CPU, where it is. Move it to the GPU first.")
    with configured(model, sampler):  # refuses a scheduler or LoRA before any work is done
        return model


def is_measurable(model: Any) -> bool:
    """Return whether it is of a known family, with a denoiser that runs outside its pipeline.

    Others' caches and offloading replace a module's `forward`, and rely on the pipeline's loop.
    """
    if not {kind.__name__ for kind in type(model).__mro__} & {each.pipeline for each in FAMILIES}:
        return False
    modules = [module for part in weighted_parts(model).values() for module in part.modules()]
    ours = has_own_hooks if step_cache_of(denoiser(model)) else lambda _: False
    return not any(
        hasattr(m, "_hf_hook") or ("forward" in vars(m) and not ours(m)) for m in modules
    )


def is_optimised(pipe: Pipeline) -> bool:
    """Return whether a part is compiled or quantised, which a copy or a cast would undo."""
    parts = [part for part in pipe.components.values() if isinstance(part, torch.nn.Module)]
    return any(
        hasattr(module, "_orig_mod")
        or module._compiled_call_impl is not None
        or any(type(weight) not in _PLAIN for weight in module.parameters(recurse=False))
        for part in parts
        for module in part.modules()
    )


def manifest(profile: Profile, seed: int, pipes: Mapping[str, Any]) -> dict[str, object]:
    """Return all that decides which images are made. The batch size doesn't, and may change."""
    drawing = {"prompts", "images_per_prompt", "tries_per_image", "face_detector"}
    return {
        "seed": seed,
        **profile.model_dump(include=drawing),
        **profile.sampler.model_dump(exclude={"batch_size"}),
        **{role: _fingerprint(pipe) for role, pipe in pipes.items()},
    }


def _fingerprint(model: Any) -> str:
    """Return a digest of the start of every weight: a name says nothing of the content."""
    if (pipe := pipeline_of(model)) is None:
        return "a function"
    digest = hashlib.sha256()
    for part in weighted_parts(pipe).values():
        for weight in part.parameters():
            if type(weight) in _PLAIN and not weight.is_meta:
                digest.update(weight.detach().flatten()[:32].half().cpu().numpy().tobytes())
            else:
                digest.update(type(weight).__name__.encode())
    if cache := getattr(network_of(pipe), "config", {}).get(CACHE_KEY):
        digest.update(repr(cache).encode())
    return digest.hexdigest()


def digest_of(files: Iterable[Path]) -> str:
    """Return a digest that changes when a file is added, taken away or written again."""
    facts = [(each.name, each.stat().st_size, each.stat().st_mtime_ns) for each in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def name_of(model: Any) -> str:
    """Return a hub name as it is, and of a path only the end, since plans are passed on."""
    name = str(model if isinstance(model, str | PathLike) else model.name_or_path or "unknown")
    return Path(name).resolve().name if Path(name).exists() else name
