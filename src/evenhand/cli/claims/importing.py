"""evenhand claims import"""

import json
import logging
from typing import Annotated

import typer

from evenhand.cli.claims import options as its
from evenhand.cli.claims import reading
from evenhand.cli.options import Force, Json

log = logging.getLogger(__name__)
app = typer.Typer()

DropDuplicates = Annotated[
    bool, typer.Option("--drop-duplicates", help="Keep one copy of each story, not all.")
]


@app.command("import")
def import_(
    inputs: its.Inputs,
    out: its.OutFile,
    drop_duplicates: DropDuplicates = False,
    delimiter: its.Delimiter = ",",
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Convert archive exports, documents, tables and coded projects, and report on each file."""
    from evenhand.claims.importing.convert import import_files

    report = import_files(inputs, out, reading.hints(), drop_duplicates, delimiter, force)
    print(json.dumps(report.to_dict()) if as_json else report)
    # The report may be piped away, and what was lost must still be seen.
    errors = [file.error for file in report.files if file.error]
    for error in errors:
        log.warning("Left out %s", error)
    if noted := sum(bool(file.skipped or file.doubts) for file in report.files):
        log.warning("Files in which something was skipped or is in doubt: %d.", noted)
    if errors:
        raise typer.Exit(1)
