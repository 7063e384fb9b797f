"""evenhand claims network"""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from evenhand import claims
from evenhand.claims.networks.settings import (
    Duplicates,
    FigureKind,
    NetworkType,
    Normalization,
    Stance,
    TimeUnit,
)
from evenhand.cli.claims import reading
from evenhand.cli.claims.options import Delimiter, pairs
from evenhand.cli.options import Force, Json, Seed
from evenhand.cli.output import finish, show

log = logging.getLogger(__name__)
app = typer.Typer()

_TIES, _STATEMENTS, _TIME = "Nodes and ties", "Which statements count", "Time"


def _in(panel: str, metavar: str, help: str, **more: Any) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel=panel, **more)


@app.command()
def network(
    corpora: Annotated[
        list[Path], Argument(metavar="CORPUS...", help="Articles with coded or detected claims.")
    ],
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="A page to explore (.html), a figure (.pdf, .svg, .png), a table (.csv) or "
            ".graphml.",
        ),
    ],
    figure: Annotated[
        FigureKind,
        Option(metavar="KIND", help="What a figure shows: network, stances or timeline."),
    ] = "network",
    type: Annotated[NetworkType, _in(_TIES, "T", "twomode, onemode or eventlist.")] = "twomode",
    rows: Annotated[
        str | None,
        _in(
            _TIES,
            "VAR",
            "The nodes: actor, person, organization, concept or another variable. Default: actor, "
            "or organization with --dna-compatible.",
        ),
    ] = None,
    columns: Annotated[
        str | None, _in(_TIES, "VAR", "The second mode, or what nodes share. Default: concept.")
    ] = None,
    stance: Annotated[
        Stance,
        _in(_TIES, "MODE", "ignore or subtract; onemode: congruence, conflict; twomode: combine."),
    ] = "ignore",
    normalize: Annotated[
        Normalization,
        _in(_TIES, "N", "no; onemode: average, jaccard, cosine; twomode: activity, prominence."),
    ] = "no",
    min_statements: Annotated[
        int, _in(_TIES, "N", "Leave out rows with fewer statements.", min=1)
    ] = 1,
    min_weight: Annotated[float | None, _in(_TIES, "W", "Leave out ties of lower weight.")] = None,
    isolates: Annotated[
        bool,
        Option(
            "--isolates", help="Keep nodes with no statement that counts.", rich_help_panel=_TIES
        ),
    ] = False,
    duplicates: Annotated[
        Duplicates,
        _in(
            _STATEMENTS, "D", "include, or count once per document, week, month, year, acrossrange."
        ),
    ] = "include",
    only: Annotated[
        list[str] | None, _in(_STATEMENTS, "VAR=VALUE", "Such as source=taz. Can be repeated.")
    ] = None,
    exclude: Annotated[
        list[str] | None, _in(_STATEMENTS, "VAR=VALUE", "Such as actor=EU. Can be repeated.")
    ] = None,
    coder: Annotated[
        list[str] | None,
        _in(
            _STATEMENTS,
            "NAME",
            "Can be repeated. Default: people, and a model where no person has coded.",
        ),
    ] = None,
    checked: Annotated[
        Path | None,
        _in(
            _STATEMENTS,
            "CORPUS",
            "Some of the articles, coded by people. The model's statements in the others are "
            "weighted by how it did in these. Default: a review project's finished articles.",
        ),
    ] = None,
    unweighted: Annotated[
        bool,
        Option(
            "--unweighted",
            help="Let the model's statements count in full.",
            rich_help_panel=_STATEMENTS,
        ),
    ] = False,
    min_score: Annotated[
        float | None, _in(_STATEMENTS, "P", "Leave out the model's statements of lower score.")
    ] = None,
    start: Annotated[str | None, _in(_TIME, "DATE", "The first day, such as 2015-09-01.")] = None,
    stop: Annotated[str | None, _in(_TIME, "DATE", "The last day.")] = None,
    time_window: Annotated[
        TimeUnit | None,
        _in(
            _TIME,
            "UNIT",
            "A network for each step of minutes, hours, days, weeks, months, years or events.",
        ),
    ] = None,
    window_size: Annotated[int, _in(_TIME, "N", "The units that a window spans.", min=1)] = 1,
    codebook: Annotated[
        Path | None,
        _in(_TIES, "FILE", "Show its labels for codes, and count only the most specific category."),
    ] = None,
    major: Annotated[
        bool,
        Option("--major", help="Count the codebook's major categories.", rich_help_panel=_TIES),
    ] = False,
    coalitions: Annotated[
        Path | None, Option(metavar="FILE", help="Also write who is in which coalition (.csv).")
    ] = None,
    resamples: Annotated[
        int | None,
        Option(metavar="N", min=0, help="For the coalitions' stability. Default: up to 100."),
    ] = None,
    dna_compatible: Annotated[
        bool, Option("--dna-compatible", help="Give Discourse Network Analyzer's exact result.")
    ] = False,
    delimiter: Delimiter = ",",
    as_json: Json = False,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Make a discourse network from claims, and find its coalitions."""
    from evenhand.claims.networks.network import Output

    output = Output(out, coalitions, type, force, delimiter, figure)
    output.check([path for path in (*corpora, codebook, checked) if path and path.exists()])
    corpus, sample = reading.read_both(corpora, checked)
    made = claims.network(
        corpus,
        type=type,
        rows=rows,
        columns=columns,
        stance=stance,
        normalize=normalize,
        duplicates=duplicates,
        only=pairs("--only", "actor", only),
        exclude=pairs("--exclude", "actor", exclude),
        start=start,
        stop=stop,
        time_window=time_window,
        window_size=window_size,
        isolates=isolates,
        min_statements=min_statements,
        min_weight=min_weight,
        coder=coder,
        codebook=codebook,
        major=major,
        resamples=resamples,
        seed=seed,
        dna_compatible=dna_compatible,
        checked=sample,
        weighted=not unweighted,
        min_score=min_score,
    )
    made.save(out, coalitions=coalitions, force=force, delimiter=delimiter, figure=figure)
    show(made.report(coalitions=output.shows_coalitions), as_json, None)
    log.info("Wrote %s", f"{out} and {coalitions}" if coalitions else out)
    finish(corpus, sample)
