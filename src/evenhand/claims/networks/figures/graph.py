"""The network as a figure. A node and its label are placed as one box, so neither is covered."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from evenhand.claims.networks import summary
from evenhand.claims.networks.coalitions import Coalition
from evenhand.claims.networks.figures.packing import pack
from evenhand.claims.networks.figures.sheet import FONT_SIZE, MARGIN, WIDTH, sheet, width_of
from evenhand.claims.networks.layout import Nodes, Points
from evenhand.claims.networks.matrices import matrix_of, one_mode, two_mode
from evenhand.claims.networks.selection import Selection
from evenhand.numerals import counted, plural
from evenhand.report.drawing import COLOURS, INK, printable

# Shapes tell coalitions apart in grey. The colours are the page's.
_COALITIONS = list(zip("o^DvPX*p", (*COLOURS, "#6a51a3", "#8c6d31"), strict=True))
_SMALLER, _ALONE, _COLUMN = ("h", "#7b8494"), ("o", "white"), ("s", "#4a5261")
_AGAINST, _BETWEEN = "#c8372d", "#8a909b"
_ALL_NAMED, _MOST_NAMED = 70, 50
_FEW_TIES, _TIES_PER_NODE, _MOST_TIES = 150, 3, 4000
_LABEL_LINE = 1.25 * FONT_SIZE
_FILLED = 0.4  # the share of the room that the boxes take up
_Tie = tuple[int, int, float, bool]  # two nodes, the weight, and whether it is one of opposition


@dataclass(frozen=True, eq=False)
class Drawn:
    figure: Figure
    places: Points  # of the nodes, in points from the upper left corner


def draw_graph(selection: Selection, nodes: Nodes, coalitions: Sequence[Coalition]) -> Drawn:
    labels, (ties, all_ties) = _labels(nodes), _ties(selection, nodes)
    radii = np.maximum(0.36 * nodes.radii, 1.7)
    places, room = _arrange(nodes, radii, labels)
    lead = f"{len(ties):,} of {counted(all_ties, 'tie')} are drawn"
    lead += "." if len(ties) == all_ties else f": each node's {_TIES_PER_NODE} strongest."
    notes = ["A node's area grows with its statements, and a line's width with the tie's weight."]
    if unnamed := labels.count(""):
        rows = plural(selection.settings.rows)
        notes.append(f"Of the {nodes.rows:,} {rows}, the {unnamed:,} less active have no label.")
    if coalitions and coalitions[0].stability is not None:
        notes.append("A coalition with a stability under 0.6 should not be interpreted.")
    legend = _legend(selection, nodes, coalitions, ties)
    size = room[0] + 2 * MARGIN, room[1]
    made = sheet(selection, summary.title(selection), size, legend, notes, lead)
    axes = made.figure.add_axes(made.box(MARGIN, 0, *room))
    axes.set(xlim=(0, room[0]), ylim=(room[1], 0))
    axes.set_axis_off()
    _draw_ties(axes, nodes, places, ties)
    for index, ((x, y), radius, label) in enumerate(zip(places, radii, labels, strict=True)):
        marker = _marker(_style(nodes, index), radius)
        axes.add_artist(Line2D([x], [y], **marker, gid=f"node-{index}", clip_on=False, zorder=3))
        if label:
            axes.text(
                *(x, y + radius + 1.5, label),
                ha="center",
                va="top",
                style="italic" if index >= nodes.rows else "normal",
                bbox={"facecolor": "#ffffffc0", "linewidth": 0, "pad": 0.3},
                gid=f"label-{index}",
                zorder=4,
            )
    above = 72 * made.figure.get_figheight() - made.top
    return Drawn(made.figure, places + np.array([MARGIN, above]))


def _labels(nodes: Nodes) -> list[str]:
    """Every column is named, and so are the most active rows, of each coalition too."""
    by_activity = np.argsort(-nodes.statements[: nodes.rows], kind="stable")
    named = set(by_activity[: nodes.rows if nodes.rows <= _ALL_NAMED else _MOST_NAMED].tolist())
    for number in range(1, len(_COALITIONS) + 1):
        named.update(by_activity[nodes.coalitions[by_activity] == number][:2].tolist())
    return [
        textwrap.fill(printable(name), max(22, int(3.5 * len(name) ** 0.5)))
        if index in named or index >= nodes.rows
        else ""
        for index, name in enumerate(nodes.names)
    ]


def _arrange(nodes: Nodes, radii: Points, labels: list[str]) -> tuple[Points, tuple[float, float]]:
    """Return the nodes' places, near those on the page, and the room that they need."""
    below = np.array([(text.count("\n") + 1) * _LABEL_LINE + 2 if text else 0 for text in labels])
    widths = np.array([1.06 * width_of(text) if text else 0 for text in labels])
    sizes = np.c_[np.maximum(2 * radii + 2, widths + 4), 2 * radii + 2 + below]
    area, width = sizes.prod(axis=1).sum() / _FILLED, WIDTH - 2 * MARGIN
    room = np.array([width, np.clip(area / width, 200 + 4 * min(len(labels), 40), 1.1 * width)])
    room *= max(1, np.sqrt(area / room.prod()))
    span = np.ptp(nodes.places, axis=0)
    shares = (nodes.places - nodes.places.min(axis=0) + 1) / (span + 2)
    order = np.lexsort([-sizes.prod(axis=1), -radii.round(), below == 0])
    while True:
        extent = float(room[0]), float(room[1])
        if (middles := pack((0.05 + 0.9 * shares) * room, sizes, extent, order)) is not None:
            return middles - np.c_[0 * below, below / 2], extent
        room *= 1.15


def _ties(selection: Selection, nodes: Nodes) -> tuple[list[_Tie], int]:
    """Return the ties to draw, the strongest first, and how many there are in all."""
    settings, weights = selection.settings, matrix_of(selection).weights.tocoo()
    a, b, weight = weights.row, weights.col, weights.data
    if settings.type == "onemode":
        a, b, weight = (each[a < b] for each in (a, b, weight))
        balance, offset = one_mode(nodes.P, nodes.N, "subtract", "no", slice(None)), 0
    else:
        balance, offset = two_mode(nodes.P, nodes.N, "subtract", "no"), nodes.rows
    activity = np.minimum(nodes.statements[a], nodes.statements[b + offset])
    order = np.lexsort([-activity, -np.abs(weight)])
    if len(order) > _FEW_TIES:
        order = order[_is_among_strongest(a[order], b[order] + offset)][:_MOST_TIES]
    opposed = np.full(len(order), settings.stance == "conflict")
    if len(order) and settings.stance not in ("conflict", "congruence"):
        opposed = balance.tocsr()[a[order], b[order]] < 0
    columns = a[order], b[order] + offset, weight[order], opposed
    return list(zip(*(each.tolist() for each in columns), strict=True)), len(weight)


def _is_among_strongest(a: NDArray[np.int32], b: NDArray[np.int32]) -> NDArray[np.bool_]:
    """For ties in order of strength, whether each is among the first few of either end."""
    ends = np.c_[a, b].ravel()
    order = np.argsort(ends, kind="stable")
    rank = np.empty(len(ends), dtype=np.intp)
    rank[order] = np.arange(len(ends)) - ends[order].searchsorted(ends[order])
    return rank.reshape(-1, 2).min(axis=1) < _TIES_PER_NODE  # type: ignore[no-any-return]


def _draw_ties(axes: Axes, nodes: Nodes, places: Points, ties: list[_Tie]) -> None:
    ink = min(1, 13 / np.sqrt(len(ties) + 1))  # many lines would hide the nodes
    lines, colours, widths, dashes = [], [], [], []
    for a, b, weight, opposed in reversed(ties):
        strength = abs(weight / ties[0][2])
        is_inside = nodes.coalitions[a] and (
            b >= nodes.rows or nodes.coalitions[a] == nodes.coalitions[b]
        )
        colour = _AGAINST if opposed else _style(nodes, a)[1] if is_inside else _BETWEEN
        lines.append(places[[a, b]])
        colours.append(to_rgba(colour, ink * (0.5 + 0.4 * strength)))
        widths.append(0.3 + 1.5 * ink * strength)
        dashes.append((0, (2.5 / widths[-1], 2 / widths[-1])) if opposed else "solid")
    style: dict[str, Any] = {
        "colors": colours,
        "linewidths": widths,
        "linestyles": dashes or "solid",
    }
    axes.add_collection(LineCollection(lines, gid="ties", clip_on=False, **style))


def _style(nodes: Nodes, index: int) -> tuple[str, str]:
    if index >= nodes.rows:
        return _COLUMN
    number = int(nodes.coalitions[index])
    return (
        _ALONE if not number else _SMALLER if number > len(_COALITIONS) else _COALITIONS[number - 1]
    )


def _marker(style: tuple[str, str], radius: float) -> dict[str, Any]:
    """Each shape stays inside the square round the circle of that radius."""
    shape, colour = style
    size = 2 * radius * {"D": 0.7, "s": 0.85}.get(shape, 1)
    return {"marker": shape, "ms": size, "mfc": colour, "mec": INK, "mew": 0.3, "ls": "none"}


def _legend(
    selection: Selection, nodes: Nodes, coalitions: Sequence[Coalition], ties: list[_Tie]
) -> list[Artist]:
    settings, entries = selection.settings, []
    for each, style in zip(coalitions, _COALITIONS, strict=False):
        stability = "" if each.stability is None else f", stability {each.stability:.2f}"
        entries.append((style, f"Coalition {each.number} ({len(each.members):,}{stability})"))
    if smaller := len(coalitions[len(_COALITIONS) :]):
        entries.append((_SMALLER, counted(smaller, "smaller coalition")))
    if alone := int((nodes.coalitions[: nodes.rows] == 0).sum()):
        entries.append((_ALONE, f"In no coalition ({alone:,})"))
    if settings.type == "twomode":
        entries.append((_COLUMN, printable(settings.columns).capitalize()))
    legend: list[Artist] = [Line2D([], [], **_marker(s, 3.2), label=text) for s, text in entries]
    solid, dashed = ("For", "Against") if settings.type == "twomode" else ("Agreement", "Conflict")
    if settings.stance in ("ignore", "combine"):
        has_stances = selection.statements["polarity"].any()
        solid, dashed = (
            f"Tie, not mostly {dashed.lower()}" if has_stances else "Tie",
            f"Mostly {dashed.lower()}",
        )
    if not ties or not all(tie[3] for tie in ties):
        legend.append(Line2D([], [], color=_BETWEEN, lw=1, label=solid))
    if any(tie[3] for tie in ties):
        legend.append(Line2D([], [], color=_AGAINST, lw=1, ls=(0, (2.5, 2)), label=dashed))
    return legend
