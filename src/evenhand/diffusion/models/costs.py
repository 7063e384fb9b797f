"""Measures the FLOPs and the time of a denoising step, and each block's part in them."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from evenhand.diffusion.models.blocks import find_blocks
from evenhand.diffusion.models.caching import set_step_cache
from evenhand.diffusion.models.denoising import Size, call, example_inputs
from evenhand.diffusion.models.families import Denoiser, network_family

Owners = dict[str, float]  # of a module's work, by the block whose removal would save it

FEWEST_PASSES, MOST_PASSES = 3, 40
PATIENCE = 3.0  # seconds, after which the fewest passes will do


@dataclass(frozen=True)
class BlockCosts:
    total: float
    blocks: dict[str, float]  # of all kinds


def count_flops(network: Denoiser, size: Size | None = None) -> BlockCosts:
    """Return the FLOPs of a pass for one image: two a multiply-add in a convolution or product."""
    # Only on the meta device does the counter see the products inside fused attention.
    with torch.device("meta"):
        twin = network_family(network).network.from_config(network.config)
    set_step_cache(twin, None)
    twin.clip_length = getattr(network, "clip_length", 77)
    inputs = example_inputs(twin, size, 1)
    counter = FlopCounterMode(display=False)
    with torch.no_grad(), counter, marking(twin, counter.get_total_flops) as (marks, owners):
        call(twin, *inputs)
    spans = [end - start for start, end in zip(marks[::2], marks[1::2], strict=True)]
    blocks = {name: round(flops) for name, flops in by_block(spans, owners).items()}
    return BlockCosts(counter.get_total_flops(), dict(blocks))


@contextmanager
def marking(network: Denoiser, read: Callable[[], Any]) -> Iterator[tuple[list[Any], list[Owners]]]:
    """Yield readings from before and after each block's modules, and whose work each pair is."""
    marks: list[Any] = []
    owners: list[Owners] = []

    def end(shares: Owners, *_: Any) -> None:
        marks.append(read())
        owners.append(shares)

    with ExitStack() as hooks:
        for module, shares in _owners(network).items():
            hooks.enter_context(module.register_forward_pre_hook(lambda *_: marks.append(read())))
            hooks.enter_context(module.register_forward_hook(partial(end, shares)))
        yield marks, owners


def _owners(network: Denoiser) -> dict[nn.Module, Owners]:
    shares: dict[nn.Module, Owners] = defaultdict(dict)
    for block in find_blocks(network, all_kinds=True):
        own = dict.fromkeys(block.kind.own_modules(block.layer), 1.0)
        for module, share in (own | block.kind.shared_modules(block.layer)).items():
            shares[module][block.name] = share
    return shares


def by_block(spans: Sequence[float], owners: Sequence[Owners]) -> dict[str, float]:
    costs: dict[str, float] = defaultdict(float)
    for span, shares in zip(spans, owners, strict=True):
        for name, share in shares.items():
            costs[name] += span * share
    return dict(costs)


class Clock:
    """Reads the time at which the device gets to this point, not that at which it is asked to."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        # With one thread, its own time is the step's, whatever else the machine is doing.
        alone = device.type == "cpu" and torch.get_num_threads() == 1 and _thread_time_is_fine()
        self.now: Callable[[], float] = time.thread_time if alone else time.perf_counter

    def read(self) -> Any:
        if self.device.type == "cuda":  # waiting here would keep kernels from being queued ahead
            event = torch.cuda.Event(enable_timing=True)
            event.record(torch.cuda.current_stream(self.device))
            return event
        if self.device.type == "mps":
            torch.mps.synchronize()
        return self.now()

    def spans(self, marks: Sequence[Any]) -> list[float]:
        """Return the seconds between each reading and the next."""
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
            return [start.elapsed_time(end) / 1000 for start, end in pairwise(marks)]
        return [end - start for start, end in pairwise(marks)]


@cache
def _thread_time_is_fine() -> bool:
    """Return False where it comes in ticks of 10 ms or more, as on Windows."""
    return len({time.thread_time() for _ in range(100)}) > 20


def _passes() -> Iterator[int]:
    deadline = time.monotonic() + PATIENCE
    for index in range(MOST_PASSES):
        if index >= FEWEST_PASSES and time.monotonic() > deadline:
            return
        yield index


def typical(rows: Sequence[Sequence[float]]) -> list[float]:
    """Return each column's lower quartile: warming up and interruptions only ever add time."""
    return [float(each) for each in np.quantile(rows, 0.25, axis=0, method="lower")]


@torch.no_grad()
def measure_seconds(network: Denoiser, size: Size | None = None, batch: int = 1) -> BlockCosts:
    """Return the time of a pass and of each block, all measured in the same few passes."""
    clock, inputs = Clock(network.device), example_inputs(network, size, batch)
    rows = []
    for _ in _passes():
        with marking(network, clock.read) as (marks, owners):
            start = clock.read()
            call(network, *inputs)
            rows.append(clock.spans([start, *marks, clock.read()]))
    spans = typical(rows)
    return BlockCosts(sum(spans), by_block(spans[1::2], owners))


@torch.no_grad()
def module_seconds(
    network: Denoiser, names: Iterable[str], size: Size | None, batch: int
) -> dict[str, float]:
    """Return the time of a pass, under "", and of these modules, which may hold each other."""
    clock, inputs = Clock(network.device), example_inputs(network, size, batch)
    marks: list[tuple[str, Any]] = []
    names, rows = list(dict.fromkeys(["", *names])), []

    def mark(name: str, *_: Any) -> None:
        marks.append((name, clock.read()))

    with ExitStack() as hooks:
        for name in names:
            module = network.get_submodule(name)
            hooks.enter_context(module.register_forward_pre_hook(partial(mark, name)))
            hooks.enter_context(module.register_forward_hook(partial(mark, name)))
        for _ in _passes():
            marks.clear()
            call(network, *inputs)
            rows.append(clock.spans([reading for _, reading in marks]))
    seconds = dict.fromkeys(names, 0.0)
    for (name, _), moment in zip(marks, accumulate(typical(rows), initial=0.0), strict=True):
        seconds[name] = moment - seconds[name]  # its start, and then its end less that
    return seconds


@torch.no_grad()
def step_seconds(
    networks: Sequence[Denoiser], size: Size | None = None, batch: int = 1
) -> list[float]:
    """Return each network's time a pass. They take turns, so a busy spell slows them alike."""
    jobs = [(each, Clock(each.device), example_inputs(each, size, batch)) for each in networks]
    rows: list[list[float]] = []
    for _ in _passes():
        rows.append([])
        for network, clock, inputs in jobs:
            start = clock.read()
            call(network, *inputs)
            rows[-1] += clock.spans([start, clock.read()])
    return typical(rows)
