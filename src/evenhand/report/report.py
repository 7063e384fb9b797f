"""The result object that every audit returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from evenhand.report.content import Section
from evenhand.report.page import render_page
from evenhand.report.terminal import render_text
from evenhand.runs import check_output_folder, replacing_folder


@dataclass(frozen=True, repr=False)
class Report:
    """Print it for tables, `save` it for a web page, or take the figures from `to_dict`."""

    _title: str
    _summary: Sequence[str]
    _sections: Sequence[Section]
    _figures: Mapping[str, object]

    def to_dict(self) -> dict[str, Any]:
        """Rates are `{value, low, high}` between 0 and 1, or None where there are no data."""
        figures: dict[str, Any] = json.loads(json.dumps(self._figures, default=asdict))
        return figures

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> Path:
        """Write report.html and report.json into `folder`, and return the page's path."""
        check_output_folder(Path(folder), force)
        with replacing_folder(Path(folder)) as staged:
            page = render_page(self._title, self._summary, self._sections)
            (staged / "report.html").write_text(page, encoding="utf-8")
            figures = json.dumps(self.to_dict(), indent=2, ensure_ascii=False)
            (staged / "report.json").write_text(figures + "\n", encoding="utf-8")
        return Path(folder) / "report.html"

    def __repr__(self) -> str:
        return render_text(self._title, self._summary, self._sections)
