"""Generates images at a user's production settings, from noise that depends on the seed alone."""

import copy
import hashlib
import inspect
import logging
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import diffusers
import torch
from huggingface_hub import is_offline_mode, snapshot_download
from PIL.Image import Image
from PIL.Image import new as new_image

from evenhand.device import enough_memory
from evenhand.diffusion import distributed
from evenhand.diffusion.models import denoiser
from evenhand.diffusion.models.families import guidance_of
from evenhand.diffusion.profiles import Sampler
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import replacing_file

# What web interfaces call them. "Karras" may follow any name.
_ALIASES: dict[str, tuple[str, dict[str, str]]] = {
    "euler": ("EulerDiscrete", {}),
    "eulera": ("EulerAncestralDiscrete", {}),
    "heun": ("HeunDiscrete", {}),
    "lms": ("LMSDiscrete", {}),
    "unipc": ("UniPCMultistep", {}),
    "dpm2m": ("DPMSolverMultistep", {"algorithm_type": "dpmsolver++"}),
    "dpm2msde": ("DPMSolverMultistep", {"algorithm_type": "sde-dpmsolver++"}),
}
# Stable Diffusion's own settings, which a model saved with another scheduler no longer states.
_FOR_LATENTS: dict[str, Any] = {"clip_sample": False, "skip_prk_steps": True}


@dataclass(frozen=True)
class Request:
    prompt: str
    seed: int


def seed_for(seed: int, purpose: str, *indices: int | str) -> int:
    """Return a seed unrelated to that of any other arguments, in the 32 bits that torch reads."""
    key = "\0".join(map(str, (seed, purpose, *indices)))
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])


def generate(pipe: Any, requests: Sequence[Request], sampler: Sampler) -> Iterator[Image | None]:
    """Yield an image for each request, or None where the safety checker blacked it out.

    Stock diffusers draws the same image from `torch.Generator().manual_seed(request.seed)`.
    """
    with configured(pipe, sampler) as ready:
        for start in range(0, len(requests), sampler.batch_size):
            output = _run(ready, requests[start : start + sampler.batch_size], sampler)
            blocked = getattr(output, "nsfw_content_detected", None)
            for index, image in enumerate(output.images):
                yield None if blocked and blocked[index] else image


def _run(pipe: Any, batch: Sequence[Request], sampler: Sampler) -> Any:
    advice = "Lower --batch-size and run the command again: finished work is kept."
    try:
        with enough_memory(advice), _upcasting_quietly():
            return pipe(
                prompt=[request.prompt for request in batch],
                generator=[torch.Generator().manual_seed(request.seed) for request in batch],
                **call_arguments(pipe, sampler, len(batch)),
            )
    except ValueError as error:  # how pipelines and schedulers refuse their arguments
        raise EvenhandError(
            f"The model can't draw with these settings: {error} Change --size or --steps."
        ) from error


@contextmanager
def _upcasting_quietly() -> Iterator[None]:
    """Silence the warnings that SDXL in float16 gives as it casts its VAE for each batch."""

    def matters(record: logging.LogRecord) -> bool:
        return "should be kept in float32: []" not in record.getMessage()

    logger = logging.getLogger("diffusers.models.modeling_utils")
    logger.addFilter(matters)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`upcast_vae`")
            yield
    finally:
        logger.removeFilter(matters)


def generate_missing(pipe: Any, files: Mapping[Request, Path], sampler: Sampler, task: str) -> None:
    """Fill the files that don't exist yet, with black for an image that was blacked out."""
    own = distributed.share(list(files))
    missing = [request for request in own if not files[request].exists()]
    with progress(task, len(own), len(own) - len(missing)) as advance:
        images = generate(pipe, missing, sampler) if missing else ()
        for request, image in zip(missing, images, strict=True):
            with replacing_file(files[request]) as staged:
                (image or new_image("RGB", (64, 64))).save(staged, "PNG")
            advance(1)
    distributed.wait()


@contextmanager
def configured(pipe: Any, sampler: Sampler) -> Iterator[Any]:
    """Yield a quiet pipeline that has the sampler's settings and shares `pipe`'s weights."""
    ready = copy.copy(pipe)
    ready.scheduler = scheduler_for(pipe, sampler.scheduler)
    ready.set_progress_bar_config(disable=True)
    if sampler.lora is None:
        yield ready
    else:
        with using_lora(ready, sampler.lora, sampler.lora_scale):
            yield ready


def call_arguments(pipe: Any, sampler: Sampler, batch: int) -> dict[str, Any]:
    negative = sampler.negative_prompt
    height, width = sampler.size or (None, None)
    arguments = {
        "num_inference_steps": sampler.steps,
        "guidance_scale": sampler.guidance,
        "width": width,
        "height": height,
        "negative_prompt": [negative] * batch if negative else None,
    }
    return {key: value for key, value in arguments.items() if value is not None}


def as_used(pipe: Any, sampler: Sampler) -> Sampler:
    """Return the sampler with what was left to the pipeline filled in, apart from the size."""
    defaults = inspect.signature(pipe.__call__).parameters
    guidance = guidance_of(pipe, sampler.guidance)
    return sampler.model_copy(
        update={
            "steps": sampler.steps or defaults["num_inference_steps"].default,
            "guidance": guidance,
            "scheduler": sampler.scheduler or type(pipe.scheduler).__name__,
            "negative_prompt": sampler.negative_prompt if is_guided(pipe, guidance) else None,
            "dtype": str(denoiser(pipe).dtype).removeprefix("torch."),
        }
    )


def step_batch(pipe: Any, sampler: Sampler) -> int:
    """Return the rows that the denoiser takes for one image: guidance adds a second."""
    return 2 if is_guided(pipe, guidance_of(pipe, sampler.guidance)) else 1


def is_guided(pipe: Any, guidance: float) -> bool:
    """Return whether each step has a pass for the negative prompt. Flux and LCM have none."""
    flux = "true_cfg_scale" in inspect.signature(pipe.__call__).parameters
    return guidance > 1 and not flux and not denoiser(pipe).config.get("time_cond_proj_dim")


def scheduler_for(pipe: Any, name: str | None) -> Any:
    """Return a new scheduler, by diffusers' name for its class or by the usual short one."""
    own = pipe.scheduler
    if name is None or name == type(own).__name__:
        return copy.deepcopy(own)
    flow = "FlowMatch" * type(own).__name__.startswith("FlowMatch")
    others = [diffusers.FlowMatchEulerDiscreteScheduler] if flow else own.compatibles
    classes = {_plain(each.__name__): each for each in (type(own), *others)}
    if not flow:
        classes["lcm"] = diffusers.LCMScheduler
    key = _plain(name).removesuffix("karras")
    full, options = _ALIASES.get(key, (key, {}))
    kind = classes.get(_plain(flow + full)) or classes.get(_plain(full))
    karras = _plain(name).endswith("karras")
    accepted = inspect.signature(kind.__init__).parameters if kind else {}
    if kind is None or (karras and "use_karras_sigmas" not in accepted):
        known = sorted(each.__name__.removesuffix("Scheduler") for each in classes.values())
        raise EvenhandError(
            f"This model can't use the scheduler '{name}'. Choose from: {', '.join(known)}."
        )
    settings = _FOR_LATENTS | options | {"use_karras_sigmas": karras}
    try:
        return kind.from_config(own.config, **{k: v for k, v in settings.items() if k in accepted})
    except (ImportError, ValueError, NotImplementedError) as error:
        cause = " ".join(str(error).split())
        raise EvenhandError(f"The scheduler '{name}' can't be used here: {cause}") from error


def _plain(name: str) -> str:
    return re.sub(r"[^a-z\d]|scheduler$", "", name.lower().replace("dpmpp", "dpm"))


@contextmanager
def using_lora(pipe: Any, name: str, scale: float) -> Iterator[None]:
    """Keep a user's LoRA on the pipeline while the context lasts."""
    if pipe.get_list_adapters():
        raise EvenhandError("The pipeline has a LoRA loaded already. Fuse it, or give no other.")
    modules = [part for part in pipe.components.values() if isinstance(part, torch.nn.Module)]
    trainable = [each for part in modules for each in part.parameters() if each.requires_grad]
    try:
        try:
            source, file = _find_lora(name)
            pipe.load_lora_weights(source, "audit", weight_name=file)
            pipe.set_adapters(["audit"], [scale])
        except Exception as error:  # diffusers, peft, safetensors and the hub each have their own
            cause = " ".join(str(error).split())[:300]
            raise EvenhandError(
                f"The LoRA '{name}' can't be applied to this model ({cause}) "
                "Give --lora a .safetensors file that was made for its family."
            ) from error
        yield
    finally:
        pipe.unload_lora_weights()
        for parameter in trainable:
            parameter.requires_grad_(True)


def _find_lora(name: str) -> tuple[str, str | None]:
    """Return its folder or hub name, and its file if that is known."""
    if (path := Path(name)).is_file():
        return str(path.parent), path.name
    if is_offline_mode() and not path.is_dir():  # diffusers would ask the hub for the file's name
        return snapshot_download(name, local_files_only=True, allow_patterns=[]), None
    return name, None
