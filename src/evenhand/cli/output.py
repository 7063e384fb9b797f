"""What commands print when they are done."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from evenhand.claims import Corpus
    from evenhand.report import Report

log = logging.getLogger(__name__)

_GUARD_STATUS = {"failed": 3, "inconclusive": 4}


def show(report: "Report", as_json: bool, folder: Path | None) -> None:
    print(json.dumps(report.to_dict()) if as_json else report)
    if folder:
        log.info("The report is in %s", folder / "report.html")


def finish(*corpora: "Corpus | None") -> None:
    """Exit with status 1 if any input was left out."""
    finish_with(sum(len(corpus.unreadable) for corpus in corpora if corpus))


def finish_with(unreadable: int) -> None:
    if unreadable:
        log.warning("Files that could not be read: %d. They are named above.", unreadable)
        raise typer.Exit(1)


def finish_guarded(outcome: str | None, unreadable: int) -> None:
    """Only a guard that passed, or none at all, lets a release pipeline go on."""
    if outcome in _GUARD_STATUS:
        raise typer.Exit(_GUARD_STATUS[outcome])
    finish_with(unreadable)
