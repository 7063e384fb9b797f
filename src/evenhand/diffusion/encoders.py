"""Frozen image encoders: CLIP, SigLIP, DINOv2 and others that pool an image into one vector."""

from collections.abc import Iterable
from os import PathLike, fspath

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel

from evenhand.device import pick_device
from evenhand.diffusion.images import batches
from evenhand.diffusion.preparation import load_processor, prepare
from evenhand.hub import load_whole


class ImageEncoder:
    def __init__(
        self,
        name: str | PathLike[str],
        device: torch.device | str | None = None,
        where: str = 'as "image_encoder" in the profile',
    ) -> None:
        self.name = fspath(name)
        self.device = torch.device(device) if device else pick_device()
        self._model = load_whole(AutoModel, self.name, where=where, dtype=torch.float32)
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

    def _pooled(self, prepared: torch.Tensor) -> torch.Tensor:
        encode = getattr(self._model, "get_image_features", self._model)
        pooled: torch.Tensor = encode(pixel_values=prepared.to(self.device)).pooler_output
        return pooled.flatten(1)
