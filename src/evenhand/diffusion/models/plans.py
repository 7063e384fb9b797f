"""plan.json: which blocks were removed from which model, and how they were chosen."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import safe_open

from evenhand.diffusion.models.families import Pipeline
from evenhand.diffusion.models.locating import source_path
from evenhand.errors import EvenhandError, describe_invalid

PLAN = "plan.json"
METADATA_KEY = "evenhand.plan"  # in a single file


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Literal[1] = 1
    base: str
    method: str
    removed: list[str]
    settings: dict[str, Any] = {}
    budget: dict[str, Any] | str | None = None
    decided: bool = True  # whether the gates themselves ended on the right side of the threshold
    ranking: dict[str, float] = {}  # each block's gate, summed over the steps
    curves: dict[str, list[float]] = {}  # each block's gate at `curve_steps`
    curve_steps: list[int] = []
    repair: str | None = None  # a LoRA file, which is merged into the exports already
    guard: Literal["passed", "failed", "inconclusive"] | None = None


def read_plan(path: Path) -> Plan | None:
    """From a plan's file, or from a model's folder or single file, which may have none."""
    if path.suffix.lower() == ".safetensors" and path.is_file():
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(METADATA_KEY)
    elif path.is_dir():
        path = path / PLAN
        text = _read_text(path) if path.is_file() else None
    else:
        text = _read_text(path)
    try:
        return None if text is None else Plan.model_validate_json(text)
    except ValidationError as error:
        newer = any(fault["loc"] == ("format_version",) for fault in error.errors())
        cause = "it is from a newer release" if newer else describe_invalid(error)
        way_out = "Upgrade Evenhand." if newer else "Copy it again from where it was made."
        raise EvenhandError(f"{path}: the plan can't be read: {cause}. {way_out}") from error


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    utf16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell writes it
    return content.decode("utf-16" if utf16 else "utf-8-sig", errors="replace")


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
