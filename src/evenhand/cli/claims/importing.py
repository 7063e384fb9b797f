"""evenhand claims import"""

import json
import logging
from typing import Annotated

import typer

from evenhand.cli.claims import options as its
from evenhand.cli.options import Force, Json

log = logging.getLogger(__name__)
app = typer.Typer()

Columns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=HEADING",
        help="The column that holds text, id, date, source, title, section, author, quote, "
        "article_id, actor, organization, categories, polarity or coder. Repeat it for several.",
    ),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ROLE=NAME",
        help="A label or cell that means claim, actor, person, organization, for, against, "
        "category or ignore. Repeat it for several.",
    ),
]
DateOrder = Annotated[
    str | None,
    typer.Option(metavar="dmy|mdy", help="Whether 03/04/2015 has the day or the month first."),
]
DropDuplicates = Annotated[
    bool, typer.Option("--drop-duplicates", help="Keep one copy of each story, not all.")
]


@app.command("import")
def import_(
    inputs: its.Inputs,
    out: its.OutFile,
    column: Columns = None,
    label: Labels = None,
    date_order: DateOrder = None,
    drop_duplicates: DropDuplicates = False,
    delimiter: its.Delimiter = ",",
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Convert archive exports, documents, tables and coded projects, and report on each file."""
    from evenhand.claims.formats.hints import Hints
    from evenhand.claims.importing.convert import import_files

    columns = its.pairs("--column", "text", column)
    labels = its.pairs("--label", "claim", label)
    hints = Hints.checked({key: names[-1] for key, names in columns.items()}, labels, date_order)
    report = import_files(inputs, out, hints, drop_duplicates, delimiter, force)
    print(json.dumps(report.to_dict()) if as_json else report)
    # The report may be piped away, and what was lost must still be seen.
    errors = [file.error for file in report.files if file.error]
    for error in errors:
        log.warning("Left out %s", error)
    if noted := sum(bool(file.skipped or file.doubts) for file in report.files):
        log.warning("Files in which something was skipped or is in doubt: %d.", noted)
    if errors:
        raise typer.Exit(1)
