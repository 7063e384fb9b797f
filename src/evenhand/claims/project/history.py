"""A project's history: who changed what, when, and from which earlier state.

Everything that a project holds is the value of a register, such as one coder's decision on one
claim. A change gives a register a new value, and names the changes that it replaces. Two copies
are merged by taking the union of their changes, so order and repetition don't matter. A register
with several values that nothing has replaced is a conflict.
"""

import hashlib
import json
import secrets
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Literal, NamedTuple

from evenhand.claims.project.database import LISTED, Database, dump

# | kind        | target       | coder | subject                 | value                       |
# | article     | its key      |       |                         | its record, without codings |
# | suggestions | an article's |       | the model               | its coding and claims       |
# | decision    | an article's | yes   | a claim's key, or whole | see `decisions.Decision`    |
# | coding      | an article's | yes   |                         | as a file described it      |
# | seen        | an article's | yes   |                         | true: saw the suggestions   |
# | actor       | its key      |       | a field                 | see `entities`              |
# | concept     | its key      |       | a field                 | see `entities`              |
# | sample      |              |       |                         | a draw; see `sample`        |
# | dna         | a name       | part  | an entity's variable    | see `dna_settings`          |
OF_ARTICLES = ("article", "suggestions", "decision", "coding", "seen")
OF_ENTITIES = ("actor", "concept")
CONTESTED = ("decision", "sample", *OF_ENTITIES)  # of the others, any value will do

Action = Literal["decide", "see", "edit", "file", "copy", "run", "draw", "undo", "upgrade"]
_TICK = timedelta(microseconds=1)


class Address(NamedTuple):
    kind: str
    target: str = ""
    coder: str = ""
    subject: str = ""


def digest(*parts: object, length: int = 20) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:length]


def file_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")


class _Clock:
    """It never gives a time twice, so that times also keep the order of a file's contents."""

    def __init__(self) -> None:
        self._latest, self._lock = datetime.now(UTC), threading.Lock()

    def now(self) -> str:
        with self._lock:
            self._latest = max(datetime.now(UTC), self._latest + _TICK)
            return timestamp(self._latest)


now = _Clock().now


@dataclass(frozen=True)
class Step:
    """What is done and undone as one. A step with a title is listed on the page."""

    action: Action
    author: str
    title: str = ""
    undoes: str | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    time: str = field(default_factory=now)

    def store(self, db: Database) -> None:
        db.execute(
            "INSERT OR IGNORE INTO steps (id, action, author, time, title, undoes) "
            "VALUES (:id, :action, :author, :time, :title, :undoes)",
            vars(self),
        )


@dataclass(frozen=True)
class Change:
    id: str
    step: str
    action: Action
    author: str
    live: bool
    time: str
    parents: str
    stored: str

    @cached_property
    def value(self) -> Any:
        return json.loads(self.stored)

    @property
    def meaning(self) -> object:
        """What two changes must share to agree. A decision also has notes on how it came about."""
        value = self.value
        if not isinstance(value, dict) or "verdict" not in value:
            return value
        claim = value.get("claim") if value["verdict"] == "accepted" else None
        return value["verdict"], claim and claim | {"id": None}, value.get("claims")


class Register:
    """All changes to one thing, the earliest first."""

    def __init__(self, changes: Iterable[Change] = ()) -> None:
        self.changes = sorted(changes, key=lambda change: (change.time, change.id))
        self.live = [change for change in self.changes if change.live]

    @cached_property
    def heads(self) -> list[Change]:
        """The live changes that no live change has replaced."""
        if len(self.live) < 2:
            return self.live
        replaced = self._ancestors(self.live)
        return [change for change in self.live if change.id not in replaced]

    @cached_property
    def versions(self) -> list[Change]:
        """A head for each value at stake. The last holds until a person has chosen."""
        if len(self.heads) < 2:
            return self.heads
        standing = [head for head in self.heads if not self._is_outrun(head)] or self.heads
        standing = sorted(standing, key=lambda change: change.action != "file")
        return list({digest(change.meaning): change for change in standing}.values())

    @property
    def current(self) -> Change | None:
        if len(self.heads) < 2:
            return self.heads[0] if self.heads else None
        return max(self.versions, key=lambda c: (c.action != "file", c.time, c.id))

    @property
    def value(self) -> Any:
        return self.current.value if self.current else None

    def _is_outrun(self, head: Change) -> bool:
        """Tell whether another copy made the same change too, and then went on from it."""
        theirs = self._ancestors(h for h in self.heads if h is not head) - self._ancestors([head])
        return any(c.id in theirs and c.meaning == head.meaning for c in self.live)

    def _ancestors(self, changes: Iterable[Change]) -> set[str]:
        """Return all that they replace, also by way of changes that were undone since."""
        parents = {change.id: change.parents.split() for change in self.changes}
        found, waiting = set[str](), [name for change in changes for name in parents[change.id]]
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += parents.get(name, [])
        return found


_CHANGES = """
SELECT kind, target, coder, subject,
    changes.id, step, action, author, live, changes.time, parents, value
FROM changes INDEXED BY by_register JOIN steps ON steps.id = step WHERE
"""


def registers(
    db: Database, kinds: Sequence[str], target: str | None = None
) -> dict[Address, Register]:
    """Return the registers of some kinds, for one target or for all."""
    condition = f"kind IN ({', '.join('?' * len(kinds))})"
    if target is None:
        rows = db.execute(f"{_CHANGES} {condition}", kinds)
    else:
        rows = db.execute(f"{_CHANGES} {condition} AND target = ?", (*kinds, target))
    found = defaultdict(list)
    for row in rows:
        found[Address(*row[:4])].append(Change(*row[4:]))
    return {address: Register(changes) for address, changes in found.items()}


def register(db: Database, address: Address) -> Register:
    condition = "kind = ? AND target = ? AND coder = ? AND subject = ?"
    return Register(Change(*row[4:]) for row in db.execute(f"{_CHANGES} {condition}", address))


def record(
    db: Database, step: Step, address: Address, value: object, *, contesting: bool = False
) -> str:
    """Give a register a new value, and return the change's id. `index.follow` must come after.

    A contesting value replaces nothing, and so is a conflict with the value that stands.
    """
    parents = [] if contesting else register(db, address).heads
    # Another computer's clock may be ahead of this one.
    query = "SELECT max(time) FROM changes WHERE kind = ? AND target = ?"
    (latest,) = db.execute(query, address[:2]).fetchone()
    time = max(now(), timestamp(datetime.fromisoformat(latest) + _TICK)) if latest else now()
    name = secrets.token_hex(10)
    step.store(db)
    row = name, step.id, *address, time, " ".join(each.id for each in parents), dump(value)
    db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    mark_stale(db, [address[:2]])
    return name


def mark_stale(db: Database, targets: Iterable[Sequence[str]]) -> None:
    """Note kinds and targets for the index to follow, even if the program is killed first."""
    scopes = {
        ("article" if kind in OF_ARTICLES else kind, target)
        for kind, target in targets
        if kind != "seen"
    }
    db.executemany("INSERT OR IGNORE INTO stale VALUES (?, ?)", scopes)


def undo(db: Database, step: str, author: str, name: str | None = None) -> None:
    """Take a step out of force. This is a step too, and so reaches other copies."""
    Step("undo", author, undoes=step, id=name or secrets.token_hex(12)).store(db)
    update_steps(db, [step])


def update_steps(db: Database, steps: Sequence[str]) -> dict[str, bool]:
    """Work out whether these steps are present and live. Return those that began or ceased to."""
    listed = dump(steps)
    db.execute(
        "UPDATE steps SET present = native OR id IN (SELECT step FROM arrivals) "
        f"WHERE id IN {LISTED}",
        (listed,),
    )
    rows = db.execute(
        "SELECT id, live, present AND NOT EXISTS "
        "(SELECT 1 FROM steps later WHERE later.undoes = steps.id AND later.present) FROM steps "
        f"WHERE id IN {LISTED} OR id IN (SELECT undoes FROM steps WHERE id IN {LISTED})",
        (listed, listed),
    )
    flipped = {step: bool(is_live) for step, was_live, is_live in rows if was_live != is_live}
    db.executemany("UPDATE steps SET live = ? WHERE id = ?", [(v, k) for k, v in flipped.items()])
    query = f"SELECT kind, target FROM changes WHERE step IN {LISTED}"
    mark_stale(db, db.execute(query, (dump(list(flipped)),)).fetchall())
    return flipped
