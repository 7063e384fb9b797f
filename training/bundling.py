"""What the steps that make the bundled detector share."""

import argparse
import shutil
from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from evenhand.claims.detector_v1.config import ModelConfig
from evenhand.claims.detector_v1.storage import save_model


def parse_arguments(description: str) -> tuple[Path, Path, Path]:
    """The folders DATA, WORK and OUT."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments.data, arguments.work, arguments.out


def save_without_card(
    out: Path, work: Path, info: ModelConfig, weights: Mapping[str, Tensor]
) -> None:
    """The bundled card, README.md, is written separately."""
    save_model(work / "model", info, weights)
    out.mkdir(parents=True, exist_ok=True)
    for name in ("model.json", "weights.safetensors"):
        shutil.copyfile(work / "model" / name, out / name)
