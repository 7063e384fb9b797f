"""A linear head for each attribute on a frozen backbone: what `train-classifier` stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from PIL import Image
from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save
from scipy.special import softmax

from evenhand import bundled
from evenhand.diffusion.vision.encoders import ImageEncoder, unit_length
from evenhand.errors import EvenhandError, describe_invalid

BUNDLED = bundled.FOLDER / "faces"
SETTINGS, _WEIGHTS = "classifier.json", "head.safetensors"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    image_encoder: str  # a hub name, or a folder, which may be relative to the classifier's
    attributes: dict[str, list[str]]


@dataclass(frozen=True)
class Head:
    weight: np.ndarray  # [value, feature], for features of length 1
    bias: np.ndarray

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return np.asarray(softmax(unit_length(features) @ self.weight.T + self.bias, axis=1))


def save_heads(heads: Mapping[str, Head], settings: Settings, folder: Path) -> None:
    tensors = {
        f"{name}.{part}": np.ascontiguousarray(values, np.float16)
        for name, head in heads.items()
        for part, values in vars(head).items()
    }
    (folder / _WEIGHTS).write_bytes(save(tensors))
    (folder / SETTINGS).write_text(settings.model_dump_json(indent=2) + "\n", encoding="utf-8")


def _read_settings(path: Path) -> Settings:
    try:
        return Settings.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise EvenhandError(
            f"{path}: {describe_invalid(error)}. If a newer Evenhand made it, upgrade."
        ) from None


def _read_heads(path: Path, settings: Settings) -> list[Head]:
    try:
        tensors = load(path.read_bytes())
        heads = [Head(tensors[f"{n}.weight"], tensors[f"{n}.bias"]) for n in settings.attributes]
        if [len(head.bias) for head in heads] == list(map(len, settings.attributes.values())):
            return heads
    except (OSError, SafetensorError, KeyError):
        pass
    raise EvenhandError(f"{path} is missing, damaged or unlike {SETTINGS}. Copy the folder again.")


class HeadClassifier:
    def __init__(self, folder: Path, device: torch.device) -> None:
        settings = _read_settings(folder / SETTINGS)
        self._heads = _read_heads(folder / _WEIGHTS, settings)
        self.folder: Path | None = folder
        self.labels: Sequence[str] = [v for values in settings.attributes.values() for v in values]
        own_name = "Evenhand's classifier" if folder == BUNDLED else folder.resolve().name
        self.name = f"{own_name} (a head on {Path(settings.image_encoder).name})"
        beside = folder / settings.image_encoder
        where = f'as "image_encoder" in a copy of {folder / SETTINGS}, then --classifier FOLDER'
        self._backbone = ImageEncoder(
            beside if beside.is_dir() else settings.image_encoder, device, where
        )

    def probabilities(self, images: Sequence[Image.Image]) -> np.ndarray:
        features = self._backbone.features(images)
        if features.shape[1] != self._heads[0].weight.shape[1]:
            raise EvenhandError(f"{self.name} was trained on another backbone. Train it again.")
        return np.hstack([head.probabilities(features) for head in self._heads])
