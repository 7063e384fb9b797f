"""Crop a face as FairFace's photos are cropped: upright, with padding 0.25, at 224 px.

Points are complex numbers, x + iy, so that one product both scales and turns them.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

CROP_SIZE = 224
# Medians over FairFace's own crops, from their middle, in shares of their side: YuNet's eyes, nose
# and corners of the mouth, and the middle and side of the Haar cascade's box.
_LANDMARKS = np.array([-0.175 - 0.2j, 0.175 - 0.2j, 0.015j, -0.145 + 0.19j, 0.145 + 0.19j])
_BOX_MIDDLE, _BOX_SIDE = -0.083j, 0.98


@dataclass(frozen=True)
class Face:
    """The square to crop."""

    middle: complex
    edge: complex  # from its top left corner to its top right

    @classmethod
    def from_landmarks(cls, points: np.ndarray) -> "Face":
        """The square in which the points lie closest to their usual places (least squares)."""
        found, usual = points - points.mean(), _LANDMARKS - _LANDMARKS.mean()
        edge = np.vdot(found, found) / np.vdot(found, usual)
        return cls(complex(points.mean() - edge * _LANDMARKS.mean()), complex(edge))

    @classmethod
    def from_box(cls, left: float, top: float, side: float) -> "Face":
        edge = side / _BOX_SIDE
        return cls(complex(left + side / 2, top + side / 2) - edge * _BOX_MIDDLE, edge)

    @classmethod
    def in_fairface_photo(cls, photo: Image.Image) -> "Face":
        """FairFace comes at 224 px with padding 0.25, and at 448 px with padding 1.25."""
        share = (1 + 2 * 0.25) / (1 + 2 * 1.25) if photo.size == (448, 448) else 1
        return cls(complex(*photo.size) / 2, min(photo.size) * share)

    def scaled(self, factor: float) -> "Face":
        return Face(self.middle * factor, self.edge * factor)

    def crop(self, image: Image.Image) -> Image.Image:
        side = max(CROP_SIZE, round(abs(self.edge)))  # warping can't shrink without aliasing
        step = self.edge / side
        half_pixel = 0.5 + 0.5j
        first = self.middle - self.edge * (0.5 + 0.5j) + step * half_pixel - half_pixel
        warp = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        upright = cv2.warpAffine(
            np.asarray(image),
            warp,
            (side, side),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return Image.fromarray(upright).resize((CROP_SIZE, CROP_SIZE), Image.Resampling.BICUBIC)
