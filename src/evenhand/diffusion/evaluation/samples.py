"""A model's images with their labels. The images themselves stay on disk."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL.Image import Image

from evenhand.diffusion.images.files import read_image
from evenhand.diffusion.profiles.profile import Cell, Profile, Sampler

UNKNOWN_PROMPT = ""


@dataclass(frozen=True)
class Picture:
    path: Path
    prompt: str
    seed: int | None
    cell: Cell | None = None  # None without a face
    black: bool = False  # as a safety checker leaves it
    clip_score: float | None = None

    def image(self) -> Image | None:
        return None if self.black else read_image(self.path)


@dataclass(frozen=True)
class Sample:
    name: str
    profile: Profile
    pictures: Sequence[Picture]
    sampler: Sampler | None = None  # as used; a folder of images may not say
    unreadable: Sequence[Path] = ()
    keeps: object = field(default=None, repr=False)  # a temporary folder lasts as long as this

    @property
    def prompts(self) -> list[str]:
        return list(dict.fromkeys(picture.prompt for picture in self.pictures))

    @property
    def faces(self) -> int:
        return sum(picture.cell is not None for picture in self.pictures)

    def counts(self) -> np.ndarray:
        """[prompt, cell]"""
        found = Counter((picture.prompt, picture.cell) for picture in self.pictures)
        cells = self.profile.cells
        return np.array([[found[prompt, cell] for cell in cells] for prompt in self.prompts])
