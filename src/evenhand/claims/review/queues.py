"""In which order articles come up for review."""

from typing import Literal

from evenhand.claims.project.autocomplete import matching
from evenhand.claims.project.database import Project
from evenhand.claims.schema import Record

Queue = Literal["uncertain", "rare", "sample", "second", "finished", "all"]

_OPEN = "draw IS NULL AND finishers = 0"
_BY_ME = "EXISTS (SELECT 1 FROM work WHERE article = number AND coder = me AND finished)"
_QUEUES: dict[Queue, tuple[str, str]] = {  # which articles, and their order
    "uncertain": (_OPEN, "doubt DESC, number"),
    "rare": (f"{_OPEN} AND rarity IS NOT NULL", "rarity, doubt DESC, number"),
    "sample": ("draw IS NOT NULL AND finishers = 0", "draw, stratum"),
    "second": (f"finishers > 0 AND NOT {_BY_ME}", "digest"),  # as good as shuffled
    "finished": (f"finishers > 0 AND {_BY_ME}", "number"),
    "all": ("1", "number"),
}
_FROM = "FROM articles, (SELECT ? AS me)"


def list_queue(project: Project, queue: Queue, coder: str, search: str, limit: int) -> list[Record]:
    (members, order), (found, words) = _QUEUES[queue], matching(search)
    rows = project.rows(
        f"SELECT number, heading, date, source, finishers > 0 AS finished {_FROM} "
        f"WHERE {members} AND {found} ORDER BY {order} LIMIT ?",
        *(coder, *words, limit),
    )
    return [dict(row) for row in rows]


def queue_size(project: Project, queue: Queue, coder: str) -> int:
    return int(project.rows(f"SELECT count(*) {_FROM} WHERE {_QUEUES[queue][0]}", coder)[0][0])


def queue_sizes(project: Project, coder: str) -> dict[Queue, int]:
    return {queue: queue_size(project, queue, coder) for queue in _QUEUES}
