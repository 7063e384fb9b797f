"""evenhand claims actors, codebook and label"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from evenhand import EvenhandError, claims
from evenhand.cli.claims import options as its
from evenhand.cli.claims import reading
from evenhand.cli.claims.llm import LlmFlags, about, with_llm_flags
from evenhand.cli.options import Device, Force, Seed
from evenhand.cli.output import finish
from evenhand.runs import check_output_file

log = logging.getLogger(__name__)
app = typer.Typer()

Marked = Annotated[
    list[Path], typer.Argument(metavar="CORPUS...", help="Articles with detected or coded claims.")
]
OutTable = Annotated[Path, typer.Option(metavar="FILE", help="The table to write: .xlsx or .csv.")]


@app.command()
def actors(
    corpora: Marked, out: OutTable, delimiter: its.Delimiter = ",", force: Force = False
) -> None:
    """Draft the table of aliases and affiliations, to edit and then apply with `label`."""
    from evenhand import tables
    from evenhand.claims.actors.draft_aliases import draft_actors

    corpus = reading.read(*corpora)
    tables.check_destination(out, delimiter)
    check_output_file(out, force, corpus.files)
    tables.write(draft_actors(corpus), out, delimiter)
    log.info("Wrote %s. Correct it, then give it to `evenhand claims label --actors`.", out)
    finish(corpus)


@app.command()
def codebook(
    corpora: Marked,
    out: OutTable,
    categories: Annotated[
        int | None,
        typer.Option(min=1, help="How many. Default: by the number of claims, up to 40."),
    ] = None,
    embedder: its.Embedder = None,
    delimiter: its.Delimiter = ",",
    seed: Seed = 0,
    device: Device = None,
    force: Force = False,
) -> None:
    """Draft a codebook by grouping similar claims, to edit and then apply with `label`."""
    from evenhand import tables

    corpus = reading.read(*corpora)
    tables.check_destination(out, delimiter)
    check_output_file(out, force, corpus.files)
    from evenhand.claims.categories.clustering import draft_codebook

    tables.write(draft_codebook(corpus, categories, embedder, device, seed), out, delimiter)
    log.info("Wrote %s. Correct it, then give it to `evenhand claims label --codebook`.", out)
    finish(corpus)


@app.command()
@with_llm_flags
def label(
    corpora: Marked,
    out: its.OutFile,
    codebook: its.Descriptions = None,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A trained detector: its stance model, or with no codebook its categories.",
        ),
    ] = None,
    actors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of aliases and affiliations.")
    ] = None,
    encoder: its.ModelEncoder = None,
    tagger: its.ModelTagger = None,
    embedder: its.Embedder = None,
    stance_encoder: its.StanceEncoder = None,
    delimiter: its.Delimiter = ",",
    exact: its.Exact = False,
    device: Device = None,
    force: Force = False,
    *,
    llm: LlmFlags,
) -> None:
    """Apply a codebook or a table of actors, without detecting again."""
    from evenhand.claims.detector import open_detector
    from evenhand.claims.formats.destination import Destination
    from evenhand.claims.labelling import check_request

    corpus = reading.read(*corpora)
    inputs = [*corpus.files, *(each for each in (codebook, actors) if each and each.exists())]
    destination = Destination(out, force, delimiter, inputs)
    check_request(corpus, bool(codebook or model or actors))
    detector = None
    if asked := llm.coder(codebook, tagger, model):
        if not codebook:
            raise EvenhandError("A language model needs concepts to label with. Give --codebook.")
        texts = (article.text for article in corpus if article.claims)
        llm.ask(asked, lambda: about(asked.tokens_for(texts)))
        detector, codebook = claims.Detector(asked), None
    elif model or codebook:
        detector = open_detector(model, encoder, tagger, embedder, stance_encoder, device, exact)
    destination.write(claims.label(corpus, codebook=codebook, detector=detector, actors=actors))
    log.info("Wrote %s", out)
    finish(corpus)
    if asked and asked.failed:
        log.warning(f"Articles that could not be labelled: {len(asked.failed):,}.")
        raise typer.Exit(1)
