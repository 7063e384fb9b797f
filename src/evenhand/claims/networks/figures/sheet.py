"""What the figures share: a sheet with a title, the period, a legend and a note."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from evenhand.claims.networks import summary
from evenhand.claims.networks.selection import Selection, noun, reasons
from evenhand.numerals import counted
from evenhand.report.drawing import printable

# All in points. The width is that of a journal's page, 180 mm.
WIDTH, MARGIN, FONT_SIZE, LINE = 510, 8, 7, 9
_HEAD = 36


def width_of(text: str, size: float = FONT_SIZE) -> float:
    font = FontProperties(size=size)
    lines = text.split("\n")
    return max(text_to_path.get_text_width_height_descent(each, font, False)[0] for each in lines)


def wrapped(text: str, width: float) -> list[str]:
    text = printable(text)
    letters = int(len(text) * width / max(width_of(text), 1))
    while width_of("\n".join(lines := textwrap.wrap(text, max(letters, 1)))) > width:
        letters = int(0.97 * letters)
    return lines


@dataclass(frozen=True)
class Sheet:
    figure: Figure
    top: float  # of the room for the drawing, in points from the bottom
    bottom: float

    def box(
        self, left: float, bottom: float, width: float, height: float
    ) -> tuple[float, float, float, float]:
        """Return a rectangle in points, from the room's corner, as shares of the figure."""
        across, up = 72 * self.figure.get_size_inches()
        return left / across, (self.bottom + bottom) / up, width / across, height / up


def sheet(
    selection: Selection,
    title: str,
    size: tuple[float, float],
    legend: Sequence[Artist],
    notes: Sequence[str],
    lead: str = "",
) -> Sheet:
    """Return a figure with room of `size`. The note's `lead` stands on a line of its own."""
    width, height = size
    lines = wrapped(" ".join([*notes, *_about(selection)]), width - 2 * MARGIN)
    lines = [lead, *lines] if lead else lines
    widest = max(width_of(str(each.get_label())) for each in legend) + 5 * FONT_SIZE
    columns = max(1, min(len(legend), int((width - 2 * MARGIN) // widest)))
    foot = MARGIN + LINE * len(lines)
    bottom = foot + 12 * math.ceil(len(legend) / columns) + 12
    total = bottom + height + _HEAD
    figure = Figure((width / 72, total / 72))
    left = MARGIN / width
    figure.text(left, 1 - 16 / total, printable(title), size=10, weight="bold")
    figure.text(left, 1 - 28 / total, period(selection), size=8, gid="period")
    figure.legend(
        handles=legend,
        loc="upper left",
        bbox_to_anchor=(left, (bottom - 4) / total),
        ncols=columns,
        borderaxespad=0,
        borderpad=0,
    )
    for number, line in enumerate(lines, 1):
        gid = "lead" if lead and number == 1 else None
        figure.text(left, (foot - LINE * number + 2) / total, line, color="#4a5261", gid=gid)
    return Sheet(figure, bottom + height, bottom)


def period(selection: Selection) -> str:
    times = selection.statements["time"]
    days = times[~np.isnat(times)].astype("datetime64[D]")
    ends = (day.item() for day in (days.min(), days.max())) if len(days) else ()
    span = " to ".join(dict.fromkeys(f"{day.day} {day:%B %Y}" for day in ends)) or "No dates"
    undated = f", {len(times) - len(days):,} undated" if 0 < len(days) < len(times) else ""
    return f"{span}: {counted(len(times), 'statement')}{undated}"


def _about(selection: Selection) -> list[str]:
    said = []
    if unreviewed := int(selection.statements["unreviewed"].sum()):
        said.append(
            f"Of all {len(selection.statements):,} statements, {unreviewed:,} are a model's."
        )
    lacks = [f"{n:,} with no {noun(name)}" for name, n in selection.lacking.items() if n]
    why = ", ".join(lacks + reasons(selection.left_out))
    left_out = f"Statements left out: {why}." if why else "No statement is left out."
    weighting = summary.weighting_note(selection)
    return [*said, *weighting, *selection.doubts, left_out, summary.method(selection)]
