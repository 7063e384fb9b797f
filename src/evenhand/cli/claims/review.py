"""evenhand claims review"""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from evenhand.cli.claims import reading
from evenhand.cli.claims.llm import LlmFlags, about, with_llm_flags
from evenhand.cli.claims.options import Embedder, ModelEncoder, ModelTagger, StanceEncoder
from evenhand.cli.options import Device
from evenhand.cli.output import finish

if TYPE_CHECKING:
    from evenhand.claims.llm.llm_coder import LlmCoder
    from evenhand.claims.review.detectors import Detectors

log = logging.getLogger(__name__)
app = typer.Typer()


@app.command()
@with_llm_flags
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
    *,
    llm: LlmFlags,
) -> None:
    """Review suggestions in the browser. Without a remote --llm, nothing leaves this computer."""
    from evenhand.claims.detector import read_info
    from evenhand.claims.project.opening import open_project
    from evenhand.claims.review.add_files import add_files, read_files
    from evenhand.claims.review.detectors import Detectors, RuntimeOptions
    from evenhand.claims.review.server import listen, serve

    # A mistake in any of these should not leave a new, empty project behind.
    delivery = read_files(inputs or [], reading.hints(), codebook)
    if model:
        read_info(model)
    asked = llm.coder(None, tagger, model)  # each run gives it the project's concepts
    with listen(port) as listener:
        machine = RuntimeOptions(device, encoder, embedder, tagger, stance_encoder)
        detectors = Detectors(open_project(project), machine)
        if model:
            detectors.adopt(model)
        if news := add_files(detectors.project, delivery, "", again=False):
            log.info("%s", news)
        if asked:
            detectors = _offering(detectors, asked, llm)
        serve(detectors, listener, browser)
    finish(delivery.corpus)


def _offering(detectors: "Detectors", coder: "LlmCoder", flags: LlmFlags) -> "Detectors":
    """Return the detectors with the language model in use, once the user has agreed to it."""
    from evenhand.claims.detector import Detector
    from evenhand.claims.llm.consent import destination
    from evenhand.claims.project.concepts import as_codebook, codebook_digest
    from evenhand.claims.project.entities import directory
    from evenhand.claims.review.detectors import Offer

    def amount() -> str:
        project, later = detectors.project, "Articles that you add on the page go there too."
        if not project.numbers():
            return later
        with project.transaction() as database:
            concepts = directory(database).concepts
        book = as_codebook(concepts) if codebook_digest(concepts) else None
        texts = (article.text for article in reading.read(project.path))
        return f"{later} {about(replace(coder, codebook=book).tokens_for(texts))}"

    flags.ask(coder, amount)
    name = f"Language model {coder.model}"
    detectors.use(name)
    offer = Offer(coder.info, lambda: Detector(coder), notice=destination(coder))
    return replace(detectors, others={name: offer})
