"""In which order articles come up for review."""

from typing import Literal

from evenhand.claims.project.database import LISTED, Project, dump
from evenhand.claims.project.index import matching, rank_rare_actors
from evenhand.claims.schema import Record

Queue = Literal["uncertain", "rare", "sample", "concepts", "second", "finished", "all"]

_OPEN = "draw IS NULL AND finishers = 0"
_BY_ME = "EXISTS (SELECT 1 FROM work WHERE article = number AND coder = me AND finished)"
_PROPOSED = "number IN (SELECT article FROM statements WHERE status = 'proposed' AND coder = ?1)"
_QUEUES: dict[Queue, tuple[str, str, str]] = {  # which articles, their order, and which are ticked
    "uncertain": (_OPEN, "doubt DESC, number", "finishers > 0"),
    "rare": (f"{_OPEN} AND rarity IS NOT NULL", "rarity, doubt DESC, number", "finishers > 0"),
    "sample": ("draw IS NOT NULL AND finishers = 0", "draw, stratum", "finishers > 0"),
    "concepts": (_PROPOSED, "number", f"NOT {_PROPOSED}"),
    "second": (f"finishers > 0 AND NOT {_BY_ME}", "digest", _BY_ME),  # as good as shuffled
    "finished": (f"finishers > 0 AND {_BY_ME}", "number", _BY_ME),
    "all": ("1", "number", "finishers > 0"),
}
_FROM = "FROM articles, (SELECT ?1 AS me)"


def list_queue(
    project: Project, queue: Queue, coder: str, search: str, limit: int, visited: list[int]
) -> Record:
    """Return a queue's first articles, and those of the visited that still belong beside them."""
    if queue == "rare" and project.setting("ranked_for") != project.setting("entities"):
        rank_rare_actors(project)  # only now, so that merging actors needn't wait for it
    (members, order, done), (found, words) = _QUEUES[queue], matching(search)
    select = f"SELECT number, heading, date, source, {done} AS finished {_FROM}"
    query = f"{select} WHERE {members} AND {found} ORDER BY {order} LIMIT ?"
    ahead = project.rows(query, coder, *words, limit)
    # An article that has since been drawn leaves the queues that show suggestions.
    stays = "draw IS NULL" if members.startswith(_OPEN) else "1"
    kept = project.rows(f"{select} WHERE {stays} AND number IN {LISTED}", coder, dump(visited))
    return {
        "articles": list(map(dict, ahead)),
        "visited": sorted(map(dict, kept), key=lambda row: visited.index(row["number"])),
        "size": queue_size(project, queue, coder),
    }


def articles_before(project: Project, queue: Queue, coder: str, number: int) -> int:
    """Return how many come before an article, in a queue that is in the order of their numbers."""
    query = f"SELECT count(*) {_FROM} WHERE {_QUEUES[queue][0]} AND number < ?"
    return int(project.value(query, coder, number))


def queue_size(project: Project, queue: Queue, coder: str) -> int:
    return int(project.value(f"SELECT count(*) {_FROM} WHERE {_QUEUES[queue][0]}", coder))


def queue_sizes(project: Project, coder: str) -> dict[Queue, int]:
    return {queue: queue_size(project, queue, coder) for queue in _QUEUES}
