"""Which images of two samples belong together, and what is counted in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from evenhand.audit.skew_change import MISSING, PairedSkew
from evenhand.diffusion.evaluation.samples import UNKNOWN_PROMPT, Picture, Sample
from evenhand.diffusion.profiles.profile import Cell, Profile

INTERSECTION = "intersection"
Pair = tuple[Picture | None, Picture | None]  # before and after


@dataclass(frozen=True)
class Trait:
    """An attribute, or the intersection of them all."""

    name: str
    values: Sequence[str]
    wanted: np.ndarray
    index: dict[Cell | None, int]  # of each cell's value

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    def counts(self, sample: Sample) -> np.ndarray:
        """[prompt, value]"""
        values = [self.index[cell] for cell in sample.profile.cells]
        return np.asarray(sample.counts() @ np.eye(len(self.values), dtype=int)[values])

    def paired(self, groups: Sequence[Sequence[Pair]]) -> PairedSkew:
        def indices(pair: Pair) -> list[int]:
            return [self.index.get(each.cell if each else None, MISSING) for each in pair]

        return PairedSkew([list(map(indices, pairs)) for pairs in groups], self.wanted)


def traits_of(profile: Profile) -> list[Trait]:
    cells, traits = profile.cells, []
    for place, (name, values) in enumerate(profile.attributes.items()):
        index: dict[Cell | None, int] = {cell: values.index(cell[place]) for cell in cells}
        traits.append(Trait(name, values, np.array(profile.wanted(name)), index))
    if len(traits) > 1:
        wanted = reduce(np.kron, [trait.wanted for trait in traits])
        index = {cell: number for number, cell in enumerate(cells)}
        traits.append(Trait(INTERSECTION, [", ".join(cell) for cell in cells], wanted, index))
    return traits


def comparable(*samples: Sample) -> list[Sample]:
    """With only the prompts that all have. Where those are no basis, images form one group."""
    shared = set.intersection(*(set(sample.prompts) for sample in samples))
    kept = [[each for each in sample.pictures if each.prompt in shared] for sample in samples]
    if not shared or all(len(pictures) < 2 * len(shared) for pictures in kept):
        kept = [[replace(p, prompt=UNKNOWN_PROMPT) for p in each.pictures] for each in samples]
    return [replace(sample, pictures=own) for sample, own in zip(samples, kept, strict=True)]


def paired_by_seed(*samples: Sample) -> bool:
    return all(picture.seed is not None for sample in samples for picture in sample.pictures)


def pair(before: Sample, after: Sample) -> list[list[Pair]]:
    """For each prompt, images of the same seed, or else of the same file name."""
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
