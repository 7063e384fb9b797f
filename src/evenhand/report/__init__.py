"""One result, shown as a terminal table, as JSON and as a self-contained HTML page."""

from evenhand.report.content import (
    Amount,
    Cell,
    Curves,
    Gallery,
    Percent,
    Plot,
    Section,
    Series,
    Table,
)
from evenhand.report.plots import render_curves
from evenhand.report.report import Report

__all__ = [
    "Amount",
    "Cell",
    "Curves",
    "Gallery",
    "Percent",
    "Plot",
    "Report",
    "Section",
    "Series",
    "Table",
    "render_curves",
]
