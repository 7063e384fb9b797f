"""How good images are, and how far they lie from others.

Each model raises EvenhandError at once when its weights can't be had, and none stands in for
another. `Inception` and `ImageEncoder` give the `features` that `frechet` and `kid` compare.
Inception's weights are downloaded, unless the variable EVENHAND_INCEPTION names their file.
"""

from evenhand.diffusion.quality.clip import Clip
from evenhand.diffusion.quality.distances import frechet, kid, ssim
from evenhand.diffusion.quality.inception import Inception
from evenhand.diffusion.vision.encoders import ImageEncoder

DINOV2 = "facebook/dinov2-small"

__all__ = ["DINOV2", "Clip", "ImageEncoder", "Inception", "frechet", "kid", "ssim"]
