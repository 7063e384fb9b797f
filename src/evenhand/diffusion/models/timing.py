"""How long a denoising step takes on this device, and each block's part in that."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from evenhand.diffusion.models.calls import Size, call, example_inputs
from evenhand.diffusion.models.costs import Costs, by_block, marking
from evenhand.diffusion.models.families import Network

FEWEST_PASSES, MOST_PASSES = 3, 40
PATIENCE = 3.0  # seconds, after which the fewest passes will do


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
        """The seconds between each reading and the next."""
        if self.device.type == "cuda":
            torch.cuda.synchronize(self.device)
            return [start.elapsed_time(end) / 1000 for start, end in pairwise(marks)]
        return [end - start for start, end in pairwise(marks)]


@cache
def _thread_time_is_fine() -> bool:
    """Windows and some sandboxes count it in ticks of 10 ms or more."""
    return len({time.thread_time() for _ in range(100)}) > 20


def _passes() -> Iterator[int]:
    deadline = time.monotonic() + PATIENCE
    for index in range(MOST_PASSES):
        if index >= FEWEST_PASSES and time.monotonic() > deadline:
            return
        yield index


def _typical(rows: Sequence[Sequence[float]]) -> list[float]:
    """Each column's lower quartile: warming up and interruptions only ever add time."""
    return [float(each) for each in np.quantile(rows, 0.25, axis=0, method="lower")]


@torch.no_grad()
def measure_seconds(network: Network, size: Size | None = None, batch: int = 1) -> Costs:
    """All blocks are timed in the same few passes, so a slow pass leaves their shares alone."""
    clock, inputs = Clock(network.device), example_inputs(network, size, batch)
    rows = []
    for _ in _passes():
        with marking(network, clock.read) as (marks, owners):
            start = clock.read()
            call(network, *inputs)
            rows.append(clock.spans([start, *marks, clock.read()]))
    spans = _typical(rows)
    return Costs(sum(spans), by_block(spans[1::2], owners))


@torch.no_grad()
def step_seconds(
    networks: Sequence[Network], size: Size | None = None, batch: int = 1
) -> list[float]:
    """A pass of each network. They take turns, so that a busy spell slows them alike."""
    jobs = [(each, Clock(each.device), example_inputs(each, size, batch)) for each in networks]
    rows: list[list[float]] = []
    for _ in _passes():
        rows.append([])
        for network, clock, inputs in jobs:
            start = clock.read()
            call(network, *inputs)
            rows[-1] += clock.spans([start, clock.read()])
    return _typical(rows)
