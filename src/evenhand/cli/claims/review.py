"""evenhand claims review"""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evenhand.cli.claims import reading
from evenhand.cli.claims.options import Embedder, ModelEncoder, ModelTagger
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
        Argument(metavar="[INPUT...]", help="Articles to add. The page can add them too."),
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="A trained detector to add to the project's.")
    ] = None,
    codebook: Annotated[
        Path | None, Option(metavar="FILE", help="The categories to suggest and to offer.")
    ] = None,
    port: Annotated[
        int | None, Option(min=0, max=65535, help="Default: 8642, or the next that is free.")
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in the usual browser.")] = True,
    encoder: ModelEncoder = None,
    tagger: ModelTagger = None,
    embedder: Embedder = None,
    device: Device = None,
) -> None:
    """Review a detector's suggestions in the browser. Nothing leaves this computer."""
    from evenhand.claims.codebook import read_codebook
    from evenhand.claims.detector import read_info
    from evenhand.claims.project.database import Project, store_codebook
    from evenhand.claims.review.add_articles import add_articles
    from evenhand.claims.review.server import listen, serve
    from evenhand.claims.review.suggest import Detectors, RuntimeOptions

    # A mistake in any of these should not leave a new, empty project behind.
    corpus = reading.read(*inputs) if inputs else None
    for path, check in ((model, read_info), (codebook, read_codebook)):
        if path:
            check(path)
    with listen(port) as listener:
        machine = RuntimeOptions(device, encoder, embedder, tagger)
        detectors = Detectors(Project.open_or_create(project), machine)
        if model:
            detectors.adopt(model)
        if codebook:
            log.info(store_codebook(detectors.project, codebook))
        if corpus:
            log.info(add_articles(detectors.project, corpus))
        serve(detectors, listener, browser)
    finish(corpus)
