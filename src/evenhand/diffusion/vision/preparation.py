"""Prepare images as a pretrained model expects them, in torch so that gradients pass."""

from typing import Any

import torch
from PIL import Image
from torch.nn import functional
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from evenhand.hub import load_pretrained


def load_processor(name: str, where: str) -> Any:
    """Pillow's backend gives the same pixels whether or not torchvision is installed."""
    return load_pretrained(AutoImageProcessor, name, where=where, backend="pil")


def prepare(pixels: torch.Tensor, processor: Any) -> torch.Tensor:
    """What `processor` would make of these pixels, which run from 0 to 1."""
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
