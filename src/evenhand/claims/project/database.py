"""A review project's file, and transactions on it.

It keeps a rollback journal, not a write-ahead log, so that finished work is in the file itself.
A reader then blocks writers, which is why all long work goes in batches.
"""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from evenhand import sqlite_files
from evenhand.errors import UnreadableFileError

FORMAT_VERSION = 2
_APPLICATION_ID = b"EvHd"
_SECONDS_TO_WAIT = 30

Database = sqlite3.Connection


class StorageError(UnreadableFileError):
    """The file is locked, damaged, read-only or on a full disk."""


def is_project(head: bytes) -> bool:
    return head.startswith(sqlite_files.SIGNATURE) and head[68:72] == _APPLICATION_ID


def is_project_file(path: Path) -> bool:
    with path.open("rb") as file:
        return is_project(file.read(100))


def dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def create_tables(db: Database, identity: str | None = None) -> None:
    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
    mark = f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}"
    db.executescript(f"BEGIN; {mark}; {schema} COMMIT;")
    settings = {"format_version": FORMAT_VERSION, "identity": identity or secrets.token_hex(8)}
    db.executemany("INSERT INTO settings VALUES (?, ?)", settings.items())


class Project:
    """A project's file. `opening.open_project` returns one that is ready for use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.Lock()  # hands over at once, where SQLite sleeps and tries again

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Database]:
        """Yield a connection whose changes are on the disk when the block ends, or not at all."""
        address = f"{sqlite_files.address(self.path.absolute())}?mode=rw"
        try:
            with (
                self._turn,
                closing(sqlite3.connect(address, _SECONDS_TO_WAIT, uri=True)) as db,
                db,
            ):
                db.row_factory = sqlite3.Row
                db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield db
        except sqlite3.DatabaseError as error:
            raise StorageError(
                f"{self.path}: {error}. Check that the file is in its place and whole, that no "
                "other program has it open, and that the disk has room."
            ) from error

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self.transaction() as db:
            return db.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        found = self.rows(query, *values)
        return found[0][0] if found else None

    def numbers(self, condition: str = "1", *values: object) -> list[int]:
        """Return the articles that meet a condition in SQL, in the order that all copies share."""
        query = f"SELECT number FROM articles WHERE {condition} ORDER BY added, key"
        return [number for (number,) in self.rows(query, *values)]

    def setting(self, key: str) -> Any:
        return self.value("SELECT value FROM settings WHERE key = ?", key)

    def store_settings(self, **settings: object) -> None:
        with self.transaction(write=True) as db:
            db.executemany("REPLACE INTO settings VALUES (?, ?)", settings.items())


# As the right side of IN, it takes a list of any length as one value: `dump(list)`.
LISTED = "(SELECT value FROM json_each(?))"

T = TypeVar("T")

_SIZE = 50
_PAUSE = 0.002  # locks keep no queue: one who waits must find it free


def batches(items: Iterable[T], size: int = _SIZE) -> Iterator[list[T]]:
    """Cut long work into short transactions, between which decisions are saved."""
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch
        time.sleep(_PAUSE)


def detectors_folder(project: Path) -> Path:
    """Return where the page keeps the detectors that it trains, numbered from 1."""
    return project.with_name(f"{project.stem}-detectors")


def detectors_beside(project: Path) -> list[Path]:
    folders = [file.parent for file in detectors_folder(project).glob("*/model.json")]
    return sorted((f for f in folders if f.name.isdecimal()), key=lambda f: int(f.name))
