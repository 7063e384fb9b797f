"""What a report is made of."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evenhand.audit import Estimate

if TYPE_CHECKING:
    from PIL.Image import Image

Cell = str | int | float | Estimate | None
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Percent(float):
    """A share without an interval, shown in percent like an Estimate."""


class Amount(Estimate):
    """An estimate that is no share, and is shown as it is."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    detail: bool = False  # only on the page, where a long one is folded

    def is_text(self, column: int) -> bool:
        return all(isinstance(row[column], str) for row in self.rows)


@dataclass(frozen=True)
class Plot:
    """Rates with their intervals: for each group, one per series."""

    title: str
    axis: str
    groups: Mapping[str, Mapping[str, Estimate | None]]


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[float, float]]  # x and y
    ranges: Sequence[tuple[float, float]] = ()  # the lowest and highest y at each point
    muted: bool = False  # a grey line in the background, left out of the legend


@dataclass(frozen=True)
class Curves:
    title: str
    x_axis: str
    y_axis: str
    series: Sequence[Series]
    note: str = ""


@dataclass(frozen=True)
class Gallery:
    """A grid of pictures, to be compared down each column."""

    title: str
    columns: Sequence[str]
    rows: Mapping[str, Sequence["Image | None"]]
    note: str = ""


Section = Table | Plot | Curves | Gallery


def cell_text(cell: Cell) -> tuple[str, str]:
    """A cell's value and its interval, if it has one. Estimates are shown in percent."""
    match cell:
        case Amount(value, low, high):
            style = "z.2f" if abs(value) >= 10 else "z.3f"
            return f"{value:{style}}", f"[{low:{style}}, {high:{style}}]"
        case Percent():
            return f"{100 * cell:z.1f}", ""
        case Estimate(value, low, high):
            return f"{100 * value:z.1f}", f"[{100 * low:z.1f}, {100 * high:z.1f}]"
        case float():
            return ("<0.001" if 0 < cell < 0.0005 else f"{cell:.3f}"), ""
        case int():
            return f"{cell:,}", ""
    return ("–" if cell is None else cell), ""
