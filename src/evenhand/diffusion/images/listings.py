"""The tables that list a folder's images, with their captions and labels."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from PIL import Image

from evenhand import tables
from evenhand.diffusion.images.files import files_in, images_among, read_image
from evenhand.diffusion.images.labels import SEVEN_RACES, match
from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.progress import progress

log = logging.getLogger(__name__)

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


@dataclass(frozen=True)
class Entry:
    path: Path
    caption: str
    named_caption: str
    labels: Mapping[str, str]  # without the attributes that the row has no value of
    other_race: str | None  # one of FairFace's that is not among the values

    @property
    def group(self) -> str:
        return ", ".join(filter(None, [*self.labels.values(), self.other_race]))


def read_entries(folder: Path, attributes: Attributes) -> list[Entry]:
    """From the folder's metadata files, or else its labels. A repeated row counts once."""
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
    entries: dict[tuple[Path, str], Entry] = {}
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


def _entry(row: tables.Row, path: Path, attributes: Attributes) -> Entry:
    labels, other_race = {}, None
    for name, values in attributes.items():
        if not (label := row.value(name)):
            continue
        if value := match(label, values):
            labels[name] = value
        elif name != "race" or not (other_race := match(label, SEVEN_RACES)):
            raise EvenhandError(
                f"{row.place}: '{label}' is no known {name}. Use one of: {', '.join(values)}."
            )
    return Entry(path, row[":caption"], row[":named"], labels, other_race)


class _Finder:
    """Rows may come from another system, and FairFace's archives unpack a level deeper."""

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
    entries: Sequence[Entry], unreadable: list[Path]
) -> Iterator[tuple[Entry, Image.Image]]:
    """The entries with their images. The others are logged, and added to `unreadable`."""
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
