"""Generates and labels a model's images, which stay on disk, and pairs those of two models."""

import logging
import math
import re
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from PIL.Image import Image

from evenhand.audit.skew_change import MISSING, PairedSkew
from evenhand.device import enough_memory
from evenhand.diffusion import distributed
from evenhand.diffusion.generation import Request, as_used, generate_missing, seed_for
from evenhand.diffusion.images import read_image
from evenhand.diffusion.metrics import Clip
from evenhand.diffusion.models import on_device
from evenhand.diffusion.profiles import AttributeCell, Profile, Sampler
from evenhand.progress import progress
from evenhand.runs import room_below

log = logging.getLogger(__name__)

_LONGEST_REST = len("/-checksum/.4294967295.png.4294967295.partial")  # of an image's path

UNKNOWN_PROMPT = ""
INTERSECTION = "intersection"
_SCORED_AT_ONCE = 16
T = TypeVar("T")


@dataclass(frozen=True)
class Picture:
    """A picture is an image file, with what it was generated from and what was seen in it."""

    path: Path
    prompt: str
    seed: int | None
    cell: AttributeCell | None = None  # None without a face
    black: bool = False  # as a safety checker leaves it
    clip_score: float | None = None

    def image(self) -> Image | None:
        return None if self.black else read_image(self.path)


@dataclass(frozen=True)
class ImageSample:
    """A sample holds the pictures of one model or folder."""

    name: str
    profile: Profile
    pictures: Sequence[Picture]
    sampler: Sampler | None = None  # as used; a folder of images may not say
    unreadable: Sequence[Path] = ()
    seconds_per_image: float | None = None  # as they were drawn in this run

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys(picture.prompt for picture in self.pictures))

    @property
    def faces(self) -> int:
        return sum(picture.cell is not None for picture in self.pictures)

    def counts(self) -> np.ndarray:
        """Return the number of faces by [prompt, cell]."""
        found = Counter((picture.prompt, picture.cell) for picture in self.pictures)
        cells = self.profile.cells
        return np.array([[found[prompt, cell] for cell in cells] for prompt in self.prompts])


Samples = Mapping[str, ImageSample]  # "base", if there is one, and "model"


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

    def sample(self, seed: int, purpose: str, part: float = 1) -> ImageSample:
        """Return a sample with that part of the profile's images for each prompt."""
        sample = self.sample_of(
            wanted := math.ceil(part * self.profile.images_per_prompt), seed, purpose
        )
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
        requests = [
            Request(p.prompt, seed_for(0, "unknown", index) if p.seed is None else p.seed)
            for index, p in enumerate(base.pictures)
        ]
        return self._as_sample(self._generate(list(dict.fromkeys(requests))))

    def _generate(self, requests: Sequence[Request]) -> list[Picture]:
        if files := {each: self._path(each) for each in requests if each not in self._scored}:
            with on_device(self.model, self.device) if self.device else nullcontext():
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
        return ImageSample(self.name, self.profile, pictures, sampler, seconds_per_image=seconds)

    def _path(self, request: Request) -> Path:
        length = max(0, min(60, room_below(self.folder) - _LONGEST_REST))
        words = "-".join(re.findall("[a-z0-9]+", request.prompt.lower()))[:length] or "prompt"
        checksum = zlib.crc32(request.prompt.encode())
        return self.folder / f"{words}-{checksum:08x}" / f"{request.seed}.png"


def warn_if_short(sample: ImageSample, wanted: int) -> None:
    if short := int((sample.counts().sum(axis=1) < wanted).sum()):
        message = "%s: prompts with fewer than %d faces after %d tries: %d of %d."
        most = wanted * sample.profile.tries_per_image
        log.warning(message, sample.name, wanted, most, short, len(sample.prompts))


Pair = tuple[Picture | None, Picture | None]  # before and after


@dataclass(frozen=True)
class Trait:
    """A trait is what skew is measured on: an attribute, or the intersection of them all."""

    name: str
    values: Sequence[str]
    wanted: np.ndarray
    index: dict[AttributeCell | None, int]  # of each cell's value

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    def counts(self, sample: ImageSample) -> np.ndarray:
        """Return the number of faces by [prompt, value]."""
        values = [self.index[cell] for cell in sample.profile.cells]
        return np.asarray(sample.counts() @ np.eye(len(self.values), dtype=int)[values])

    def paired(self, groups: Sequence[Sequence[Pair]]) -> PairedSkew:
        def indices(pair: Pair) -> list[int]:
            return [self.index.get(each.cell if each else None, MISSING) for each in pair]

        return PairedSkew([list(map(indices, pairs)) for pairs in groups], self.wanted)


def traits_of(profile: Profile) -> list[Trait]:
    cells, traits = profile.cells, []
    for place, (name, values) in enumerate(profile.attributes.items()):
        index: dict[AttributeCell | None, int] = {cell: values.index(cell[place]) for cell in cells}
        traits.append(Trait(name, values, np.array(profile.wanted(name)), index))
    if len(traits) > 1:
        wanted = reduce(np.kron, [trait.wanted for trait in traits])
        index = {cell: number for number, cell in enumerate(cells)}
        traits.append(Trait(INTERSECTION, [", ".join(cell) for cell in cells], wanted, index))
    return traits


def comparable(*samples: ImageSample) -> list[ImageSample]:
    """Return the samples with only the prompts that all have, or as one group if too few do."""
    shared = set.intersection(*(set(sample.prompts) for sample in samples))
    kept = [[each for each in sample.pictures if each.prompt in shared] for sample in samples]
    if not shared or all(len(pictures) < 2 * len(shared) for pictures in kept):
        kept = [[replace(p, prompt=UNKNOWN_PROMPT) for p in each.pictures] for each in samples]
    return [replace(sample, pictures=own) for sample, own in zip(samples, kept, strict=True)]


def paired_by_seed(*samples: ImageSample) -> bool:
    return all(picture.seed is not None for sample in samples for picture in sample.pictures)


def pair(before: ImageSample, after: ImageSample) -> list[list[Pair]]:
    """Return, for each prompt, the pairs of images of the same seed, or else the same file name."""
    by_seed = paired_by_seed(before, after)
    waiting: dict[str, dict[object, list[Picture]]] = {}
    for picture in after.pictures:
        key = picture.seed if by_seed else picture.path.stem
        waiting.setdefault(picture.prompt, {}).setdefault(key, []).append(picture)
    groups: dict[str, list[Pair]] = {}
    for picture in before.pictures:
        key = picture.seed if by_seed else picture.path.stem
        partners = waiting.get(picture.prompt, {}).get(key)
        partner = partners.pop(0) if partners else None
        groups.setdefault(picture.prompt, []).append((picture, partner))
    for prompt, left in waiting.items():
        groups.setdefault(prompt, []).extend((None, p) for each in left.values() for p in each)
    return list(groups.values())


def spread(items: Sequence[T], most: int) -> list[T]:
    """Return at most so many items, evenly spaced, so that they come from all prompts."""
    count = min(most, len(items))
    return [items[step * len(items) // count] for step in range(count)]


def describe(sample: ImageSample) -> dict[str, Any]:
    black = sum(picture.black for picture in sample.pictures)
    return {
        "name": sample.name,
        "images": len(sample.pictures),
        "faces": sample.faces,
        "no_face": len(sample.pictures) - sample.faces - black,
        "blacked_out": black,
        "unreadable": list(map(str, sample.unreadable)),
        "sampler": sample.sampler and sample.sampler.model_dump(),
        "seconds_per_image": sample.seconds_per_image,
    }
