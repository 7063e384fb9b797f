"""The table of aliases and dated affiliations, which merges names across articles."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from os import PathLike
from pathlib import Path

from evenhand import tables
from evenhand.claims.actors.affiliations import INFERRED
from evenhand.claims.actors.spelling import tidy
from evenhand.claims.schema import KINDS, Claim
from evenhand.errors import EvenhandError
from evenhand.tables.dates import order_shown_by
from evenhand.tables.headers import plain

log = logging.getLogger(__name__)

COLUMNS = {
    "alias": [
        *"alias aliases aliase variant variants variante varianten".split(),
        "schreibweise",
        "schreibweisen",
        "name",
    ],
    "actor": ["actor", "akteur", "canonical", "canonical name"],
    "kind": ["kind", "actor kind", "type", "art", "typ"],
    "organization": [
        "organization",
        "organisation",
        "affiliation",
        "party",
        "partei",
        *"fraktion institution zugehörigkeit parteizugehörigkeit parliamentary_group parti".split(),
    ],
    "from": [
        "from",
        "start",
        "since",
        "von",
        "ab",
        "seit",
        "gültig ab",
        "valid from",
        *"beginn anfang begin start_date startdatum gültig_von eintritt début".split(),
    ],
    "until": [
        "until",
        "to",
        "end",
        "bis",
        "gültig bis",
        "valid until",
        *"ende end_date enddatum valid_to austritt fin".split(),
    ],
}
_KINDS: dict[str, str] = {kind: kind for kind in KINDS}
_KINDS |= {"organisation": "organization", "gruppe": "group", "": ""}
_DRAFTED = ("claims", "stated")  # what `claims actors` adds for the reader
_STILL = ("heute", "today", "present", "now")
ALWAYS = ("0000-01-01", "9999-12-31")


@dataclass(frozen=True)
class AliasRow:
    """A row of the table of aliases."""

    place: str
    alias: str
    actor: str
    kind: str
    organization: str
    days: tuple[str, str]  # the first and the last

    def holds_on(self, date: str | None) -> bool:
        return self.days == ALWAYS or self.days[0] <= (date or "")[:10] <= self.days[1]


def key_of(name: str) -> str:
    return tidy(name).casefold()


def read_entries(path: Path) -> list[AliasRow]:
    table = tables.read(path, COLUMNS, required=["actor"])
    order = order_shown_by(row[key] for row in table for key in ("from", "until"))
    if not (entries := [_entry(row, order) for row in table]):
        raise EvenhandError(f"{table.place} holds no actors. Add a row for each.")
    if not table.columns.keys() & {"alias", "kind", "organization"}:
        raise EvenhandError(
            f"{table.place} has no column 'alias', 'kind' or 'organization', and so would change "
            "nothing. Give a column one of those headings."
        )
    table.warn_of_encoding()
    filled = dict.fromkeys(heading for row in table for heading in row.others)
    if unused := [heading for heading in filled if heading not in _DRAFTED]:
        log.warning(
            "%s: these columns are not used: %s. Those that are read are headed %s.",
            table.place,
            ", ".join(f"'{heading:.40}'" for heading in unused),
            ", ".join(COLUMNS),
        )
    return [*entries, *_listed_in_one_cell(entries)]


def _listed_in_one_cell(entries: list[AliasRow]) -> Iterator[AliasRow]:
    """Yield a row for each name in 'Brandl; die Ministerin', unless it has a row of its own."""
    own = {key_of(entry.alias) for entry in entries}
    for entry in entries:
        names = re.split(r"[;|\n]", entry.alias) if entry.alias != entry.actor else []
        yield from (replace(entry, alias=n) for n in names if n.strip() and key_of(n) not in own)


def _entry(row: tables.Row, order: tables.DateOrder | None) -> AliasRow:
    alias, actor = row["alias"] or row["actor"], row.value("actor") or row["alias"]
    if not actor:
        raise EvenhandError(f"{row.place}: the actor is missing. Add one, or delete the row.")
    kind = _KINDS.get(plain(row.value("kind")))
    if kind is None:
        raise EvenhandError(
            f"{row.place}: '{row['kind']}' is no kind of actor. Use person, organization or group."
        )
    days = _day(row, "from", ALWAYS[0], order), _day(row, "until", ALWAYS[1], order)
    if days[0] > days[1]:
        raise EvenhandError(f"{row.place}: 'from' is after 'until'. Swap or correct them.")
    return AliasRow(row.place, alias, actor, kind, row.value("organization"), days)


def _day(row: tables.Row, key: str, open_end: str, order: tables.DateOrder | None) -> str:
    """Return a row's first or last day. A year or a month alone stands for the whole of it."""
    cell = "" if row[key].lower() in _STILL else row.value(key).removesuffix(".0")
    if re.fullmatch(r"(\d{4}(-(0[1-9]|1[0-2]))?)?", cell):
        return cell + open_end[len(cell) :]
    try:
        return tables.to_iso(cell, order)[:10]
    except ValueError:
        raise EvenhandError(
            f"{row.place}: '{cell}' under '{key}' is not a clear date. Write it as 2015-12-24."
        ) from None


class Aliases:
    def __init__(self, path: str | PathLike[str]) -> None:
        self._by_alias: dict[str, list[AliasRow]] = {}
        self._by_actor: dict[str, list[AliasRow]] = {}
        entries = read_entries(Path(path))
        # A dated row is an exception to an undated one, and an actor's own row outranks an alias's.
        for entry in sorted(entries, key=lambda e: (e.days == ALWAYS, e.alias != e.actor)):
            self._by_alias.setdefault(key_of(entry.alias), []).append(entry)
            self._by_actor.setdefault(key_of(entry.actor), []).append(entry)
        for own in self._by_alias.values():
            _check_agreement(own)
        for entry in entries:
            self.canonical(entry.alias, entry.days[0])  # a circle is refused now, not halfway

    @property
    def has_dates(self) -> bool:
        return any(entry.days != ALWAYS for own in self._by_alias.values() for entry in own)

    def canonical(self, name: str, date: str | None) -> str:
        """Return the actor for a name, which may itself be an alias after two rounds of merging."""
        passed = []
        while entry := next(
            (e for e in self._by_alias.get(key_of(name), []) if e.holds_on(date)), None
        ):
            if key_of(entry.actor) == key_of(name):
                return entry.actor
            if entry in passed:
                raise EvenhandError(
                    f"{entry.place}: '{entry.alias}' and '{entry.actor}' are aliases of each "
                    "other. Give both the same actor."
                )
            passed.append(entry)
            name = entry.actor
        return name

    def apply(self, claim: Claim, date: str | None) -> Claim:
        """Return the claim with the table's name, kind and organisation for its actor.

        An affiliation in the table takes the place of the one that the article or corpus gives.
        """
        actor = claim.actor and self.canonical(claim.actor, date)
        entries = [e for e in self._by_actor.get(key_of(actor or ""), []) if e.holds_on(date)]
        kind = next((e.kind for e in entries if e.kind), claim.actor_kind)
        listed = next((e.organization for e in entries if e.organization), None)
        stated = claim.organization
        if stated == claim.actor or (kind == "organization" != claim.actor_kind) or not stated:
            # An organisation that speaks is its own, by its new name. A person never is.
            stated = actor if kind == "organization" or (stated and kind != "person") else None
        organization = listed or stated
        fields = claim.to_dict() | {
            "actor": actor,
            "actor_kind": kind,
            "organization": organization and self.canonical(organization, date),
        }
        if listed and INFERRED in (variables := claim.variables or {}):
            fields["variables"] = {k: v for k, v in variables.items() if k != INFERRED} or None
        return Claim.model_validate(fields)


def _check_agreement(entries: list[AliasRow]) -> None:
    for one, other in combinations(entries, 2):
        overlap = one.days[0] <= other.days[1] and other.days[0] <= one.days[1]
        if not overlap or (one.days == ALWAYS) != (other.days == ALWAYS):
            continue
        for ours, theirs in ((one.actor, other.actor), (one.organization, other.organization)):
            if ours and theirs and key_of(ours) != key_of(theirs):
                raise EvenhandError(
                    f"{other.place}: '{other.alias}' has '{theirs}' here and '{ours}' in "
                    f"{one.place}. Delete a row, or give them dates that don't overlap."
                )
