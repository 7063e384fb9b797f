"""Folders of images: those that `generate` writes, and any others."""

import json
import logging
from os import PathLike
from pathlib import Path

from evenhand import tables
from evenhand.diffusion.evaluation.samples import UNKNOWN_PROMPT, Picture, Sample
from evenhand.diffusion.images.files import find_images
from evenhand.diffusion.images.listings import FILE_HEADINGS, Entry, read_entries, readable
from evenhand.diffusion.models.folders import INDEX
from evenhand.diffusion.profiles.finding import PROFILE_FILE, read_profile
from evenhand.diffusion.profiles.profile import Profile
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

_LISTING = "metadata.jsonl"
_SEED_COLUMNS = {"file": FILE_HEADINGS, "seed": ["seed"]}


def is_image_folder(source: object) -> bool:
    if not isinstance(source, str | PathLike) or source == "miniature":
        return False
    path = Path(source).expanduser()
    return path.is_dir() and not any(path.glob(INDEX)) and not any(path.glob(f"*/{INDEX}"))


def describe_folder(sample: Sample, folder: Path) -> None:
    """Write beside the images all that it takes to audit them, or to draw them again."""
    with (folder / _LISTING).open("w", encoding="utf-8") as file:
        for picture in sample.pictures:
            name = picture.path.relative_to(folder).as_posix()
            row = {"file_name": name, "text": picture.prompt, "seed": picture.seed}
            print(json.dumps(row, ensure_ascii=False), file=file)
    profile = sample.profile.model_copy(update={"sampler": sample.sampler})
    (folder / PROFILE_FILE).write_text(profile.model_dump_json(indent=2), encoding="utf-8")


def read_folder(folder: Path, profile: Profile) -> Sample:
    """Its pictures have no labels yet. Prompts and seeds come from metadata.csv or its like."""
    if any(folder.glob("metadata.*")) or any(folder.glob("*/metadata.*")):
        entries = read_entries(folder, {})
    else:
        entries = [Entry(path, UNKNOWN_PROMPT, "", {}, None) for path in _images(folder)]
    seeds, unreadable = _seeds(folder), list[Path]()
    pictures = [
        Picture(entry.path, entry.caption, seeds.get(entry.path))
        for entry, _ in readable(entries, unreadable)
    ]
    stored = folder / PROFILE_FILE
    sampler = read_profile(stored).sampler if stored.is_file() else None
    return Sample(str(folder), profile, pictures, sampler, unreadable)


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
