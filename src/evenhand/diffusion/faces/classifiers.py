"""Loads attribute classifiers: linear heads, hub models, and FairFace's own ResNet-34 files."""

import re
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, Self

import numpy as np
import pydantic
import torch
from PIL import Image
from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save
from scipy.special import softmax
from torch import nn
from transformers import AutoModelForImageClassification

from evenhand import bundled
from evenhand.diffusion import image_encoders
from evenhand.diffusion.dataset import FOUR_RACES, GENDERS, SEVEN_RACES
from evenhand.diffusion.image_encoders import ImageEncoder, unit_length
from evenhand.diffusion.images import to_pixels
from evenhand.errors import EvenhandError, describe_invalid
from evenhand.hub import load_whole

BUNDLED = bundled.FOLDER / "faces"
HEAD_CONFIG, _WEIGHTS = "classifier.json", "head.safetensors"

_CONFUSIONS = "confusion.json"

# Only the name tells the two kinds apart. There are two releases of each.
_FOUR = re.compile(r"multi_4|4_?race", re.IGNORECASE)
_SEVEN = re.compile(r"multi_7|7_?race|alldata_\d{8}", re.IGNORECASE)
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class AttributeClassifier(Protocol):
    """An attribute classifier gives the probability of each of its labels for a face."""

    name: str
    labels: Sequence[str]  # of all attributes; one may be joint, such as "woman, light"
    folder: Path | None  # where confusion.json would be

    def probabilities(self, images: Sequence[Image.Image]) -> np.ndarray:
        """Return them by [image, label]. Those of each attribute sum to 1."""


class HubClassifier:
    def __init__(self, name: str, device: torch.device) -> None:
        where = "--classifier FOLDER"
        self._model = load_whole(
            AutoModelForImageClassification, name, where=where, dtype=torch.float32
        ).to(device)
        self._processor = image_encoders.load_processor(name, where)
        self.folder = Path(name) if Path(name).is_dir() else None
        self.name = self.folder.resolve().name if self.folder else name
        self.labels: Sequence[str] = [
            label for _, label in sorted(self._model.config.id2label.items())
        ]

    @torch.no_grad()
    def probabilities(self, images: Sequence[Image.Image]) -> np.ndarray:
        inputs = self._processor(list(images), return_tensors="pt").to(self._model.device)
        return np.asarray(self._model(**inputs).logits.softmax(dim=1).cpu())


class HeadConfig(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    image_encoder: str  # a hub name, or a folder, which may be relative to the classifier's
    attributes: dict[str, list[str]]


@dataclass(frozen=True)
class LinearHead:
    weight: np.ndarray  # [value, feature], for features of length 1
    bias: np.ndarray

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(softmax(unit_length(features) @ self.weight.T + self.bias, axis=1))


def save_heads(heads: Mapping[str, LinearHead], settings: HeadConfig, folder: Path) -> None:
    tensors = {
        f"{name}.{part}": np.ascontiguousarray(values, np.float16)
        for name, head in heads.items()
        for part, values in vars(head).items()
    }
    (folder / _WEIGHTS).write_bytes(save(tensors))
    (folder / HEAD_CONFIG).write_text(settings.model_dump_json(indent=2) + "\n", encoding="utf-8")


def _read_config(path: Path) -> HeadConfig:
    try:
        return HeadConfig.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise EvenhandError(
            f"{path}: {describe_invalid(error)}. If a newer Evenhand made it, upgrade."
        ) from None


def _read_heads(path: Path, settings: HeadConfig) -> list[LinearHead]:
    try:
        tensors = load(path.read_bytes())
        heads = [
            LinearHead(tensors[f"{n}.weight"], tensors[f"{n}.bias"]) for n in settings.attributes
        ]
        if [len(head.bias) for head in heads] == list(map(len, settings.attributes.values())):
            return heads
    except (OSError, SafetensorError, KeyError):
        pass
    raise EvenhandError(
        f"{path} is missing, damaged or unlike {HEAD_CONFIG}. Copy the folder again."
    )


class HeadClassifier:
    """Runs what `train-classifier` stores: a linear head for each attribute on a backbone."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        settings = _read_config(folder / HEAD_CONFIG)
        self._heads = _read_heads(folder / _WEIGHTS, settings)
        self.folder: Path | None = folder
        self.labels: Sequence[str] = [v for values in settings.attributes.values() for v in values]
        own_name = "Evenhand's classifier" if folder == BUNDLED else folder.resolve().name
        self.name = f"{own_name} (a head on {Path(settings.image_encoder).name})"
        beside = folder / settings.image_encoder
        where = f'as "image_encoder" in a copy of {folder / HEAD_CONFIG}, then --classifier FOLDER'
        self._backbone = ImageEncoder(
            beside if beside.is_dir() else settings.image_encoder, device, where
        )

    def probabilities(self, images: Sequence[Image.Image]) -> np.ndarray:
        features = self._backbone.features(images)
        if features.shape[1] != self._heads[0].weight.shape[1]:
            raise EvenhandError(f"{self.name} was trained on another backbone. Train it again.")
        return np.hstack([head.probabilities(features) for head in self._heads])


class Confusion(BaseModel):
    """Counts how often a classifier gives each value for each true one (confusion.json)."""

    values: list[str]
    counts: list[list[NonNegativeInt]]  # [true, predicted]

    @pydantic.model_validator(mode="after")
    def _is_square(self) -> Self:
        if {len(self.counts), *map(len, self.counts)} != {len(self.values)}:
            raise ValueError("counts needs a row and a column for each value")
        return self


_BY_ATTRIBUTE = TypeAdapter(dict[str, Confusion])


def read_confusions(folder: Path | None) -> dict[str, Confusion]:
    if folder is None or not (path := folder / _CONFUSIONS).exists():
        return {}
    try:
        return _BY_ATTRIBUTE.validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise EvenhandError(f"{path}: {describe_invalid(error)}. Mend or remove it.") from None


def write_confusions(confusions: dict[str, Confusion], folder: Path) -> None:
    (folder / _CONFUSIONS).write_bytes(_BY_ATTRIBUTE.dump_json(confusions) + b"\n")


class FairFaceClassifier:
    """Runs FairFace's own ResNet-34 checkpoints, which have 18 outputs.

    The four-race file takes gender from a seven-race file beside it, as its authors do.
    """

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
        return image_encoders.load_weights(resnet34(18), path, "FairFace's ResNet-34").to(
            self._device
        )

    @torch.no_grad()
    def probabilities(self, images: Sequence[Image.Image]) -> np.ndarray:
        pixels = image_encoders.normalised(
            to_pixels(images, (224, 224)).to(self._device), *_IMAGENET
        )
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


def load_classifier(name: str, device: torch.device) -> AttributeClassifier:
    path = BUNDLED if name == "default" else Path(name)
    if (path / HEAD_CONFIG).is_file():
        return HeadClassifier(path, device)
    if path.is_file() or path.suffix in (".pt", ".pth"):
        return FairFaceClassifier(path, device)
    return HubClassifier(name, device)
