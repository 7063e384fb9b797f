"""Lets a denoiser reuse its work from earlier steps of the same image.

A denoiser is not told which step it is at, so it tells by its arguments. That way the cache works
in any pipeline, and at any number of steps. This code is copied into exports, so it imports only
torch and diffusers.
"""

import inspect
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from functools import partial
from types import MethodType
from typing import Any

import torch
from diffusers.hooks.hooks import HookRegistry, ModelHook
from diffusers.hooks.taylorseer_cache import TaylorSeerCacheConfig, apply_taylorseer_cache
from diffusers.models.cache_utils import CacheMixin
from torch import Tensor, nn

CACHE_KEY = "_step_cache"  # in the denoiser's configuration
HOOK_NAMES = OWN_HOOK, TAYLORSEER_HOOK = "evenhand", "taylorseer_cache"


@dataclass(frozen=True)
class StepCache:
    """Says what is reused, and when. The defaults reuse nothing. Timesteps fall from 1000 to 0."""

    interval: float = 1  # steps from one full pass to the next, on average
    depth: int = 1  # how much still runs in the steps between: see `deep_layers`
    cross_attention_until: float = 0  # below this timestep, it is computed only once more
    guidance_until: float = 0  # below this timestep, the negative prompt's pass is left out

    def __post_init__(self) -> None:
        if not all(0 <= each < math.inf for each in asdict(self).values()) or self.interval < 1:
            raise ValueError("the interval must be 1 or more, and the other settings 0 or more")

    @property
    def is_idle(self) -> bool:
        return self.interval == 1 and not (self.cross_attention_until or self.guidance_until)

    def is_full(self, step: int, timestep: float, previous: float) -> bool:
        """Return whether all layers run. Step 2 gives the first slope, and the last the detail."""
        last = timestep <= previous - timestep
        return step == 0 or last or (step - 2) // self.interval > (step - 3) // self.interval


def is_unet(network: Any) -> bool:
    return hasattr(network, "up_blocks")


def depths(network: Any) -> range:
    return range(1, len(network.up_blocks[-1].resnets) + 1) if is_unet(network) else range(2)


def deep_layers(network: Any, depth: int) -> tuple[list[str], list[str]]:
    """Return the modules that rest between full passes: those left out, and those forecast.

    A UNet still runs its outermost `depth` layers, as in DeepCache (Ma et al. 2024). A transformer
    forecasts each attention and feed-forward layer, as in TaylorSeer (Liu et al. 2025), or at depth
    0 just its output.
    """
    if is_unet(network):
        last = len(network.up_blocks) - 1
        names = [
            *_layers(network, "down_blocks.0", slice(depth - 1, None)),
            *["down_blocks.0.downsamplers.0"] * (last > 0),
            *(f"down_blocks.{level + 1}" for level in range(last)),
            *["mid_block"] * (network.mid_block is not None),
            *(f"up_blocks.{level}" for level in range(last)),
            *_layers(network, f"up_blocks.{last}", slice(-depth)),
        ]
        return names[:-1], names[-1:]

    def matching(pattern: str) -> list[str]:
        return [name for name, _ in network.named_modules() if re.fullmatch(pattern, name)]

    parts = matching(r"transformer_blocks\.\d+\.(attn2?|ff|ff_context)")
    if depth:
        single = r"single_transformer_blocks\.\d+\."
        return matching(single + "(attn|proj_mlp|act_mlp)"), parts + matching(single + "proj_out")
    blocks = matching(r"(single_)?transformer_blocks\.\d+")
    if getattr(network.get_submodule(blocks[-1]), "context_pre_only", False):
        # SD3's last block returns None for the text, which diffusers' hook can't take.
        blocks[-1:] = [name for name in parts if name.startswith(f"{blocks[-1]}.")]
    return blocks, ["proj_out"]


def _layers(network: Any, block: str, part: slice) -> list[str]:
    module = network.get_submodule(block)
    kinds = [kind for kind in ("resnets", "attentions") if hasattr(module, kind)]
    return [f"{block}.{kind}.{n}" for n in range(len(module.resnets))[part] for kind in kinds]


def cross_attention(network: Any) -> list[str]:
    """Return the cross-attention modules. Transformers have none: their attention is joint."""
    names = [name for name, _ in network.named_modules() if name.endswith(".attn2")]
    return names if is_unet(network) else []


@dataclass
class _Run:
    """A run is the steps of one batch of images, under one text."""

    text: Tensor
    shape: torch.Size
    start: float
    timestep: float
    step: int = 0
    full: bool = True
    outputs: dict[ModelHook, list[tuple[int, Any]]] = field(default_factory=dict)  # with the step

    def goes_on(self, shape: torch.Size, timestep: float) -> bool:
        # PNDM and Heun repeat timesteps, but never the first.
        return shape == self.shape and timestep <= self.timestep and timestep < self.start


class _DenoiserHook(ModelHook):
    """Follows the runs, and leaves out the negative prompt's half of a batch in late steps."""

    _is_stateful = True
    fn_ref: Any

    def __init__(self, network: Any, cache: StepCache) -> None:
        super().__init__()
        self.cache, self._signature = cache, inspect.signature(type(network).forward)
        self._runs: list[_Run] = []  # Flux's true guidance has two at a time
        self.run: _Run | None = None  # only during a pass

    def reset_state(self, module: nn.Module) -> nn.Module:
        self._runs = []
        return module

    def new_forward(self, module: Any, *args: Any, **kwargs: Any) -> Any:
        given = self._signature.bind(module, *args, **kwargs).arguments
        latents = given["sample" if is_unet(module) else "hidden_states"]
        run, unguided = self._advance(module, latents, given)
        if unguided:
            args, kwargs = _second_half((args, kwargs), len(latents))
        # diffusers' hooks keep a state for each name, and begin each with a full pass.
        name = f"{id(run)} {unguided} {run.step if run.full and self._off_beat(run) else ''}"
        self.run = None if torch.is_grad_enabled() else run
        try:
            with nullcontext() if is_unet(module) else CacheMixin.cache_context(module, name):
                output = self.fn_ref.original_forward(*args, **kwargs)
        except BaseException:
            module._reset_stateful_cache()
            raise
        finally:
            self.run = None
        if torch.is_grad_enabled():  # in training, no pass is a step of an image
            module._reset_stateful_cache()
        if not unguided:
            return output
        both = torch.cat([output[0]] * 2)  # with no difference, guidance adds nothing
        return (both,) if isinstance(output, tuple) else type(output)(both)

    def _off_beat(self, run: _Run) -> bool:
        return not self.cache.is_full(run.step, 1, 1)

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def _advance(self, module: Any, latents: Tensor, given: dict[str, Any]) -> tuple[_Run, bool]:
        """Return the run that this pass belongs to, and whether to drop guidance in it."""
        text = given["encoder_hidden_states"]
        timestep = float(torch.as_tensor(given["timestep"]).flatten()[0])
        # A pipeline passes the very same tensor at each step, and a new one in its next call.
        run = next((each for each in self._runs if each.text is text), None)
        if run is None or not run.goes_on(latents.shape, timestep):
            if run or all(each.timestep != timestep for each in self._runs):
                module._reset_stateful_cache()
            self._runs.append(_Run(text, latents.shape, timestep, timestep))
            return self._runs[-1], False
        run.step += 1
        run.full, run.timestep = self.cache.is_full(run.step, timestep, run.timestep), timestep
        late = timestep < self.cache.guidance_until and len(latents) % 2 == 0
        # After the first step, only guidance has the same latents under two different texts.
        return run, late and torch.equal(*latents.chunk(2)) and not torch.equal(*text.chunk(2))


def _second_half(value: Any, rows: int) -> Any:
    """Return it with the later half of each tensor that has so many rows."""
    if isinstance(value, dict):
        return {key: _second_half(each, rows) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_second_half(each, rows) for each in value)
    return value[rows // 2 :] if isinstance(value, Tensor) and value.shape[:1] == (rows,) else value


class _LayerHook(ModelHook):
    """Gives a UNet's layer its earlier output again, in the steps in which it rests."""

    remembered = 1

    fn_ref: Any

    def __init__(self, root: _DenoiserHook) -> None:
        super().__init__()
        self.root = root

    def new_forward(self, module: nn.Module, *args: Any, **kwargs: Any) -> Any:
        if (run := self.root.run) is None or not self.applies(run):
            return self.fn_ref.original_forward(*args, **kwargs)
        known = run.outputs.setdefault(self, [])
        if known and self.rests(run):
            rows = len(args[0] if args else kwargs["hidden_states"])
            known = [(step, _second_half(output, 2 * rows)) for step, output in known]
            return self.guess(known, run.step)
        output = self.fn_ref.original_forward(*args, **kwargs)
        known[:] = [*known, (run.step, output)][-self.remembered :]
        return output

    def applies(self, run: _Run) -> bool:
        return True

    def rests(self, run: _Run) -> bool:
        return not run.full

    def guess(self, known: list[tuple[int, Any]], step: int) -> Any:
        return known[-1][1]


class _ForecastHook(_LayerHook):
    """Extends the line through the last two outputs, which misses far less than the last alone."""

    remembered = 2

    def guess(self, known: list[tuple[int, Any]], step: int) -> Any:
        (earlier, first), (later, second) = known[0], known[-1]
        if earlier == later:
            return second
        weight = (step - earlier) / (later - earlier)
        if isinstance(second, tuple):
            return (torch.lerp(first[0], second[0], weight),)
        return torch.lerp(first, second, weight)


class _CrossAttentionHook(_LayerHook):
    """The prompt has had its say by the late steps, as T-GATE found (Zhang et al. 2024)."""

    def applies(self, run: _Run) -> bool:
        return run.timestep < self.root.cache.cross_attention_until

    def rests(self, run: _Run) -> bool:
        return True


def step_cache_of(network: Any) -> StepCache | None:
    settings = network.config.get(CACHE_KEY)
    return StepCache(**settings) if settings else None


def set_step_cache(network: Any, cache: StepCache | None) -> None:
    """Give the network this cache in place of the one that it has, and note it in its config."""
    if cache and cache.depth not in depths(network):
        raise ValueError(f"its depth of {cache.depth} is not among {list(depths(network))}")
    if step_cache_of(network):
        for module in filter(has_own_hooks, network.modules()):
            for name in HOOK_NAMES:
                _hooks(module).remove_hook(name, recurse=False)
            if vars(module).get("forward") == MethodType(type(module).forward, module):
                del module.forward
        vars(network).pop("_reset_stateful_cache", None)
        network.register_to_config(**{CACHE_KEY: None})
    if cache:
        network.register_to_config(**{CACHE_KEY: asdict(cache)})
        _install(network, cache)


def _install(network: Any, cache: StepCache) -> None:
    _hooks(network).register_hook(root := _DenoiserHook(network, cache), OWN_HOOK)
    # A pipeline calls this when it is done, which frees what was kept.
    network._reset_stateful_cache = partial(CacheMixin._reset_stateful_cache, network)
    left_out, forecast = deep_layers(network, cache.depth) if cache.interval > 1 else ([], [])
    if is_unet(network):
        reused = cross_attention(network) if cache.cross_attention_until else []
        kinds = {_LayerHook: left_out, _ForecastHook: forecast, _CrossAttentionHook: reused}
        for kind, names in kinds.items():
            for name in names:
                _hooks(network.get_submodule(name)).register_hook(kind(root), OWN_HOOK)
    elif forecast:
        config = TaylorSeerCacheConfig(
            cache_interval=round(cache.interval),
            disable_cache_before_step=1,
            taylor_factors_dtype=None,
            skip_predict_identifiers=list(map(re.escape, left_out)),
            cache_identifiers=list(map(re.escape, forecast)),
        )
        apply_taylorseer_cache(network, config)
    _hooks(network).invalidate_child_registries_cache()


def has_own_hooks(module: nn.Module) -> bool:
    """Return whether a module of a network with a step cache has a part in that."""
    return any(
        name in getattr(vars(module).get("_diffusers_hook"), "hooks", ()) for name in HOOK_NAMES
    )


def _hooks(module: nn.Module) -> HookRegistry:
    return HookRegistry.check_if_exists_or_initialize(module)


@contextmanager
def uncached(network: Any) -> Iterator[StepCache | None]:
    """Take the network's cache off for a while, and yield it. A hooked network can't be copied."""
    cache = step_cache_of(network)
    set_step_cache(network, None)
    try:
        yield cache
    finally:
        set_step_cache(network, cache)
