"""Frozen image encoders: CLIP, SigLIP, DINOv2 and others that pool an image into one vector."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike, fspath
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerFast

from evenhand.device import pick_device
from evenhand.diffusion.images.files import batches
from evenhand.diffusion.vision.preparation import load_processor, prepare
from evenhand.errors import EvenhandError
from evenhand.hub import load_pretrained, load_whole


class ImageEncoder:
    def __init__(
        self,
        name: str | PathLike[str],
        device: torch.device | str | None = None,
        where: str = 'as "image_encoder" in the profile',
    ) -> None:
        self.name, self._where = fspath(name), where
        self.device = torch.device(device) if device else pick_device()
        self._model = load_whole(AutoModel, self.name, where=where, dtype=torch.float32)
        self.kind: str = self._model.config.model_type
        self.reads_text = self.kind in ("clip", "siglip")
        if not self.reads_text and self._model.main_input_name != "pixel_values":
            raise EvenhandError(f"{name} is no image encoder. Choose a CLIP, SigLIP or DINOv2.")
        self._model.requires_grad_(False).to(self.device)
        self._processor = load_processor(self.name, where)

    def embed(self, pixels: torch.Tensor) -> torch.Tensor:
        """[n, features] from [n, 3, height, width] between 0 and 1. Gradients pass."""
        return self._pooled(prepare(pixels.to(self.device, torch.float32), self._processor))

    @torch.no_grad()
    def features(self, images: Iterable[Image.Image]) -> np.ndarray:
        """[n, features] for images of any sizes, prepared by the model's own processor."""
        rows = [
            self._pooled(self._processor(batch, return_tensors="pt").pixel_values).cpu()
            for batch in batches(images)
        ]
        return torch.cat(rows).numpy()

    @torch.no_grad()
    def text_features(self, texts: Sequence[str]) -> np.ndarray:
        """[n, features], in the same space as those of images. Only if it `reads_text`."""
        length = self._model.config.text_config.max_position_embeddings
        padding = "max_length" if self.kind == "siglip" else False  # it pools at the last place
        rows = []
        for text in texts:
            ids = self._tokenizer(text, truncation=True, max_length=length, padding=padding)
            output = self._model.get_text_features(torch.tensor([ids.input_ids]).to(self.device))
            rows.append(output.pooler_output.cpu())
        return torch.cat(rows).numpy()

    @cached_property
    def _tokenizer(self) -> Any:
        # SigLIP's own class needs SentencePiece, but its tokenizer.json does not.
        kind = PreTrainedTokenizerFast if self.kind == "siglip" else AutoTokenizer
        tokenizer = load_pretrained(kind, self.name, where=self._where)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # it loads even without its files
            raise EvenhandError(f"{self.name} lacks its tokenizer. Copy the whole model's folder.")
        return tokenizer

    def _pooled(self, prepared: torch.Tensor) -> torch.Tensor:
        encode = getattr(self._model, "get_image_features", self._model)
        pooled: torch.Tensor = encode(pixel_values=prepared.to(self.device)).pooler_output
        return pooled.flatten(1)


def unit_length(features: np.ndarray) -> np.ndarray:
    return np.asarray(features / np.linalg.norm(features, axis=1, keepdims=True))
