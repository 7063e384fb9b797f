"""A plan (plan.json) records which blocks a model lost, what it reuses across steps, and why."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from safetensors import SafetensorError, safe_open

from evenhand.diffusion.models.caching import StepCache
from evenhand.diffusion.models.families import Pipeline
from evenhand.diffusion.models.folders import source_path
from evenhand.errors import EvenhandError, describe_invalid

PLAN = "plan.json"
METADATA_KEY = "evenhand.plan"  # in a single file


class Trial(BaseModel):
    """A trial is one way to an image's budget, as it was measured before any repair."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    removed: list[str]
    cache: StepCache
    speedup: float  # as the times of the denoiser's parts add up
    harm: float  # the mean RMSE between its images and the base's, on pixels from 0 to 1


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Literal[2] = 2
    base: str
    method: str
    removed: list[str]
    cache: StepCache | None = None
    trials: list[Trial] = []
    settings: dict[str, Any] = {}
    budget: dict[str, Any] | str | None = None
    decided: bool = True  # whether the gates themselves ended on the right side of the threshold
    ranking: dict[str, float] = {}  # each block's gate, summed over the steps
    curves: dict[str, list[float]] = {}  # each block's gate at `curve_steps`
    curve_steps: list[int] = []
    repair: str | None = None  # a LoRA file, which is merged into the exports already
    guard: Literal["passed", "failed", "inconclusive"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _upgrade(cls, data: Any) -> Any:
        """Read version 1, which had no cache and no trials."""
        old = isinstance(data, dict) and data.get("format_version") == 1
        return data | {"format_version": 2} if old else data


def read_plan(path: Path) -> Plan | None:
    """Return the plan in a plan's file, a model's folder or a single file, if there is one."""
    if path.is_dir():
        return read_plan(path / PLAN) if (path / PLAN).is_file() else None
    try:
        if path.suffix.lower() != ".safetensors":
            return Plan.model_validate(json.loads(path.read_bytes()))
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(METADATA_KEY)
        return Plan.model_validate(json.loads(text)) if text else None
    except ValidationError as error:
        version = [each["input"] for each in error.errors() if each["loc"] == ("format_version",)]
        if version and isinstance(version[0], int):
            message = f"{path}: the plan is from a newer release. Upgrade Evenhand."
            raise EvenhandError(message) from error
        cause = describe_invalid(error)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error)
    raise EvenhandError(f"{path}: the plan can't be read ({cause}). Use one that `prune` wrote.")


def write_plan(plan: Plan, folder: Path) -> None:
    (folder / PLAN).write_text(plan.model_dump_json(indent=1) + "\n", encoding="utf-8")


def plan_of(pipe: Pipeline) -> Plan | None:
    if "_evenhand_plan" in vars(pipe):
        plan: Plan | None = pipe._evenhand_plan
        return plan
    source = source_path(pipe)
    return read_plan(source) if source else None


def set_plan(pipe: Pipeline, plan: Plan | None) -> None:
    pipe._evenhand_plan = plan
