"""`claims.count`: from predictions and a checked sample to a report."""

import logging
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from evenhand.audit.corrected import units_needed
from evenhand.claims.checked import CERTAIN, read_sample
from evenhand.claims.corpus import Corpus, describe
from evenhand.claims.counts.count_report import Replication, count_report
from evenhand.claims.counts.estimates import (
    FEWEST_ARTICLES,
    Cells,
    Count,
    CountFigures,
    Precision,
    StratumSize,
    measure_accuracy,
)
from evenhand.claims.counts.tally import VARIABLES, choose_model, tally
from evenhand.claims.schema import sampling_info
from evenhand.errors import EvenhandError
from evenhand.report import Report

log = logging.getLogger(__name__)

_SMALL_SAMPLE = 30


def count(
    predicted: Corpus,
    *,
    checked: Corpus | None = None,
    by: str | Iterable[str] | None = None,
    precision: float = 0.1,
    coder: str | None = None,
    model: str | PathLike[str] | None = None,
) -> Report:
    """Count a model's claims, corrected from a random sample, with 95% intervals.

    Args:
        predicted: What `Detector.detect` returned, or a review project.
        checked: A simple random sample of those articles, coded by people. By default, the
            project's own sample.
        by: `actor`, `organization`, `category` or `month`, or several of them. By default, all.
        precision: The report says how many more checked articles would give the total to within
            this share of it.
        coder: Whose coding is the truth. By default, each article's first complete reference one.
        model: The folder of the detector whose predictions count. By default, the latest.
    """
    variables = [by] if isinstance(by, str) else list(by or ())
    _check_choices(variables, precision)
    if checked is None and not any(map(sampling_info, predicted)):
        raise EvenhandError(
            f"{describe(predicted)} is not a review project, so it has no random sample. Give "
            "--checked some of its articles, drawn at random and coded by people."
        )
    sample = read_sample(predicted if checked is None else checked, coder)
    found = tally(predicted, sample)
    choice = choose_model(found, sample, Path(model) if model else None, predicted.files)
    cells = Cells(sample, found, choice.predictions)
    total, tables = cells.total(), {name: cells.by(name) for name in variables or VARIABLES}
    is_thin = not cells.is_census and bool(total.warning or len(sample.drawn) < _SMALL_SAMPLE)
    warnings = sample.caveats + choice.caveats + _doubts(is_thin, found.left_out)
    warnings += [
        f"There are no counts by {name}: no claim has one."
        for name in variables
        if not tables[name]
    ]
    warnings += filter(None, (_thin_cells(name, counts) for name, counts in tables.items()))
    for warning in warnings:
        log.warning(warning)
    figures = CountFigures(
        total=total,
        by=tables,
        articles=found.populations.total(),
        checked=len(sample.articles),
        outside_sample=cells.checked[CERTAIN],
        exact=cells.is_census,
        too_little_data=is_thin,
        saw_suggestions=sample.saw_suggestions,
        left_out=found.left_out,
        strata=[
            StratumSize(number, size, cells.checked[number], cells.checked[number] / size)
            for number, size in sorted(found.populations.items())
        ],
        precision=_precision(total, cells, precision),
        model=choice.about(),
        accuracy=measure_accuracy(sample, choice),
        sources=[name for name, _ in found.sources.most_common()],
        months=[] if None in found.months else sorted(filter(None, found.months)),
        warnings=warnings,
    )
    replication = Replication(predicted, sample, figures.strata, choice.predictions.coder)
    return count_report(figures, replication)


def _check_choices(variables: list[str], precision: float) -> None:
    for name in variables:
        if name not in VARIABLES:
            raise EvenhandError(f"--by takes actor, organization, category or month, not '{name}'.")
    if not 0 < precision < 1:
        raise EvenhandError(f"--precision takes a share such as 10% or 0.1, not {precision:g}.")


def _precision(total: Count, cells: Cells, wanted: float) -> Precision:
    if not total.estimate or total.high is None:
        return Precision(None, wanted, None)
    more = units_needed(cells.strata(), wanted * total.estimate)
    return Precision(total.high / total.estimate - 1, wanted, more)


def _doubts(is_thin: bool, left_out: int) -> list[str]:
    doubts = []
    if is_thin:
        doubts.append(
            f"There is too little data to trust the total's interval: check at least "
            f"{_SMALL_SAMPLE} random articles, {FEWEST_ARTICLES} of them with claims."
        )
    if left_out:
        doubts.append(
            f"Articles left out: {left_out:,}. They came after the sample was drawn, and count "
            "once at least two of them are drawn and finished."
        )
    return doubts


def _thin_cells(variable: str, counts: list[Count]) -> str | None:
    faults = {
        "too little data": sum(each.corrected and bool(each.warning) for each in counts),
        "not corrected": sum(not each.corrected for each in counts),
    }
    found = [f"{fault} for {n:,} of {len(counts):,}" for fault, n in faults.items() if n]
    return f"Counts by {variable}: {'; '.join(found)}." if found else None
