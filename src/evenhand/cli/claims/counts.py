"""evenhand claims count and validate"""

import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evenhand import EvenhandError, claims
from evenhand.cli.claims import reading
from evenhand.cli.claims.options import Coder
from evenhand.cli.options import Force, Json
from evenhand.cli.output import finish, show
from evenhand.numerals import read_number
from evenhand.runs import check_output_folder

app = typer.Typer()

Predicted = Annotated[
    Path, Argument(metavar="PREDICTED", help="What `detect` wrote, or a review project.")
]
Checked = Annotated[
    Path | None,
    Option(
        metavar="CORPUS",
        help="A simple random sample of those articles, coded by people. "
        "Default: the project's own sample.",
    ),
]
Model = Annotated[
    Path | None,
    Option(metavar="DIR", help="The detector whose predictions count. Default: the latest."),
]


@app.command()
def count(
    predicted: Predicted,
    checked: Checked = None,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="VAR",
            help="actor, organization, category or month; may be repeated. Default: all.",
        ),
    ] = None,
    precision: Annotated[
        str, Option(metavar="SHARE", help="Say how many more articles give the total to ± this.")
    ] = "10%",
    model: Model = None,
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
    corpus, sample = reading.read_both([predicted], checked)
    report = claims.count(corpus, checked=sample, by=by, precision=share, coder=coder, model=model)
    if out:
        report.save(out, force=force)
    show(report, as_json, out)
    finish(corpus, sample)


@app.command()
def validate(
    predicted: Predicted,
    checked: Checked = None,
    codebook: Annotated[
        Path | None,
        Option(metavar="FILE", help="Match its codes with its labels, and show the labels."),
    ] = None,
    min_score: Annotated[
        float | None, Option(metavar="P", help="Leave out the model's statements of lower score.")
    ] = None,
    model: Model = None,
    coder: Coder = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Save the report and its methods paragraph.")
    ] = None,
    as_json: Json = False,
    force: Force = False,
) -> None:
    """Compare a model's statements and network with people's, and say how far to trust them."""
    if out:
        check_output_folder(out, force)
    corpus, sample = reading.read_both([predicted], checked)
    report = claims.validate(
        corpus, checked=sample, codebook=codebook, min_score=min_score, coder=coder, model=model
    )
    if out:
        report.save(out, force=force)
    show(report, as_json, out)
    finish(corpus, sample)
