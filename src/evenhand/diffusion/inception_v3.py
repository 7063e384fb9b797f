"""Computes the features that FID and KID are defined on. Other weights give other figures.

The network is TensorFlow's graph of 2015-12-05, with the names of torch-fidelity's port. Its
weights are downloaded, unless the variable EVENHAND_INCEPTION names their file.
"""

import os
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from http.client import HTTPException
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import is_offline_mode
from PIL import Image
from torch import nn
from torch.nn import functional

from evenhand.device import pick_device
from evenhand.diffusion.image_encoders import load_weights
from evenhand.diffusion.images import batches, to_pixels
from evenhand.errors import EvenhandError

URL = (
    "https://github.com/toshas/torch-fidelity/releases/download/v0.2.0/"
    "weights-inception-2015-12-05-6726825d.pth"
)
_SIZE = 299

Pool = Callable[[torch.Tensor], torch.Tensor]
Kernel = int | tuple[int, int]
# A convolution is its width and kernel. A list of them forks, and joins their outputs.
Conv = tuple[int, Kernel]
Branch = Sequence[Conv | list[Conv]]

_AVERAGE = partial(
    functional.avg_pool2d, kernel_size=3, stride=1, padding=1, count_include_pad=False
)
_MAXIMUM = partial(functional.max_pool2d, kernel_size=3, stride=1, padding=1)
_ROW, _COLUMN = (1, 7), (7, 1)
_FORK: list[Conv] = [(384, (1, 3)), (384, (3, 1))]


class Inception:
    def __init__(self, device: torch.device | str | None = None) -> None:
        self.device = torch.device(device) if device else pick_device()
        path = Path(os.environ.get("EVENHAND_INCEPTION") or _downloaded())
        if not path.is_file():
            raise EvenhandError(f"EVENHAND_INCEPTION names {path}, but there is no such file.")
        network = build_network()
        load_weights(network, path, "torch-fidelity's Inception v3")
        self._network = network[:-1].to(self.device)

    @torch.no_grad()
    def features(self, images: Iterable[Image.Image]) -> np.ndarray:
        """Return the images' features, as [n, 2048]."""
        rows = []
        for batch in batches(images):
            levels = [resize_as_tensorflow(to_pixels([image]) * 255, _SIZE) for image in batch]
            rows.append(self._network((torch.cat(levels).to(self.device) - 128) / 128).cpu())
        return torch.cat(rows).numpy()


def resize_as_tensorflow(pixels: torch.Tensor, size: int) -> torch.Tensor:
    """Resize bilinearly as TensorFlow 1 does: no antialiasing, no half-pixel shift."""
    for axis, shape in (3, (size,)), (2, (size, 1)):
        length = pixels.shape[axis]
        places = torch.arange(size) * (length / size)
        low = places.long()
        high = (low + 1).clamp(max=length - 1)
        share = (places - low).view(shape)
        pixels = pixels.index_select(axis, low).lerp(pixels.index_select(axis, high), share)
    return pixels


def _downloaded() -> Path:
    """Return the weights' file, kept where torch-fidelity keeps it so that one copy serves both."""
    path = Path(torch.hub.get_dir()) / "checkpoints" / URL.rpartition("/")[2]
    if path.is_file():
        return path
    try:
        if is_offline_mode():
            raise OSError("HF_HUB_OFFLINE is set")
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.hub.download_url_to_file(URL, str(path), hash_prefix=path.stem.rpartition("-")[2])
    except (OSError, HTTPException, RuntimeError) as error:
        raise EvenhandError(
            f"Inception's weights could not be downloaded ({error}). Get {URL} on another "
            "machine, and set the variable EVENHAND_INCEPTION to the file."
        ) from error
    return path


def _unit(before: int, width: int, kernel: Kernel, stride: int = 1, pad: bool = True) -> nn.Module:
    padding = "same" if pad and stride == 1 else "valid"
    conv = nn.Conv2d(before, width, kernel, stride, padding, bias=False)
    return nn.Sequential(OrderedDict(conv=conv, bn=nn.BatchNorm2d(width, 0.001), relu=nn.ReLU()))


class _Mixed(nn.Module):
    """Runs branches side by side. Without `pool`, it halves the image and passes its maxima on."""

    def __init__(self, before: int, pool: Pool | None, **branches: Branch) -> None:
        super().__init__()
        self._pool = pool
        self._names = {name: self._add(name, steps, before) for name, steps in branches.items()}

    def _add(self, branch: str, steps: Branch, before: int) -> list[list[str]]:
        names = []
        for number, step in enumerate(steps, 1):
            name = f"{branch}_{number}" if len(steps) > 1 else branch
            layers = (
                {name: step}
                if isinstance(step, tuple)
                else {f"{name}a": step[0], f"{name}b": step[1]}
            )
            stride = 2 if self._pool is None and number == len(steps) else 1
            for key, (width, kernel) in layers.items():
                self.add_module(key, _unit(before, width, kernel, stride))
            names.append(list(layers))
            before = width
        return names

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        outputs = []
        for branch, steps in self._names.items():
            y = self._pool(x) if self._pool and branch == "branch_pool" else x
            for names in steps:
                y = torch.cat([self.get_submodule(name)(y) for name in names], dim=1)
            outputs.append(y)
        if self._pool is None:
            outputs.append(functional.max_pool2d(x, 3, stride=2))
        return torch.cat(outputs, dim=1)


def _at_35(before: int, pooled: int) -> _Mixed:
    return _Mixed(
        before,
        _AVERAGE,
        branch1x1=[(64, 1)],
        branch5x5=[(48, 1), (64, 5)],
        branch3x3dbl=[(64, 1), (96, 3), (96, 3)],
        branch_pool=[(pooled, 1)],
    )


def _at_17(width: int) -> _Mixed:
    return _Mixed(
        768,
        _AVERAGE,
        branch1x1=[(192, 1)],
        branch7x7=[(width, 1), (width, _ROW), (192, _COLUMN)],
        branch7x7dbl=[(width, 1), (width, _COLUMN), (width, _ROW), (width, _COLUMN), (192, _ROW)],
        branch_pool=[(192, 1)],
    )


def _at_8(before: int, pool: Pool) -> _Mixed:
    return _Mixed(
        before,
        pool,
        branch1x1=[(320, 1)],
        branch3x3=[(384, 1), _FORK],
        branch3x3dbl=[(448, 1), (384, 3), _FORK],
        branch_pool=[(192, 1)],
    )


def build_network() -> nn.Sequential:
    """Return the network. Its last layer is in the checkpoint; FID takes that layer's input."""
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        Conv2d_1a_3x3=_unit(3, 32, 3, stride=2),
        Conv2d_2a_3x3=_unit(32, 32, 3, pad=False),
        Conv2d_2b_3x3=_unit(32, 64, 3),
        MaxPool_1=nn.MaxPool2d(3, stride=2),
        Conv2d_3b_1x1=_unit(64, 80, 1),
        Conv2d_4a_3x3=_unit(80, 192, 3, pad=False),
        MaxPool_2=nn.MaxPool2d(3, stride=2),
        Mixed_5b=_at_35(192, 32),
        Mixed_5c=_at_35(256, 64),
        Mixed_5d=_at_35(288, 64),
        Mixed_6a=_Mixed(288, None, branch3x3=[(384, 3)], branch3x3dbl=[(64, 1), (96, 3), (96, 3)]),
        Mixed_6b=_at_17(128),
        Mixed_6c=_at_17(160),
        Mixed_6d=_at_17(160),
        Mixed_6e=_at_17(192),
        Mixed_7a=_Mixed(
            768,
            None,
            branch3x3=[(192, 1), (320, 3)],
            branch7x7x3=[(192, 1), (192, _ROW), (192, _COLUMN), (192, 3)],
        ),
        Mixed_7b=_at_8(1280, _AVERAGE),
        Mixed_7c=_at_8(2048, _MAXIMUM),  # not the published architecture, but what FID rests on
        AvgPool=nn.AdaptiveAvgPool2d(1),
        flatten=nn.Flatten(),
        fc=nn.Linear(2048, 1008),
    )
    return nn.Sequential(layers)
