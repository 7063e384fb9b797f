"""CLIP score: how well an image fits its prompt."""

from collections.abc import Iterable, Sequence
from os import PathLike

import numpy as np
import torch
from PIL import Image
from torch.nn import functional
from transformers import AutoTokenizer

from evenhand.diffusion.encoders import ImageEncoder
from evenhand.errors import EvenhandError
from evenhand.hub import load_pretrained


class Clip(ImageEncoder):
    def __init__(self, name: str | PathLike[str], device: torch.device | str | None = None) -> None:
        where = 'as "clip" in the profile'
        super().__init__(name, device, where)
        if self._model.config.model_type != "clip":
            raise EvenhandError(f"{name} is not a CLIP model, so it gives no CLIP score.")
        self._tokenizer = load_pretrained(AutoTokenizer, self.name, where=where)
        self._prompts: dict[str, torch.Tensor] = {}

    def scores(self, images: Iterable[Image.Image], prompts: Sequence[str]) -> np.ndarray:
        """100 times the cosine of each image and its prompt, and at least 0."""
        if not prompts:
            return np.empty(0)
        seen = torch.from_numpy(self.features(images))
        if len(seen) != len(prompts):
            raise ValueError(f"{len(seen)} images need as many prompts, not {len(prompts)}.")
        asked = torch.stack([self._embed_prompt(prompt) for prompt in prompts])
        return (100 * functional.cosine_similarity(seen, asked)).clamp(min=0).double().numpy()

    @torch.no_grad()
    def _embed_prompt(self, prompt: str) -> torch.Tensor:
        if prompt not in self._prompts:
            longest = self._model.config.text_config.max_position_embeddings
            ids = self._tokenizer(prompt, truncation=True, max_length=longest).input_ids
            output = self._model.get_text_features(torch.tensor([ids], device=self.device))
            self._prompts[prompt] = output.pooler_output[0].cpu()
        return self._prompts[prompt]
