"""evenhand diffusion generate and audit"""

import json
from typing import Annotated

import typer
from typer import Argument, Option

from evenhand.cli.diffusion.options import GUARD_FLAGS, Model, Settings, profile_flags
from evenhand.cli.options import Device, Force, Json, OutFolder, Seed
from evenhand.cli.output import finish_guarded, show
from evenhand.runs import check_output_folder

app = typer.Typer()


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
            help="The base to compare with, on the same seeds. Exits with 3 if the guard fails, "
            "and 4 if it can't decide.",
        ),
    ] = None,
    seed: Seed = 0,
    device: Device = None,
    as_json: Json = False,
    force: Force = False,
    *,
    settings: Settings,
) -> None:
    """Measure the skew of what a model draws, and whether it is worse than its base's."""
    check_output_folder(out, force)
    from evenhand.diffusion import evaluation, processes

    report = evaluation.audit(
        model, against=against, out=out, seed=seed, device=device, force=force, **settings
    )
    if not processes.is_main():
        return
    show(report, as_json, out)
    figures = report.to_dict()
    unreadable = sum(len(each["unreadable"]) for each in figures["models"].values())
    finish_guarded(figures["guard"] and figures["guard"]["outcome"], unreadable)
