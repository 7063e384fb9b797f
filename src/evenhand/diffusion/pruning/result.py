"""Saves what pruning and repair give, and applies a saved plan and repair to a base model again."""

import logging
import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save, save_file

from evenhand.diffusion import models
from evenhand.diffusion.evaluation.image_folders import keep_images
from evenhand.diffusion.evaluation.samples import Samples
from evenhand.diffusion.models import Pipeline, Plan, StepCache
from evenhand.diffusion.pruning.lora import Lora, merged, ordinary_names
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import replacing_folder

log = logging.getLogger(__name__)

REPAIR = "repair.safetensors"  # of a pruned model, by peft's names
ORDINARY_LORA = "lora.safetensors"


@dataclass
class _Result:
    pipe: models.Pipeline
    lora: Lora | None
    make_report: Callable[[], Report]
    guard: str | None = None
    unreadable: Sequence[Path] = ()
    samples: Samples = field(default_factory=dict)  # that the guard's outcome rests on

    @cached_property
    def report(self) -> Report:
        return self.make_report()


class RepairResult(_Result):
    def save(self, folder: Path) -> None:
        assert self.lora is not None
        names, report = ordinary_names(models.denoiser(self.pipe)), self.report
        with replacing_folder(folder) as staged:
            tensors = {names[key]: tensor for key, tensor in self.lora.items()}
            # `save_file` would make it private, and a server may run as another user.
            (staged / ORDINARY_LORA).write_bytes(save(tensors, {"format": "pt"}))
            report.save(staged, force=True)
        keep_images(self.samples, folder)


class PruningResult(_Result):
    def save(self, folder: Path, copies: Collection[str], export_first: bool) -> None:
        """Write the exports and the report: together, or the exports as soon as they can be."""
        report = None if export_first else self.report
        with replacing_folder(folder) as staged:
            models.export(self.pipe, staged, copies)
            if self.lora:
                save_file(self.lora, staged / REPAIR)
            if report:
                report.save(staged, force=True)
            # An earlier run's would pass for this one's.
            for name in REPAIR, "report.html", "report.json", "labels.csv", *models.COPIES.values():
                if (folder / name).is_dir() and not (staged / name).exists():
                    shutil.rmtree(folder / name)
                elif (folder / name).is_file():
                    (folder / name).unlink()
        keep_images(self.samples, folder)
        if export_first:
            log.info("The model is in %s, and ready to use. Only its report is left.", folder)
            self.report.save(folder, force=True)
        if self.report.to_dict()["budget_reached"] is False:
            log.warning("The budget was not reached. The report says what was.")


def without(base: Pipeline, removed: list[str], cache: StepCache | None = None) -> models.Denoiser:
    """Return the base's denoiser without these blocks. The rest of its weights are shared."""
    network = models.sharing_copy(models.denoiser(base))
    models.remove_blocks(network, removed)
    if cache:
        try:
            models.set_step_cache(network, cache)
        except ValueError as error:
            raise EvenhandError(
                f"The plan's step cache doesn't fit this model: {error}. Apply the plan to the "
                "model that it was made for."
            ) from error
    return network


def apply_plan(base: Pipeline, plan: Plan, lora: Lora | None = None) -> Pipeline:
    network = without(base, plan.removed, plan.cache)
    pipe = models.with_denoiser(base, merged(network, lora) if lora else network)
    models.set_plan(pipe, plan)
    return pipe


def read_ordinary_lora(folder: Path, network: models.Denoiser) -> Lora:
    try:
        tensors = load_file(folder / ORDINARY_LORA)
        # Copies, because Windows can't replace a file that is still mapped.
        return {key: tensors[name].clone() for key, name in ordinary_names(network).items()}
    except (OSError, SafetensorError, KeyError) as error:
        raise EvenhandError(
            f"{folder / ORDINARY_LORA} is missing or damaged, so its audit can't go on. Put it "
            "back, or give --out another name."
        ) from error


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
