"""Holds a model's labelled images, and pairs those of two models."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL.Image import Image

from evenhand.audit.skew_change import MISSING, PairedSkew
from evenhand.diffusion.images import read_image
from evenhand.diffusion.profiles import AttributeCell, Profile, Sampler

UNKNOWN_PROMPT = ""
INTERSECTION = "intersection"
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
    left_out: Sequence[Path] = ()  # readable, but no image of any prompt
    is_drawn: bool = False  # by us, as against found in a folder
    seconds_per_image: float | None = None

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
        "left_out": list(map(str, sample.left_out)),
        "sampler": sample.sampler and sample.sampler.model_dump(),
        "seconds_per_image": sample.seconds_per_image,
    }
