"""What every attribute classifier offers, and those in the hub's format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageClassification

from evenhand.diffusion.vision.preparation import load_processor
from evenhand.hub import load_whole


class Classifier(Protocol):
    name: str
    labels: Sequence[str]  # of all attributes; one may be joint, such as "woman, light"
    folder: Path | None  # where confusion.json would be

    def probabilities(self, images: Sequence[Image.Image]) -> np.ndarray:
        """[image, label]. Those of each attribute sum to 1."""


class HubClassifier:
    def __init__(self, name: str, device: torch.device) -> None:
        where = "--classifier FOLDER"
        self._model = load_whole(
            AutoModelForImageClassification, name, where=where, dtype=torch.float32
        ).to(device)
        self._processor = load_processor(name, where)
        self.folder = Path(name) if Path(name).is_dir() else None
        self.name = self.folder.resolve().name if self.folder else name
        self.labels: Sequence[str] = [
            label for _, label in sorted(self._model.config.id2label.items())
        ]

    @torch.no_grad()
    def probabilities(self, images: Sequence[Image.Image]) -> np.ndarray:
        inputs = self._processor(list(images), return_tensors="pt").to(self._model.device)
        return np.asarray(self._model(**inputs).logits.softmax(dim=1).cpu())
