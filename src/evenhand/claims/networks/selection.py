"""Pick the statements that a network is made of, and count the others by reason."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.corpora.articles import Article
from evenhand.claims.corpora.corpus import describe
from evenhand.claims.networks import checks, variables
from evenhand.claims.networks.concepts import Concepts
from evenhand.claims.networks.duplicates import without_duplicates
from evenhand.claims.networks.settings import Settings
from evenhand.claims.networks.statements import MISSING, Mask, Statements, Variable, collect
from evenhand.claims.networks.windows import Period


@dataclass(frozen=True, eq=False)
class Selection:
    corpus: Iterable[Article]
    settings: Settings
    statements: Statements  # in order of time, undated ones last
    with_duplicates: Statements
    row_labels: list[str]
    column_labels: list[str]
    concepts: Concepts
    nodes: tuple[NDArray[np.int32], NDArray[np.int32]]  # the network's rows and columns
    period: Period | None
    lacking: dict[str, int]  # statements left out, by the first thing that they lack
    left_out: dict[str, int]  # and those that the settings left out

    @property
    def place(self) -> str:
        return describe(self.corpus)


def select(corpus: Iterable[Article], settings: Settings, concepts: Concepts) -> Selection:
    found, place = collect(corpus, settings, concepts), describe(corpus)
    checks.require_data(corpus, found, settings)
    statements, names = found.statements, found.variables.keys()
    shown = {name: variable.labels for name, variable in found.variables.items()}
    if "concept" in shown:
        nth = statements["category"]
        concepts.warn(place, shown["concept"], np.sum(nth == 1) / np.sum(nth == 0))
        shown["concept"] = [concepts.label(code) for code in shown["concept"]]
    statements["row"] = found.variables[settings.rows].codes
    statements["column"] = found.variables[settings.columns].codes
    passes = {
        name: _passes(name, found.variables[name], settings, concepts, place) for name in names
    }
    in_period = _in_period(statements["time"], settings)
    kept = np.ones(len(statements), dtype=bool)

    def leave_out(unwanted: Mask) -> int:
        dropped = kept & unwanted
        kept[dropped] = False
        return int(dropped.sum())

    left_out = {"other_codings": found.set_aside}
    left_out["filtered"] = leave_out(~np.all([in_period, *passes.values()], axis=0))
    lacking = {name: leave_out(mask) for name, mask in _lacks(statements, settings).items()}
    complete = statements[kept]
    complete = complete[np.lexsort([complete[key] for key in ("start", "article", "time")])]
    distinct = without_duplicates(complete, settings)
    left_out["duplicates"] = len(complete) - len(distinct)

    # One more than there are rows: an event list's MISSING picks the last.
    counts = np.bincount(distinct["row"][distinct["row"] >= 0], minlength=len(shown[settings.rows]))
    frequent = np.append(counts >= settings.min_statements, True) | (settings.min_statements <= 1)
    chosen = distinct[frequent[distinct["row"]]]
    left_out["rare"] = len(distinct) - len(chosen)
    if not len(chosen):
        raise checks.nothing_left(place, lacking, left_out)

    # As in DNA, isolates come from every article that the filters let through.
    of_articles = [passes[name] for name in names if name in (*variables.OF_ARTICLES, "type")]
    known = statements[np.all([in_period, *of_articles], axis=0)] if settings.isolates else chosen
    rows, columns = (np.setdiff1d(known[side], [MISSING]) for side in ("row", "column"))
    return Selection(
        corpus=corpus,
        settings=settings,
        statements=chosen,
        with_duplicates=complete[frequent[complete["row"]]],
        row_labels=shown[settings.rows],
        column_labels=shown[settings.columns],
        concepts=concepts,
        nodes=(rows[frequent[rows]], columns),
        period=_period(found.dates, settings),
        lacking=lacking,
        left_out=left_out,
    )


def _passes(
    name: str, variable: Variable, settings: Settings, concepts: Concepts, place: str
) -> Mask:
    """Which statements --only and --exclude let through, as far as one variable goes."""

    def has_any(values: Iterable[str]) -> Mask:
        names = [concepts.names(v) if name == "concept" else {v} for v in variable.labels]
        checks.require_values(place, name, values, sorted(set().union(*names)))
        matching = [code for code, each in enumerate(names) if each.intersection(values)]
        return np.isin(variable.codes, matching)

    passes = np.ones(len(variable.codes), dtype=bool)
    if name in settings.only:
        passes &= has_any(settings.only[name])
    if name in settings.exclude:
        passes &= ~has_any(settings.exclude[name])
    return passes


def _in_period(times: NDArray[np.datetime64], settings: Settings) -> Mask:
    """True for what has no date, too: that is left out for its lack, not by the filter."""
    start, stop = (np.datetime64(end, "s") for end in (settings.start, settings.stop))
    return ~((times < start) | (times > stop))


def _lacks(statements: Statements, settings: Settings) -> dict[str, Mask]:
    has_ties = settings.type != "eventlist"
    return {
        settings.rows: (statements["row"] == MISSING) & has_ties,
        settings.columns: (statements["column"] == MISSING) & has_ties,
        "polarity": (statements["polarity"] == 0) & has_ties & (settings.stance != "ignore"),
        "date": np.isnat(statements["time"]) & bool(settings.option_needing_dates),
    }


def _period(dates: NDArray[np.datetime64], settings: Settings) -> Period | None:
    if not len(dates):
        return None
    first, last = dates.min().item(), dates.max().item()
    return max(first, settings.start or first), min(last, settings.stop or last)
