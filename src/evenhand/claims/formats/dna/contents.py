"""The documents and statements of a .dna file, as they stand in DNA's own tables."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from evenhand.claims.formats import Record, present
from evenhand.claims.formats.dna.database import coder_names, format_of
from evenhand.claims.formats.dna.mapping import STANDARD_TYPE, claim_of, standard_name
from evenhand.claims.formats.offsets import likeliest
from evenhand.claims.formats.utf16 import Utf16Offsets
from evenhand.claims.text.sentences import Span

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
class Document:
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

    def __iter__(self) -> Iterator[Document]:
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

    def _document(self, row: sqlite3.Row) -> Document:
        def cells(*keys: str) -> Record:
            return {key: str(row[key] or "") for key in keys}

        text = str(row["Text"] or "")
        variables = cells("notes", "type") | {"added_by": self._coders.get(row["Coder"])}
        date = self._date(row["Date"])
        article = {"date": date, **cells("source", "title", "section", "author")}
        article = present(article | {"variables": present(variables)}) | {"text": text}
        document = Document(row["ID"], article, {}, [], [], [])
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

    def _values(self, statement: int, document: Document) -> Record:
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
