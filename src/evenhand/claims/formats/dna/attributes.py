"""DNA's colours and attributes, which travel in a corpus under its articles' key `dna`.

An article has those of the entities that it uses, so that a part of the corpus keeps its own. The
first also has all that belongs to none. Passwords and rights are not carried.
"""

import sqlite3
from collections import defaultdict
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evenhand.claims.formats.dna.contents import (
    STANDARD_TYPE,
    coder_names,
    format_of,
    standard_name,
)
from evenhand.claims.schema import Record
from evenhand.sqlite_files import tables

KEY = "dna"
CHANNELS = ("Red", "Green", "Blue")
_BLACK = "#000000"
_PALETTE = ["#efd033", "#56b4e9", "#e69f00", "#009e73", "#cc79a7"]

Colour = Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Entity(_Strict):
    statement_type: str = STANDARD_TYPE
    variable: str
    value: str
    color: Colour = _BLACK
    attributes: dict[str, str] = {}


class StatementType(_Strict):
    color: Colour
    variables: dict[str, str]  # each with its data type


class Carried(_Strict):
    """Only what differs from a database that we would make anew."""

    entities: list[Entity] = []
    statement_types: dict[str, StatementType] = {}
    coders: dict[str, Colour] = {}
    highlights: dict[str, Colour] = {}  # DNA's regular expressions


def take_carried(article: Record) -> Carried:
    """Remove the key from the record and return it, unless it holds something of the user's own."""
    try:
        carried = Carried.model_validate(article.get(KEY) or None)
    except ValidationError:
        return Carried()
    del article[KEY]
    return carried


def usual_colour(name: str) -> str:
    return _PALETTE[0 if name == STANDARD_TYPE else 1 + sum(name.encode()) % (len(_PALETTE) - 1)]


def channels(colour: str) -> Record:
    return dict(zip(CHANNELS, bytes.fromhex(colour[1:]), strict=True))


def rows(database: sqlite3.Connection, table: str) -> list[sqlite3.Row]:
    if table not in tables(database):
        return []
    return database.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()


class Attributes:
    """Reads a database's, and hands them out to its documents."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._is_first = database, True
        self._types = {row["ID"]: row for row in rows(database, "STATEMENTTYPES")}
        self._variables = {
            row["ID"]: row
            for row in rows(database, "VARIABLES")
            if row["StatementTypeId"] in self._types
        }
        self._entities = self._read_entities()
        value = (
            "d.Value"
            if format_of(database) == 2
            else "(SELECT Value FROM ENTITIES WHERE ID = d.Entity)"
        )
        self._used: defaultdict[int, set[tuple[int, str]]] = defaultdict(set)
        for document, *key in database.execute(
            f"SELECT s.DocumentId, d.VariableId, {value} FROM DATASHORTTEXT d "
            "JOIN STATEMENTS s ON s.ID = d.StatementId JOIN DOCUMENTS t ON t.ID = s.DocumentId"
        ):
            if (key[0], key[1]) in self._entities:
                self._used[document].add((key[0], key[1]))

    def of(self, document: int) -> Record:
        """Return the key for a document's article, or nothing if there is nothing to carry."""
        carried, keys = Carried(), self._used.get(document, set())
        if self._is_first:
            self._is_first, carried = False, self._shared()
            keys = keys | self._entities.keys() - set().union(*self._used.values())
        entities = (self._entities[key] for key in keys)
        carried.entities = sorted(entities, key=lambda e: (e.statement_type, e.variable, e.value))
        record = carried.model_dump(exclude_defaults=True)
        return {KEY: record} if record else {}

    def _read_entities(self) -> dict[tuple[int, str], Entity]:
        database, found = self._database, {}
        names = {
            row["ID"]: row["AttributeVariable"] for row in rows(database, "ATTRIBUTEVARIABLES")
        }
        values: defaultdict[int, Record] = defaultdict(dict)
        for row in rows(database, "ATTRIBUTEVALUES"):
            if name := names.get(row["AttributeVariableId"]):
                values[row["EntityId"]][name] = row["AttributeValue"]
        is_old = format_of(database) == 2
        for row in rows(database, "ATTRIBUTES" if is_old else "ENTITIES"):
            own = (
                {name: row[name] for name in ("Type", "Alias", "Notes")}
                if is_old
                else values[row["ID"]]
            )
            own = {str(name): str(value) for name, value in sorted(own.items()) if value}
            variable = self._variables.get(row["VariableId"])
            if variable and (own or _colour(row) != _BLACK):
                found[row["VariableId"], row["Value"]] = Entity(
                    statement_type=str(self._types[variable["StatementTypeId"]]["Label"]),
                    variable=_name(variable),
                    value=str(row["Value"] or ""),
                    color=_colour(row),
                    attributes=own,
                )
        return found

    def _shared(self) -> Carried:
        carried, names = Carried(), coder_names(self._database)
        for number, row in self._types.items():
            own = [each for each in self._variables.values() if each["StatementTypeId"] == number]
            variables = {_name(each): str(each["DataType"]) for each in own}
            label = str(row["Label"])
            # A type with our colour was made by us, from the values of its statements.
            if _colour(row) != usual_colour(label):
                carried.statement_types[label] = StatementType(
                    color=_colour(row), variables=variables
                )
        for row in rows(self._database, "CODERS"):
            if _colour(row) != usual_colour(names[row["ID"]]):
                carried.coders[names[row["ID"]]] = _colour(row)
        carried.highlights = {
            str(row["Label"]): _colour(row) for row in rows(self._database, "REGEXES")
        }
        return carried


def _name(variable: sqlite3.Row) -> str:
    return standard_name(str(variable["Variable"]), variable["DataType"])


def _colour(row: sqlite3.Row) -> str:
    cells = dict(row)
    values = (cells.get(channel) for channel in CHANNELS)
    return "#" + bytes(each % 256 if isinstance(each, int) else 0 for each in values).hex()
