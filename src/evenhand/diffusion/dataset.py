"""Reads folders of images with captions and labels: `metadata.csv` and its like, or FairFace's."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath

from PIL import Image

from evenhand import tables
from evenhand.diffusion.images import files_in, images_among, read_image
from evenhand.diffusion.profiles import AttributeCell, Profile
from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.progress import progress

log = logging.getLogger(__name__)

# In the order of the outputs of FairFace's own checkpoints.
GENDERS = ["Male", "Female"]
FOUR_RACES = ["White", "Black", "Asian", "Indian"]
SEVEN_RACES = [
    "White",
    "Black",
    "Latino_Hispanic",
    "East Asian",
    "Southeast Asian",
    "Indian",
    "Middle Eastern",
]

_SYNONYMS = {
    **dict.fromkeys(["man", "men", "m"], "male"),
    **dict.fromkeys(["woman", "women", "f"], "female"),
    **dict.fromkeys(["latino", "hispanic", "hispaniclatino"], "latinohispanic"),
    "caucasian": "white",
    "southasian": "indian",
}
_WIDER = {"eastasian": "asian", "southeastasian": "asian"}

# FairFace has fairface_label_train.csv, and its copies train_labels.csv or labels.csv.
_LISTING = re.compile(r"(metadata|(?!~\$).*label.*)\.(csv|tsv|xlsx|jsonl?|parquet)", re.IGNORECASE)
FILE_HEADINGS = ["file_name", "file", "image", "image_path", "path"]
_COLUMNS = {
    ":file": FILE_HEADINGS,
    ":caption": ["text", "caption", "prompt"],
    ":named": ["named_text"],
}
_MOST_NAMED = 10

Attributes = Mapping[str, Sequence[str]]

NO_CAPTION = "a photo of a person"


def match_label(label: str, values: Sequence[str]) -> str | None:
    """Return the value that `label` means or falls under, whatever its case or punctuation."""
    key = _plain(label)
    for value in values:
        if _plain(value) == key:
            return value
    by_meaning = {_meaning(value): value for value in values}
    return by_meaning.get(_meaning(label)) or by_meaning.get(_WIDER.get(key, key))


def _plain(label: str) -> str:
    return re.sub(r"[^\w+]|_", "", unicodedata.normalize("NFKC", label).casefold())


def _meaning(label: str) -> str:
    return _SYNONYMS.get(_plain(label), _plain(label))


@dataclass(frozen=True)
class ListedImage:
    """A listed image is one row of a folder's table: a file with its caption and labels."""

    path: Path
    caption: str
    named_caption: str
    labels: Mapping[str, str]  # without the attributes that the row has no value of
    other_race: str | None  # one of FairFace's that is not among the values

    @property
    def group(self) -> str:
        return ", ".join(filter(None, [*self.labels.values(), self.other_race]))


def read_entries(folder: Path, attributes: Attributes) -> list[ListedImage]:
    """Return the rows of the folder's metadata files, or else its labels, without repeats."""
    files = files_in(folder)
    images = images_among(files, folder)
    if not (listings := [path for path in files if _LISTING.fullmatch(path.name)]):
        raise EvenhandError(
            f"{folder} has no metadata.csv. Add one with the columns file_name and text, or give "
            "the folder that holds both FairFace's labels and its images."
        )
    listings = [path for path in listings if path.stem.lower() == "metadata"] or listings
    finder = _Finder(images)
    columns = _COLUMNS | {name: [name] for name in attributes}
    entries: dict[tuple[Path, str], ListedImage] = {}
    for listing in listings:
        for row in tables.read(listing, columns, required=[":file"]):
            entry = _entry(row, finder.find(row, listing.parent), attributes)
            earlier = entries.setdefault((entry.path, entry.caption), entry)
            if (earlier.labels, earlier.other_race) != (entry.labels, entry.other_race):
                raise EvenhandError(
                    f"{row.place}: {row[':file']} was listed before with other labels. Keep one."
                )
    if not entries:
        raise EvenhandError(f"{listings[0]} lists no images. Add a row for each.")
    if unlisted := len(set(images) - {path for path, _ in entries}):
        log.info("%s: images left out, since no row lists them: %d.", folder, unlisted)
    return list(entries.values())


def _entry(row: tables.Row, path: Path, attributes: Attributes) -> ListedImage:
    labels, other_race = {}, None
    for name, values in attributes.items():
        if not (label := row.value(name)):
            continue
        if value := match_label(label, values):
            labels[name] = value
        elif name != "race" or not (other_race := match_label(label, SEVEN_RACES)):
            raise EvenhandError(
                f"{row.place}: '{label}' is no known {name}. Use one of: {', '.join(values)}."
            )
    return ListedImage(path, row[":caption"], row[":named"], labels, other_race)


class _Finder:
    """Finds a row's file, though it may come from another system or be unpacked a level deeper."""

    def __init__(self, images: Sequence[Path]) -> None:
        self._by_name: dict[str, list[Path]] = {}
        for path in images:
            self._by_name.setdefault(_folded(path.name), []).append(path)

    def find(self, row: tables.Row, home: Path) -> Path:
        if not (name := row[":file"].replace("\\", "/")):
            raise EvenhandError(f"{row.place}: the file's name is missing. Add it.")
        wanted = PurePosixPath(_folded(name))
        namesakes = self._by_name.get(wanted.name, [])
        if home / name in namesakes:
            return home / name
        found = [path for path in namesakes if _folded(path.as_posix()).endswith(f"/{wanted}")]
        found = [path for path in found if path.is_relative_to(home)] or found
        if len(found) > 1:
            raise EvenhandError(
                f"{row.place}: {name} could be {found[0]} or {found[1]}. Move one of them away."
            )
        return found[0] if found else home / name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def readable(
    entries: Sequence[ListedImage], unreadable: list[Path]
) -> Iterator[tuple[ListedImage, Image.Image]]:
    """Yield each row with its image. Those that fail are logged, and added to `unreadable`."""
    faults = []
    with progress("Reading images", len(entries)) as advance:
        for entry in entries:
            try:
                image = read_image(entry.path)
            except UnreadableFileError as error:
                faults.append(str(error))
                unreadable.append(entry.path)
            else:
                yield entry, image
            advance(1)
    if faults and len(faults) == len(entries):
        raise EvenhandError(f"None of the listed images can be read. The first: {faults[0]}")
    for fault in faults[:_MOST_NAMED]:
        log.warning("Left out: %s", fault)
    if len(faults) > _MOST_NAMED:
        log.warning("Further images left out as unreadable: %d.", len(faults) - _MOST_NAMED)


@dataclass(frozen=True)
class Example:
    """An example is a captioned image that gates and repair learn from."""

    path: Path
    caption: str
    cell: AttributeCell | None = None
    named_caption: str | None = None


def read_examples(
    folders: Iterable[str | PathLike[str]], profile: Profile
) -> tuple[list[Example], list[Path]]:
    """Return the folders' examples, and the images that could not be read."""
    examples, unreadable = list[Example](), list[Path]()
    for folder in map(Path, folders):
        entries = read_entries(folder, profile.attributes)
        if others := Counter(entry.other_race for entry in entries if entry.other_race):
            counts = ", ".join(f"{count:,} {race}" for race, count in sorted(others.items()))
            log.info("%s: left out, since the profile doesn't count them: %s.", folder, counts)
        if not (entries := [entry for entry in entries if not entry.other_race]):
            raise EvenhandError(f"{folder} has no images of the profile's groups. Add some.")
        found = [_example(entry, profile) for entry, _ in readable(entries, unreadable)]
        if bare := sum(not entry.caption for entry in entries):
            log.info("%s: images without a caption, given '%s': %d.", folder, NO_CAPTION, bare)
        if unlabelled := sum(example.cell is None for example in found):
            attributes = " or ".join(profile.attributes)
            log.info("%s: images without a label for %s: %d.", folder, attributes, unlabelled)
        examples += found
    return examples, unreadable


def _example(entry: ListedImage, profile: Profile) -> Example:
    is_labelled = entry.labels.keys() == profile.attributes.keys()
    cell = tuple(entry.labels.values()) if is_labelled else None
    return Example(entry.path, entry.caption or NO_CAPTION, cell, entry.named_caption or None)
