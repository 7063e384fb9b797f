"""Open a .dna file without changing it, and check that it is one."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from evenhand.claims.formats.sqlite_files import FAULTS, SIGNATURE, read_only, tables
from evenhand.errors import UnreadableFileError

FORMAT_VERSION = 1  # of our own table
_VALUES = ("DATABOOLEAN", "DATAINTEGER", "DATALONGTEXT")
_COLUMNS = {
    "SETTINGS": "Property Value",
    "CODERS": "ID Name",
    "DOCUMENTS": "ID Title Text Coder Author Source Section Notes Type Date",
    "STATEMENTS": "ID StatementTypeId DocumentId Start Stop Coder",
    "STATEMENTTYPES": "ID Label",
    "VARIABLES": "ID Variable DataType StatementTypeId",
    "DATASHORTTEXT": "StatementId VariableId",
} | dict.fromkeys(_VALUES, "StatementId VariableId Value")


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
