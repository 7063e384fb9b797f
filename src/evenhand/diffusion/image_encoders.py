"""Loads the frozen image models that faces, metrics and pruning share, such as CLIP or DINOv2."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerFast
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from evenhand.device import pick_device
from evenhand.diffusion.images import batches
from evenhand.errors import EvenhandError
from evenhand.hub import lacks_words, load_pretrained, load_whole


class ImageEncoder:
    """An image encoder is a frozen CLIP, SigLIP, DINOv2 or the like: one vector an image."""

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
        """Return [n, features] for [n, 3, height, width] between 0 and 1. Gradients pass."""
        return self._pooled(prepare(pixels.to(self.device, torch.float32), self._processor))

    @torch.no_grad()
    def features(self, images: Iterable[Image.Image]) -> np.ndarray:
        """Return [n, features] for images of any size, prepared by the model's processor."""
        rows = [
            self._pooled(self._processor(batch, return_tensors="pt").pixel_values).cpu()
            for batch in batches(images)
        ]
        return torch.cat(rows).numpy()

    @torch.no_grad()
    def text_features(self, texts: Sequence[str]) -> np.ndarray:
        """Return [n, features] in the space of the images', if it `reads_text`."""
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
        if lacks_words(tokenizer):
            raise EvenhandError(f"{self.name} lacks its tokenizer. Copy the whole model's folder.")
        return tokenizer

    def _pooled(self, prepared: torch.Tensor) -> torch.Tensor:
        encode = getattr(self._model, "get_image_features", self._model)
        pooled: torch.Tensor = encode(pixel_values=prepared.to(self.device)).pooler_output
        return pooled.flatten(1)


def unit_length(features: np.ndarray) -> np.ndarray:
    return np.asarray(features / np.linalg.norm(features, axis=1, keepdims=True))


def load_processor(name: str, where: str) -> Any:
    """Return the model's processor, on Pillow, so that torchvision changes no pixel."""
    return load_pretrained(AutoImageProcessor, name, where=where, backend="pil")


def prepare(pixels: torch.Tensor, processor: Any) -> torch.Tensor:
    """Return what `processor` would make of these pixels (0 to 1), but so that gradients pass."""
    if processor.do_resize:
        mode = "bilinear" if processor.resample == Image.Resampling.BILINEAR else "bicubic"
        pixels = _resized(pixels, _size_for(pixels, processor.size), mode)
    if processor.do_center_crop:
        height, width = processor.crop_size["height"], processor.crop_size["width"]
        top, left = (pixels.shape[2] - height) // 2, (pixels.shape[3] - width) // 2
        pixels = pixels[:, :, top : top + height, left : left + width]
    if processor.do_normalize:
        pixels = normalised(pixels, processor.image_mean, processor.image_std)
    return pixels


def normalised(pixels: torch.Tensor, mean: Any, deviation: Any) -> torch.Tensor:
    mean, deviation = (pixels.new_tensor(each).view(-1, 1, 1) for each in (mean, deviation))
    result: torch.Tensor = (pixels - mean) / deviation
    return result


def _size_for(pixels: torch.Tensor, size: Any) -> tuple[int, int]:
    if not (edge := size.get("shortest_edge")):
        return size["height"], size["width"]
    height, width = pixels.shape[2:]
    return edge * height // min(height, width), edge * width // min(height, width)


def _resized(pixels: torch.Tensor, size: tuple[int, int], mode: str) -> torch.Tensor:
    if pixels.shape[2:] == size:
        return pixels
    # Not every version of Apple's backend has the antialiased kernels and their gradients.
    here = pixels.cpu() if pixels.device.type == "mps" else pixels
    resized: torch.Tensor = functional.interpolate(here, size, mode=mode, antialias=True)
    return resized.to(pixels.device)


def load_weights(network: nn.Module, path: Path, kind: str) -> nn.Module:
    """Return `network`, frozen, with every weight from a checkpoint whose code never runs."""
    if not path.is_file():
        raise EvenhandError(f"There is no file {path}. Give the checkpoint of {kind}.")
    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)
        network.load_state_dict({key.removeprefix("module."): weights[key] for key in weights})
    except OSError as error:
        raise EvenhandError(f"{path} can't be read: {error.strerror}. Copy it again.") from None
    except Exception:  # unpickling raises whatever a foreign file makes it run into
        raise EvenhandError(
            f"{path} is damaged, or holds something other than the weights of {kind}. "
            "Download it again."
        ) from None
    return network.eval().requires_grad_(False)
