"""Saves what pruning gives, and applies a saved plan and repair to a base model again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from evenhand.diffusion import models
from evenhand.diffusion.models import Pipeline, Plan
from evenhand.diffusion.pruning.repair import Lora, merged
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import replacing_folder

REPAIR = "repair.safetensors"


@dataclass
class PruningResult:
    pipe: models.Pipeline
    lora: Lora | None
    make_report: Callable[[], Report]
    guard: str | None = None
    unreadable: Sequence[Path] = ()

    @cached_property
    def report(self) -> Report:
        return self.make_report()

    def save(self, folder: Path, single_file: bool) -> None:
        report = self.report
        with replacing_folder(folder) as staged:
            models.export(self.pipe, staged, single_file)
            if self.lora:
                save_file(self.lora, staged / REPAIR)
            report.save(staged, force=True)
            for name in REPAIR, "model.safetensors":  # an earlier run's would pass for this one's
                (folder / name).unlink(missing_ok=True)


def without(base: Pipeline, removed: list[str]) -> models.Denoiser:
    """Return the base's denoiser without these blocks. The rest of its weights are shared."""
    network = models.sharing_copy(models.denoiser(base))
    models.remove_blocks(network, removed)
    return network


def apply_plan(base: Pipeline, plan: Plan, lora: Lora | None = None) -> Pipeline:
    network = without(base, plan.removed)
    pipe = models.with_denoiser(base, merged(network, lora) if lora else network)
    models.set_plan(pipe, plan)
    return pipe


def read_plan_and_repair(path: Path) -> tuple[Plan, Lora | None]:
    if not path.exists() or (plan := models.read_plan(path)) is None:
        raise EvenhandError(f"{path} holds no plan. Give --plan the plan.json that prune wrote.")
    if plan.repair is None:
        return plan, None
    folder = path if path.is_dir() else path.parent
    name = Path(plan.repair).name
    # The copies of the plan in model/ and compatible/ share the repair in the folder above.
    file = folder / name if (folder / name).exists() else folder.resolve().parent / name
    try:
        return plan, load_file(file)
    except (OSError, SafetensorError) as error:
        raise EvenhandError(
            f"{folder / name}, the plan's repair, is missing or damaged. Copy it beside the plan."
        ) from error
