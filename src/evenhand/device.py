"""Where to compute, and in which precision."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch

from evenhand.errors import EvenhandError

# Only CUDA has an exception of its own: MPS and the CPU raise a plain RuntimeError.
_OUT_OF_MEMORY = re.compile("out of memory|can't allocate memory|not enough memory|alloc_failed")


def pick_device(name: str | None = None) -> torch.device:
    """Return the named device, or the best of CUDA, MPS and CPU."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["cuda"] * bool(present) + ["mps", "mps:0"] * torch.backends.mps.is_available()
    present += ["cpu"]
    if name is None:
        return torch.device(present[0])
    if name not in present:
        raise EvenhandError(f"There is no device '{name}' here. Choose from: {', '.join(present)}.")
    return torch.device(name)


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
