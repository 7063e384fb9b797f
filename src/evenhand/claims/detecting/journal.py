"""The chunks that are finished. Each is kept whole or not at all, and only once."""

import errno
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from evenhand.claims.corpora.articles import Article
from evenhand.claims.detecting.chunks import unpacked
from evenhand.claims.detecting.job import Result
from evenhand.errors import EvenhandError


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute(
            "CREATE TABLE IF NOT EXISTS chunks (number INTEGER PRIMARY KEY, tally TEXT, articles)"
        )

    def add(self, result: Result) -> None:
        row = result.number, json.dumps(result.tally), result.articles
        with self._database:
            self._database.execute("INSERT OR IGNORE INTO chunks VALUES (?, ?, ?)", row)

    def numbers(self) -> set[int]:
        return {number for (number,) in self._database.execute("SELECT number FROM chunks")}

    def tally(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for (tally,) in self._database.execute("SELECT tally FROM chunks"):
            total.update(json.loads(tally))
        return total

    def articles(self) -> Iterator[Article]:
        """In the input's order, whichever was finished first."""
        for (content,) in self._database.execute("SELECT articles FROM chunks ORDER BY number"):
            yield from unpacked(content)


@contextmanager
def open_journal(work: Path) -> Iterator[Journal]:
    path, is_empty = work / "finished.sqlite", False
    try:
        with open_database(path) as database:
            journal = Journal(database)
            try:
                yield journal
            finally:
                is_empty = not journal.numbers()
    finally:
        if is_empty:  # with nothing to resume, it would only block a corrected command
            path.unlink()


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, f"Can't be written, as {error}", str(path)) from None
    except sqlite3.DatabaseError:
        raise EvenhandError(f"{path} is damaged. Delete {path.parent} to start afresh.") from None
