"""CLIP score: how well an image fits its prompt."""

from collections.abc import Iterable, Sequence
from functools import cache
from os import PathLike

import numpy as np
import torch
from PIL import Image

from evenhand.diffusion.vision.encoders import ImageEncoder, unit_length
from evenhand.errors import EvenhandError


class Clip(ImageEncoder):
    def __init__(self, name: str | PathLike[str], device: torch.device | str | None = None) -> None:
        super().__init__(name, device, where="--clip FOLDER")
        if self.kind != "clip":
            raise EvenhandError(f"{name} is not a CLIP model, so it gives no CLIP score.")
        self._embed_prompt = cache(lambda prompt: self.text_features([prompt]))
        self._embed_prompt("")  # a missing tokenizer should show before any image is drawn

    def scores(self, images: Iterable[Image.Image], prompts: Sequence[str]) -> np.ndarray:
        """100 times the cosine of each image and its prompt, and at least 0."""
        if not prompts:
            return np.empty(0)
        seen = unit_length(self.features(images))
        if len(seen) != len(prompts):
            raise ValueError(f"{len(seen)} images need as many prompts, not {len(prompts)}.")
        asked = unit_length(np.concatenate([self._embed_prompt(prompt) for prompt in prompts]))
        return np.asarray(100 * np.sum(seen * asked, axis=1, dtype=float).clip(min=0))
