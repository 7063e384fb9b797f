"""The result that every audit returns, shown as JSON, as plain text or as one HTML file."""

import base64
import io
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from evenhand import __version__
from evenhand.report.content import Section, Table, cell_text
from evenhand.report.plots import render_curves, render_plot
from evenhand.runs import check_output_folder, replacing_folder

if TYPE_CHECKING:
    from PIL.Image import Image

# The result object that every audit returns.


@dataclass(frozen=True, repr=False)
class Report:
    """The result of an audit, a comparison or a count.

    Print it for tables, `save` it for a web page, or take the figures from `to_dict`.
    """

    _title: str
    _summary: Sequence[str]
    _sections: Sequence[Section]
    _figures: Mapping[str, object]
    # What writes each further file, by its name.
    _writers: Mapping[str, Callable[[Path], None]] = field(default_factory=dict, kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures. A rate is `{value, low, high}` from 0 to 1, or None without data."""
        figures: dict[str, Any] = json.loads(json.dumps(self._figures, default=asdict))
        return figures

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> Path:
        """Write report.html and report.json, and return the page's path.

        An audit of images also writes labels.csv, with a row for each image.

        Args:
            folder: Where to write them.
            force: Whether to write into a folder that is not empty.
        """
        check_output_folder(Path(folder), force)
        with replacing_folder(Path(folder)) as staged:
            page = render_page(self._title, self._summary, self._sections)
            (staged / "report.html").write_text(page, encoding="utf-8")
            figures = json.dumps(self.to_dict(), indent=2, ensure_ascii=False)
            (staged / "report.json").write_text(figures + "\n", encoding="utf-8")
            for name, write in self._writers.items():
                write(staged / name)
        return Path(folder) / "report.html"

    def __repr__(self) -> str:
        return render_text(self._title, self._summary, self._sections)


# A report as one HTML file that needs no network.

_THUMBNAIL = 320


def render_page(title: str, summary: Sequence[str], sections: Sequence[Section]) -> str:
    environment = Environment(
        loader=PackageLoader("evenhand.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["kind"] = lambda section, name: type(section).__name__ == name
    return environment.get_template("page.html.jinja").render(
        title=title,
        summary=summary,
        sections=sections,
        cell_text=cell_text,
        render_plot=render_plot,
        render_curves=render_curves,
        embedded=_embedded,
        version=__version__,
    )


def _embedded(image: "Image") -> str:
    small, file = image.convert("RGB"), io.BytesIO()
    small.thumbnail((_THUMBNAIL, _THUMBNAIL))
    small.save(file, "JPEG", quality=90, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


# A report as plain text.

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
