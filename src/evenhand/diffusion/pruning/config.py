"""Holds the settings of gate fitting and repair."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from evenhand.errors import EvenhandError, describe_invalid

PAPER = {"gate_steps": 500, "gate_learning_rate": 1e-4, "penalty_ramp": 0} | dict.fromkeys(
    ("denoising_weight", "semantic_weight", "sparsity_weight", "count_weight"), 1
)
_LATENT_PIXELS_IN_A_BATCH = 4 * 64 * 64  # four of SD 1.5's images
_LARGEST_BATCH = 32
_REPAIR_SAMPLES = 12_800  # whatever the number of prompts, since all share one noise key
_OF_REPAIR = {"repair_steps", "repair_learning_rate", "repair_rank"}


class PruningConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    method: Literal["guarded", "fairprune"] = "guarded"
    seed: int = Field(default=0, ge=0)
    images_per_cell: PositiveInt = 2
    train_batch_size: PositiveInt | None = None

    gate_steps: PositiveInt = 200
    gate_learning_rate: float = Field(default=0.02, gt=0)
    gate_start: float = Field(default=0.9, ge=0, le=1)
    denoising_weight: float = Field(default=1, ge=0)
    semantic_weight: float = Field(default=0.1, ge=0)
    sparsity_weight: float = Field(default=0.02, ge=0)
    count_weight: float = Field(default=0.02, ge=0)
    penalty_ramp: float = Field(default=2, ge=0)

    repair_steps: PositiveInt | None = None
    repair_learning_rate: float | None = Field(default=None, gt=0)
    repair_rank: PositiveInt = 16

    def batch(self, latent_size: tuple[int, int]) -> int:
        fitting = _LATENT_PIXELS_IN_A_BATCH // (latent_size[0] * latent_size[1])
        return self.train_batch_size or min(max(fitting, 1), _LARGEST_BATCH)

    def steps_of_repair(self, latent_size: tuple[int, int]) -> int:
        return self.repair_steps or math.ceil(_REPAIR_SAMPLES / self.batch(latent_size))

    def for_gates(self) -> dict[str, Any]:
        return self.model_dump(exclude={"method", "train_batch_size", *_OF_REPAIR})

    def for_repair(self, latent_size: tuple[int, int]) -> dict[str, Any]:
        steps = {"repair_steps": self.steps_of_repair(latent_size)}
        return self.model_dump(include=_OF_REPAIR) | steps

    def as_used(self, latent_size: tuple[int, int]) -> dict[str, Any]:
        repair = self.for_repair(latent_size) if self.method == "guarded" else {}
        return self.for_gates() | repair | {"train_batch_size": self.batch(latent_size)}


def make_config(settings: Mapping[str, Any]) -> PruningConfig:
    """Return the config among a user's settings, which take precedence over a preset."""
    given = {k: v for k, v in settings.items() if k in PruningConfig.model_fields and v is not None}
    preset = {"method": "fairprune", **PAPER} if settings.get("preset") == "paper" else {}
    try:
        return PruningConfig.model_validate(preset | given)
    except ValidationError as error:
        raise EvenhandError(f"In the settings given, {describe_invalid(error)}.") from None
