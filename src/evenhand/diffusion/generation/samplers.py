"""Give a pipeline a user's production settings, and leave it as it was afterwards."""

import copy
import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import diffusers

from evenhand.diffusion.generation.adapters import with_lora
from evenhand.diffusion.models import denoiser
from evenhand.diffusion.models.families import guidance_of
from evenhand.diffusion.profiles.profile import Sampler
from evenhand.errors import EvenhandError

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


@contextmanager
def configured(pipe: Any, sampler: Sampler) -> Iterator[Any]:
    """A quiet pipeline that shares its weights with `pipe`."""
    ready = copy.copy(pipe)
    ready.scheduler = scheduler_for(pipe, sampler.scheduler)
    ready.set_progress_bar_config(disable=True)
    if sampler.lora is None:
        yield ready
    else:
        with with_lora(ready, sampler.lora, sampler.lora_scale):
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
    """With what was left to the pipeline filled in, apart from the size."""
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
    """The rows that the denoiser takes for one image: guidance adds an unconditional one."""
    return 2 if is_guided(pipe, guidance_of(pipe, sampler.guidance)) else 1


def is_guided(pipe: Any, guidance: float) -> bool:
    """Whether each step has a second pass, for the negative prompt. Flux and LCM have none."""
    flux = "true_cfg_scale" in inspect.signature(pipe.__call__).parameters
    return guidance > 1 and not flux and not denoiser(pipe).config.get("time_cond_proj_dim")


def scheduler_for(pipe: Any, name: str | None) -> Any:
    """By diffusers' name for the class, or by the usual short one."""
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
