"""evenhand claims review"""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evenhand.cli.claims import reading
from evenhand.cli.claims.options import Embedder, ModelEncoder, ModelTagger, StanceEncoder
from evenhand.cli.options import Device
from evenhand.cli.output import finish

log = logging.getLogger(__name__)
app = typer.Typer()


@app.command()
def review(
    project: Annotated[
        Path, Argument(metavar="PROJECT", help="The project's file. It is made if it is new.")
    ],
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="[INPUT...]", help="Articles or colleagues' copies to add."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A trained detector to add to the project's.")
    ] = None,
    codebook: Annotated[
        Path | None, Option(metavar="FILE", help="The concepts to suggest and to offer.")
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: 8642, or the next that is free.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in the usual browser.")] = True,
    encoder: ModelEncoder = None,
    tagger: ModelTagger = None,
    embedder: Embedder = None,
    stance_encoder: StanceEncoder = None,
    device: Device = None,
) -> None:
    """Review a detector's suggestions in the browser. Nothing leaves this computer."""
    from evenhand.claims.detector import read_info
    from evenhand.claims.project.opening import open_project
    from evenhand.claims.review.add_files import add_files, read_files
    from evenhand.claims.review.detectors import Detectors, RuntimeOptions
    from evenhand.claims.review.server import listen, serve

    # A mistake in any of these should not leave a new, empty project behind.
    delivery = read_files(inputs or [], reading.hints(), codebook)
    if model:
        read_info(model)
    with listen(port) as listener:
        machine = RuntimeOptions(device, encoder, embedder, tagger, stance_encoder)
        detectors = Detectors(open_project(project), machine)
        if model:
            detectors.adopt(model)
        if news := add_files(detectors.project, delivery, "", again=False):
            log.info("%s", news)
        serve(detectors, listener, browser)
    finish(delivery.corpus)
