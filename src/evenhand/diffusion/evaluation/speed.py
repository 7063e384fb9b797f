"""Measures what each model costs: its denoiser's parameters and FLOPs, and an image's time."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from evenhand.device import enough_memory
from evenhand.diffusion.generation import Request, configured, generate, step_batch
from evenhand.diffusion.models import Pipeline, count_flops, denoiser, on_device, step_seconds
from evenhand.diffusion.models.costs import Clock, typical
from evenhand.diffusion.profiles import Sampler
from evenhand.progress import progress
from evenhand.report import Cell, Percent, Table

ROUNDS = 3
_PATIENCE = 300  # seconds, after which no further round begins


@dataclass(frozen=True)
class ImageTime:
    seconds: float  # from prompt to pixels, for each image of a full batch
    denoising: float  # the denoiser's part of that
    timesteps: list[float]  # of its passes


@dataclass(frozen=True)
class DenoiserCost:
    parameters: int
    flops: int  # of one pass over one image
    step_seconds: float
    step_batch: int
    device: str
    image_seconds: float
    image_batch: int


def time_images(
    pipes: Sequence[Pipeline], sampler: Sampler, device: torch.device
) -> list[ImageTime]:
    """Return each pipeline's time an image. They take turns, and each step's best time counts."""
    rounds: list[list[list[float]]] = [[] for _ in pipes]
    timesteps: list[list[float]] = [[] for _ in pipes]
    deadline = time.monotonic() + _PATIENCE
    with progress("Timing whole images", ROUNDS * len(pipes)) as advance:
        for _ in range(ROUNDS):
            for index, pipe in enumerate(pipes):
                with on_device(pipe, device):
                    spans, timesteps[index] = time_batch(pipe, sampler)
                rounds[index].append(spans)
                advance(1)
            if time.monotonic() > deadline:
                break
    return [
        ImageTime(sum(spans) / sampler.batch_size, sum(spans[1::2]) / sampler.batch_size, steps)
        for spans, steps in zip(map(typical, rounds), timesteps, strict=True)
    ]


def time_batch(pipe: Pipeline, sampler: Sampler) -> tuple[list[float], list[float]]:
    """Return the seconds outside and inside the denoiser, by turns, and its timesteps."""
    network = denoiser(pipe)
    requests = [Request("a portrait", seed) for seed in range(sampler.batch_size)]
    clock, marks, timesteps = Clock(network.device), [], []

    def enter(_: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        timesteps.append(kwargs["timestep"] if "timestep" in kwargs else args[1])
        marks.append(clock.read())

    with (
        configured(pipe, sampler),  # so that loading a LoRA is not timed
        network.register_forward_pre_hook(enter, with_kwargs=True),
        network.register_forward_hook(lambda *_: marks.append(clock.read())),
    ):
        marks.append(clock.read())
        list(generate(pipe, requests, sampler.model_copy(update={"lora": None, "scheduler": None})))
        marks.append(clock.read())
    return clock.spans(marks), [float(each.flatten()[0]) for each in timesteps]


def measure_costs(
    pipes: Mapping[str, Pipeline], sampler: Sampler, device: torch.device
) -> dict[str, DenoiserCost]:
    """Return each model's costs. The timing takes up to three batches of images from each."""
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
        images = time_images(list(pipes.values()), sampler, device)
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
    return {
        role: DenoiserCost(
            parameters=network.num_parameters(),
            flops=round(count_flops(network, size).total),
            step_seconds=step,
            step_batch=batch,
            device=name,
            image_seconds=image.seconds,
            image_batch=sampler.batch_size,
        )
        for role, network, step, image in zip(pipes, networks, seconds, images, strict=True)
    }


def savings(costs: Mapping[str, DenoiserCost]) -> list[str]:
    if len(costs) < 2:
        return []
    base, model = costs["base"], costs["model"]
    whole = (
        f"Seconds for an image: {base.image_seconds:.3g} before and {model.image_seconds:.3g} "
        f"after, which is {base.image_seconds / model.image_seconds:.2f} times as fast."
    )
    if (base.parameters, base.flops) == (model.parameters, model.flops):
        return [whole, "The two denoisers have the same size."]
    return [
        whole,
        f"The denoiser has {model.parameters / base.parameters:.1%} of the base's parameters and "
        f"{model.flops / base.flops:.1%} of its FLOPs, and a full step is "
        f"{base.step_seconds / model.step_seconds:.2f} times as fast.",
    ]


def cost_table(costs: Mapping[str, DenoiserCost], *, detail: bool) -> Table:
    lines: dict[str, list[float]] = {
        "Parameters": [cost.parameters for cost in costs.values()],
        "GFLOPs a pass": [cost.flops / 1e9 for cost in costs.values()],
        "Milliseconds a full step": [1000 * cost.step_seconds for cost in costs.values()],
        "Seconds an image": [cost.image_seconds for cost in costs.values()],
    }
    compared = len(costs) > 1
    rows: list[list[Cell]] = [
        [name, *line, *[Percent(1 - line[-1] / line[0])] * compared]
        for name, line in lines.items()
        if line
    ]
    note = " ".join(
        f"Time was measured on this {cost.device}: a step for one image (a batch of "
        f"{cost.step_batch}), and whole images in batches of {cost.image_batch}. "
        "The ratios will differ on other devices and batch sizes."
        for cost in list(costs.values())[:1]
    )
    columns = ["Measure", *map(str.capitalize, costs), *["Saved, %"] * compared]
    return Table("Size and speed", columns, rows, note, detail)
