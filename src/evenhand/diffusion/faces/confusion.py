"""confusion.json: how often a classifier gives each value for each true one."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, NonNegativeInt, TypeAdapter, ValidationError, model_validator

from evenhand.errors import EvenhandError, describe_invalid

FILE = "confusion.json"


class Confusion(BaseModel):
    values: list[str]
    counts: list[list[NonNegativeInt]]  # [true, predicted]

    @model_validator(mode="after")
    def _is_square(self) -> Self:
        if {len(self.counts), *map(len, self.counts)} != {len(self.values)}:
            raise ValueError("counts needs a row and a column for each value")
        return self


_BY_ATTRIBUTE = TypeAdapter(dict[str, Confusion])


def read_confusions(folder: Path | None) -> dict[str, Confusion]:
    if folder is None or not (path := folder / FILE).exists():
        return {}
    try:
        return _BY_ATTRIBUTE.validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise EvenhandError(f"{path}: {describe_invalid(error)}. Mend or remove it.") from None


def write_confusions(confusions: dict[str, Confusion], folder: Path) -> None:
    (folder / FILE).write_bytes(_BY_ATTRIBUTE.dump_json(confusions) + b"\n")
