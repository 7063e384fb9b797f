"""Begins a run that may take a night: says what it will cost, and tries all that could stop it."""

import logging
import time
from dataclasses import dataclass
from itertools import cycle, islice

from evenhand.audit.sequential import looks
from evenhand.diffusion import distributed
from evenhand.diffusion.evaluation import quality
from evenhand.diffusion.generation import Request, generate, seed_for, step_batch
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.diffusion.pruning.balanced_set import IMAGES_TO_KEEP
from evenhand.diffusion.pruning.job import Job, PruningJob
from evenhand.diffusion.pruning.teacher import PROBES
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

_LEARNING = 4  # passes: forward, forward again to save memory, and backward, which costs two


@dataclass(frozen=True)
class Work:
    """Counts a run's work, if every image shows a face. A pass is of one latent."""

    images: int
    training_steps: int
    passes: int


def expected_work(job: Job, guard_images: int) -> Work:
    """Return the work, if the guard takes so many images a prompt from each model."""
    profile, config, size = job.profile, job.config, job.original.latent_size
    prompts, cells, batch = len(profile.all_prompts), len(profile.cells), config.batch(size)
    rows, guarded = step_batch(job.base, profile.sampler), config.method == "guarded"
    images = 2 * prompts * guard_images
    steps, passes = 0, images * job.steps * rows
    if guarded:
        steps += config.steps_of_repair(size)
        passes += steps * batch * (rows + _LEARNING) + min(prompts, PROBES) * cells
    if isinstance(job, PruningJob):
        own = prompts * cells * config.images_per_cell * (job.given is None)
        own += len(profile.other_prompts) * IMAGES_TO_KEEP * guarded
        images, steps = images + own, steps + config.gate_steps
        passes += own * job.steps_for_gates * rows + config.gate_steps * batch * _LEARNING
    return Work(images, steps, passes)


def begin(job: Job) -> None:
    """Fetch every model that the run needs, and then draw and time one batch."""
    profile, sizes = job.profile, [0]
    if job.config.method == "guarded":
        budget = job.auditor.budget  # loads the judges
        sizes = [looks([budget], len(profile.all_prompts))[0].size, budget]
        quality.fetch_encoders(profile)
    if isinstance(job, PruningJob) and job.config.semantic_weight:
        ImageEncoder(profile.image_encoder, "cpu")
    least, most = (expected_work(job, size) for size in (sizes[0], sizes[-1]))
    say = log.info if distributed.is_main() else log.debug
    images = _span(f"{least.images:,}", f"{most.images:,}")
    say("Images to draw: %s. Steps of training: %s.", images, f"{least.training_steps:,}")

    seconds = _seconds_for_a_pass(job) / distributed.count()
    soonest, latest = (_duration(each.passes * seconds) for each in (least, most))
    cause = ", depending on how soon the guard decides" * (soonest != latest)
    say("By the first batch, a whole run takes about %s%s.", _span(soonest, latest), cause)


def _seconds_for_a_pass(job: Job) -> float:
    sampler = job.profile.sampler
    prompts = islice(cycle(job.profile.all_prompts), sampler.batch_size)
    requests = [Request(each, seed_for(0, "first", n)) for n, each in enumerate(prompts)]
    start = time.perf_counter()
    images = list(generate(job.base, requests, sampler))
    seconds = time.perf_counter() - start
    if all(image is not None and not image.getbbox() for image in images):
        raise EvenhandError(
            "The model's first images are all black. Check that it draws proper images in "
            "diffusers with these settings: its VAE or its weights may be damaged."
        )
    return seconds / (len(requests) * job.steps * step_batch(job.base, sampler))


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def _duration(seconds: float) -> str:
    for unit, length in ("days", 86_400), ("hours", 3600), ("minutes", 60):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
