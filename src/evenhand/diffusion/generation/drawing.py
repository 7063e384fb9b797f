"""Draw images whose noise depends on their seeds alone."""

import hashlib
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from PIL.Image import Image
from PIL.Image import new as new_image

from evenhand.device import enough_memory
from evenhand.diffusion import processes
from evenhand.diffusion.generation.samplers import call_arguments, configured
from evenhand.diffusion.profiles.profile import Sampler
from evenhand.errors import EvenhandError
from evenhand.progress import progress
from evenhand.runs import replacing_file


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
    advice = "Lower --batch-size and run the command again: finished work is kept."
    try:
        with enough_memory(advice), _upcasting_quietly():
            return pipe(
                prompt=[request.prompt for request in batch],
                generator=[torch.Generator().manual_seed(request.seed) for request in batch],
                **call_arguments(pipe, sampler, len(batch)),
            )
    except ValueError as error:  # how pipelines and schedulers refuse their arguments
        raise EvenhandError(
            f"The model can't draw with these settings: {error} Change --size or --steps."
        ) from error


@contextmanager
def _upcasting_quietly() -> Iterator[None]:
    """SDXL in float16 casts its VAE up and back for each batch, and warns of itself each time."""

    def matters(record: logging.LogRecord) -> bool:
        return "should be kept in float32: []" not in record.getMessage()

    logger = logging.getLogger("diffusers.models.modeling_utils")
    logger.addFilter(matters)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "`upcast_vae`")
            yield
    finally:
        logger.removeFilter(matters)


def draw_missing(pipe: Any, files: Mapping[Request, Path], sampler: Sampler, task: str) -> None:
    """Fill the files that don't exist yet, with black for an image that was blacked out."""
    own = processes.share(list(files))
    missing = [request for request in own if not files[request].exists()]
    with progress(task, len(own), len(own) - len(missing)) as advance:
        images = draw(pipe, missing, sampler) if missing else ()
        for request, image in zip(missing, images, strict=True):
            with replacing_file(files[request]) as staged:
                (image or new_image("RGB", (64, 64))).save(staged, "PNG")
            advance(1)
    processes.wait()
