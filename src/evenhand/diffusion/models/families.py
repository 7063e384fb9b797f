"""Lists the kinds of pipeline that can be pruned, and makes copies that share their weights."""

import copy
import inspect
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

import torch
from diffusers import ModelMixin
from torch import Tensor, nn

from evenhand.diffusion.models import caching, pruned
from evenhand.errors import EvenhandError

Pipeline = Any  # diffusers' classes get their parts at run time, where a type checker can't see
Denoiser = Any
SUPPORTED = "Evenhand takes the text-to-image pipelines of SD 1.5, SD 2, SDXL, SD3 and Flux."


@dataclass(frozen=True)
class Family:
    """A family is a kind of pipeline, such as SDXL, with what is particular to it."""

    pipeline: str
    part: str  # the denoiser's name in the pipeline
    network: Any  # the class that loads it pruned, with the stock one as `.stock`
    half: torch.dtype = torch.float16
    t5_tokens: int = 0
    clip_tokens: bool = True  # whether CLIP's tokens are among those attended to

    def text_tokens(self, clip_length: int) -> int:
        return self.t5_tokens + clip_length * self.clip_tokens


SD = Family("StableDiffusionPipeline", "unet", pruned.UNet2DConditionModel)
SDXL = Family("StableDiffusionXLPipeline", "unet", pruned.UNet2DConditionModel)
SD3 = Family("StableDiffusion3Pipeline", "transformer", pruned.SD3Transformer2DModel, t5_tokens=256)
FLUX = Family(
    "FluxPipeline", "transformer", pruned.FluxTransformer2DModel, torch.bfloat16, 512, False
)
FAMILIES = (SD, SDXL, SD3, FLUX)


def family_of(pipe: Pipeline) -> Family:
    ancestors = [each.__name__ for each in type(pipe).__mro__]
    for family in FAMILIES:
        if family.pipeline in ancestors:
            return family
    raise EvenhandError(
        f"A {ancestors[0]} is not supported. {SUPPORTED} For an image-to-image or ControlNet "
        "pipeline, pass the text-to-image one that it is built on."
    )


def check_parts(names: Container[str], model: str) -> None:
    for needed in ("vae", "text_encoder", "tokenizer", "scheduler"):
        if needed not in names:
            raise EvenhandError(
                f"{model} has no {needed}, and Evenhand needs the whole pipeline. In place of "
                "SDXL's refiner, take its base model."
            )


def network_family(network: Denoiser) -> Family:
    for family in FAMILIES:
        if isinstance(network, family.network.stock):
            return SDXL if network.config.get("addition_embed_type") == "text_time" else family
    raise EvenhandError(f"A {type(network).__name__} is not supported. {SUPPORTED}")


def denoiser(pipe: Pipeline) -> Denoiser:
    network = getattr(pipe, family_of(pipe).part)
    return getattr(network, "_orig_mod", network)  # inside torch.compile's wrapper


def guidance_of(pipe: Pipeline, wanted: float | None) -> float:
    default = inspect.signature(pipe.__call__).parameters["guidance_scale"].default
    return float(default if wanted is None else wanted)


def with_denoiser(pipe: Pipeline, network: Denoiser) -> Pipeline:
    """Return a new pipeline that has this denoiser and shares all the other parts."""
    new = copy.copy(pipe)
    setattr(new, family_of(pipe).part, network)
    return new


def sharing_copy(module: Any, convert: Callable[[str, Tensor], Tensor] | None = None) -> Any:
    """Return a frozen copy that takes no memory until it is pruned, moved or cast on its own.

    Changing a weight in place changes both. `convert` gives the copy other tensors, by name.
    """
    if isinstance(module, ModelMixin) and caching.step_cache_of(module):
        with caching.uncached(module) as cache:
            twin = sharing_copy(module, convert)
        caching.set_step_cache(twin, cache)
        return twin
    memo: dict[int, Any] = {}
    for name, tensor in [*module.named_parameters(), *module.named_buffers()]:
        if type(tensor) not in (Tensor, nn.Parameter):  # quantised
            memo[id(tensor)] = tensor
            continue
        data = convert(name, tensor.detach()) if convert else tensor.detach()
        memo[id(tensor)] = nn.Parameter(data, False) if isinstance(tensor, nn.Parameter) else data
    return copy.deepcopy(module, memo)


def weighted_parts(pipe: Pipeline) -> dict[str, Any]:
    parts = {name: part for name, part in pipe.components.items() if isinstance(part, nn.Module)}
    return {name: getattr(part, "_orig_mod", part) for name, part in parts.items()}
