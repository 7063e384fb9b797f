"""The replies that a server has given, kept so that nothing is paid for twice."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from evenhand.cache import cache_folder
from evenhand.claims.llm.chat import Reply, Request
from evenhand.errors import EvenhandError


class ReplyCache:
    """One server's replies, by their requests' digests. Threads and processes can share it."""

    def __init__(self, url: str) -> None:
        # llama.cpp answers to any model's name, so the address has to tell models apart.
        self._url, self._path = url.rstrip("/"), cache_folder() / "llm-replies.sqlite"
        with self._open() as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS replies "
                "(url, request, reply, PRIMARY KEY (url, request))"
            )

    def get(self, request: Request) -> Reply | None:
        with self._open() as database:
            query = "SELECT reply FROM replies WHERE url = ? AND request = ?"
            row = database.execute(query, (self._url, request.id)).fetchone()
        return Reply.model_validate_json(row[0]) if row else None

    def add(self, request: Request, reply: Reply) -> None:
        with self._open() as database:
            row = self._url, request.id, reply.model_dump_json()
            database.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", row)

    def forget(self, ids: Iterable[str]) -> None:
        with self._open() as database:
            rows = [(self._url, each) for each in ids]
            database.executemany("DELETE FROM replies WHERE url = ? AND request = ?", rows)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                yield database
        except (OSError, sqlite3.OperationalError) as error:
            raise EvenhandError(
                f"The model's answers can't be kept in {self._path} ({error}). Set EVENHAND_CACHE "
                "to a folder with room."
            ) from None
        except sqlite3.DatabaseError:
            raise EvenhandError(f"{self._path} is damaged. Delete it.") from None
