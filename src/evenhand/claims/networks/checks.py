"""Say what a corpus is missing for the network that is wanted, and how to supply it."""

from collections.abc import Collection as Container
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

import numpy as np

from evenhand.claims.corpora.articles import Article
from evenhand.claims.corpora.corpus import describe
from evenhand.claims.corpora.reference import some
from evenhand.claims.networks import variables
from evenhand.claims.networks.settings import Settings
from evenhand.claims.networks.statements import Collection
from evenhand.errors import EvenhandError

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
    "other_codings": "in other codings (see --coder)",
    "filtered": "filtered out",
    "duplicates": "repeated",
    "rare": "under --min-statements",
}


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
        if name not in variables.BUILT_IN:
            names = ", ".join(variables.names_in(corpus))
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
