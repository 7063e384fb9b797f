"""Writes the folders of images that `generate` makes, and reads those and any others."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from PIL.Image import Image

from evenhand import tables
from evenhand.diffusion import distributed
from evenhand.diffusion.dataset import FILE_HEADINGS, ListedImage, read_entries, readable
from evenhand.diffusion.evaluation.image_metadata import read_metadata
from evenhand.diffusion.evaluation.sample_generator import ImageScorer, SampleGenerator
from evenhand.diffusion.evaluation.samples import (
    UNKNOWN_PROMPT,
    ImageSample,
    Picture,
    Samples,
    describe,
)
from evenhand.diffusion.faces.detection import load_detector
from evenhand.diffusion.generation import Request
from evenhand.diffusion.images import find_images
from evenhand.diffusion.models.folders import INDEX
from evenhand.diffusion.profiles import PROFILE_FILE, Profile, Sampler, find_profile, read_profile
from evenhand.diffusion.sources import home_of, load_for_run, located, manifest
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_folder, move_into, replacing_file

_LISTING = "metadata.jsonl"
_KEPT = f"*-{'[0-9a-f]' * 8}/[0-9]*.png"  # as a generator names its files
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


def kept_name(role: str, picture: Picture) -> str:
    """Return where in an audit's output a picture that was drawn for it is kept."""
    return f"images/{role}/{picture.path.parent.name}/{picture.path.name}"


def keep_images(samples: Samples, out: Path) -> None:
    """Move the images that were drawn into the output, as folders that can be audited again."""
    for listing in out.glob(f"images/*/{_LISTING}"):  # an earlier run's would pass for this one's
        if (home := listing.parent).name in ("base", "model"):
            for file in *home.glob(_KEPT), *home.glob(PROFILE_FILE), listing:
                file.unlink()
    for role, sample in samples.items():
        if sample.is_drawn:
            kept = [replace(each, path=out / kept_name(role, each)) for each in sample.pictures]
            for old, new in zip(sample.pictures, kept, strict=True):
                new.path.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(old.path, new.path)
            describe_folder(replace(sample, pictures=kept), out / "images" / role)


def take_up_images(generator: SampleGenerator, role: str, out: Path) -> None:
    """Give a generator copies of the images that `keep_images` put there."""
    if distributed.is_main() and (listing := out / "images" / role / _LISTING).is_file():
        for row in tables.read(listing, _SEED_COLUMNS | {"text": ["text"]}):
            file = generator.path_of(Request(row["text"], _seed(row, row["seed"])))
            if (kept := listing.parent / row["file"]).is_file() and not file.exists():
                with replacing_file(file) as staged:
                    shutil.copyfile(kept, staged)
    distributed.wait()


def read_image_folder(folder: Path, profile: Profile) -> ImageSample:
    """Return a folder's images, unlabelled, with the prompts and seeds of its metadata."""
    if listed := any(folder.glob("metadata.*")) or any(folder.glob("*/metadata.*")):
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
    sample = ImageSample(str(folder), profile, pictures, sampler, unreadable)
    return sample if listed else _with_own_metadata(sample)


def _with_own_metadata(sample: ImageSample) -> ImageSample:
    """Return the sample with the prompts and seeds in its files, if most of them have some."""
    found = {each.path: read_metadata(each.path) for each in sample.pictures}
    known = {path: each for path, each in found.items() if each and not each.is_by_product}
    if not known or len(known) < list(found.values()).count(None):
        return sample
    samplers = {each.sampler for each in known.values()}
    return replace(
        sample,
        pictures=[Picture(path, each.prompt, each.seed) for path, each in known.items()],
        sampler=samplers.pop() if len(samplers) == 1 else None,
        left_out=[path for path in found if path not in known],
    )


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
            seeds[folder / row["file"].replace("\\", "/")] = _seed(row, seed)
    return seeds


def _seed(row: tables.Row, text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**64:
        raise EvenhandError(
            f"{row.place}: the seed '{text}' is no whole number. Correct or empty it."
        )
    return int(text)
