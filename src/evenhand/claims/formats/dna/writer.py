"""Articles as a new .dna file in format 3. Each coding, a model's too, has a coder of its own."""

import base64
import errno
import hashlib
import json
import logging
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from functools import cache
from importlib.resources import files
from pathlib import Path

from evenhand.claims.formats.dna.attributes import (
    CHANNELS,
    Carried,
    Entity,
    channels,
    rows,
    take_carried,
    usual_colour,
)
from evenhand.claims.formats.dna.contents import (
    CONTINUES,
    DATA_TYPES,
    EPOCH,
    FORMAT_VERSION,
    STANDARD_TYPE,
    coder_names,
    format_of,
    keep,
    note_how_they_read,
    opened,
    standard_name,
    statement_of,
    text_for_dna,
)
from evenhand.claims.formats.offsets import Utf16Offsets
from evenhand.claims.schema import Article, Record, present
from evenhand.errors import UnreadableFileError
from evenhand.sqlite_files import SIGNATURE

log = logging.getLogger(__name__)

# A new database in format 3, which gains coders, variables and entities as they are first used.

PASSWORD = "evenhand"
LONGEST_VALUE = 190
_TABLES = {"boolean": "DATABOOLEAN", "integer": "DATAINTEGER", "long text": "DATALONGTEXT"}

# DNA expects a row for each pair of coders, each entity's attribute and each statement's variable.
_FILL_GAPS = """
    INSERT INTO CODERRELATIONS (Coder, OtherCoder)
        SELECT a.ID, b.ID FROM CODERS a JOIN CODERS b ON a.ID != b.ID
        EXCEPT SELECT Coder, OtherCoder FROM CODERRELATIONS;
    INSERT OR IGNORE INTO ATTRIBUTEVALUES (EntityId, AttributeVariableId)
        SELECT e.ID, a.ID FROM ENTITIES e JOIN ATTRIBUTEVARIABLES a USING (VariableId);
    INSERT OR IGNORE INTO DATASHORTTEXT (StatementId, VariableId, Entity)
        SELECT s.ID, v.ID, e.ID FROM STATEMENTS s JOIN VARIABLES v USING (StatementTypeId)
        JOIN ENTITIES e ON e.VariableId = v.ID AND e.Value = '';
""" + "".join(
    f"""INSERT OR IGNORE INTO {table} (StatementId, VariableId)
        SELECT s.ID, v.ID FROM STATEMENTS s JOIN VARIABLES v USING (StatementTypeId)
        WHERE DataType = '{data_type}';"""
    for data_type, table in _TABLES.items()
)


@cache
def password_hash(password: str, salt: bytes = bytes(16)) -> str:
    """As DNA checks it. Our password is no secret, so its salt needn't be random."""
    digest = salt + password.encode()
    for _ in range(100_000):
        digest = hashlib.sha256(digest).digest()
    return base64.b64encode(salt + digest).decode()


class DnaProject:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._numbers: dict[tuple[object, ...], int] = {}
        self._variables: dict[tuple[int, str], tuple[int, str]] = {}
        database.executescript(files(__package__).joinpath("schema.sql").read_text("utf-8"))
        self.insert("SETTINGS", {"Property": "evenhand_format_version", "Value": FORMAT_VERSION})

    def insert(self, table: str, row: Record) -> int:
        marks = ", ".join("?" * len(row))
        insert = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})"
        return self.database.execute(insert, list(row.values())).lastrowid or 0

    def row(self, table: str, key: Record, details: Record | None = None) -> int:
        """The number of the row with this key. `details` count only if the row is new."""
        identity = (table, *key.values())
        if identity not in self._numbers:
            self._numbers[identity] = self.insert(table, (details or {}) | key)
        return self._numbers[identity]

    def known(self) -> set[tuple[object, int]]:
        """Return the table and number of each row that `row` has made."""
        return {(identity[0], number) for identity, number in self._numbers.items()}

    def has_entity(self, variable: int, value: str) -> bool:
        return ("ENTITIES", variable, value[:LONGEST_VALUE]) in self._numbers

    def coder(self, name: str, details: Record | None = None) -> int:
        defaults = channels(usual_colour(name)) | {"Password": password_hash(PASSWORD)}
        return self.row("CODERS", {"Name": name[:LONGEST_VALUE]}, defaults | (details or {}))

    def statement_type(self, label: str, details: Record | None = None) -> int:
        return self.row(
            "STATEMENTTYPES", {"Label": label}, channels(usual_colour(label)) | (details or {})
        )

    def variable(self, statement_type: int, name: str, data_type: str) -> tuple[int, str]:
        """Its number and data type, which is that of its first use."""
        key = statement_type, standard_name(name, data_type)
        if key not in self._variables:
            row = {"Variable": name, "StatementTypeId": statement_type}
            number = self.row("VARIABLES", row, {"DataType": data_type})
            self._variables[key] = number, data_type
            if data_type == "short text":
                self.entity(number, "")
                for attribute in ("Type", "Alias", "Notes"):
                    self.attribute(number, attribute)
        return self._variables[key]

    def entity(self, variable: int, value: str, details: Record | None = None) -> int:
        key = {"VariableId": variable, "Value": value[:LONGEST_VALUE]}
        return self.row("ENTITIES", key, {"Red": 0, "Green": 0, "Blue": 0} | (details or {}))

    def paint(self, table: str, number: int, colour: Record) -> None:
        for channel, value in colour.items():
            self.database.execute(f"UPDATE {table} SET {channel} = ? WHERE ID = ?", (value, number))

    def attribute(self, variable: int, name: str) -> int:
        return self.row("ATTRIBUTEVARIABLES", {"VariableId": variable, "AttributeVariable": name})

    def add_defaults(self) -> None:
        if not self.database.execute("SELECT 1 FROM CODERS").fetchone():
            self.coder("Admin")  # to DNA, the first coder is the administrator
        for name, data_type in DATA_TYPES.items():
            self.variable(self.statement_type(STANDARD_TYPE), name, data_type)

    def set_value(self, statement: int, statement_type: int, name: str, value: object) -> None:
        variable, data_type = self.variable(statement_type, name, _data_type(name, value))
        row: Record = {"StatementId": statement, "VariableId": variable}
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if data_type == "short text":
            self.insert("DATASHORTTEXT", row | {"Entity": self.entity(variable, text)})
        elif data_type == "long text":
            self.insert("DATALONGTEXT", row | {"Value": text})
        elif data_type == _data_type(name, value):
            self.insert(_TABLES[data_type], row | {"Value": value})

    def fill_gaps(self) -> None:
        self.database.executescript(_FILL_GAPS)


def _data_type(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int) and abs(value) < 2**31:
        return "integer"
    is_long = len(str(value)) > LONGEST_VALUE and name not in DATA_TYPES
    return "long text" if is_long else "short text"


# Carry over what belongs to a user's database as a whole, and so to none of its articles.

_RIGHTS = ("viewStatements", "editStatements", "viewDocuments", "editDocuments")


def inherit(project: DnaProject, path: Path) -> None:
    """Coders with their passwords and rights, types, variables, entities and highlighted words."""
    with opened(path) as old:
        _inherit_coders(project, old)
        types = {
            row["ID"]: project.statement_type(str(row["Label"]), _cells(row, *CHANNELS))
            for row in rows(old, "STATEMENTTYPES")
        }
        variables = {
            row["ID"]: project.variable(kind, str(row["Variable"]), row["DataType"])[0]
            for row in rows(old, "VARIABLES")
            if (kind := types.get(row["StatementTypeId"]))
        }
        _inherit_entities(project, old, variables)
        for row in rows(old, "REGEXES"):
            project.row("REGEXES", {"Label": row["Label"]}, _cells(row, *CHANNELS))


def _inherit_coders(project: DnaProject, old: sqlite3.Connection) -> None:
    columns = {row["name"] for row in project.database.execute("PRAGMA table_info(CODERS)")}
    # Format 2's passwords aren't hashes, so they would lock everybody out.
    columns = columns - {"ID", "Name"} if format_of(old) == 3 else set(CHANNELS)
    names = coder_names(old)
    coders = {
        row["ID"]: project.coder(names[row["ID"]], _cells(row, *columns.intersection(row.keys())))
        for row in rows(old, "CODERS")
    }
    for row in rows(old, "CODERRELATIONS"):
        pair = {key: coders.get(row[key]) for key in ("Coder", "OtherCoder")}
        if all(pair.values()) and pair["Coder"] != pair["OtherCoder"]:
            project.row("CODERRELATIONS", pair, _cells(row, *_RIGHTS))


def _inherit_entities(
    project: DnaProject, old: sqlite3.Connection, variables: dict[int, int]
) -> None:
    def set_attribute(entity: int, attribute: int, value: str) -> None:
        key = {"EntityId": entity, "AttributeVariableId": attribute}
        project.row("ATTRIBUTEVALUES", key, {"AttributeValue": value})

    entities = {}
    for row in rows(old, "ENTITIES" if format_of(old) == 3 else "ATTRIBUTES"):
        if variable := variables.get(row["VariableId"]):
            entity = project.entity(variable, str(row["Value"]), _cells(row, *CHANNELS))
            entities[row["ID"]] = entity
            if not row["Value"]:  # the blank one was made with its variable
                project.paint("ENTITIES", entity, _cells(row, *CHANNELS))
            if format_of(old) == 2:
                for name, value in _cells(row, "Type", "Alias", "Notes").items():
                    set_attribute(entity, project.attribute(variable, name), value)
    attributes = {
        row["ID"]: project.attribute(variables[row["VariableId"]], row["AttributeVariable"])
        for row in rows(old, "ATTRIBUTEVARIABLES")
        if row["VariableId"] in variables
    }
    for row in rows(old, "ATTRIBUTEVALUES"):
        if row["EntityId"] in entities and row["AttributeVariableId"] in attributes:
            attribute = attributes[row["AttributeVariableId"]]
            set_attribute(entities[row["EntityId"]], attribute, row["AttributeValue"])


def _cells(row: sqlite3.Row, *columns: str) -> Record:
    return present({column: row[column] for column in columns})


class Restorer:
    """Puts back what articles carry of the database that they came from (attributes.py).

    A database among the inputs is newer, so it has the last word on all that it knows.
    """

    def __init__(self, project: DnaProject) -> None:
        self._project, self._inherited = project, project.known()
        self._entities: dict[tuple[str, str, str], Entity] = {}

    def take(self, carried: Carried) -> None:
        for each in carried.entities:
            self._entities.setdefault((each.statement_type, each.variable, each.value), each)
        project = self._project
        for label, about in carried.statement_types.items():
            kind = project.statement_type(label)
            self._paint("STATEMENTTYPES", kind, about.color)
            for name, data_type in about.variables.items():
                project.variable(kind, name, data_type if data_type in _TABLES else "short text")
        for name, colour in carried.coders.items():
            self._paint("CODERS", project.coder(name), colour)
        for pattern, colour in carried.highlights.items():
            project.row("REGEXES", {"Label": pattern}, channels(colour))

    def finish(self) -> None:
        project = self._project
        for each in self._entities.values():
            kind = project.statement_type(each.statement_type)
            variable, data_type = project.variable(kind, each.variable, "short text")
            # Beside such a database, a name that nothing uses is one that it has since changed.
            if data_type != "short text" or (
                self._inherited and not project.has_entity(variable, each.value)
            ):
                continue
            entity = project.entity(variable, each.value)
            if self._paint("ENTITIES", entity, each.color):
                for name, value in each.attributes.items():
                    key = {
                        "EntityId": entity,
                        "AttributeVariableId": project.attribute(variable, name),
                    }
                    project.row("ATTRIBUTEVALUES", key, {"AttributeValue": value})

    def _paint(self, table: str, number: int, colour: str) -> bool:
        """Colour a row and return True, unless it was inherited."""
        if (table, number) in self._inherited:
            return False
        self._project.paint(table, number, channels(colour))
        return True


_STAND_INS = {
    "undated": "DNA needs a date, so it shows 1 January 1970 for articles without one: %d.",
    "neutral": "DNA needs an agreement, so it shows 'yes' for claims without a polarity: %d.",
    "long": f"DNA shows the first {LONGEST_VALUE} characters of longer names and categories: %d.",
}


def write(articles: Iterable[Article], path: Path, inputs: Iterable[Path] = ()) -> None:
    """Of the `inputs` that are DNA's, the coders, colours and attributes are carried over."""
    stand_ins: Counter[str] = Counter()
    try:
        with closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            # The file is staged, so a journal would only be litter after a failure.
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            project = DnaProject(database)
            for each in inputs:
                with suppress(UnreadableFileError, OSError), each.open("rb") as file:
                    if file.read(len(SIGNATURE)) == SIGNATURE:
                        inherit(project, each)
            restorer = Restorer(project)
            project.add_defaults()
            for article in articles:
                original = article.to_dict()
                restorer.take(take_carried(original))
                _add_article(project, article, original, stand_ins)
            restorer.finish()
            project.fill_gaps()
            note_how_they_read(database)
            database.commit()
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, f"Can't write the database: {error}") from None
    for key, count in (+stand_ins).items():
        log.warning(_STAND_INS[key], count)
    log.info("In DNA, coders who had no password before have the password '%s'.", PASSWORD)


def _add_article(
    project: DnaProject, article: Article, original: Record, stand_ins: Counter[str]
) -> None:
    text, line_ends = text_for_dna(original.pop("text"))
    if original.pop("claims", None) is not None:
        original["codings"] = [coding.to_dict() for coding in article.all_codings()]
    variables = original.get("variables")
    variables = variables if isinstance(variables, dict) else {}
    annotations = variables.pop("annotations") if _has_annotations(variables) else []
    document = project.insert(
        "DOCUMENTS", _document_row(project, article, variables) | {"Text": text}
    )
    keep(project.database, "document", document, original | line_ends)
    stand_ins["undated"] += article.date is None
    offsets = Utf16Offsets(article.text)

    def add_statement(marked: Record, label: str, values: Record) -> int:
        start, stop = offsets.to_units(marked["start"], marked["end"])
        kind, coder = project.statement_type(label), project.coder(marked["coder"])
        row = {"StatementTypeId": kind, "DocumentId": document, "Coder": coder}
        statement = project.insert("STATEMENTS", row | {"Start": start, "Stop": stop})
        for name, value in values.items():
            project.set_value(statement, kind, name, value)
        return statement

    for coding, claim in article.coded_claims():
        names = [claim.actor, claim.organization, *(claim.categories or [])]
        stand_ins["long"] += sum(len(name or "") > LONGEST_VALUE for name in names)
        stand_ins["neutral"] += claim.polarity is None
        parts = [claim.model_copy(update={"categories": [c]}) for c in claim.categories or []]
        for index, part in enumerate(parts or [claim]):
            record = part.to_dict() | {"coder": claim.coder or coding.coder}
            statement = add_statement(record, *statement_of(part))
            record |= {CONTINUES: True} if index else {}
            keep(project.database, "statement", statement, record)
    for annotation in annotations:
        if 0 <= annotation["start"] < annotation["end"] <= len(article.text):
            add_statement(annotation, annotation["type"], annotation["variables"])


def _has_annotations(variables: Record) -> bool:
    """Whether the key holds what our readers put there, and not something of the user's own."""
    found, keys = variables.get("annotations"), {"type", "start", "end", "coder", "variables"}
    return isinstance(found, list) and all(isinstance(a, dict) and set(a) == keys for a in found)


def _document_row(project: DnaProject, article: Article, variables: Record) -> Record:
    # DNA shows times without a zone, so the clock's reading is what to keep.
    moment = datetime.fromisoformat(article.date).replace(tzinfo=None) if article.date else EPOCH
    short = {
        "Title": article.title or article.id,
        "Author": article.author,
        "Source": article.source,
        "Section": article.section,
        "Type": variables.get("type"),
    }
    return {key: str(value)[:LONGEST_VALUE] for key, value in present(short).items()} | {
        "Notes": str(variables.get("notes", "")),
        "Coder": project.coder(str(variables["added_by"])) if "added_by" in variables else 1,
        "Date": int((moment - EPOCH).total_seconds()),
    }
