"""A detector on disk, in any format: model.json, weights.safetensors and a card.

Importing this module doesn't load torch.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from evenhand.errors import EvenhandError, describe_invalid
from evenhand.runs import replacing_folder

if TYPE_CHECKING:
    from torch import Tensor

Weights = Mapping[str, "Tensor"]
Config = TypeVar("Config", bound=BaseModel)

# The names of the statement parts' weights begin with these. All others are the classifier's.
HEADS, CATEGORIES = "heads.", "categories."


class CategoryConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    embedder: str
    codes: list[str]
    parents: dict[str, str]  # a subcategory's major category
    threshold: float

    def majors(self) -> dict[str, str]:
        return {code: self.parents.get(code, code) for code in self.codes}


def read_config(folder: Path, formats: Mapping[int, type[Config]]) -> Config:
    record = folder / "model.json"
    if not record.is_file():
        raise EvenhandError(
            f"{folder} is not a detector: it has no model.json. Give --model the folder that "
            "`evenhand claims train` wrote, or leave it out for the bundled one."
        )
    try:
        fields: dict[str, Any] = json.loads(record.read_text(encoding="utf-8"))
        if (version := fields["format_version"]) not in formats:
            raise EvenhandError(
                f"{record} has format_version {version!r}, and this release reads up to "
                f"{max(formats)}. Upgrade Evenhand."
            )
        return formats[version].model_validate(fields)
    except ValidationError as error:
        raise EvenhandError(
            f"{record}: {describe_invalid(error)}. Undo the change, or upgrade Evenhand if a newer "
            "release wrote it."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise EvenhandError(f"{record} is damaged. Copy the model again, or retrain it.") from None


def load_weights(folder: Path, fingerprint: str) -> dict[str, "Tensor"]:
    from safetensors import SafetensorError
    from safetensors.torch import load

    path = folder / "weights.safetensors"
    try:
        weights = load(path.read_bytes())
    except (OSError, SafetensorError):
        weights = {}
    if weights_fingerprint(weights) != fingerprint:
        raise EvenhandError(
            f"{path} is missing, damaged or another model's. Copy the model again, or retrain it."
        )
    return weights


def save_model(folder: Path, config: Any, weights: Weights) -> None:
    from safetensors.torch import save

    with replacing_folder(folder) as staged:
        (staged / "weights.safetensors").write_bytes(save(dict(weights)))
        (staged / "model.json").write_text(
            config.model_dump_json(indent=1) + "\n", encoding="utf-8"
        )
        (staged / "README.md").write_text(_card(config), encoding="utf-8")


def weights_fingerprint(weights: Weights) -> str:
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].numpy().tobytes())
    return digest.hexdigest()[:16]


def part_of(weights: Weights, part: str) -> dict[str, "Tensor"]:
    return {key.removeprefix(part): each for key, each in weights.items() if key.startswith(part)}


def without_parts(weights: Weights, *parts: str) -> dict[str, "Tensor"]:
    return {key: each for key, each in weights.items() if not key.startswith(parts)}


def with_part(weights: Weights, part: str, own: Weights) -> dict[str, "Tensor"]:
    return without_parts(weights, part) | {part + key: each for key, each in own.items()}


def _card(config: Any) -> str:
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
