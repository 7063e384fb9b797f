"""Draw images whose noise depends on their seeds alone."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL.Image import Image

from evenhand.device import enough_memory
from evenhand.diffusion.profile import Sampler
from evenhand.diffusion.samplers import call_arguments, configured
from evenhand.errors import EvenhandError


@dataclass(frozen=True)
class Request:
    prompt: str
    seed: int


def seed_for(seed: int, purpose: str, *indices: int | str) -> int:
    """Unrelated for any two sets of arguments. 32 bits, which is all that torch's CPU RNG reads."""
    key = "\0".join(map(str, (seed, purpose, *indices)))
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4])


def draw(pipe: Any, requests: Sequence[Request], sampler: Sampler) -> Iterator[Image | None]:
    """An image for each request, or None where the safety checker blacked it out.

    Stock diffusers draws the same image from `torch.Generator().manual_seed(request.seed)`.
    """
    with configured(pipe, sampler) as ready:
        for start in range(0, len(requests), sampler.batch_size):
            output = _run(ready, requests[start : start + sampler.batch_size], sampler)
            blocked = getattr(output, "nsfw_content_detected", None)
            for index, image in enumerate(output.images):
                yield None if blocked and blocked[index] else image


def _run(pipe: Any, batch: Sequence[Request], sampler: Sampler) -> Any:
    try:
        with enough_memory("Lower --batch-size and run the command again: finished work is kept."):
            return pipe(
                prompt=[request.prompt for request in batch],
                generator=[torch.Generator().manual_seed(request.seed) for request in batch],
                **call_arguments(pipe, sampler, len(batch)),
            )
    except ValueError as error:  # how pipelines and schedulers refuse their arguments
        raise EvenhandError(
            f"The model can't draw with these settings: {error} Change --size or --steps."
        ) from error
