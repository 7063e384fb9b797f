"""What pruning gives, and the folder that it is written to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from safetensors.torch import save_file

from evenhand.diffusion import models
from evenhand.diffusion.pruning.applying import REPAIR
from evenhand.diffusion.pruning.lora import Lora
from evenhand.report import Report
from evenhand.runs import replacing_folder

_OPTIONAL_FILES = (REPAIR, "model.safetensors")


@dataclass
class Outcome:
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
            for name in _OPTIONAL_FILES:  # an earlier run's would pass for this one's
                (folder / name).unlink(missing_ok=True)
