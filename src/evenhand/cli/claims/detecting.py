"""evenhand claims detect and mask"""

import logging
import os
from typing import Annotated, Literal

import typer
from typer import Option

from evenhand import EvenhandError
from evenhand.claims.methods import Method
from evenhand.cli.claims import options as its
from evenhand.cli.claims import reading
from evenhand.cli.claims.llm import Answers, LlmFlags, Requests, about, with_llm_flags, write_batch
from evenhand.cli.options import Device, Force
from evenhand.cli.output import finish

log = logging.getLogger(__name__)
app = typer.Typer()


@app.command()
@with_llm_flags
def detect(
    inputs: its.Inputs,
    out: its.OutFile,
    model: its.Model = None,
    codebook: its.Descriptions = None,
    encoder: its.ModelEncoder = None,
    tagger: its.ModelTagger = None,
    embedder: its.Embedder = None,
    stance_encoder: its.StanceEncoder = None,
    delimiter: its.Delimiter = ",",
    exact: its.Exact = False,
    shards: Annotated[
        Literal["jsonl", "parquet"] | None,
        Option(help="Make --out a folder of such files: jsonl or parquet."),
    ] = None,
    engine: Annotated[
        Literal["local", "ray"], Option(help="local (one process) or ray (many, or a cluster).")
    ] = "local",
    address: Annotated[
        str | None,
        Option(help="A Ray cluster: auto or HOST:PORT. Default: RAY_ADDRESS, or a new local one."),
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, help="On Ray. Default: one for each GPU, or else each core.")
    ] = None,
    device: Device = None,
    force: Force = False,
    llm_requests: Requests = False,
    llm_answers: Answers = None,
    *,
    llm: LlmFlags,
) -> None:
    """Find the claims in articles, with actors and polarity. The same command resumes."""
    from evenhand.claims.batch.cluster import Cluster
    from evenhand.claims.batch.detect import DetectJob, run
    from evenhand.claims.batch.shards import Shards
    from evenhand.claims.codebook import read_codebook
    from evenhand.claims.detector import begun_with_first, coder_for, open_detector
    from evenhand.claims.formats.destination import Destination

    cluster, answers = None, llm_answers or []
    asked = llm.coder(codebook, tagger, model, answers, sends=not llm_requests)
    if engine == "ray":
        if asked:
            raise EvenhandError("A language model needs no Ray. Set its pace with --llm-parallel.")
        cluster = Cluster(address or os.environ.get("RAY_ADDRESS") or "local", workers)
        shards = shards or (None if out.suffix else "jsonl")
    elif address or workers:
        raise EvenhandError("--address and --workers are for Ray. Add --engine ray.")
    corpus = reading.read(*inputs)
    files = [*corpus.files, *answers]
    if asked and answers:
        asked.check_answers(corpus)
    if asked and llm_requests:
        write_batch(asked, corpus, out, force, files)
        finish(corpus)
        return
    output = (
        Shards(out, shards, force, files) if shards else Destination(out, force, delimiter, files)
    )
    if asked:
        llm.ask(asked, lambda: about(asked.tokens_for(each.text for each in corpus)))
        job = DetectJob(asked, device)
    else:
        book = read_codebook(codebook) if codebook else None
        model = model or (None if force else begun_with_first(out))
        detector = open_detector(model, encoder, tagger, embedder, stance_encoder, device, exact)
        job = DetectJob(coder_for(detector, book), device)
    failed = run(job, corpus, output, force, cluster)
    log.info("Wrote %s", out)
    finish(corpus)
    if failed:
        raise typer.Exit(1)


@app.command()
def mask(
    inputs: its.Inputs,
    out: its.OutFile,
    method: its.MethodName = Method.MASK_NAME_PRON,
    tagger: its.Tagger = None,
    language: its.Language = None,
    delimiter: its.Delimiter = ",",
    force: Force = False,
) -> None:
    """Write the articles with their text masked, as a method's model would see it."""
    from evenhand.claims.formats.destination import Destination, article_rows
    from evenhand.claims.masking.masker import mask_corpus

    corpus = reading.read(*inputs)
    destination = Destination(out, force, delimiter, corpus.files)
    destination.write(mask_corpus(corpus, method, language, tagger), article_rows)
    log.info("Wrote %s", out)
    finish(corpus)
