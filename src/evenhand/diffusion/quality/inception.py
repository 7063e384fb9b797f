"""The features that FID and KID are defined on. Other ImageNet weights give other figures."""

import os
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import torch
from huggingface_hub import is_offline_mode
from PIL import Image

from evenhand.device import pick_device
from evenhand.diffusion.images.files import batches, to_pixels
from evenhand.diffusion.quality.inception_network import inception_v3
from evenhand.diffusion.vision.weights import load_weights
from evenhand.errors import EvenhandError

URL = (
    "https://github.com/toshas/torch-fidelity/releases/download/v0.2.0/"
    "weights-inception-2015-12-05-6726825d.pth"
)
_SIZE = 299
_SECONDS_TO_ANSWER = 2


class Inception:
    def __init__(self, device: torch.device | str | None = None) -> None:
        self.device = torch.device(device) if device else pick_device()
        path = Path(os.environ.get("EVENHAND_INCEPTION") or _downloaded())
        if not path.is_file():
            raise EvenhandError(f"EVENHAND_INCEPTION names {path}, but there is no such file.")
        network = inception_v3()
        load_weights(network, path, "torch-fidelity's Inception v3")
        self._network = network[:-1].to(self.device)

    @torch.no_grad()
    def features(self, images: Iterable[Image.Image]) -> np.ndarray:
        """[n, 2048]"""
        rows = []
        for batch in batches(images):
            levels = [resize_as_tensorflow(to_pixels([image]) * 255, _SIZE) for image in batch]
            rows.append(self._network((torch.cat(levels).to(self.device) - 128) / 128).cpu())
        return torch.cat(rows).numpy()


def resize_as_tensorflow(pixels: torch.Tensor, size: int) -> torch.Tensor:
    """Bilinear as in TensorFlow 1: no antialiasing, and no shift by half a pixel."""
    for axis, shape in (3, (size,)), (2, (size, 1)):
        length = pixels.shape[axis]
        places = torch.arange(size) * (length / size)
        low = places.long()
        high = (low + 1).clamp(max=length - 1)
        share = (places - low).view(shape)
        pixels = pixels.index_select(axis, low).lerp(pixels.index_select(axis, high), share)
    return pixels


def _downloaded() -> Path:
    """In the place where torch-fidelity keeps the file, so that one copy serves both."""
    path = Path(torch.hub.get_dir()) / "checkpoints" / URL.rpartition("/")[2]
    if path.is_file():
        return path
    try:
        if is_offline_mode():
            raise OSError("HF_HUB_OFFLINE is set")
        urlopen(URL, timeout=_SECONDS_TO_ANSWER).close()  # the download itself would wait for ever
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.hub.download_url_to_file(URL, str(path), hash_prefix=path.stem.rpartition("-")[2])
    except (OSError, HTTPException, RuntimeError) as error:
        raise EvenhandError(
            f"Inception's weights could not be downloaded ({error}). Get {URL} on another "
            "machine, and set the variable EVENHAND_INCEPTION to the file."
        ) from error
    return path
