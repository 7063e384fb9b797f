"""Articles in a temporary database, so that each file is parsed once and size doesn't matter."""

import errno
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from evenhand.claims.schema import Article, dumped, loaded


class Origin(NamedTuple):
    file: int = 0  # its number among the inputs
    place: str = ""
    id: str = ""  # in that file; the store's differs if this one was taken


class Store:
    def __init__(self) -> None:
        # Without a name it spills to disk, and is gone even if the process is killed.
        self._database = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(
            """CREATE TABLE articles (id TEXT, file INTEGER, place TEXT, given_id TEXT, json TEXT);
            CREATE INDEX by_id ON articles (id)"""
        )

    def __iter__(self) -> Iterator[Article]:
        for (stored,) in self._database.execute("SELECT json FROM articles ORDER BY rowid"):
            yield loaded(stored)

    def __len__(self) -> int:
        return int(self._database.execute("SELECT COUNT(*) FROM articles").fetchone()[0])

    def __getitem__(self, article_id: str) -> Article:
        query = "SELECT json FROM articles WHERE id = ?"
        (stored,) = self._database.execute(query, (article_id,)).fetchone()
        return loaded(stored)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep what is added inside the block whole or not at all."""
        try:
            with self._database:
                yield
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, f"Can't keep a temporary file: {error}") from None

    def add(self, article: Article, origin: Origin | None = None) -> None:
        row = (article.id, *(origin or Origin()), dumped(article))
        self._database.execute("INSERT INTO articles VALUES (?, ?, ?, ?, ?)", row)

    def replace(self, article: Article) -> None:
        row = (dumped(article), article.id)
        self._database.execute("UPDATE articles SET json = ? WHERE id = ?", row)

    def origin(self, article_id: str) -> Origin | None:
        query = "SELECT file, place, given_id FROM articles WHERE id = ?"
        row = self._database.execute(query, (article_id,)).fetchone()
        return Origin(*row) if row else None

    def free_id(self, wanted: str, file_name: str) -> str:
        """Return `wanted`, or else 'wanted@file', 'wanted@file#2' and so on."""
        candidate, number = wanted, 1
        while self.origin(candidate):
            candidate = f"{wanted}@{file_name}" + (f"#{number}" if number > 1 else "")
            number += 1
        return candidate
