"""Draw an audit's images into a folder, to be audited later or elsewhere."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from PIL.Image import Image

from evenhand.diffusion import processes
from evenhand.diffusion.evaluation.folders import describe_folder
from evenhand.diffusion.evaluation.provenance import describe
from evenhand.diffusion.evaluation.samples import Sample
from evenhand.diffusion.evaluation.sampling import Studio, Viewer, on_device
from evenhand.diffusion.faces.detectors import load_detector
from evenhand.diffusion.profiles.finding import find_profile
from evenhand.diffusion.profiles.profile import Cell
from evenhand.diffusion.sources import home_of, load_aside, located, manifest
from evenhand.runs import check_output_folder, move_into


def generate(
    model: str,
    out: Path,
    *,
    profile: str | PathLike[str] | None = None,
    seed: int = 0,
    device: str | None = None,
    force: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """The very images that `audit` would draw. Faces are found, but not labelled."""
    check_output_folder(out, force)
    source = located(model)
    chosen, place = find_profile(home_of(source), profile, **settings), processes.own_device(device)
    detector = load_detector(chosen.face_detector) if chosen.face_detector else None
    pipe = load_aside(source, chosen, place)

    def find_faces(images: Sequence[Image]) -> list[Cell | None]:
        return [() if detector is None or detector.find(image) else None for image in images]

    with processes.shared_work(out, manifest(chosen, seed, {"model": pipe}), force) as work:
        studio = Studio(pipe, chosen, Viewer(find_faces), work / "images", model)
        with on_device(pipe, place):
            pictures = studio.until_faces(chosen.images_per_prompt, seed, "audit")
        sample = Sample(model, chosen, pictures, studio.sampler_used(pictures))
        processes.wait()
        if processes.is_main():
            describe_folder(sample, studio.folder)
            move_into(studio.folder, out)
    return describe(sample)
