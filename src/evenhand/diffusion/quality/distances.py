"""Likeness of two images, and distances between two sets of features, each [image, feature]."""

import numpy as np
from PIL import Image
from skimage.metrics import structural_similarity

from evenhand.errors import EvenhandError

_KERNEL_ROWS = 1024


def ssim(a: Image.Image, b: Image.Image) -> float:
    """With the settings of Wang et al. (2004), and averaged over red, green and blue."""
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
    """|μx − μy|² + tr(Σx + Σy − 2 √(Σx Σy)). On Inception's features this is FID.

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
    """The unbiased squared MMD with the kernel (x·y / d + 1)³, over all images. It can be below 0.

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
