"""Read any mix of files into a corpus."""

import logging
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from evenhand.claims.corpora.corpus import Corpus
from evenhand.claims.formats.hints import Hints
from evenhand.claims.importing.inputs import find_files
from evenhand.claims.importing.intake import Intake

log = logging.getLogger(__name__)

_MOST_WARNINGS = 20


def read(
    *paths: str | PathLike[str],
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str | Iterable[str]] | None = None,
    date_order: str | None = None,
) -> Corpus:
    """Articles and coded claims from files, folders and zips, each recognised by its content.

    Where a guess is wrong, name a column (`{"text": "Wortlaut"}`), a label (`{"claim": "FORD"}`)
    or the order of 03/04/2015 (`"dmy"` or `"mdy"`).

    Of several files, one that can't be read is left out and listed in the corpus's `unreadable`.
    """
    hints = Hints.checked(columns, labels, date_order)
    intake = Intake(find_files([Path(path) for path in paths]), hints)
    for message in intake.unreadable:
        log.warning("Left out %s", message)
    notes = [f"Skipped {note}" for file in intake.outcomes for note in file.skipped]
    notes += [note for file in intake.outcomes for note in file.doubts]
    for note in notes[:_MOST_WARNINGS]:
        log.warning("%s", note)
    if more := len(notes[_MOST_WARNINGS:]):
        log.warning("There are %d more warnings. `evenhand claims import` lists them all.", more)
    return Corpus(intake.store.__iter__, len(intake.store), intake.files, intake.unreadable)
