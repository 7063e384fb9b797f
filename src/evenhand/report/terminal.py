"""A report as plain text."""

import io
import shutil
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from evenhand.report.content import Section, Table, cell_text

_MOST_ROWS = 12
_LONG_LIST = 40


def render_text(title: str, summary: Sequence[str], sections: Sequence[Section]) -> str:
    text = io.StringIO()
    width = min(shutil.get_terminal_size((110, 24)).columns, 120)
    console = Console(file=text, width=width, markup=False, emoji=False, color_system=None)
    console.print(title, "", *summary, sep="\n")
    for table in sections:
        if not isinstance(table, Table) or table.detail or not table.rows:
            continue
        grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, column in enumerate(table.columns):
            side = "left" if table.is_text(index) else "right"
            grid.add_column(column, justify=side, overflow="fold")  # type: ignore[arg-type]
        shown = table.rows[:_MOST_ROWS] if len(table.rows) > _LONG_LIST else table.rows
        for row in shown:
            grid.add_row(*(" ".join(cell_text(cell)).strip() for cell in row))
        console.print("", table.title, grid, sep="\n")
        if len(shown) < len(table.rows):
            console.print(f"... and {len(table.rows) - len(shown):,} more in the saved report.")
        if table.note:
            console.print(table.note)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
