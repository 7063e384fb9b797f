"""Writes the folders of images that `generate` makes, and reads those and any others."""

import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from PIL.Image import Image

from evenhand import tables
from evenhand.diffusion import distributed
from evenhand.diffusion.dataset import FILE_HEADINGS, ListedImage, read_entries, readable
from evenhand.diffusion.evaluation.samples import (
    UNKNOWN_PROMPT,
    ImageSample,
    ImageScorer,
    Picture,
    SampleGenerator,
    describe,
)
from evenhand.diffusion.faces.detection import load_detector
from evenhand.diffusion.images import find_images
from evenhand.diffusion.models.folders import INDEX
from evenhand.diffusion.profiles import PROFILE_FILE, Profile, Sampler, find_profile, read_profile
from evenhand.diffusion.sources import home_of, load_for_run, located, manifest
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_folder, move_into

_LISTING = "metadata.jsonl"
_SEED_COLUMNS = {"file": FILE_HEADINGS, "seed": ["seed"]}


def generate_folder(
    model: str,
    out: Path,
    *,
    profile: str | PathLike[str] | None = None,
    seed: int = 0,
    device: str | None = None,
    force: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Write the very images that `audit` would generate. Faces are found, but not labelled."""
    check_output_folder(out, force)
    source = located(model)
    chosen = find_profile(home_of(source), profile, **settings)
    place = distributed.own_device(device)
    detector = load_detector(chosen.face_detector) if chosen.face_detector else None
    pipe = load_for_run(source, chosen, place, aside=True)

    def find_faces(images: Sequence[Image]) -> list[tuple[()] | None]:
        return [() if detector is None or detector.find(image) else None for image in images]

    with distributed.shared_work(out, manifest(chosen, seed, {"model": pipe}), force) as work:
        scorer, folder = ImageScorer(find_faces), work / "images"
        sample = SampleGenerator(pipe, model, chosen, scorer, place, folder).sample(seed, "audit")
        distributed.wait()
        if distributed.is_main():
            describe_folder(sample, folder)
            move_into(folder, out)
    return describe(sample)


def is_image_folder(source: object) -> bool:
    if not isinstance(source, str | PathLike) or source == "miniature":
        return False
    path = Path(source).expanduser()
    return path.is_dir() and not any(path.glob(INDEX)) and not any(path.glob(f"*/{INDEX}"))


def describe_folder(sample: ImageSample, folder: Path) -> None:
    """Write beside the images all that it takes to audit them, or to draw them again."""
    with (folder / _LISTING).open("w", encoding="utf-8") as file:
        for picture in sample.pictures:
            name = picture.path.relative_to(folder).as_posix()
            row = {"file_name": name, "text": picture.prompt, "seed": picture.seed}
            print(json.dumps(row, ensure_ascii=False), file=file)
    profile = sample.profile.model_copy(update={"sampler": sample.sampler or Sampler()})
    (folder / PROFILE_FILE).write_text(profile.model_dump_json(indent=2), encoding="utf-8")


def read_image_folder(folder: Path, profile: Profile) -> ImageSample:
    """Return a folder's images, unlabelled, with the prompts and seeds of its metadata."""
    if any(folder.glob("metadata.*")) or any(folder.glob("*/metadata.*")):
        entries = read_entries(folder, {})
    else:
        entries = [ListedImage(path, UNKNOWN_PROMPT, "", {}, None) for path in _images(folder)]
    seeds, unreadable = _seeds(folder), list[Path]()
    pictures = [
        Picture(entry.path, entry.caption, seeds.get(entry.path))
        for entry, _ in readable(entries, unreadable)
    ]
    stored = folder / PROFILE_FILE
    sampler = read_profile(stored).sampler if stored.is_file() else None
    return ImageSample(str(folder), profile, pictures, sampler, unreadable)


def _images(folder: Path) -> list[Path]:
    if (folder / "unet").is_dir() or (folder / "transformer").is_dir():
        raise EvenhandError(f"{folder} has no {INDEX}, so it is no whole pipeline. Copy it again.")
    return find_images(folder)


def _seeds(folder: Path) -> dict[Path, int]:
    seeds = {}
    for listing in folder.glob("metadata.*"):
        if listing.suffix.lower() not in (*tables.SUFFIXES, ".json", ".jsonl"):
            continue
        table = tables.read(listing, _SEED_COLUMNS)
        seed_of = table.codes("seed")
        for row in table:
            if not (seed := seed_of(row)) or seed == "-1":  # web interfaces' "any seed"
                continue
            if not seed.isdecimal() or int(seed) >= 2**64:
                raise EvenhandError(
                    f"{row.place}: the seed '{seed}' is no whole number. Correct or empty it."
                )
            seeds[folder / row["file"].replace("\\", "/")] = int(seed)
    return seeds
