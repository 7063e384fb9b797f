"""An output whose guard could not decide says so in a file, and the same command adds to it."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from evenhand.errors import EvenhandError, describe_invalid
from evenhand.runs import check_output_folder, replacing_file

log = logging.getLogger(__name__)

RECORD = "undecided.json"


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    manifest: dict[str, Any]
    budgets: list[PositiveInt]


def check_output(out: Path, force: bool) -> None:
    """Check an output folder, as far as that can be done before the models are loaded."""
    check_output_folder(out, force or (out / RECORD).is_file())


@dataclass
class Rerun:
    """Holds what earlier runs of a command have left in its output. Mostly that is nothing."""

    out: Path | None
    manifest: dict[str, Any]  # all that decides the images, but not how many there are
    earlier: list[int]  # the images a prompt at which each run ended

    @classmethod
    def find(cls, out: Path | None, manifest: Mapping[str, object], force: bool) -> "Rerun":
        wanted = json.loads(json.dumps(dict(manifest) | {"images_per_prompt": None}, default=str))
        if out is None or not (out / RECORD).is_file():
            return cls(out, wanted, [])
        try:
            record = _Record.model_validate_json((out / RECORD).read_bytes())
        except ValidationError as error:
            problem = f"{out / RECORD} can't be read by this release: {describe_invalid(error)}."
        else:
            found = record.manifest
            changed = sorted(key for key in wanted | found if wanted.get(key) != found.get(key))
            if not changed:
                return cls(out, wanted, sorted(set(record.budgets)))
            problem = f"{out} holds an undecided run that differs in: {', '.join(changed)}."
        if force:
            return cls(out, wanted, [])
        raise EvenhandError(f"{problem} Give --out another name, or add --force to start afresh.")

    def budgets(self, budget: int) -> list[int]:
        """Return where each run ends. This one at least doubles the images."""
        return [*self.earlier, max([budget, *(2 * each for each in self.earlier)])]

    def forget(self) -> None:
        """Call this before the output changes, so that no other images pass for the recorded."""
        if self.out:
            (self.out / RECORD).unlink(missing_ok=True)

    def record(self, outcome: str | None, budget: int) -> None:
        if self.out and outcome == "inconclusive":
            record = _Record(manifest=self.manifest, budgets=self.budgets(budget))
            with replacing_file(self.out / RECORD) as staged:
                staged.write_text(record.model_dump_json(indent=1), encoding="utf-8")
            message = "To add to these images, up to %d a prompt, run the same command again."
            log.warning(message, 2 * record.budgets[-1])
