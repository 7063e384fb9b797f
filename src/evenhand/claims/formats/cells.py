"""Values as people write them in cells, or in an annotation's fields."""

import json
import re
from contextlib import suppress
from functools import cached_property

from evenhand.claims.formats.hints import Hints
from evenhand.claims.schema import Record, present
from evenhand.errors import Question, UnreadableFileError
from evenhand.tables import DateOrder, Row, Table, to_iso
from evenhand.tables.dates import AmbiguousDateError, order_shown_by
from evenhand.tables.grids import tidy
from evenhand.tables.headers import plain, positions_of

STANCES = ("for", "against", "ignore")
_KINDS = {"group": "group", "gruppe": "group", "person": "person"} | dict.fromkeys(
    ("organization", "organisation"), "organization"
)
_UNDATED = ("od", "nd", "ohnedatum", "unbekannt", "unknown", "undated")
_DATE_PARTS = {"year": ["year", "jahr"], "month": ["month", "monat"], "day": ["day", "tag"]}


def number(cell: str) -> float | None:
    cell = re.sub(r"^[–−]", "-", cell).replace(",", ".")
    return float(cell) if re.fullmatch(r"[+-]?\d*\.?\d{1,30}([eE][+-]?\d\d?)?", cell) else None


def offset(cell: str) -> int | None:
    whole = re.sub(r"[.,'’\s](?=\d{3}(?!\d))", "", cell)  # 6.351 or 6,351
    found = number(whole)
    return int(found) if found is not None and found.is_integer() else None


def polarity(cell: str, hints: Hints) -> int | None:
    """0 counts as against, as in DNA. Raises ValueError for an unknown word."""
    if not tidy(cell) and not hints.role(cell):
        return None
    role = hints.roles.get(cell)
    if not role and (found := number(cell)) in (1, 0, -1):
        return 1 if found == 1 else -1
    role = role or hints.role(cell)
    if role not in STANCES:
        raise ValueError(cell)
    return {"for": 1, "against": -1}.get(role)


def split_categories(cell: str) -> list[str]:
    """A concept is often a sentence, so commas and semicolons part only numbered codes."""
    if cell.startswith('["'):
        with suppress(ValueError, RecursionError):
            return [str(each) for each in json.loads(cell)]
    are_codes = re.fullmatch(r"\d+(\s*;\s*\d+)+|\d+(,\s+\d+)+|\d{3}(,\d{3})+", cell)
    parts = re.split(r"[;,]" if are_codes else r"[|\n]", cell)
    return [part.strip() for part in parts if part.strip()]


def actor_fields(actor: str, person: str, organization: str, kind: str = "") -> Record:
    """Without a person, the organization is the actor, as in DNA."""
    known = _KINDS.get(kind.lower()) or ("person" if person and person == actor else None)
    if not actor and (person or organization):
        actor, known = person or organization, "person" if person else "organization"
    return present({"actor": actor, "actor_kind": known, "organization": organization})


class Dates:
    """One unmistakable date settles the order of day and month for its whole column."""

    def __init__(self, table: Table, order: DateOrder | None) -> None:
        self._table, self._order = table, order
        found = positions_of(table.headings, _DATE_PARTS)
        is_in_parts = "date" not in table.columns and len(found) == len(_DATE_PARTS)
        self._parts = [table.headings[found[key]] for key in _DATE_PARTS] if is_in_parts else []

    @cached_property
    def _shown_order(self) -> DateOrder | None:
        return order_shown_by(row["date"] for row in self._table)

    def of(self, row: Row) -> str | None:
        cell = row.value("date").strip("?") or self._from_parts(row)
        if not cell or (len(cell) < 12 and plain(cell) in _UNDATED):
            return None
        try:
            with suppress(AmbiguousDateError):
                return to_iso(cell, self._order)
            return to_iso(cell, self._shown_order)
        except ValueError as error:
            raise unreadable_date(row.place, cell, error) from None

    def _from_parts(self, row: Row) -> str:
        parts = [tidy(row.others.get(name, "")).removesuffix(".0") for name in self._parts]
        return ".".join(reversed(parts)) if all(parts) else ""


def unreadable_date(place: str, cell: str, error: ValueError) -> UnreadableFileError:
    problem = f"{place}: can't read the date '{cell:.40}': {error}."
    if not isinstance(error, AmbiguousDateError):
        return UnreadableFileError(f"{problem} Write dates as 2015-12-24 or 24.12.2015.")
    question = Question("", "date_order", problem, choices=tuple(DateOrder))
    return UnreadableFileError(f"{problem} Add --date-order dmy or --date-order mdy.", question)
