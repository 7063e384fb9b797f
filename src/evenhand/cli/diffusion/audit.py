"""Defines `evenhand diffusion generate`, `audit` and `train-classifier`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evenhand.cli.diffusion.options import GUARD_FLAGS, Flags, Model, Settings, profile_flags
from evenhand.cli.options import Device, Force, Json, OutFolder, Seed
from evenhand.cli.output import finish_guarded, finish_with, show
from evenhand.runs import check_output_folder

log = logging.getLogger(__name__)
app = typer.Typer()

SIGLIP = "google/siglip-base-patch16-224"

_OF_A_SIDE: Flags = {
    "One side alone (default: as both)": {
        f"{side}_{name}": (kind, value, f"--{name.replace('_', '-')} for the {side}.")
        for side in ("model", "base")
        for name, kind, value in [
            ("steps", int, "N"),
            ("guidance", float, "SCALE"),
            ("scheduler", str, "NAME"),
            ("lora", str, "FILE"),
            ("lora_scale", float, "SCALE"),
        ]
    }
}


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
    from evenhand.diffusion import distributed
    from evenhand.diffusion.evaluation.image_folders import generate_folder

    drawn = generate_folder(model, out, seed=seed, device=device, force=force, **settings)
    counts = "{images:,} images: {faces:,} with a face, {no_face:,} without, {blacked_out:,} black."
    if distributed.is_main():
        print(json.dumps(drawn) if as_json else f"{out} holds {counts.format(**drawn)}")


@app.command()
@profile_flags(also=_OF_A_SIDE)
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
            "and 4 if it can't decide: the same command then adds images.",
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
    from evenhand.diffusion.evaluation.reruns import check_output

    check_output(out, force)
    from evenhand.diffusion import distributed
    from evenhand.diffusion.evaluation.audit import audit

    report = audit(
        model, against=against, out=out, seed=seed, device=device, force=force, **settings
    )
    if not distributed.is_main():
        return
    show(report, as_json, out)
    figures = report.to_dict()
    unreadable = sum(len(each["unreadable"]) for each in figures["models"].values())
    finish_guarded(figures["guard"] and figures["guard"]["outcome"], unreadable)


@app.command()
def train_classifier(
    folders: Annotated[
        list[Path], Argument(metavar="FAIRFACE...", help="Folders of photos with their labels.")
    ],
    out: OutFolder,
    image_encoder: Annotated[
        str, Option(metavar="NAME", help="A SigLIP, CLIP or DINOv2 model: a hub name or folder.")
    ] = SIGLIP,
    face_detector: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="yunet, haar, a YuNet file, or none for FairFace's own alignment. "
            "Default: yunet if it downloads, else none.",
        ),
    ] = None,
    seven_races: Annotated[
        bool, Option("--seven-races", help="Keep FairFace's seven races, in place of four.")
    ] = False,
    photos: Annotated[
        int | None, Option(metavar="N", min=1, help="Use a random N of them. Default: all.")
    ] = None,
    seed: Seed = 0,
    device: Device = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Train a classifier of perceived gender and race for audits, and measure its errors."""
    from evenhand.diffusion.faces.training import train_classifier

    report, unreadable = train_classifier(
        folders,
        out,
        image_encoder=image_encoder,
        face_detector=face_detector,
        seven_races=seven_races,
        most_photos=photos,
        seed=seed,
        device=device,
        force=force,
    )
    show(report, as_json, None)
    log.info("To audit with it, pass --classifier %s", out)
    finish_with(len(unreadable))
