"""evenhand claims count"""

import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evenhand import EvenhandError, claims
from evenhand.cli.claims.options import Coder
from evenhand.cli.options import Force, Json
from evenhand.cli.output import finish, show
from evenhand.numerals import read_number
from evenhand.runs import check_output_folder

app = typer.Typer()


@app.command()
def count(
    predicted: Annotated[
        Path, Argument(metavar="PREDICTED", help="What `detect` wrote, or a review project.")
    ],
    checked: Annotated[
        Path | None,
        Option(
            metavar="CORPUS",
            help="A simple random sample of those articles, coded by people. "
            "Default: the project's own sample.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="VAR", help="actor, category or month; may be repeated. Default: all."),
    ] = None,
    precision: Annotated[
        str, Option(metavar="SHARE", help="Say how many more articles give the total to ± this.")
    ] = "10%",
    model: Annotated[
        Path | None,
        Option(metavar="DIR", help="The detector whose predictions count. Default: the latest."),
    ] = None,
    coder: Coder = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Save the report, its methods paragraph and replication data."),
    ] = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Count claims, corrected for the model's errors on a random sample, with intervals."""
    if math.isnan(share := read_number(precision)):
        raise EvenhandError(f"--precision takes a share such as 10%, not '{precision}'.")
    if out:
        check_output_folder(out, force)
    corpus, sample = claims.read(predicted), claims.read(checked) if checked else None
    report = claims.count(corpus, checked=sample, by=by, precision=share, coder=coder, model=model)
    if out:
        report.save(out, force=force)
    show(report, as_json, out)
    finish(corpus, sample)
