"""Statements for and against as bars: by concept, and over time."""

from datetime import datetime

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import NDArray

from evenhand.claims.networks.figures.sheet import LINE, MARGIN, WIDTH, sheet, width_of, wrapped
from evenhand.claims.networks.selection import Selection
from evenhand.claims.networks.settings import TimeUnit
from evenhand.claims.networks.statements import Statements
from evenhand.claims.networks.time_windows import Times, start_of
from evenhand.errors import EvenhandError
from evenhand.numerals import counted, plural

# Dark, light and pale, so that they differ in grey.
_STANCES = {1: ("For", "#005a8e"), -1: ("Against", "#e69f00"), 0: ("No stance", "#dfe2e7")}
_AXIS = 28  # points under the bars
_MOST_CONCEPTS, _MOST_STEPS, _MOST_TICKS = 60, 80, 8
_UNITS: dict[TimeUnit, tuple[str, str]] = {  # numpy's name, and how a step is written
    "days": ("D", "%d %b\n%Y"),
    "weeks": ("W", "%d %b\n%Y"),
    "months": ("M", "%b\n%Y"),
    "years": ("Y", "%Y"),
}
_BREAK = 3  # steps that stand for a long silence

Totals = dict[int, NDArray[np.float64]]


def draw_stances(selection: Selection) -> Figure:
    """Return a bar for each concept, with those against it to the left."""
    settings, statements = selection.settings, selection.statements
    side, variable, labels = ("column", settings.columns, selection.column_labels)
    if settings.rows == "concept":
        side, variable, labels = "row", settings.rows, selection.row_labels
    totals = _totals(statements, statements[side], len(labels))
    amounts = np.sum(list(totals.values()), axis=0)
    used = np.argsort(-amounts, kind="stable")[: np.count_nonzero(amounts)]
    shown, notes = used[:_MOST_CONCEPTS], []
    if len(used) > len(shown):
        notes.append(f"Of the {len(used):,} {plural(variable)}, these have the most statements.")
    names = ["\n".join(wrapped(labels[each], 0.42 * WIDTH)) for each in shown]
    heights = np.array([LINE * name.count("\n") + LINE + 3 for name in names])
    rows, height = heights.cumsum() - heights / 2, float(heights.sum()) + 4
    title = f"Statements for and against each {variable}"
    made = sheet(selection, title, (WIDTH, height + _AXIS), _legend(totals), notes)
    left = MARGIN + 1.06 * max(map(width_of, names)) + 8
    axes = made.figure.add_axes(made.box(left, _AXIS, WIDTH - left - 2 * MARGIN, height))
    for stance, values in totals.items():
        start = totals[1][shown] if stance == 0 and 1 in totals else 0
        axes.barh(rows, (stance or 1) * values[shown], 8, start, color=_STANCES[stance][1])
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_yticks(rows, names)
    axes.set(ylim=(height - 2, -2), xlabel=_unit(selection))
    axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{abs(value):,g}"))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return made.figure


def draw_timeline(selection: Selection) -> Figure:
    """Return a bar for each day, week, month or year: the shortest that gives room enough."""
    dated = selection.statements[~np.isnat(selection.statements["time"])]
    if not len(dated):
        raise EvenhandError(
            f"{selection.place}: no article with claims has a date, so there is no timeline. Give "
            "the articles a 'date' such as 2015-12-24."
        )
    for unit in _UNITS:
        steps, places, silence = _steps(dated["time"], unit)
        if len(steps) <= _MOST_STEPS:
            break
    totals, notes = _totals(dated, places, len(steps)), []
    if silence:
        notes.append(
            f"The axis is cut at //, where nothing was said for {counted(silence, unit[:-1])}."
        )
    if undated := len(selection.statements) - len(dated):
        notes.append(f"Statements with no date are not shown: {undated:,}.")
    made = sheet(
        selection, f"Statements by {unit[:-1]}", (WIDTH, 170 + _AXIS), _legend(totals), notes
    )
    axes = made.figure.add_axes(made.box(44, _AXIS, WIDTH - 44 - 3 * MARGIN, 168))
    below = np.zeros(len(steps))
    for stance, values in totals.items():
        axes.bar(range(len(steps)), values, 0.85, below, color=_STANCES[stance][1])
        below = below + values
    every = -(-len(steps) // _MOST_TICKS)
    ticks: dict[int, str] = {}
    for place, step in enumerate(steps):
        follows_break = step and place and not steps[place - 1]
        if follows_break:
            ticks = {at: text for at, text in ticks.items() if place - at >= every}
            axes.text(
                place - 2, 0, "//", ha="center", va="center", size=11, backgroundcolor="white"
            )
        if step and (follows_break or place - max(ticks, default=-every) >= every):
            ticks[place] = format(step, _UNITS[unit][1]).lstrip("0")
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set(xlim=(-1, len(steps)), ylim=(0, 1.05 * below.max()), ylabel=_unit(selection))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
    axes.grid(axis="y")
    return made.figure


def _steps(times: Times, unit: TimeUnit) -> tuple[list[datetime | None], NDArray[np.intp], int]:
    """Return the steps' starts, each time's step, and the length of a silence that was cut out.

    One that takes up most of the period is cut, so that a stray date doesn't squeeze the rest.
    """
    starts, kind = start_of(unit, times), f"datetime64[{_UNITS[unit][0]}]"
    shift = np.timedelta64(4 if unit == "weeks" else 0, "D")  # numpy's weeks begin on Thursday
    numbers = (starts - shift).astype(kind).astype(np.int64)
    used = np.unique(numbers)
    every, gaps = np.arange(used[0], used[-1] + 1), np.diff(used, append=used[-1] + 1) - 1
    silence = int(gaps.max()) if gaps.max() > max(12, 0.6 * len(every)) else 0
    last = used[gaps.argmax()] if silence else used[-1]
    every = every[(every <= last + _BREAK) | (every > last + silence)]
    steps = (every.astype(kind).astype("datetime64[s]") + shift).tolist()
    shown = [None if last < n <= last + silence else s for n, s in zip(every, steps, strict=True)]
    return shown, every.searchsorted(numbers), silence


def _totals(statements: Statements, bins: NDArray[np.integer], size: int) -> Totals:
    return {
        stance: np.bincount(bins[own], statements["weight"][own], size).astype(float)
        for stance in _STANCES
        if (own := statements["polarity"] == stance).any()
    }


def _legend(totals: Totals) -> list[Artist]:
    return [Patch(color=_STANCES[stance][1], label=_STANCES[stance][0]) for stance in totals]


def _unit(selection: Selection) -> str:
    return "Statements, weighted" if selection.weighting else "Statements"
