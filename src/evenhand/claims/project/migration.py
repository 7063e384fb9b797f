"""Write a project of format version 1 as a history.

Every id follows from the old file's contents. So two copies that were made under version 1, and
are migrated on different computers, share the history that they had in common.
"""

import json
import logging
import re
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from evenhand.claims.codebook import Codebook, read_codebook
from evenhand.claims.project.article import article_key
from evenhand.claims.project.database import Database, Project, create_tables, dump
from evenhand.claims.project.decisions import essence
from evenhand.claims.project.history import (
    Address,
    Step,
    digest,
    file_digest,
    mark_stale,
    timestamp,
    undo,
)
from evenhand.claims.project.index import follow, rank_rare_actors
from evenhand.claims.project.sample import SAMPLE
from evenhand.claims.schema import Record
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)


def migrate(old: Project, path: Path) -> None:
    """Write the old project's contents to a new file."""
    with old.transaction() as source, closing(sqlite3.connect(path)) as db:
        db.row_factory = sqlite3.Row
        # The file is staged, so a journal would only be litter after a failure.
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        settings = dict(map(tuple, source.execute("SELECT key, value FROM settings")))
        create_tables(db, settings["identity"])
        _Migration(source, db).run(settings)
        db.commit()
    rank_rare_actors(Project(path))


def _long_ago(microseconds: int, days: int = 0) -> str:
    """Return a time that only keeps an order, where version 1 recorded none."""
    return timestamp(datetime(1970, 1, 1, tzinfo=UTC) + timedelta(days, 0, microseconds))


def _by_old_key(claims: list[Record]) -> dict[str, Record]:
    """Version 1 named a suggestion by its span, and by its place among those of that span."""
    seen, found = Counter[str](), {}
    for claim in claims:
        seen[span := f"{claim['start']}-{claim['end']}"] += 1
        found[f"{span}-{seen[span]}"] = claim
    return found


class _Migration:
    def __init__(self, old: Database, new: Database) -> None:
        self._old, self._new = old, new

    def run(self, settings: Record) -> None:
        articles = self._old.execute("SELECT * FROM articles ORDER BY number").fetchall()
        twins, keys = Counter[tuple[str, str, str]](), dict[int, str]()
        for row in articles:
            identity = row["digest"], row["date"], row["source"]
            keys[row["number"]] = article_key(*identity, twins[identity])
            twins[identity] += 1
        self._codebook(settings)
        self._sample(articles, keys)
        with progress("Upgrading the project", len(articles)) as advance:
            for row in articles:
                self._article(row, keys[row["number"]])
                follow(self._new, [keys[row["number"]]])
                advance(1)
        follow(self._new, [])
        # By these, version 1 knew an article that it had been given before.
        self._new.executemany(
            "INSERT INTO imports VALUES (?)", self._old.execute("SELECT * FROM imports")
        )

    def _write(
        self, address: Address, value: object, time: str, step: Step | None = None, parent: str = ""
    ) -> str:
        name = digest(address, value, time, parent)
        step = step or Step("upgrade", "", id=name, time=time)
        step.store(self._new)
        row = name, step.id, *address, time, parent, dump(value)
        self._new.execute("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        mark_stale(self._new, [address[:2]])
        return name

    def _article(self, article: sqlite3.Row, key: str) -> None:
        def rows(table: str) -> list[sqlite3.Row]:
            query = f"SELECT rowid AS place, * FROM {table} WHERE article = ? ORDER BY rowid"
            return self._old.execute(query, (article["number"],)).fetchall()

        value = {"record": json.loads(rows("records")[0]["record"])}
        self._write(Address("article", key), value, _long_ago(article["number"]))
        suggested: dict[str, Record] = {}
        for row in sorted(rows("suggestions"), key=lambda row: row["model"] == article["model"]):
            value = {"coding": json.loads(row["coding"]), "claims": json.loads(row["claims"])}
            time = _long_ago(row["place"], days=row["model"] == article["model"])
            self._write(Address("suggestions", key, subject=row["model"]), value, time)
            suggested |= _by_old_key(value["claims"])
        for row in rows("work"):
            if row["saw_suggestions"]:
                self._write(Address("seen", key, row["coder"]), True, _long_ago(0))
            if coding := json.loads(row["coding"]):
                self._write(Address("coding", key, row["coder"]), coding, _long_ago(0))
        self._decisions(key, rows("decisions"), suggested)

    def _decisions(self, key: str, rows: list[sqlite3.Row], suggested: dict[str, Record]) -> None:
        latest: dict[Address, str] = {}
        for place, row in enumerate(rows):
            coder, subject, claim = row["coder"], row["subject"], json.loads(row["claim"] or "{}")
            # Within one millisecond, only the order of the rows told who had finished first.
            moment = datetime.fromisoformat(row["time"]) + timedelta(microseconds=min(place, 999))
            time, address = timestamp(moment), Address("decision", key, coder, subject)
            value: Record = {"verdict": row["verdict"]} | ({"claim": claim} if claim else {})
            if re.fullmatch(r"\d+-\d+-\d+", subject):
                value["was"] = essence(suggested.get(subject, claim))
            name = row["step"] or digest(address, time)
            step = Step("decide" if row["step"] else "file", coder, id=name, time=time)
            latest[address] = self._write(address, value, time, step, latest.get(address, ""))
            if row["undone"]:
                undoing = Step("undo", coder, "", name, digest("undo", name), row["undone"])
                undoing.store(self._new)
                undo(self._new, name, coder, undoing.id)

    def _sample(self, articles: list[sqlite3.Row], keys: dict[int, str]) -> None:
        follows, taken = "", Counter[int]()
        for row in self._old.execute("SELECT * FROM draws ORDER BY rowid").fetchall():
            members = [each for each in articles if each["stratum"] == row["stratum"]]
            drawn = sorted((each["draw"], keys[each["number"]]) for each in members if each["draw"])
            done = taken[row["stratum"]]
            value = {"stratum": row["stratum"], "seed": row["seed"], "follows": follows or None}
            value["drawn"] = [key for _, key in drawn[done : done + row["size"]]]
            if not done:
                value["members"] = [keys[each["number"]] for each in members]
            taken[row["stratum"]] += row["size"]
            time = timestamp(datetime.fromisoformat(row["time"]))
            follows = self._write(SAMPLE, value, time, parent=follows)

    def _codebook(self, settings: Record) -> None:
        if "codebook" not in settings:
            return
        last = "last_codebook", file_digest(settings["codebook"])
        self._new.execute("INSERT INTO settings VALUES (?, ?)", last)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"codebook{Path(settings['codebook_name']).suffix}"
            path.write_bytes(settings["codebook"])
            try:
                book = read_codebook(path)
            except EvenhandError as error:
                log.warning("Only the labels of the codebook are kept. Add it again: %s", error)
                book = Codebook(json.loads(settings["labels"]))
        for place, (code, label) in enumerate(book.labels.items()):
            row = book.concepts.get(code)
            name = row.label if row else label
            fields = {
                "name": name,
                "code": code if code != name else None,
                "parent": book.parents.get(code),
                "description": (row and row.description) or None,
                "examples": (row and list(row.examples)) or None,
                "listed": place,
            }
            for field, value in fields.items():
                if value is not None:
                    self._write(Address("concept", code, subject=field), value, _long_ago(0))
