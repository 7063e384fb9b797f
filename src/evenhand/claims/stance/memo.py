"""Embeddings and verdicts kept between runs, so that a changed codebook is quick to try."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from evenhand.cache import cache_folder

log = logging.getLogger(__name__)

Key = TypeVar("Key")
Array = NDArray[np.float32]

_MOST_ROWS = 500_000  # the newest; about 300 MB


class Memo:
    """A table in the cache folder. It holds digests and numbers, and none of the user's text."""

    def __init__(self) -> None:
        self._path, self._works = cache_folder() / "stances.sqlite", True

    def arrays(
        self, model: object, keys: Sequence[Key], compute: Callable[[list[Key]], list[Array]]
    ) -> list[Array]:
        """Return each key's array. Only those that this model has not seen yet are computed."""
        digests = [hashlib.sha256(repr((model, key)).encode()).digest()[:16] for key in keys]
        known: dict[bytes, bytes] = {}

        def read(database: sqlite3.Connection) -> None:
            for digest in digests:
                known.update(database.execute("SELECT * FROM arrays WHERE digest = ?", [digest]))

        def write(database: sqlite3.Connection) -> None:
            database.executemany("INSERT OR IGNORE INTO arrays VALUES (?, ?)", computed.items())
            newest = "(SELECT max(rowid) FROM arrays)"
            database.execute(f"DELETE FROM arrays WHERE rowid <= {newest} - ?", [_MOST_ROWS])

        self._attempt(read)
        new = {
            digest: key for digest, key in zip(digests, keys, strict=True) if digest not in known
        }
        computed = dict(zip(new, (a.tobytes() for a in compute(list(new.values()))), strict=True))
        self._attempt(write)
        known |= computed
        return [np.frombuffer(known[digest], np.float32) for digest in digests]

    def _attempt(self, work: Callable[[sqlite3.Connection], None]) -> None:
        if not self._works:
            return
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS arrays (digest BLOB UNIQUE, content)")
                work(database)
        except (OSError, sqlite3.Error) as error:
            self._works = False
            log.warning(
                f"{self._path} can't be used ({error}), so the next run will repeat this one's "
                "work. Delete it, or set EVENHAND_CACHE to a folder with room."
            )
