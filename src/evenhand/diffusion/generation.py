"""Generates images at a user's production settings, from noise that depends on the seed alone.

A model here is a pipeline, a `functools.partial` of one, or a function of prompts and seeds. Each
is called as it stands, never as a copy: caches and hooks hold on to the very objects they patched.
"""

import copy
import hashlib
import inspect
import logging
import re
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import diffusers
import torch
from huggingface_hub import is_offline_mode, snapshot_download
from PIL.Image import Image
from PIL.Image import new as new_image

from evenhand.device import enough_memory
from evenhand.diffusion import distributed
from evenhand.diffusion.images import as_image
from evenhand.diffusion.models import Pipeline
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

_KEYWORDS = {
    "steps": "num_inference_steps",
    "guidance": "guidance_scale",
    "width": "width",
    "height": "height",
    "negative_prompt": "negative_prompt",
}


@dataclass(frozen=True)
class Request:
    prompt: str
    seed: int


def seed_for(seed: int, purpose: str, *indices: int | str) -> int:
    """Return a seed unrelated to that of any other arguments, in the 32 bits that torch reads."""
    key = "\0".join(map(str, (seed, purpose, *indices)))
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])


def pipeline_of(model: Any) -> Pipeline | None:
    """Return the model's pipeline, or None if it is a function."""
    inner = model.func if isinstance(model, partial) else model
    return inner if isinstance(inner, diffusers.DiffusionPipeline) else None


def network_of(pipe: Pipeline) -> Any:
    """Return the denoiser of a pipeline of any class, or None if it has another name."""
    network = getattr(pipe, "unet", getattr(pipe, "transformer", None))
    return getattr(network, "_orig_mod", network)


def generate(model: Any, requests: Sequence[Request], sampler: Sampler) -> Iterator[Image | None]:
    """Yield an image for each request, or None where the safety checker blacked it out.

    Stock diffusers draws the same image from `torch.Generator().manual_seed(request.seed)`.
    """
    with configured(model, sampler):
        for batch in _batches(requests, sampler):
            yield from _run(model, batch, sampler)


def generate_missing(
    model: Any, files: Mapping[Request, Path], sampler: Sampler, task: str
) -> list[float]:
    """Fill the files that don't exist yet, and return each full batch's seconds per image.

    An image that was blacked out is saved as black.
    """
    own, seconds = distributed.share(list(files)), []
    if missing := [request for request in own if not files[request].exists()]:
        done = len(own) - len(missing)
        with progress(task, len(own), done) as advance, configured(model, sampler):
            for batch in _batches(missing, sampler):
                start = time.perf_counter()
                images = _run(model, batch, sampler)
                if len(batch) == min(sampler.batch_size, len(missing)):
                    seconds.append((time.perf_counter() - start) / len(batch))
                for request, image in zip(batch, images, strict=True):
                    with replacing_file(files[request]) as staged:
                        (image or new_image("RGB", (64, 64))).save(staged, "PNG")
                    advance(1)
    distributed.wait()
    return seconds


def _batches(requests: Sequence[Request], sampler: Sampler) -> list[Sequence[Request]]:
    size = sampler.batch_size
    return [requests[start : start + size] for start in range(0, len(requests), size)]


def _run(model: Any, batch: Sequence[Request], sampler: Sampler) -> list[Image | None]:
    prompts, seeds = [each.prompt for each in batch], [each.seed for each in batch]
    with enough_memory("Lower --batch-size and run the command again: finished work is kept."):
        output = _call(model, prompts, seeds, sampler)
    given = getattr(output, "images", output)
    if not isinstance(given, Iterable) or len(images := list(given)) != len(batch):
        found = len(images) if isinstance(given, Iterable) else f"a {type(given).__name__}"
        raise EvenhandError(
            f"For {len(batch)} prompts the model returned {found}. It must return a list with "
            "one image for each prompt."
        )
    blocked = getattr(output, "nsfw_content_detected", None)
    shown = [
        None if image is None or (blocked and blocked[index]) else as_image(image)
        for index, image in enumerate(images)
    ]
    pipe = pipeline_of(model)
    half = pipe is not None and (network_of(pipe) or pipe).dtype == torch.float16
    if half and any(image is not None and not image.getbbox() for image in shown):
        raise EvenhandError(
            "The model draws black images, as some models and GPUs do in float16. Run the "
            "command again with --dtype float32."
        )
    return shown


def _call(model: Any, prompts: list[str], seeds: list[int], sampler: Sampler) -> Any:
    if pipeline_of(model) is None:
        return model(prompts, seeds)
    noise = [torch.Generator().manual_seed(seed) for seed in seeds]
    try:
        with _upcasting_quietly():
            return model(prompt=prompts, generator=noise, **_arguments(model, sampler, len(seeds)))
    except (ValueError, TypeError) as error:  # how pipelines and schedulers refuse their arguments
        advice = "Change --size or --steps."
        if "image" in inspect.signature(model).parameters or isinstance(error, TypeError):
            advice = (
                "Bind what else it needs, as in functools.partial(pipe, image=pose), or pass a "
                "function of prompts and seeds."
            )
        cause = str(error).rstrip(".")
        raise EvenhandError(
            f"The model can't draw with these settings: {cause}. {advice}"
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


@contextmanager
def configured(model: Any, sampler: Sampler) -> Iterator[None]:
    """Keep a pipeline quiet, and with the sampler's scheduler and LoRA, while the context lasts."""
    with ExitStack() as undo:
        if pipe := pipeline_of(model):
            bar = getattr(pipe, "_progress_bar_config", {})
            undo.callback(pipe.set_progress_bar_config, **bar)
            pipe.set_progress_bar_config(disable=True)
            if sampler.scheduler not in (None, type(pipe.scheduler).__name__):
                undo.callback(setattr, pipe, "scheduler", pipe.scheduler)
                pipe.scheduler = scheduler_for(pipe, sampler.scheduler)
            if sampler.lora is not None:
                undo.enter_context(using_lora(pipe, sampler.lora, sampler.lora_scale))
        yield


def _arguments(model: Any, sampler: Sampler, batch: int) -> dict[str, Any]:
    """Return the sampler's settings as a pipeline names them. Those bound to it go over them."""
    height, width = sampler.size or (None, None)
    settings = sampler.model_dump() | {"width": width, "height": height}
    settings["negative_prompt"] = sampler.negative_prompt or None
    arguments = {word: settings[k] for k, word in _KEYWORDS.items() if settings[k] is not None}
    arguments |= model.keywords if isinstance(model, partial) else {}
    if isinstance(negative := arguments.get("negative_prompt"), str):
        arguments["negative_prompt"] = [negative] * batch
    return arguments


def as_used(model: Any, sampler: Sampler) -> Sampler | None:
    """Return the sampler with what was left to the pipeline filled in. A function doesn't say."""
    if (pipe := pipeline_of(model)) is None:
        return None
    parameters = inspect.signature(pipe.__call__).parameters.values()
    given = {each.name: each.default for each in parameters if each.default is not each.empty}
    given |= _arguments(model, sampler, 1)
    used = {key: given.get(word) for key, word in _KEYWORDS.items()}
    guided = used["guidance"] is None or is_guided(pipe, used["guidance"])
    used["negative_prompt"] = ((guided and used["negative_prompt"]) or [None])[0]
    used["scheduler"] = sampler.scheduler or type(pipe.scheduler).__name__
    dtype = str((network_of(pipe) or pipe).dtype).removeprefix("torch.")
    used["dtype"] = dtype if dtype in ("float32", "float16", "bfloat16") else None
    return sampler.model_copy(update=used)


def step_batch(pipe: Any, sampler: Sampler) -> int:
    """Return the rows that the denoiser takes for one image: guidance adds a second."""
    return 2 if is_guided(pipe, guidance_of(pipe, sampler.guidance)) else 1


def is_guided(pipe: Any, guidance: float) -> bool:
    """Return whether each step has a pass for the negative prompt. Flux and LCM have none."""
    flux = "true_cfg_scale" in inspect.signature(pipe.__call__).parameters
    distilled = getattr(network_of(pipe), "config", {}).get("time_cond_proj_dim")
    return guidance > 1 and not flux and not distilled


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
    if not hasattr(pipe, "load_lora_weights"):
        raise EvenhandError(f"A {type(pipe).__name__} takes no LoRA. Leave it out.")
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
