"""Figures in one style, saved so that text stays text and a run repeats to the byte."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.style
from matplotlib.figure import Figure

from evenhand.report.content import NOT_IN_XML

log = logging.getLogger(__name__)

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
INK = "#1d2330"

_STYLE = {
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],  # the first comes with matplotlib
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "evenhand",
    "pdf.fonttype": 42,  # journals refuse type 3
    "savefig.dpi": 300,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "grid.color": "#88888833",
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
}
_WITHOUT_DATE = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": {"CreationDate": None},
    "png": {},
}


@contextmanager
def drawing(font_size: float) -> Iterator[None]:
    """Set the style, whatever the user's own is. Make and render a figure inside it."""
    style = matplotlib.style.context(["default", _STYLE | {"font.size": font_size}])
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield


def render(figure: Figure, format: str, *, transparent: bool = False) -> bytes:
    """Return the figure as `pdf`, `svg` or `png`."""
    file = io.BytesIO()
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing from")
        figure.savefig(file, format=format, metadata=_WITHOUT_DATE[format], transparent=transparent)
    if format != "svg" and any("Glyph" in str(each.message) for each in caught):
        log.warning("The figure's font lacks some letters, which show as boxes. An .svg has them.")
    return file.getvalue()


def printable(text: str) -> str:
    """Return the text on one line, without the characters that no SVG may hold."""
    return " ".join(NOT_IN_XML.sub(" ", text).split())
