"""Folders of images with captions and labels: `metadata.csv` and its like, or FairFace's."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from evenhand.diffusion.images.listings import Entry, read_entries, readable
from evenhand.diffusion.profiles.profile import Cell, Profile
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

NO_CAPTION = "a photo of a person"


@dataclass(frozen=True)
class Example:
    path: Path
    caption: str
    cell: Cell | None = None
    named_caption: str | None = None


class Examples(list[Example]):
    def __init__(self) -> None:
        super().__init__()
        self.unreadable: list[Path] = []


def read_examples(folders: Iterable[str | PathLike[str]], profile: Profile) -> Examples:
    """Images that can't be read are named in the log and listed in the result's `unreadable`."""
    examples = Examples()
    for folder in map(Path, folders):
        entries = read_entries(folder, profile.attributes)
        if others := Counter(entry.other_race for entry in entries if entry.other_race):
            counts = ", ".join(f"{count:,} {race}" for race, count in sorted(others.items()))
            log.info("%s: left out, since the profile doesn't count them: %s.", folder, counts)
        if not (entries := [entry for entry in entries if not entry.other_race]):
            raise EvenhandError(f"{folder} has no images of the profile's groups. Add some.")
        found = [_example(entry, profile) for entry, _ in readable(entries, examples.unreadable)]
        if bare := sum(not entry.caption for entry in entries):
            log.info("%s: images without a caption, given '%s': %d.", folder, NO_CAPTION, bare)
        if unlabelled := sum(example.cell is None for example in found):
            attributes = " or ".join(profile.attributes)
            log.info("%s: images without a label for %s: %d.", folder, attributes, unlabelled)
        examples += found
    return examples


def _example(entry: Entry, profile: Profile) -> Example:
    is_labelled = entry.labels.keys() == profile.attributes.keys()
    cell = tuple(entry.labels.values()) if is_labelled else None
    return Example(entry.path, entry.caption or NO_CAPTION, cell, entry.named_caption or None)
