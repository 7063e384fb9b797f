"""Rates with their intervals, and line plots, as SVG. matplotlib is loaded only to draw one."""

import math
import re
import textwrap
from html import escape
from typing import TYPE_CHECKING, Any

from evenhand.report.content import Curves, Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WIDTH, _FONT_SIZE = 7.6, 9.5  # inches and points
_MOST_DOTS = 15
_DASHES = ("solid", "dashed", "dotted")  # for when the colours run out
_MARKERS = "osD^vP"
_PARTS = ("value", "low", "high")


def render_plot(plot: Plot) -> str:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MultipleLocator, PercentFormatter

    from evenhand.report.drawing import COLOURS, drawing, printable

    series = list(dict.fromkeys(name for group in plot.groups.values() for name in group))
    lows = [each.low for group in plot.groups.values() for each in group.values() if each]
    height = 0.8 + 0.35 * (len(series) > 1) + len(plot.groups) * (0.15 * len(series) + 0.2)
    with drawing(_FONT_SIZE):
        figure = Figure((_WIDTH, height), layout="constrained")
        axes, handles = figure.subplots(), []
        for index, name in enumerate(series):
            shift, colour = (index + 1) / (len(series) + 1) - 0.5, COLOURS[index % len(COLOURS)]
            groups = enumerate(plot.groups.values())
            found = {row + shift: each for row, group in groups if (each := group.get(name))}
            values, starts, ends = ([getattr(e, key) for e in found.values()] for key in _PARTS)
            axes.hlines(list(found), starts, ends, colour, clip_on=False)
            marker = _MARKERS[index % len(_MARKERS)]
            handles += axes.plot(values, list(found), marker, color=colour, clip_on=False)
        for row in range(0, len(plot.groups), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#88888811", linewidth=0, clip_on=False)
        labels = [textwrap.fill(printable(name), 36, max_lines=2) for name in plot.groups]
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(max(len(labels), 1) - 0.5, -0.5)
        axes.set_xlim(min(math.floor(10 * min(lows, default=0)), 8) / 10, 1)
        axes.set_xlabel(plot.axis)
        axes.xaxis.set(major_locator=MultipleLocator(0.1), major_formatter=PercentFormatter(1, 0))
        axes.grid(axis="x", clip_on=False)
        if len(series) > 1:
            figure.legend(handles, map(printable, series), loc="outside upper center", ncols=3)
        return _svg(figure, plot.title)


def render_curves(curves: Curves, *, standalone: bool = False) -> str:
    """A `standalone` plot has its title in it, and a white ground in case the page is dark."""
    from matplotlib.figure import Figure

    from evenhand.report.drawing import COLOURS, drawing, printable

    named = [each for each in curves.series if not each.muted]
    columns = max(1, min(4, 80 // (8 + max((len(each.name) for each in named), default=0))))
    with drawing(_FONT_SIZE):
        figure = Figure(
            (_WIDTH, 3.3 + 0.22 * math.ceil(len(named) / columns)), layout="constrained"
        )
        axes, handles = figure.subplots(), []
        for series in (each for each in curves.series if each.muted):
            x, y = ([point[n] for point in series.points] for n in (0, 1))
            axes.plot(x, y, color="#88888877", linewidth=0.8, clip_on=False, gid="series")
        for index, series in enumerate(named):
            x, y = ([point[n] for point in series.points] for n in (0, 1))
            turn, nth = divmod(index, len(COLOURS))
            style: dict[str, Any] = {"color": COLOURS[nth], "clip_on": False}
            if series.ranges:
                axes.vlines(x, *zip(*series.ranges, strict=True), linewidth=5, alpha=0.3, **style)
            marker = _MARKERS[nth] if len(x) <= _MOST_DOTS else ""
            dashes = _DASHES[turn % len(_DASHES)]
            handles += axes.plot(x, y, marker=marker, ms=4, ls=dashes, gid="series", **style)
        axes.set(xlabel=curves.x_axis, ylabel=curves.y_axis)
        axes.ticklabel_format(useOffset=False, style="plain")
        axes.grid(clip_on=False)
        if standalone:
            axes.set_title(curves.title, loc="left", fontweight="bold", fontsize="medium")
        if named:
            labels = [printable(each.name) for each in named]
            figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        return _svg(figure, curves.title, standalone)


def _svg(figure: "Figure", title: str, standalone: bool = False) -> str:
    """Return an element whose size is left to the page, as is its ink unless it stands alone."""
    from evenhand.report.drawing import INK, render

    svg = render(figure, "svg", transparent=not standalone).decode()
    svg = re.sub(
        r' (?:width|height)="[\d.]+pt"| id="(series)"', _as_class, svg[svg.index("<svg") :]
    )
    svg = svg.replace("<svg ", f'<svg role="img" aria-label="{escape(title)}" ', 1)
    return svg if standalone else svg.replace(f": {INK}", ": currentColor")


def _as_class(found: re.Match[str]) -> str:
    return f' class="{found[1]}"' if found[1] else ""
