"""What DNA's databases and review projects have in common."""

import sqlite3
from pathlib import Path, PurePath

SIGNATURE = b"SQLite format 3\0"
# SQLite's message quotes a damaged schema, and Python then fails to decode the message.
FAULTS = (sqlite3.DatabaseError, UnicodeDecodeError)


def address(absolute: PurePath) -> str:
    """Return a file's URI. SQLite refuses a host, so a network drive's server joins the path."""
    rest = absolute.as_uri().removeprefix("file://")
    return f"file://{rest}" if rest.startswith("/") else f"file:////{rest}"


def read_only(path: Path) -> sqlite3.Connection:
    """Open a database read-only, and immutable if WAL mode would put files beside it."""
    path = path.resolve()
    with path.open("rb") as file:
        is_wal_mode = file.read(19)[18:] == b"\2"
    is_at_rest = is_wal_mode and not Path(f"{path}-wal").exists()
    return sqlite3.connect(f"{address(path)}?mode=ro&immutable={is_at_rest:d}", uri=True)


def tables(database: sqlite3.Connection) -> set[str]:
    """Return the tables' names, in upper case."""
    rows = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name.upper() for (name,) in rows}
