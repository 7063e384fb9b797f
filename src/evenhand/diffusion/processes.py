"""One job on several GPUs, under `accelerate launch`. In one process, all of this is idle."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object, reduce

from evenhand.device import pick_device
from evenhand.runs import resumable

T = TypeVar("T")


def count() -> int:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        return 1
    # The first call joins the others, and makes "cuda" mean this process's own GPU.
    return int(PartialState(cpu=not torch.cuda.is_available()).num_processes)


def rank() -> int:
    return int(PartialState().process_index) if count() > 1 else 0


def is_main() -> bool:
    return rank() == 0


def own_device(name: str | torch.device | None) -> torch.device:
    """Of several processes, each takes its own GPU."""
    if name is None and count() > 1 and torch.cuda.is_available():
        return torch.device("cuda")
    return pick_device(None if name is None else str(name))


def wait() -> None:
    if count() > 1:
        PartialState().wait_for_everyone()


def share(items: Sequence[T]) -> Sequence[T]:
    """This process's part."""
    return items[rank() * len(items) // count() : (rank() + 1) * len(items) // count()]


def gather(results: Iterable[T]) -> list[T]:
    """Every process's results for its `share`, in the items' order."""
    return list(gather_object(list(results)) if count() > 1 else results)


def from_main(value: T) -> T:
    """For what must be the same everywhere, such as a measured time."""
    return broadcast_object_list([value])[0] if count() > 1 else value


def average(tensor: torch.Tensor) -> torch.Tensor:
    return reduce(tensor, "mean") if count() > 1 else tensor


@contextmanager
def shared_work(out: Path | None, manifest: Mapping[str, object], force: bool) -> Iterator[Path]:
    """`resumable`, with one folder for all processes."""
    with ExitStack() as stack:
        work = stack.enter_context(resumable(out, manifest, force)) if is_main() else Path()
        yield from_main(work)
        wait()
