"""A review project: one SQLite file.

It keeps a rollback journal, not a write-ahead log, so that finished work is in the file itself.
A reader then blocks writers, which is why all long work goes in batches.
"""

import json
import secrets
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from evenhand import sqlite_files
from evenhand.claims.codebook import read_codebook
from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.runs import check_output_file, replacing_file

FORMAT_VERSION = 1
_APPLICATION_ID = b"EvHd"
_SECONDS_TO_WAIT = 30

Database = sqlite3.Connection


class StorageError(UnreadableFileError):
    """The file is locked, damaged, read-only or on a full disk."""


def is_project(head: bytes) -> bool:
    return head.startswith(sqlite_files.SIGNATURE) and head[68:72] == _APPLICATION_ID


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class Project:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._turn = threading.Lock()  # hands over at once, where SQLite sleeps and tries again
        with path.open("rb") as file:
            if not is_project(file.read(100)):
                raise UnreadableFileError(
                    f"{path} is not a review project. Name the project first, and then the "
                    f"articles to add: evenhand claims review my-project.evenhand {path}"
                )
        if (version := self.setting("format_version")) != FORMAT_VERSION:
            raise UnreadableFileError(
                f"{path} has format_version {version!r}, and this release reads {FORMAT_VERSION}. "
                "Upgrade Evenhand."
            )

    @classmethod
    def open_or_create(cls, path: Path) -> Self:
        if path.is_dir():
            raise EvenhandError(
                f"{path} is a folder, and a project is one file. Name the project first, and then "
                f"the articles to add: evenhand claims review my-project.evenhand {path}"
            )
        if not path.exists() or not path.stat().st_size:
            check_output_file(path, force=True)
            with replacing_file(path) as staged, closing(sqlite3.connect(staged)) as db, db:
                schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
                mark = f"PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)}"
                db.executescript(f"BEGIN; {mark}; {schema} COMMIT;")
                settings = {"format_version": FORMAT_VERSION, "identity": secrets.token_hex(8)}
                db.executemany("INSERT INTO settings VALUES (?, ?)", settings.items())
        return cls(path)

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[Database]:
        """On the disk when the block ends, or not at all."""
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

    def numbers(self, condition: str = "1", *values: object) -> list[int]:
        """Of the articles that meet a condition in SQL."""
        query = f"SELECT number FROM articles WHERE {condition} ORDER BY number"
        return [number for (number,) in self.rows(query, *values)]

    def setting(self, key: str) -> Any:
        found = self.rows("SELECT value FROM settings WHERE key = ?", key)
        return found[0]["value"] if found else None

    def store_settings(self, **settings: object) -> None:
        with self.transaction(write=True) as db:
            db.executemany("REPLACE INTO settings VALUES (?, ?)", settings.items())


# Long work on a project goes in short transactions, between which decisions are saved.

T = TypeVar("T")

_SIZE = 50
_PAUSE = 0.002  # locks keep no queue: one who waits must find it free


def batches(items: Iterable[T], size: int = _SIZE) -> Iterator[list[T]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch
        time.sleep(_PAUSE)


# A project's codebook. The file itself is kept in the project.


def store_codebook(project: Project, path: Path) -> str:
    labels = read_codebook(path).labels
    project.store_settings(codebook=path.read_bytes(), codebook_name=path.name, labels=dump(labels))
    return f"The codebook has {len(labels):,} categories."


@contextmanager
def codebook_file(project: Project) -> Iterator[Path | None]:
    if (content := project.setting("codebook")) is None:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        # Its own name may come from another system, and be none on this one.
        path = Path(folder) / f"codebook{Path(project.setting('codebook_name')).suffix}"
        path.write_bytes(content)
        yield path


def detectors_folder(project: Path) -> Path:
    """Where the page keeps the detectors that it trains, numbered from 1."""
    return project.with_name(f"{project.stem}-detectors")


def detectors_beside(project: Path) -> list[Path]:
    folders = [file.parent for file in detectors_folder(project).glob("*/model.json")]
    return sorted((f for f in folders if f.name.isdecimal()), key=lambda f: int(f.name))
