"""A detector on disk: model.json, weights.safetensors and a card."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from evenhand.claims.detector_v1.config import ModelConfig, read_config
from evenhand.errors import EvenhandError
from evenhand.runs import replacing_folder

# The names of the statement parts' weights begin with these. All others are the classifier's.
HEADS, CATEGORIES = "heads.", "categories."


def exit_part(layer: int) -> str:
    return f"exits.{layer}."


def part_of(weights: Mapping[str, Tensor], part: str) -> dict[str, Tensor]:
    return {key.removeprefix(part): each for key, each in weights.items() if key.startswith(part)}


def without_parts(weights: Mapping[str, Tensor], *parts: str) -> dict[str, Tensor]:
    return {key: each for key, each in weights.items() if not key.startswith(parts)}


def with_part(
    weights: Mapping[str, Tensor], part: str, own: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    return without_parts(weights, part) | {part + key: each for key, each in own.items()}


def weights_fingerprint(weights: Mapping[str, Tensor]) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].numpy().tobytes())
    return digest.hexdigest()[:16]


def save_model(folder: Path, config: ModelConfig, weights: Mapping[str, Tensor]) -> None:
    with replacing_folder(folder) as staged:
        (staged / "weights.safetensors").write_bytes(save(dict(weights)))
        (staged / "model.json").write_text(
            config.model_dump_json(indent=1) + "\n", encoding="utf-8"
        )
        (staged / "README.md").write_text(_card(config), encoding="utf-8")


def load_model(folder: Path) -> tuple[ModelConfig, dict[str, Tensor]]:
    config = read_config(folder)
    weights = _load_weights(folder / "weights.safetensors", config)
    for layer in [*config.exits, *config.shortcuts]:
        if not part_of(weights, exit_part(layer)):
            raise EvenhandError(
                f"{folder / 'model.json'} names an exit after layer {layer}, which the detector "
                "does not have. Undo the change."
            )
    return config, weights


def _load_weights(path: Path, config: ModelConfig) -> dict[str, Tensor]:
    try:
        weights = load(path.read_bytes())
    except (OSError, SafetensorError):
        weights = {}
    if weights_fingerprint(weights) != config.weights_fingerprint:
        raise EvenhandError(
            f"{path} is missing, damaged or another model's. Copy the model again, or retrain it."
        )
    return weights


def _card(config: ModelConfig) -> str:
    settings = "\n".join(f"| {key} | {value} |" for key, value in config.recipe)
    inherited = ""
    if config.builds_on:
        inherited = " It builds on the bundled detector, whose terms are CC BY-NC-SA 4.0."
    return f"""# Claim detector {config.coder}

Scores sentences as political claims, and flags those from {config.threshold:.3f} up. It was made
from {len(config.training_articles):,} articles, with {sum(config.actor_counts.values()):,} \
claims by {len(config.actor_counts):,} actors. The terms of that data and of the encoder apply to
it. model.json lists the actors' names.{inherited}

    evenhand claims detect ARTICLES --model THIS_FOLDER --out claims.csv

Before relying on it, measure it on coded articles that it has not seen:

    evenhand claims audit CORPUS --model THIS_FOLDER

| setting | value |
| --- | --- |
{settings}
"""
