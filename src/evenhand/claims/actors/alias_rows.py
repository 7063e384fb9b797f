"""The rows of a table of aliases, as people fill them in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evenhand import tables
from evenhand.claims.actors.spelling import tidy
from evenhand.claims.corpora.articles import KINDS
from evenhand.errors import EvenhandError
from evenhand.tables.dates import order_shown_by
from evenhand.tables.headers import plain

COLUMNS = {
    "alias": [
        *"alias aliases aliase variant variants variante varianten".split(),
        "schreibweise",
        "schreibweisen",
        "name",
    ],
    "actor": ["actor", "akteur", "canonical", "canonical name"],
    "kind": ["kind", "actor kind", "type", "art", "typ"],
    "organization": ["organization", "organisation", "affiliation", "party", "partei"],
    "from": ["from", "start", "since", "von", "ab", "seit", "gültig ab", "valid from"],
    "until": ["until", "to", "end", "bis", "gültig bis", "valid until"],
}
_KINDS: dict[str, str] = {kind: kind for kind in KINDS}
_KINDS |= {"organisation": "organization", "gruppe": "group", "": ""}
_STILL = ("heute", "today", "present", "now")
ALWAYS = ("0000-01-01", "9999-12-31")


@dataclass(frozen=True)
class Entry:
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


def read_entries(path: Path) -> list[Entry]:
    table = tables.read(path, COLUMNS, required=["actor"])
    order = order_shown_by(row[key] for row in table for key in ("from", "until"))
    if not (entries := [_entry(row, order) for row in table]):
        raise EvenhandError(f"{table.place} holds no actors. Add a row for each.")
    if not table.columns.keys() & {"alias", "kind", "organization"}:
        raise EvenhandError(
            f"{table.place} has no column 'alias', 'kind' or 'organization', and so would change "
            "nothing. Give a column one of those headings."
        )
    return [*entries, *_listed_in_one_cell(entries)]


def _listed_in_one_cell(entries: list[Entry]) -> Iterator[Entry]:
    """'Brandl; die Ministerin'. A name that has a row of its own follows that row."""
    own = {key_of(entry.alias) for entry in entries}
    for entry in entries:
        names = re.split(r"[;|\n]", entry.alias) if entry.alias != entry.actor else []
        yield from (replace(entry, alias=n) for n in names if n.strip() and key_of(n) not in own)


def _entry(row: tables.Row, order: tables.DateOrder | None) -> Entry:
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
    return Entry(row.place, alias, actor, kind, row.value("organization"), days)


def _day(row: tables.Row, key: str, open_end: str, order: tables.DateOrder | None) -> str:
    """A year or a month alone stands for the whole of it."""
    cell = "" if row[key].lower() in _STILL else row.value(key).removesuffix(".0")
    if re.fullmatch(r"(\d{4}(-(0[1-9]|1[0-2]))?)?", cell):
        return cell + open_end[len(cell) :]
    try:
        return tables.to_iso(cell, order)[:10]
    except ValueError:
        raise EvenhandError(
            f"{row.place}: '{cell}' under '{key}' is not a clear date. Write it as 2015-12-24."
        ) from None
