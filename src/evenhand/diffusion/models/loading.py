"""Loads a pipeline, pruned or not, onto a device and in one precision."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike

import torch

from evenhand.device import enough_memory, pick_device
from evenhand.diffusion.models import caching, families
from evenhand.diffusion.models.blocks import remove_zeroed_blocks
from evenhand.diffusion.models.families import Denoiser, Family, Pipeline, denoiser, weighted_parts
from evenhand.diffusion.models.folders import family_at, quietly, read_folder
from evenhand.diffusion.models.locating import locate
from evenhand.diffusion.models.plans import plan_of, set_plan
from evenhand.diffusion.models.single_file import read_single_file
from evenhand.errors import EvenhandError

_DTYPES = {"float32": torch.float32, "float16": torch.float16, "bfloat16": torch.bfloat16}


def load(
    model: str | PathLike[str] | Pipeline,
    *,
    device: str | torch.device | None = None,
    dtype: str | torch.dtype | None = None,
) -> Pipeline:
    """Return a model as a frozen diffusers pipeline.

    Pruned models load in their small form, and no code from a model's folder runs.

    Args:
        model: A hub name, a diffusers folder, a .safetensors file or "miniature". Given a
            pipeline, this returns a copy that shares its weights.
        device: "cuda", "mps" or "cpu". The default is a pipeline's own, or else the best there is.
        dtype: "float32", "float16" or "bfloat16", or torch's own. A pipeline that stays on its
            kind of device keeps its precision. Otherwise the default is half, except on the CPU.
    """
    if isinstance(dtype, str) and dtype not in _DTYPES:
        raise EvenhandError(f"There is no dtype '{dtype}'. Choose from: {', '.join(_DTYPES)}.")
    precision = _DTYPES[dtype] if isinstance(dtype, str) else dtype
    if isinstance(model, str | PathLike):
        place = pick_device(None if device is None else str(device))
        path = locate(model)
        read = read_folder if path.is_dir() else read_single_file
        with quietly():
            pipe = read(path, precision or default_dtype(family_at(path), place))
        pipe.register_to_config(_name_or_path=str(path))
    else:
        here = denoiser(model).device
        place = here if device is None else pick_device(str(device))
        own = denoiser(model).dtype if place.type == here.type else None
        pipe = _copy(model, precision or own or default_dtype(families.family_of(model), place))
    network = denoiser(pipe)
    remove_zeroed_blocks(network)
    network.clip_length = pipe.tokenizer.model_max_length
    for part in weighted_parts(pipe).values():
        part.requires_grad_(False).eval().to(place)
    pipe = families.with_denoiser(pipe, network)
    set_plan(pipe, plan_of(pipe))
    pipe.set_progress_bar_config(disable=True)
    return pipe


def default_dtype(family: Family, device: torch.device) -> torch.dtype:
    return torch.float32 if device.type == "cpu" else family.half


def _copy(pipe: Pipeline, dtype: torch.dtype) -> Pipeline:
    families.check_parts(
        [k for k, part in pipe.components.items() if part is not None], "The pipeline"
    )
    new = copy.copy(pipe)
    new.scheduler = copy.deepcopy(pipe.scheduler)  # it holds the state of a run
    parts = weighted_parts(pipe)
    if any(map(is_hooked, parts.values())):
        raise EvenhandError(
            "This pipeline is offloaded, spread over devices, or casts or caches layer by layer, "
            "so it can't be copied. Pass its name or folder, or a plain pipeline on one device."
        )
    for name, part in parts.items():
        cast = None if part.dtype == dtype else partial(_cast, part, dtype)
        setattr(new, name, families.sharing_copy(part, cast))
    dtypes = {name: part.dtype for name, part in parts.items()}
    new._evenhand_dtypes = getattr(pipe, "_evenhand_dtypes", dtypes)
    return new


def is_hooked(part: torch.nn.Module) -> bool:
    """Return whether others than Evenhand hooked it, so that a copy would run the original."""
    found: set[str] = set()
    for module in part.modules():
        if hasattr(module, "_hf_hook"):
            return True
        found.update(getattr(getattr(module, "_diffusers_hook", None), "hooks", ()))
    return bool(found) and not (caching.OWN_HOOK in found and found <= set(caching.HOOK_NAMES))


def _cast(part: Denoiser, dtype: torch.dtype, name: str, tensor: torch.Tensor) -> torch.Tensor:
    overflowing = getattr(part, "_keep_in_fp32_modules", None) or []  # T5 has such layers
    if dtype == torch.float16 and set(overflowing) & set(name.split(".")):
        return tensor.float()
    return tensor.to(dtype) if tensor.is_floating_point() else tensor


@contextmanager
def on_device(pipe: Pipeline, device: torch.device) -> Iterator[None]:
    """Move the pipeline to the device, and back afterwards to make room for the next model."""
    homes = {part: part.device for part in weighted_parts(pipe).values()}
    try:
        with enough_memory("The model doesn't fit. Try --dtype float16, or another --device."):
            for part in homes:
                part.to(device)
        yield
    finally:
        for part, home in homes.items():
            part.to(home)
