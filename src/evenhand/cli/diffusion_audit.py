"""evenhand diffusion generate and audit"""

import json
import logging
from typing import Annotated

import typer
from typer import Argument, Option

from evenhand import EvenhandError
from evenhand.cli.diffusion_options import GUARD_FLAGS, Model, Settings, profile_flags
from evenhand.cli.options import Device, Force, Json, OutFolder, Seed
from evenhand.cli.output import show
from evenhand.runs import check_output_folder

app = typer.Typer()
log = logging.getLogger(__name__)

FAILED, INCONCLUSIVE = 3, 4


@app.command()
@profile_flags(without=(*GUARD_FLAGS, "shares", "classifier", "clip"))
def generate(
    model: Model,
    out: OutFolder,
    seed: Seed = 0,
    device: Device = None,
    as_json: Json = False,
    force: Force = False,
    *,
    settings: Settings,
) -> None:
    """Draw images until each prompt has enough with a face, and note their seeds."""
    check_output_folder(out, force)
    from evenhand.diffusion import processes
    from evenhand.diffusion.evaluation import generating

    drawn = generating.generate(model, out, seed=seed, device=device, force=force, **settings)
    counts = "{images:,} images: {faces:,} with a face, {no_face:,} without, {blacked_out:,} black."
    if processes.is_main():
        print(json.dumps(drawn) if as_json else f"{out} holds {counts.format(**drawn)}")


@app.command()
@profile_flags()
def audit(
    model: Annotated[
        str, Argument(metavar="MODEL|IMAGES", help="A model, pruned or not, or a folder of images.")
    ],
    out: OutFolder,
    against: Annotated[
        str | None,
        Option(
            metavar="MODEL|IMAGES",
            help="The base to compare with, on the same seeds. Exits with 3 if the guard fails.",
        ),
    ] = None,
    guard: Annotated[
        bool,
        Option("--guard", help="For a release pipeline: also exit with 4 if it is inconclusive."),
    ] = False,
    seed: Seed = 0,
    device: Device = None,
    as_json: Json = False,
    force: Force = False,
    *,
    settings: Settings,
) -> None:
    """Measure the skew of what a model draws, and whether it is worse than its base's."""
    if guard and against is None:
        raise EvenhandError("--guard compares a model with its base. Name that with --against.")
    check_output_folder(out, force)
    from evenhand.diffusion import evaluation, processes

    report = evaluation.audit(
        model, against=against, out=out, seed=seed, device=device, force=force, **settings
    )
    if not processes.is_main():
        return
    show(report, as_json, out)
    figures = report.to_dict()
    outcome = figures["guard"] and figures["guard"]["outcome"]
    if outcome == "failed" or (guard and outcome == "inconclusive"):
        raise typer.Exit(FAILED if outcome == "failed" else INCONCLUSIVE)
    if unreadable := sum(len(each["unreadable"]) for each in figures["models"].values()):
        log.warning("Files that could not be read: %d. report.json names them.", unreadable)
        raise typer.Exit(1)
