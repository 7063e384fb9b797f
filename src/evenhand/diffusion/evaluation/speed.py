"""Measures what each model's denoiser costs: parameters, FLOPs and time."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch

from evenhand.device import enough_memory
from evenhand.diffusion.generation import step_batch
from evenhand.diffusion.models import Pipeline, count_flops, denoiser, on_device, step_seconds
from evenhand.diffusion.profiles import Sampler
from evenhand.report import Cell, Percent, Table


@dataclass(frozen=True)
class DenoiserCost:
    parameters: int
    flops: int  # of one pass over one image
    step_seconds: float
    step_batch: int
    device: str


def measure_costs(
    pipes: Mapping[str, Pipeline], sampler: Sampler, device: torch.device
) -> dict[str, DenoiserCost]:
    """Return each denoiser's costs. Timing one image's step takes seconds, or three passes."""
    if not pipes:
        return {}
    first = next(iter(pipes.values()))
    scale = first.vae_scale_factor
    size = (sampler.size[0] // scale, sampler.size[1] // scale) if sampler.size else None
    networks = [denoiser(pipe) for pipe in pipes.values()]
    batch = step_batch(first, sampler)
    with enough_memory("Free some, and run the command again: finished work is kept."):
        if all(network.device.type == device.type for network in networks):
            seconds = step_seconds(networks, size, batch)
        else:
            seconds = []
            for pipe in pipes.values():
                with on_device(pipe, device):
                    seconds += step_seconds([denoiser(pipe)], size, batch)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
    return {
        role: DenoiserCost(n.num_parameters(), round(count_flops(n, size).total), time, batch, name)
        for role, n, time in zip(pipes, networks, seconds, strict=True)
    }


def savings(costs: Mapping[str, DenoiserCost]) -> list[str]:
    if len(costs) < 2:
        return []
    base, model = costs["base"], costs["model"]
    if (base.parameters, base.flops) == (model.parameters, model.flops):
        return ["The two denoisers have the same size."]
    return [
        f"The denoiser has {model.parameters / base.parameters:.1%} of the base's parameters and "
        f"{model.flops / base.flops:.1%} of its FLOPs, and a step is "
        f"{base.step_seconds / model.step_seconds:.2f} times as fast."
    ]


def cost_table(costs: Mapping[str, DenoiserCost], *, detail: bool) -> Table:
    lines: dict[str, list[float]] = {
        "Parameters": [cost.parameters for cost in costs.values()],
        "GFLOPs a pass": [cost.flops / 1e9 for cost in costs.values()],
        "Milliseconds a step": [1000 * cost.step_seconds for cost in costs.values()],
    }
    compared = len(costs) > 1
    rows: list[list[Cell]] = [
        [name, *line, *[Percent(1 - line[-1] / line[0])] * compared]
        for name, line in lines.items()
        if line
    ]
    note = " ".join(
        f"Time was measured on this {cost.device}, for one image (a batch of {cost.step_batch}). "
        "The ratio will differ on other devices and batch sizes."
        for cost in list(costs.values())[:1]
    )
    columns = ["Measure", *map(str.capitalize, costs), *["Saved, %"] * compared]
    return Table("The denoiser's size and speed", columns, rows, note, detail)
