"""A report as one HTML file that needs no network."""

import base64
import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined

from evenhand import __version__
from evenhand.report.content import Section, cell_text
from evenhand.report.curves import render_curves
from evenhand.report.plot import render_plot

if TYPE_CHECKING:
    from PIL.Image import Image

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
