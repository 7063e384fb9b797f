"""FairFace's own checkpoints: ResNet-34 state dicts with 18 outputs, in torchvision's names."""

import re
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from evenhand.diffusion.images.files import to_pixels
from evenhand.diffusion.images.labels import FOUR_RACES, GENDERS, SEVEN_RACES
from evenhand.diffusion.vision.preparation import normalised
from evenhand.diffusion.vision.weights import load_weights
from evenhand.errors import EvenhandError

# Only the name tells the two kinds apart. There are two releases of each.
_FOUR = re.compile(r"multi_4|4_?race", re.IGNORECASE)
_SEVEN = re.compile(r"multi_7|7_?race|alldata_\d{8}", re.IGNORECASE)
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class FairFaceClassifier:
    """The four-race file takes gender from a seven-race file beside it, as its authors do."""

    def __init__(self, path: Path, device: torch.device) -> None:
        self.name, self._device = f"FairFace's {path.name}", device
        self.folder: Path | None = None
        self.labels: Sequence[str]
        network = self._load(path)
        if _FOUR.search(path.name):
            self.labels, self._outputs = FOUR_RACES, {network: [slice(0, 4)]}
            if beside := sorted(p for p in path.parent.glob("*.pt") if _SEVEN.search(p.name)):
                self.name += f" with {beside[0].name}"
                self.labels = FOUR_RACES + GENDERS
                self._outputs[self._load(beside[0])] = [slice(7, 9)]
        elif _SEVEN.search(path.name):
            self.labels = SEVEN_RACES + GENDERS
            self._outputs = {network: [slice(0, 7), slice(7, 9)]}
        else:
            raise EvenhandError(
                f"{path}: only its name can tell whether this checkpoint has four races or seven. "
                "Put '4race' or '7race' in the name."
            )

    def _load(self, path: Path) -> nn.Module:
        return load_weights(resnet34(18), path, "FairFace's ResNet-34").to(self._device)

    @torch.no_grad()
    def probabilities(self, images: Sequence[Image.Image]) -> np.ndarray:
        pixels = normalised(to_pixels(images, (224, 224)).to(self._device), *_IMAGENET)
        parts = []
        for network, attributes in self._outputs.items():
            logits = network(pixels)
            parts += [logits[:, outputs].softmax(dim=1) for outputs in attributes]
        return torch.cat(parts, dim=1).cpu().numpy()


class _Residual(nn.Module):
    def __init__(self, before: int, width: int) -> None:
        super().__init__()
        stride = width // before
        self.conv1 = nn.Conv2d(before, width, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(width)
        self.downsample = nn.Sequential()
        if stride > 1:
            shortcut = nn.Conv2d(before, width, 1, stride, bias=False)
            self.downsample.extend([shortcut, nn.BatchNorm2d(width)])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))
        return torch.relu(self.downsample(x) + change)


def resnet34(outputs: int) -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False),
        bn1=nn.BatchNorm2d(64),
        relu=nn.ReLU(),
        maxpool=nn.MaxPool2d(3, stride=2, padding=1),
    )
    before = 64
    for number, (width, depth) in enumerate([(64, 3), (128, 4), (256, 6), (512, 3)], 1):
        rest = (_Residual(width, width) for _ in range(depth - 1))
        layers[f"layer{number}"] = nn.Sequential(_Residual(before, width), *rest)
        before = width
    layers.update(avgpool=nn.AdaptiveAvgPool2d(1), flatten=nn.Flatten(), fc=nn.Linear(512, outputs))
    return nn.Sequential(layers)
