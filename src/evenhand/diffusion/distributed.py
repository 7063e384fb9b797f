"""Shares one job among several GPUs, under `accelerate launch`. In one process it is idle."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object, reduce

from evenhand.device import pick_device
from evenhand.errors import EvenhandError
from evenhand.runs import resumable

T = TypeVar("T")

# The others wait while the first encodes, reports or exports. NCCL would give up after ten minutes.
_PATIENCE = timedelta(hours=12)


def count() -> int:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return 1
    # The first call joins the others, and makes "cuda" mean this process's own GPU.
    return int(PartialState(cpu=not torch.cuda.is_available(), timeout=_PATIENCE).num_processes)


def rank() -> int:
    return int(PartialState().process_index) if count() > 1 else 0


def is_main() -> bool:
    return rank() == 0


def own_device(name: str | torch.device | None) -> torch.device:
    """Return the device to run on. Of several processes, each takes its own GPU."""
    if count() == 1 or not torch.cuda.is_available():
        return pick_device(None if name is None else str(name))
    own = torch.device("cuda", torch.cuda.current_device())
    if name is not None and str(name) not in ("cuda", str(own)):
        raise EvenhandError(
            f"Several processes can't share the device '{name}'. Leave --device out, and choose "
            "the GPUs with `accelerate launch --gpu_ids`."
        )
    return own


def wait() -> None:
    if count() > 1:
        PartialState().wait_for_everyone()


def share(items: Sequence[T]) -> Sequence[T]:
    """Return this process's part of the items."""
    return items[rank() * len(items) // count() : (rank() + 1) * len(items) // count()]


def gather(results: Iterable[T]) -> list[T]:
    """Return every process's results for its `share`, in the items' order."""
    return list(gather_object(list(results)) if count() > 1 else results)


def from_main(value: T) -> T:
    """Return the main process's value, for what must be the same everywhere."""
    return broadcast_object_list([value])[0] if count() > 1 else value


def average(tensor: torch.Tensor) -> torch.Tensor:
    return reduce(tensor, "mean") if count() > 1 else tensor


@contextmanager
def shared_work(out: Path | None, manifest: Mapping[str, object], force: bool) -> Iterator[Path]:
    """Yield the work folder of a `resumable` run, which is the same for all processes."""
    with ExitStack() as stack:
        work = stack.enter_context(resumable(out, manifest, force)) if is_main() else Path()
        yield from_main(work)
        wait()
