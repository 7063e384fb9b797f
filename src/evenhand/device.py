"""Where to compute, and in which precision."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import torch

from evenhand.errors import EvenhandError, first_line

log = logging.getLogger(__name__)

# Only CUDA has an exception of its own: MPS and the CPU raise a plain RuntimeError.
_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory|alloc_failed")


def pick_device(name: str | None = None) -> torch.device:
    """Return the named device, or the best of CUDA, MPS and CPU that works."""
    has_mps = torch.backends.mps.is_available()
    if name is None:
        return torch.device("mps") if has_mps else claims_device()
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["cuda"] * bool(present) + ["mps", "mps:0"] * has_mps + ["cpu"]
    if name not in present:
        raise EvenhandError(f"There is no device '{name}' here. Choose from: {', '.join(present)}.")
    if name.startswith("cuda") and (fault := _cuda_fault(name)):
        raise EvenhandError(f"torch can't use '{name}' ({fault}). {_ADVICE}, or use --device cpu.")
    return torch.device(name)


def claims_device(name: str | None = None) -> torch.device:
    """Return the named device, or CUDA if it works, or else the CPU.

    MPS is used only if named: it keeps a graph for each shape of batch, and can't share threads.
    """
    if name is not None:
        return pick_device(name)
    return torch.device("cuda:0" if _has_working_gpu() else "cpu")


_ADVICE = "Update the driver or install a build of torch that suits it"


@cache  # so that it warns once
def _has_working_gpu() -> bool:
    if not torch.cuda.device_count():
        return False
    if fault := _cuda_fault("cuda:0"):
        log.warning("torch can't use the GPU (%s), so the CPU is used. %s.", fault, _ADVICE)
    return not fault


def _cuda_fault(name: str) -> str | None:
    """Run a kernel, since torch counts a GPU whose driver or architecture is too old for it."""
    if not torch.cuda.is_available():
        return "CUDA does not start"
    try:
        torch.ones(1, device=name).sum().item()
    except RuntimeError as error:
        return first_line(error).rstrip(".")
    return None


_MPS = threading.RLock()


def exclusive(device: torch.device | str) -> AbstractContextManager[object]:
    """Keep other threads off MPS, where two at once end the process. Elsewhere it does nothing.

    Hold it from moving the input to the device until the result is back on the CPU.
    """
    return _MPS if torch.device(device).type == "mps" else nullcontext()


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Use bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cuda" if device.type == "cuda" else "cpu", torch.bfloat16, native)


@contextmanager
def enough_memory(advice: str) -> Iterator[None]:
    """Turn running out of memory into a message that ends in `advice`."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        certain = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not certain and not _OUT_OF_MEMORY.search(str(error).lower()):
            raise
        raise EvenhandError(f"The device ran out of memory. {advice}") from error
