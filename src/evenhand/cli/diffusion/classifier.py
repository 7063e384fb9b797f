"""evenhand diffusion train-classifier"""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evenhand.cli.options import Device, Force, Json, OutFolder, Seed
from evenhand.cli.output import finish_with, show

app = typer.Typer()
log = logging.getLogger(__name__)

SIGLIP = "google/siglip-base-patch16-224"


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
    from evenhand.diffusion.faces import training

    report, unreadable = training.train_classifier(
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
