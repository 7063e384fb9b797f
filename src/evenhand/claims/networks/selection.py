"""Pick the statements that a network is made of, and count the others by reason."""

import logging
from collections import defaultdict
from collections.abc import Collection as Container
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.corpus import describe
from evenhand.claims.gold import some
from evenhand.claims.networks.settings import Settings
from evenhand.claims.networks.statements import (
    ACTORS,
    BUILT_IN,
    MISSING,
    OF_ARTICLES,
    Collection,
    Concepts,
    Mask,
    Statements,
    Variable,
    collect,
    names_in,
)
from evenhand.claims.networks.time_windows import Period, start_of
from evenhand.claims.networks.weighting import Weighting, measure
from evenhand.claims.schema import Article
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)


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
    weighting: Weighting | None  # None if every statement counts in full
    doubts: list[str]

    @property
    def place(self) -> str:
        return describe(self.corpus)


def select(corpus: Iterable[Article], settings: Settings, concepts: Concepts) -> Selection:
    found, place = collect(corpus, settings, concepts), describe(corpus)
    require_data(corpus, found, settings)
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
    kept = ~statements["trial"]

    def leave_out(unwanted: Mask) -> int:
        dropped = kept & unwanted
        kept[dropped] = False
        return int(dropped.sum())

    left_out = {"other_codings": found.set_aside}
    left_out["filtered"] = leave_out(~np.all([in_period, *passes.values()], axis=0))
    if settings.min_score is not None:
        left_out["low_score"] = leave_out(statements["doubtful"])
    lacks = _lacks(statements, settings)
    lacking = {name: leave_out(mask) for name, mask in lacks.items()}
    complete, weighting, doubts = statements[kept], None, []
    if found.checks is not None and complete["unreviewed"].any():
        if found.checks or not complete["unreviewed"].all():
            # Filters on the period or the articles would only make the checked sample smaller.
            usable = passes[settings.rows] & passes[settings.columns] & ~statements["doubtful"]
            usable &= ~(lacks[settings.rows] | lacks[settings.columns] | lacks["polarity"])
            weighting = measure(statements[usable], found.checks, settings)
            complete["weight"][complete["unreviewed"]] = weighting.weight()
        doubts = weighting.doubts() if weighting else [_UNCHECKED]
    for doubt in doubts:
        log.warning(doubt)
    complete = complete[np.lexsort([complete[key] for key in ("start", "article", "time")])]
    distinct = without_duplicates(complete, settings)
    left_out["duplicates"] = len(complete) - len(distinct)

    # One more than there are rows: an event list's MISSING picks the last.
    named = distinct[distinct["row"] >= 0]
    counts = np.bincount(named["row"], named["weight"], len(shown[settings.rows])).round(9)
    frequent = np.append(counts >= settings.min_statements, True) | (settings.min_statements <= 1)
    chosen = distinct[frequent[distinct["row"]]]
    left_out["rare"] = len(distinct) - len(chosen)
    if not len(chosen):
        raise nothing_left(place, lacking, left_out)

    # As in DNA, isolates come from every article that the filters let through.
    of_articles = [passes[name] for name in names if name in (*OF_ARTICLES, "type")]
    in_reach = np.all([in_period, ~statements["trial"], *of_articles], axis=0)
    known = statements[in_reach] if settings.isolates else chosen
    rows, columns = (np.setdiff1d(known[side], [MISSING]) for side in ("row", "column"))
    for name, nodes in (settings.rows, rows), (settings.columns, columns):
        _warn_of_twins(place, name, [shown[name][node] for node in nodes])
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
        weighting=weighting,
        doubts=doubts,
    )


def _warn_of_twins(place: str, variable: str, labels: Iterable[str]) -> None:
    spellings = defaultdict(list)
    for label in labels:
        spellings[" ".join(label.casefold().split())].append(f"'{label}'")
    if twins := [" and ".join(each) for each in spellings.values() if len(each) > 1]:
        remedy = "a table of actors" if variable in ACTORS else "one spelling"
        log.warning(
            "%s: these names differ only in capitals or spaces, and are separate nodes: %s. If "
            "they mean the same, join them with %s.",
            *(place, some(twins, 5), remedy),
        )


def _passes(
    name: str, variable: Variable, settings: Settings, concepts: Concepts, place: str
) -> Mask:
    """Which statements --only and --exclude let through, as far as one variable goes."""

    def has_any(values: Iterable[str]) -> Mask:
        names = [concepts.names(v) if name == "concept" else {v} for v in variable.labels]
        require_values(place, name, values, sorted(set().union(*names)))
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


# Count a statement that is repeated only once in each article or period.


def without_duplicates(statements: Statements, settings: Settings) -> Statements:
    """Return the first of each set of statements that say the same, with the set's weight.

    That is the chance that any of them is right. Those of one article stand or fall together.
    """
    if settings.duplicates == "include":
        return statements
    key = [statements["row"], statements["column"], _scope(statements, settings)]
    if settings.stance != "ignore":
        key.append(statements["polarity"])
    # Stable, so the first of equals stays first; but a person's comes before a weighted one.
    order = np.lexsort([-statements["weight"], *key])
    is_first = np.ones(len(order), dtype=bool)
    is_first[1:] = np.diff(np.array(key)[:, order]).any(axis=0)
    distinct = statements[order[is_first]]
    if (distinct["weight"] < 1).any():
        in_new_article = is_first | (np.diff(statements["article"][order], prepend=-1) != 0)
        articles = np.add.reduceat(in_new_article.astype(int), np.flatnonzero(is_first))
        distinct["weight"] = 1 - (1 - distinct["weight"]) ** articles
    return distinct[np.argsort(order[is_first])]


def _scope(statements: Statements, settings: Settings) -> NDArray[np.int64]:
    """A number for each statement's article or period."""
    times = statements["time"]
    match settings.duplicates:
        case "document":
            return statements["article"].astype(np.int64)
        case "year":
            return start_of("years", times).astype(np.int64)
        # DNA leaves the year out, so that March 2016 repeats March 2015.
        case "month" if settings.dna_compatible:
            return times.astype("datetime64[M]").astype(np.int64) % 12
        case "week" if settings.dna_compatible:
            return _iso_week(times)
        case "month":
            return start_of("months", times).astype(np.int64)
        case "week":
            return start_of("weeks", times).astype(np.int64)
    return np.zeros(len(statements), dtype=np.int64)


def _iso_week(times: NDArray[np.datetime64]) -> NDArray[np.int64]:
    """From 0. A week belongs to the year of its Thursday."""
    thursdays = start_of("weeks", times) + np.timedelta64(3, "D")
    return ((thursdays - start_of("years", thursdays)) // np.timedelta64(1, "W")).astype(np.int64)


# Say what a corpus is missing for the network that is wanted, and how to supply it.

_WITHOUT = {
    "concept": "no claim has a category, and a network links actors through categories. Draft a "
    "codebook with 'evenhand claims codebook', then apply it or your own with "
    "'evenhand claims label --codebook FILE'.",
    "actor": "no claim has an actor. 'evenhand claims detect' finds claims with their actors.",
    "person": "no claim's actor is known to be a person. Try --rows actor",
    "organization": "no claim has an organization. Try --rows actor, or add affiliations with "
    "'evenhand claims actors' and 'evenhand claims label --actors FILE'.",
}
_REASONS = {
    "other_codings": "in other codings",
    "filtered": "filtered out",
    "low_score": "under the lowest score",
    "duplicates": "repeated",
    "rare": "in rows with too few statements",
}
_UNCHECKED = (
    "No article has been checked against the model, so its statements count in full. Nothing "
    "shows yet how far this network can be trusted."
)


def require_data(corpus: Iterable[Article], found: Collection, settings: Settings) -> None:
    if fault := _fault(corpus, found, settings):
        if found.set_aside and not settings.coders:
            fault = (
                f"{fault.removesuffix('.')}. Only one coding of each article was looked at; "
                f"--coder picks from: {some(sorted(found.coders))}."
            )
        raise EvenhandError(f"{describe(corpus)}: {fault}")


def _fault(corpus: Iterable[Article], found: Collection, settings: Settings) -> str | None:
    statements, has_ties = found.statements, settings.type != "eventlist"
    for coder in settings.coders:
        if found.coders and coder not in found.coders:
            return f"there is no coder '{coder}'. Choose from: {some(sorted(found.coders))}."
    if not len(statements) and settings.coders and found.set_aside:
        return f"there are no claims by {' or '.join(settings.coders)}. Name another --coder."
    if not len(statements):
        return (
            "there are no claims to make a network of. Find them with 'evenhand claims detect', "
            "or use coded articles."
        )
    for name in (name for name, variable in found.variables.items() if not variable.labels):
        if name not in BUILT_IN:
            names = ", ".join(names_in(corpus))
            return f"no claim has a variable '{name}'. Choose from: {names}."
        if has_ties:
            return _WITHOUT.get(name, f"no claim has a {name}. Choose another variable.")
    if has_ties and settings.stance != "ignore" and not statements["polarity"].any():
        return (
            f"no claim has a polarity (for or against), which --stance {settings.stance} needs. "
            "Use --stance ignore"
        )
    if settings.option_needing_dates and np.isnat(statements["time"]).all():
        return (
            f"no article with claims has a date, which {settings.option_needing_dates} needs. "
            "Give the articles a 'date' such as 2015-12-24, or leave that option out."
        )
    return None


def require_values(place: str, name: str, values: Iterable[str], known: Container[str]) -> None:
    """A mistyped filter would otherwise give a plausible network that is wrong."""
    for value in values:
        if value not in known:
            close = get_close_matches(value, known, n=1)
            hint = f"Did you mean '{close[0]}'?" if close else f"It has: {some(list(known))}."
            raise EvenhandError(f"{place}: no statement has the {name} '{value}'. {hint}")


def nothing_left(
    place: str, lacking: Mapping[str, int], left_out: Mapping[str, int]
) -> EvenhandError:
    counts = [f"{n:,} with no {noun(name)}" for name, n in lacking.items() if n]
    return EvenhandError(
        f"{place}: no statement is left for the network: {', '.join(counts + reasons(left_out))}. "
        "Loosen the filters, or choose other --rows or --columns."
    )


def reasons(left_out: Mapping[str, int]) -> list[str]:
    return [f"{n:,} {_REASONS[reason]}" for reason, n in left_out.items() if n]


def noun(variable: str) -> str:
    return "category" if variable == "concept" else variable
