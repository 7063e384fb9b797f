"""A ComfyUI node that gives a checkpoint of `evenhand diffusion prune` its speed.

Copy this file into ComfyUI's custom_nodes folder. It needs neither Evenhand nor diffusers.
"""

import json
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor

NEWEST_PLAN = 2
Forward = Callable[..., Tensor]


def read_plan(path: Path) -> dict[str, Any]:
    """Return the plan in a plan.json, or in a single file's metadata."""
    try:
        if path.suffix.lower() == ".json":
            plan = json.loads(path.read_bytes())
        else:
            with safe_open(path, "pt") as file:
                plan = json.loads((file.metadata() or {})["evenhand.plan"])
        version, _ = int(plan["format_version"]), list(plan["removed"])
    except Exception as error:  # safetensors has a type of its own
        raise ValueError(
            f"{path} holds no plan ({error!r}). Choose the model.safetensors that `evenhand "
            "diffusion prune --single-file` wrote, or give its plan.json."
        ) from error
    if version > NEWEST_PLAN:
        raise ValueError(f"{path} is from a newer Evenhand. Copy this node from that release.")
    return dict(plan)


class StepCache:
    """Reuses work across steps, by the rules of Evenhand's models/caching.py."""

    def __init__(
        self, interval: float, depth: int, cross_attention_until: float, guidance_until: float
    ) -> None:
        self.interval, self.depth = interval, depth
        self.cross_attention_until, self.guidance_until = cross_attention_until, guidance_until
        self.reset()

    def reset(self) -> None:
        self.step, self.timestep, self.full = -1, 0.0, True
        self.prompts: list[Any] = []  # those of the running pass, which splits evenly among them
        self.outputs: dict[tuple[Any, str], list[tuple[int, Tensor]]] = {}

    def advance(self, timestep: float) -> None:
        self.step += 1
        due = (self.step - 2) // self.interval > (self.step - 3) // self.interval
        self.full = self.step == 0 or due or timestep <= self.timestep - timestep
        self.timestep = timestep

    def around_sampling(self, proceed: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return proceed(*args, **kwargs)
        finally:
            self.reset()

    def around_step(
        self, proceed: Any, model: Any, conds: list[Any], x: Tensor, sigma: Tensor, options: Any
    ) -> Any:
        self.advance(float(model.model_sampling.timestep(sigma).flatten()[0]))
        if self.step and self.timestep < self.guidance_until and len(conds) == 2:
            positive, _ = proceed(model, [conds[0], None], x, sigma, options)
            return [positive, positive.clone()]  # with no difference, guidance adds nothing
        return proceed(model, conds, x, sigma, options)

    def around_pass(self, proceed: Any, *args: Any, **kwargs: Any) -> Any:
        self.prompts = args[5].get("uuids", [])  # among the transformer's options
        try:
            return proceed(*args, **kwargs)
        finally:
            self.prompts = []

    def deep_layer(
        self, name: str, forward: Forward, remembered: int, *args: Any, **kwargs: Any
    ) -> Tensor:
        return self._reuse(name, forward, not self.full, remembered, args, kwargs)

    def cross_attention(self, name: str, forward: Forward, *args: Any, **kwargs: Any) -> Tensor:
        if self.timestep >= self.cross_attention_until:
            return forward(*args, **kwargs)
        return self._reuse(name, forward, True, 1, args, kwargs)

    def _reuse(
        self, name: str, forward: Forward, rests: bool, remembered: int, args: Any, kwargs: Any
    ) -> Tensor:
        known = [self.outputs.setdefault((prompt, name), []) for prompt in self.prompts]
        if not known:
            return forward(*args, **kwargs)
        if rests and all(known):
            return torch.cat([_forecast(each, self.step) for each in known])
        output = forward(*args, **kwargs)
        # FreeU and ControlNet change a layer's output in place.
        for each, rows in zip(known, output.clone().chunk(len(known)), strict=True):
            each[:] = [*each, (self.step, rows)][-remembered:]
        return output


def _forecast(known: list[tuple[int, Tensor]], step: int) -> Tensor:
    (earlier, first), (later, second) = known[0], known[-1]
    return second if earlier == later else first.lerp(second, (step - earlier) / (later - earlier))


def _nothing(hidden_states: Tensor, *_: Any, **__: Any) -> Tensor:
    return hidden_states.new_zeros(()).expand_as(hidden_states)


def _unchanged(hidden_states: Tensor) -> Tensor:
    return hidden_states


def apply_plan(model: Any, plan: dict[str, Any], step_cache: bool = True) -> Any:
    """Return a clone of ComfyUI's model. Only `forward` is patched, so LoRAs find every weight."""
    from comfy.utils import unet_to_diffusers

    patched, names = model.clone(), unet_to_diffusers(model.model.model_config.unet_config)
    if not names:
        raise ValueError("Evenhand's node takes SD 1.5, SD 2 and SDXL, and this model is none.")
    for block in plan["removed"]:
        layer, _, part = block.rpartition(".")
        norm = {"attn1": "norm1", "attn2": "norm2", "ff": "norm3"}.get(part)
        if (key := names.get(f"{layer}.{norm}.weight")) is None:
            raise ValueError(f"This model has no block {block}. The plan is for another model.")
        own = "diffusion_model." + key.removesuffix(f".{norm}.weight")
        patched.add_object_patch(f"{own}.{part}.forward", _nothing)
        patched.add_object_patch(f"{own}.{norm}.forward", _unchanged)
    if step_cache and plan.get("cache"):
        _add_cache(patched, StepCache(**plan["cache"]))
    return patched


def _add_cache(model: Any, cache: StepCache) -> None:
    from comfy.patcher_extension import WrappersMP

    def wrap(name: str, wrapper: Forward, *arguments: Any) -> None:
        path = f"diffusion_model.{name}.forward"
        forward = model.get_model_object(path)
        model.add_object_patch(path, partial(wrapper, name, forward, *arguments))

    if model.get_wrappers(WrappersMP.OUTER_SAMPLE, "evenhand"):
        raise ValueError("This model has a plan's step cache already. Use the node only once.")
    unet = model.get_model_object("diffusion_model")
    if cache.interval > 1:
        blocks = [
            *(f"input_blocks.{n}" for n in range(cache.depth, len(unet.input_blocks))),
            "middle_block",
            *(f"output_blocks.{n}" for n in range(len(unet.output_blocks) - cache.depth)),
        ]
        layers = [f"{b}.{n}" for b in blocks for n in range(len(unet.get_submodule(b)))]
        for name in layers:  # only the last one's output is used, so only it is forecast
            wrap(name, cache.deep_layer, 2 if name == layers[-1] else 1)
    if cache.cross_attention_until:
        for name, _ in unet.named_modules():
            if name.endswith(".attn2"):
                wrap(name, cache.cross_attention)
    model.add_wrapper_with_key(WrappersMP.OUTER_SAMPLE, "evenhand", cache.around_sampling)
    model.add_wrapper_with_key(WrappersMP.CALC_COND_BATCH, "evenhand", cache.around_step)
    model.add_wrapper_with_key(WrappersMP.DIFFUSION_MODEL, "evenhand", cache.around_pass)


class ApplyEvenhandPlan:
    DESCRIPTION = "Skips the blocks that Evenhand removed, and reuses work across steps."
    CATEGORY, FUNCTION, RETURN_TYPES = "model_patches/unet", "apply", ("MODEL",)

    @classmethod
    def INPUT_TYPES(cls) -> dict[str, Any]:
        import folder_paths

        checkpoints = folder_paths.get_filename_list("checkpoints")
        return {
            "required": {
                "model": ("MODEL",),
                "checkpoint": (checkpoints, {"tooltip": "The loaded file, which holds the plan."}),
                "step_cache": ("BOOLEAN", {"default": True}),
            },
            "optional": {
                "plan_file": ("STRING", {"default": "", "tooltip": "A plan.json in its place."})
            },
        }

    def apply(
        self, model: Any, checkpoint: str, step_cache: bool = True, plan_file: str = ""
    ) -> tuple[Any]:
        import folder_paths

        given = plan_file.strip().strip('"')  # as Windows copies a path
        path = given or folder_paths.get_full_path_or_raise("checkpoints", checkpoint)
        plan = read_plan(Path(path))
        if given and plan.get("repair"):
            logging.warning("This plan has a repair, which only Evenhand's exports hold.")
        return (apply_plan(model, plan, step_cache),)


NODE_CLASS_MAPPINGS = {"ApplyEvenhandPlan": ApplyEvenhandPlan}
NODE_DISPLAY_NAME_MAPPINGS = {"ApplyEvenhandPlan": "Apply Evenhand Plan"}
