"""Measures how well images fit their prompts (CLIP score) and each other (SSIM, FID and KID)."""

from collections.abc import Iterable, Sequence
from functools import cache
from os import PathLike

import numpy as np
import torch
from PIL import Image
from skimage.metrics import structural_similarity

from evenhand.diffusion.image_encoders import ImageEncoder, unit_length
from evenhand.errors import EvenhandError

DINOV2 = "facebook/dinov2-small"

_KERNEL_ROWS = 1024


class Clip(ImageEncoder):
    def __init__(self, name: str | PathLike[str], device: torch.device | str | None = None) -> None:
        super().__init__(name, device, where="--clip FOLDER")
        if self.kind != "clip":
            raise EvenhandError(f"{name} is not a CLIP model, so it gives no CLIP score.")
        self._embed_prompt = cache(lambda prompt: self.text_features([prompt]))
        self._embed_prompt("")  # a missing tokenizer should show before any image is drawn

    def scores(self, images: Iterable[Image.Image], prompts: Sequence[str]) -> np.ndarray:
        """Return the CLIP scores: 100 times the cosine of image and prompt, and at least 0."""
        if not prompts:
            return np.empty(0)
        seen = unit_length(self.features(images))
        if len(seen) != len(prompts):
            raise ValueError(f"{len(seen)} images need as many prompts, not {len(prompts)}.")
        asked = unit_length(np.concatenate([self._embed_prompt(prompt) for prompt in prompts]))
        return np.asarray(100 * np.sum(seen * asked, axis=1, dtype=float).clip(min=0))


def ssim(a: Image.Image, b: Image.Image) -> float:
    """Return SSIM with the settings of Wang et al. (2004), averaged over red, green and blue."""
    if a.size != b.size or min(a.size) < 11:
        raise EvenhandError(
            f"SSIM needs images of one size, at least 11 px, but got {a.size} and {b.size}."
        )
    return float(
        structural_similarity(
            np.asarray(a.convert("RGB"), np.float32),
            np.asarray(b.convert("RGB"), np.float32),
            channel_axis=2,
            data_range=255,
            gaussian_weights=True,
            sigma=1.5,
            use_sample_covariance=False,
        )
    )


def frechet(x: np.ndarray, y: np.ndarray) -> float:
    """Return |μx − μy|² + tr(Σx + Σy − 2 √(Σx Σy)), which on Inception's features is FID.

    With Σx = AᵀA and Σy = BᵀB, tr √(Σx Σy) is the sum of the singular values of A Bᵀ. That takes
    no root of a singular matrix, and with few images A Bᵀ is small.
    """
    x, y = _checked(x), _checked(y)
    a, b = _covariance_factor(x), _covariance_factor(y)
    shift = x.mean(axis=0) - y.mean(axis=0)
    spread = np.sum(a**2) + np.sum(b**2) - 2 * np.linalg.norm(a @ b.T, "nuc")
    return max(0.0, float(shift @ shift + spread))


def _covariance_factor(x: np.ndarray) -> np.ndarray:
    centred = (x - x.mean(axis=0)) / np.sqrt(len(x) - 1)
    return np.asarray(np.linalg.qr(centred, mode="r") if len(x) > x.shape[1] else centred)


def kid(x: np.ndarray, y: np.ndarray, *, paired: bool = False) -> float:
    """Return the unbiased squared MMD with the kernel (x·y / d + 1)³. It can be below 0.

    `paired` says that x[i] and y[i] come from the same seed. Such pairs are more alike than
    independent images, and would pull the estimate down, so they are left out.
    """
    x, y = _checked(x), _checked(y)
    return _mean_kernel(x, x, True) + _mean_kernel(y, y, True) - 2 * _mean_kernel(x, y, paired)


def _mean_kernel(x: np.ndarray, y: np.ndarray, skip_diagonal: bool) -> float:
    def kernel(products: np.ndarray) -> float:
        return float(np.sum((products / x.shape[1] + 1) ** 3))

    total = sum(kernel(x[at : at + _KERNEL_ROWS] @ y.T) for at in range(0, len(x), _KERNEL_ROWS))
    if skip_diagonal:
        return (total - kernel(np.sum(x * y, axis=1))) / (len(x) * (len(x) - 1))
    return total / (len(x) * len(y))


def _checked(features: np.ndarray) -> np.ndarray:
    if len(features) < 2:
        raise EvenhandError("A distance between sets of images needs two or more in each.")
    return np.asarray(features, np.float64)
