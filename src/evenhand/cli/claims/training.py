"""evenhand claims train, audit and compare"""

import logging
from pathlib import Path
from typing import Annotated

import typer

from evenhand import EvenhandError, claims
from evenhand.claims.methods import Method
from evenhand.cli.claims import options as its
from evenhand.cli.claims import reading
from evenhand.cli.claims.llm import LlmFlags, about, with_llm_flags
from evenhand.cli.options import Device, Force, Json, OutFolder, Seed
from evenhand.cli.output import finish, show
from evenhand.runs import check_output_folder

log = logging.getLogger(__name__)
app = typer.Typer()


@app.command()
def train(
    corpora: its.Corpora,
    out: OutFolder,
    method: its.MethodName = Method.MASK_NAME_PRON,
    codebook: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The one that the claims are coded by.")
    ] = None,
    encoder: its.Encoder = None,
    embedder: its.Embedder = None,
    stance_encoder: its.StanceEncoder = None,
    tagger: its.Tagger = None,
    language: its.Language = None,
    full: its.Full = False,
    afresh: Annotated[
        bool,
        typer.Option(
            "--afresh", help="Start from the pretrained encoder, not the bundled detector."
        ),
    ] = False,
    layers: its.Layers = None,
    epochs: its.Epochs = None,
    learning_rate: its.LearningRate = None,
    coder: its.Coder = None,
    seed: Seed = 0,
    device: Device = None,
    force: Force = False,
) -> None:
    """Train a detector on coded articles. If it is stopped, the same command resumes."""
    corpus = reading.read(*corpora)
    detector = claims.train(
        corpus,
        method=method,
        codebook=codebook,
        encoder=encoder,
        embedder=embedder,
        stance_encoder=stance_encoder,
        tagger=tagger,
        language=language,
        full=full,
        afresh=afresh,
        layers=layers,
        epochs=epochs,
        learning_rate=learning_rate,
        coder=coder,
        seed=seed,
        device=device,
        out=out,
        force=force,
    )
    log.info("Saved the detector in %s, with a threshold of %.2f.", out, detector.threshold)
    finish(corpus)


@app.command()
@with_llm_flags
def audit(
    corpora: its.Corpora,
    model: its.Model = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the report here.")] = None,
    encoder: its.ModelEncoder = None,
    tagger: its.ModelTagger = None,
    embedder: its.Embedder = None,
    stance_encoder: its.StanceEncoder = None,
    coder: its.Coder = None,
    exact: its.Exact = False,
    as_json: Json = False,
    seed: Seed = 0,
    device: Device = None,
    force: Force = False,
    codebook: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The concepts that a language model codes with."),
    ] = None,
    *,
    llm: LlmFlags,
) -> None:
    """Measure a detector on coded articles: how well it does, and whom it overlooks."""
    from evenhand.claims.gold import articles_to_audit

    corpus = reading.read(*corpora)
    articles = articles_to_audit(corpus, coder)
    if out:
        check_output_folder(out, force)
    from evenhand.claims.evaluation.audit import audit_articles, tokens_for_audit

    if asked := llm.coder(codebook, tagger, model):
        names = "The name-swap test also sends single sentences with their names."
        llm.ask(asked, lambda: f"{names} {about(tokens_for_audit(asked, articles, seed))}")
        detector = claims.Detector(asked)
    elif codebook:
        raise EvenhandError("--codebook is for a language model. Name one with --llm.")
    else:
        detector = claims.load(
            model,
            encoder=encoder,
            tagger=tagger,
            embedder=embedder,
            stance_encoder=stance_encoder,
            device=device,
            exact=exact,
        )
    report = audit_articles(detector.coder, articles, seed)
    if out:
        report.save(out, force=force)
    show(report, as_json, out)
    finish(corpus)
    if asked and asked.failed:
        raise typer.Exit(1)


@app.command()
def compare(
    corpora: its.Corpora,
    out: OutFolder,
    methods: Annotated[
        str | None,
        typer.Option(metavar="M,...", help="Those to set against standard. Default: all four."),
    ] = None,
    folds: Annotated[int, typer.Option(help="For cross-validation, by article.")] = 10,
    test: Annotated[
        Path | None, typer.Option(metavar="CORPUS", help="Coded articles of another domain.")
    ] = None,
    encoder: its.Encoder = None,
    tagger: its.Tagger = None,
    language: its.Language = None,
    full: its.Full = False,
    layers: its.Layers = None,
    epochs: its.Epochs = None,
    learning_rate: its.LearningRate = None,
    coder: its.Coder = None,
    as_json: Json = False,
    seed: Seed = 0,
    device: Device = None,
    force: Force = False,
) -> None:
    """Run the paper's experiments on your corpus. If it is stopped, the same command resumes."""
    corpus, other_domain = reading.read_both(corpora, test)
    report = claims.compare(
        corpus,
        methods=methods.replace(",", " ").split() if methods else None,
        folds=folds,
        test=other_domain,
        encoder=encoder,
        tagger=tagger,
        language=language,
        full=full,
        layers=layers,
        epochs=epochs,
        learning_rate=learning_rate,
        coder=coder,
        seed=seed,
        device=device,
        out=out,
        force=force,
    )
    show(report, as_json, out)
    finish(corpus, other_domain)
