"""What a .dna file holds: DNA's documents and statements, and our own table beside them."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Literal

from evenhand.claims.formats.offsets import Utf16Offsets, likeliest
from evenhand.claims.schema import Claim, Record, present
from evenhand.claims.sentences import Span
from evenhand.errors import UnreadableFileError
from evenhand.sqlite_files import FAULTS, SIGNATURE, read_only, tables

# Open a .dna file without changing it, and check that it is one.

FORMAT_VERSION = 1  # of our own table
_VALUE_TABLES = ("DATABOOLEAN", "DATAINTEGER", "DATALONGTEXT")
_COLUMNS = {
    "SETTINGS": "Property Value",
    "CODERS": "ID Name",
    "DOCUMENTS": "ID Title Text Coder Author Source Section Notes Type Date",
    "STATEMENTS": "ID StatementTypeId DocumentId Start Stop Coder",
    "STATEMENTTYPES": "ID Label",
    "VARIABLES": "ID Variable DataType StatementTypeId",
    "DATASHORTTEXT": "StatementId VariableId",
} | dict.fromkeys(_VALUE_TABLES, "StatementId VariableId Value")


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    with path.open("rb") as file:
        start = file.read(4096)
    if b"<discourse" in start and not start.startswith(SIGNATURE):
        raise UnreadableFileError(
            f"{path} is in DNA's format 1 (XML). DNA converts it: import it into a new database "
            "in DNA 2.0, and use that file."
        )
    if not start.startswith(SIGNATURE):
        fault = "is not a DNA database" if start else "is empty"
        raise UnreadableFileError(f"{path} {fault}. Use the .dna file that DNA saved.")
    try:
        with closing(read_only(path)) as database:
            database.row_factory = sqlite3.Row
            database.text_factory = lambda raw: raw.decode(errors="replace")
            _check(database, path)
            yield database
    except FAULTS as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_READONLY")):
            raise UnreadableFileError(f"{path} is in use. Close it in DNA first.") from None
        cause = f" ({error})" if isinstance(error, sqlite3.Error) else ""
        raise UnreadableFileError(
            f"{path} is damaged or cut off{cause}. Copy it again, or use a backup."
        ) from None


def _check(database: sqlite3.Connection, path: Path) -> None:
    if missing := sorted(_COLUMNS.keys() - tables(database)):
        raise UnreadableFileError(
            f"{path} is a database, but not DNA's: it lacks the tables {', '.join(missing)}. "
            "Use the .dna file that DNA saved."
        )
    (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise UnreadableFileError(f"{path} is damaged. Copy it again, or use a backup.")
    settings = {
        row[0]: str(row[1]) for row in database.execute("SELECT Property, Value FROM SETTINGS")
    }
    if (ours := settings.get("evenhand_format_version")) not in (None, str(FORMAT_VERSION)):
        raise UnreadableFileError(
            f"{path} has format_version {ours}, and this release reads {FORMAT_VERSION}. "
            "Upgrade Evenhand."
        )
    if not (theirs := settings.get("version", "3")).startswith(("2", "3")):
        raise UnreadableFileError(
            f"{path} is from DNA {theirs}, and this release reads formats 2 and 3. "
            "Upgrade Evenhand."
        )
    for table, columns in _COLUMNS.items():
        found = {row["name"].lower() for row in database.execute(f"PRAGMA table_info({table})")}
        if missing := [column for column in columns.split() if column.lower() not in found]:
            raise UnreadableFileError(
                f"{path} is damaged: its table {table} lacks the column {missing[0]}. "
                "Use the .dna file that DNA saved, or a backup."
            )


def format_of(database: sqlite3.Connection) -> int:
    return 3 if "ENTITIES" in tables(database) else 2


def coder_names(database: sqlite3.Connection) -> dict[int, str]:
    """DNA tells coders apart by number, and so lets two have one name."""
    names: dict[int, str] = {}
    for number, name in database.execute("SELECT ID, Name FROM CODERS ORDER BY ID"):
        names[number] = name if name and name not in names.values() else f"{name} {number}".strip()
    return names


# How a claim's keys and the variables of a DNA statement correspond.

STANDARD_TYPE = "DNA Statement"
TYPE_KEY = "statement_type"
DATA_TYPES = {
    "person": "short text",
    "organization": "short text",
    "concept": "short text",
    "agreement": "boolean",
}
_TRANSLATIONS = {"organisation": "organization", "konzept": "concept", "zustimmung": "agreement"}


def standard_name(variable: str, data_type: str) -> str:
    """The name that DNA gives this variable by default, if it is one of those four."""
    name = _TRANSLATIONS.get(variable.lower(), variable.lower())
    return name if DATA_TYPES.get(name) == data_type else variable


def claim_of(statement_type: str, values: Record) -> Record:
    others = dict(values)
    person, organization, concept = (
        others.pop(name) if isinstance(others.get(name), str) else None
        for name in ("person", "organization", "concept")
    )
    claim: Record = {"actor": person or organization}
    if person or organization:
        claim["actor_kind"] = "person" if person else "organization"
    claim["organization"] = organization
    if isinstance(others.get("agreement"), bool):
        claim["polarity"] = 1 if others.pop("agreement") else -1
    if statement_type != STANDARD_TYPE:
        others[TYPE_KEY] = statement_type
    return present(claim | {"categories": [concept] if concept else None, "variables": others})


def statement_of(claim: Claim) -> tuple[str, Record]:
    """The statement's type and values. It has room for one category only."""
    others = dict(claim.variables or {})
    statement_type = str(others.pop(TYPE_KEY, STANDARD_TYPE))
    is_person = claim.actor_kind in (None, "person")
    values = {
        "person": claim.actor if is_person else None,
        "organization": claim.organization if is_person else claim.actor or claim.organization,
        "concept": claim.categories[0] if claim.categories else None,
        "agreement": claim.polarity and claim.polarity > 0,
    }
    return statement_type, present(others) | present(values)


# The documents and statements of a .dna file, as they stand in DNA's own tables.

EPOCH = datetime(1970, 1, 1)

_SHORT_TEXTS = {
    2: "SELECT VariableId, Value FROM DATASHORTTEXT",
    3: "SELECT d.VariableId, e.Value FROM DATASHORTTEXT d LEFT JOIN ENTITIES e ON e.ID = d.Entity",
}
_VALUES = """{} WHERE StatementId = :id
    UNION ALL SELECT VariableId, Value FROM DATALONGTEXT WHERE StatementId = :id
    UNION ALL SELECT VariableId, Value FROM DATABOOLEAN WHERE StatementId = :id
    UNION ALL SELECT VariableId, Value FROM DATAINTEGER WHERE StatementId = :id"""


@dataclass
class DnaDocument:
    number: int
    article: Record
    claims: dict[int, Record]  # by the statement's number
    annotations: list[Record]  # statements of types that aren't claims
    misplaced: list[int]  # statements that lie outside the text
    doubts: list[str]


class Contents:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.format = format_of(database)
        self._coders = coder_names(database)
        self._types = {n: str(label) for n, label, *_ in self._all("STATEMENTTYPES")}
        self._variables = {row["ID"]: row for row in self._all("VARIABLES")}
        self._claim_types = self._find_claim_types()
        # DNA has no index from a document to its statements.
        database.execute("CREATE TEMP TABLE placed AS SELECT * FROM STATEMENTS")
        database.execute("CREATE INDEX temp.by_document ON placed (DocumentId, ID)")

    def __iter__(self) -> Iterator[DnaDocument]:
        return map(self._document, self._all("DOCUMENTS"))

    def _all(self, table: str) -> sqlite3.Cursor:
        return self._database.execute(f"SELECT * FROM {table} ORDER BY ID")

    def _find_claim_types(self) -> set[int]:
        """Those with a concept, or else the one in most use that isn't for notes."""
        by_use = "SELECT StatementTypeId FROM STATEMENTS GROUP BY 1 ORDER BY COUNT(*) DESC"
        used = [number for (number,) in self._database.execute(by_use)]
        types = {
            row["StatementTypeId"]
            for row in self._variables.values()
            if standard_name(str(row["Variable"]), row["DataType"]) == "concept"
        } | {number for number, label in self._types.items() if label == STANDARD_TYPE}
        others = [number for number in used if self._types.get(number) != "Annotation"]
        return types.intersection(used) or set(others[:1])

    def _document(self, row: sqlite3.Row) -> DnaDocument:
        def cells(*keys: str) -> Record:
            return {key: str(row[key] or "") for key in keys}

        text = str(row["Text"] or "")
        variables = cells("notes", "type") | {"added_by": self._coders.get(row["Coder"])}
        date = self._date(row["Date"])
        article = {"date": date, **cells("source", "title", "section", "author")}
        article = present(article | {"variables": present(variables)}) | {"text": text}
        document = DnaDocument(row["ID"], article, {}, [], [], [])
        if date is None and row["Date"] not in (None, ""):
            document.doubts.append(f"can't read the date '{row['Date']!s:.40}', so it has none")
        query = "SELECT * FROM placed WHERE DocumentId = ? ORDER BY ID"
        statements = self._database.execute(query, [row["ID"]]).fetchall()
        for statement, (start, end) in zip(statements, _spans(text, statements), strict=True):
            number, kind = statement["ID"], statement["StatementTypeId"]
            coder = self._coders.get(statement["Coder"], f"Coder {statement['Coder']}")
            marked = {"start": start, "end": end, "coder": coder}
            label, values = self._types.get(kind, STANDARD_TYPE), self._values(number, document)
            if not 0 <= start < end <= len(text):
                document.misplaced.append(number)
            elif kind in self._claim_types:
                document.claims[number] = {"id": str(number), **marked, **claim_of(label, values)}
            else:
                document.annotations.append({"type": label, **marked, "variables": values})
        return document

    def _values(self, statement: int, document: DnaDocument) -> Record:
        values = {}
        rows = self._database.execute(_VALUES.format(_SHORT_TEXTS[self.format]), {"id": statement})
        for number, value in rows:
            if variable := self._variables.get(number):
                name = standard_name(str(variable["Variable"]), variable["DataType"])
                values[name] = bool(value) if variable["DataType"] == "boolean" else value
                if value is None and self.format == 3 and variable["DataType"] == "short text":
                    document.doubts.append(f"the {name} of statement {statement} is lost")
        return present(values)

    def _date(self, stored: int) -> str | None:
        with suppress(TypeError, OverflowError):
            moment = EPOCH + timedelta(seconds=stored // 1000 if self.format == 2 else stored)
            return (moment.date() if moment.time() == time.min else moment).isoformat()
        return None


def _spans(text: str, statements: list[sqlite3.Row]) -> list[Span]:
    """What was coded in DNA's text pane counts a Windows line end as one; what scripts add, two."""

    def offset(stored: object) -> int:
        return stored if isinstance(stored, int) else -1

    given = [(offset(each["Start"]), offset(each["Stop"])) for each in statements]
    if "\r\n" in text:
        return likeliest(text, given)
    offsets = Utf16Offsets(text)
    return [offsets.to_characters(*span) for span in given]


# What DNA has no column for (ids, scores, long titles, which coder is a model) survives here.
#
# Each record is kept twice: the original, and how it read when it was written. Where DNA's tables
# still read the same, the original counts. Where they don't, somebody has edited them.

Kind = Literal["document", "statement"]

# Marks the statements that a claim's second and later categories have become.
CONTINUES = "continues_previous_statement"
_RETURNS = "spaces_that_were_carriage_returns"


def text_for_dna(text: str) -> tuple[str, Record]:
    """And what its original needs to restore it.

    DNA's text pane counts a Windows line end as one character and its exports count two, so
    highlights would drift from their statements. A space and a line feed are two to both.
    """
    returns = [found.start() for found in re.finditer("\r\n", text)]
    return text.replace("\r\n", " \n"), {_RETURNS: returns} if returns else {}


def keep(database: sqlite3.Connection, kind: Kind, number: int, original: Record) -> None:
    insert = "INSERT INTO EVENHAND_ORIGINALS (Kind, ID, Original) VALUES (?, ?, ?)"
    database.execute(insert, (kind, number, json.dumps(original, ensure_ascii=False)))


def note_how_they_read(database: sqlite3.Connection) -> None:
    def note(kind: Kind, number: int, record: Record) -> None:
        update = "UPDATE EVENHAND_ORIGINALS SET Written = ? WHERE Kind = ? AND ID = ?"
        database.execute(update, (json.dumps(_brief(record), ensure_ascii=False), kind, number))

    for document in Contents(database):
        note("document", document.number, document.article)
        for number, claim in document.claims.items():
            note("statement", number, claim)


class Originals:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._exist = "EVENHAND_ORIGINALS" in tables(database)

    def restore(self, kind: Kind, number: int, now: Record) -> tuple[Record, set[str]]:
        """The original with the edits applied, and the keys that were edited."""
        query = "SELECT Original, Written FROM EVENHAND_ORIGINALS WHERE Kind = ? AND ID = ?"
        row = self._exist and self._database.execute(query, (kind, number)).fetchone()
        if not row or row["Written"] is None:
            return now, set()
        original, written, brief = json.loads(row[0]), json.loads(row[1]), _brief(now)
        edited = {key for key in written | brief if written.get(key) != brief.get(key)}
        if (returns := original.pop(_RETURNS, None)) and "text" not in edited:
            now = now | {"text": _with_returns(now["text"], returns)}
        kept = {key: value for key, value in original.items() if key not in edited}
        return kept | {key: now[key] for key in now if key in edited or key == "text"}, edited


def _with_returns(text: str, returns: list[int]) -> str:
    letters = list(text)
    for at in returns:
        letters[at] = "\r"
    return "".join(letters)


def _brief(record: Record) -> Record:
    if "text" not in record:
        return record
    return record | {"text": hashlib.sha256(record["text"].encode()).hexdigest()}
