"""What DNA has no column for (ids, scores, long titles, which coder is a model) survives here.

Each record is kept twice: the original, and how it read when it was written. Where DNA's tables
still read the same, the original counts. Where they don't, somebody has edited them.
"""

import hashlib
import json
import re
import sqlite3
from typing import Literal

from evenhand.claims.formats import Record
from evenhand.claims.formats.dna.contents import Contents
from evenhand.claims.formats.sqlite_files import tables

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
