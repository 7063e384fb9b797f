"""Each figure as the content of a file."""

from collections.abc import Callable, Sequence

from evenhand.claims.networks.coalitions import Coalition
from evenhand.claims.networks.figures.bars import draw_stances, draw_timeline
from evenhand.claims.networks.figures.graph import draw_graph
from evenhand.claims.networks.figures.sheet import FONT_SIZE
from evenhand.claims.networks.layout import Nodes, Points, lay_out
from evenhand.claims.networks.selection import Selection
from evenhand.claims.networks.settings import FigureKind
from evenhand.report.drawing import drawing, render


def figure_file(
    selection: Selection,
    kind: FigureKind,
    format: str,
    coalitions: Callable[[], Sequence[Coalition]],
) -> bytes:
    with drawing(FONT_SIZE):
        if kind == "network":
            figure = draw_graph(selection, lay_out(selection, coalitions()), coalitions()).figure
        else:
            figure = (draw_stances if kind == "stances" else draw_timeline)(selection)
        return render(figure, format)


def graph_with_places(
    selection: Selection, nodes: Nodes, coalitions: Sequence[Coalition]
) -> tuple[str, Points]:
    """Return the network as SVG, and where its nodes are in that."""
    with drawing(FONT_SIZE):
        drawn = draw_graph(selection, nodes, coalitions)
        return render(drawn.figure, "svg").decode(), drawn.places
