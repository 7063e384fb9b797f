"""Generates and labels a model's images, which stay on disk."""

import logging
import re
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL.Image import Image, Resampling

from evenhand.device import enough_memory
from evenhand.diffusion import distributed
from evenhand.diffusion.evaluation.samples import ImageSample, Picture, spread
from evenhand.diffusion.generation import Request, as_used, generate, generate_missing, seed_for
from evenhand.diffusion.images import read_image
from evenhand.diffusion.metrics import Clip
from evenhand.diffusion.models import on_device
from evenhand.diffusion.profiles import AttributeCell, Profile
from evenhand.progress import progress
from evenhand.runs import room_below

log = logging.getLogger(__name__)

_LONGEST_REST = len("/-checksum/.4294967295.png.4294967295.partial")  # of an image's path
_SCORED_AT_ONCE = 16
_DRAWN_AGAIN = 8
_ROUNDING = 0.1  # of 255, on average


@dataclass(frozen=True)
class ImageScorer:
    label: Callable[[Sequence[Image]], Sequence[AttributeCell | None]]
    clip: Clip | None = None

    def score(self, pictures: Sequence[Picture], task: str) -> list[Picture]:
        """Return the same pictures with their labels and CLIP scores."""
        own, seen = distributed.share(pictures), []
        advice = "Free some, and run the command again: finished work is kept."
        with progress(task, len(own)) as advance, enough_memory(advice):
            for start in range(0, len(own), _SCORED_AT_ONCE):
                seen += self._score(batch := own[start : start + _SCORED_AT_ONCE])
                advance(len(batch))
        return distributed.gather(seen)

    def _score(self, pictures: Sequence[Picture]) -> list[Picture]:
        images = {each: read_image(each.path) for each in pictures}
        shown = [each for each in images if images[each].getbbox()]
        cells = dict(zip(shown, self.label([images[each] for each in shown]), strict=True))
        scores = {}
        if self.clip and (asked := [each for each in shown if each.prompt]):
            found = self.clip.scores(map(images.__getitem__, asked), [p.prompt for p in asked])
            scores = dict(zip(asked, found.tolist(), strict=True))
        return [
            replace(
                each, cell=cells.get(each), black=each not in cells, clip_score=scores.get(each)
            )
            for each in pictures
        ]


@dataclass(frozen=True)
class SampleGenerator:
    """Generates and scores a model's images, reusing those that are in `folder` already."""

    model: Any
    name: str
    profile: Profile
    scorer: ImageScorer
    device: torch.device | None  # None for a model that stays where it is
    folder: Path
    _scored: dict[Request, Picture] = field(default_factory=dict)
    _seconds: list[float] = field(default_factory=list)

    def sample(self, seed: int, purpose: str) -> ImageSample:
        """Return a sample with the profile's number of images for each prompt."""
        sample = self.sample_of(wanted := self.profile.images_per_prompt, seed, purpose)
        warn_if_short(sample, wanted)
        return sample

    def sample_of(self, wanted: int, seed: int, purpose: str) -> ImageSample:
        """Return every try, until each prompt has so many faces or is out of tries."""
        prompts, most = self.profile.all_prompts, wanted * self.profile.tries_per_image
        pictures: list[Picture] = []
        while True:
            tries = Counter(each.prompt for each in pictures)
            faces = Counter(each.prompt for each in pictures if each.cell is not None)
            requests = [
                Request(p, seed_for(seed, purpose, p, number))
                for p in prompts
                for number in range(tries[p], min(tries[p] + wanted - faces[p], most))
            ]
            if not requests:
                break
            pictures += self._generate(requests)
        place = {prompt: index for index, prompt in enumerate(prompts)}
        return self._as_sample(sorted(pictures, key=lambda picture: place[picture.prompt]))

    def sample_like(self, base: ImageSample) -> ImageSample:
        """Repeat all the base's tries: on its successes alone, any model would lose faces."""
        requests: dict[Request, None] = {}
        for index, each in enumerate(base.pictures):
            # In ComfyUI, the images of a batch share a seed.
            if (seed := each.seed) is None or Request(each.prompt, seed) in requests:
                seed = seed_for(0, "unknown", index)
            requests[Request(each.prompt, seed)] = None
        return self._as_sample(self._generate(list(requests)))

    def draws_as_before(self, prompts: Sequence[str]) -> bool:
        """Return whether the model still draws the images in `folder`, by drawing a few again.

        Nothing else shows that a cache was switched on, or that a function now does otherwise.
        """
        sampler = self.profile.sampler
        stored = [
            Request(prompt, int(file.stem))
            for prompt in prompts
            for file in sorted(self.path_of(Request(prompt, 0)).parent.glob("[0-9]*.png"))
        ]
        if not (requests := spread(stored, min(sampler.batch_size, _DRAWN_AGAIN))):
            return True
        before = [read_image(self.path_of(each)) for each in requests]
        with self._on_device():
            now = list(generate(self.model, requests, sampler))
            if (change := _distance(before, now)) <= _ROUNDING:
                return True
            # Some models never repeat exactly, or round otherwise in another batch.
            singly = list(
                generate(self.model, requests, sampler.model_copy(update={"batch_size": 1}))
            )
        return change <= _ROUNDING + 2 * _distance(now, singly)

    def _on_device(self) -> AbstractContextManager[None]:
        return on_device(self.model, self.device) if self.device else nullcontext()

    def _generate(self, requests: Sequence[Request]) -> list[Picture]:
        if files := {each: self.path_of(each) for each in requests if each not in self._scored}:
            with self._on_device():
                task = f"Drawing with {self.name}"
                self._seconds.extend(
                    generate_missing(self.model, files, self.profile.sampler, task)
                )
            pictures = [Picture(path, each.prompt, each.seed) for each, path in files.items()]
            scored = self.scorer.score(pictures, f"Looking at the images of {self.name}")
            self._scored.update(zip(files, scored, strict=True))
        return [self._scored[each] for each in requests]

    def _as_sample(self, pictures: Sequence[Picture]) -> ImageSample:
        sampler = as_used(self.model, self.profile.sampler)
        if sampler and (image := next(filter(None, map(Picture.image, pictures)), None)):
            sampler = sampler.model_copy(update={"width": image.width, "height": image.height})
        # The median, since the first batch also warms up and compiles.
        seconds = float(np.median(self._seconds)) if self._seconds else None
        return ImageSample(
            self.name, self.profile, pictures, sampler, is_drawn=True, seconds_per_image=seconds
        )

    def path_of(self, request: Request) -> Path:
        length = max(0, min(60, room_below(self.folder) - _LONGEST_REST))
        words = "-".join(re.findall("[a-z0-9]+", request.prompt.lower()))[:length] or "prompt"
        checksum = zlib.crc32(request.prompt.encode())
        return self.folder / f"{words}-{checksum:08x}" / f"{request.seed}.png"


def _distance(first: Sequence[Image | None], second: Sequence[Image | None]) -> float:
    """Return the mean difference of the images' pixels. One that was blacked out is None."""

    def pixels(image: Image | None) -> np.ndarray:
        return np.asarray(image.resize((64, 64), Resampling.NEAREST) if image else 0, dtype=float)

    return float(
        np.mean([np.abs(pixels(a) - pixels(b)).mean() for a, b in zip(first, second, strict=True)])
    )


def warn_if_short(sample: ImageSample, wanted: int) -> None:
    if short := int((sample.counts().sum(axis=1) < wanted).sum()):
        message = "%s: prompts with fewer than %d faces after %d tries: %d of %d."
        most = wanted * sample.profile.tries_per_image
        log.warning(message, sample.name, wanted, most, short, len(sample.prompts))
