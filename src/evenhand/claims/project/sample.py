"""A project's sampling design, which follows from its chain of draws.

A draw has its `stratum`, its `seed`, the keys `drawn`, the draw that it `follows`, and for a new
stratum the keys of its `members`. If two copies each draw, only one of the chains can count.
"""

import sqlite3

from evenhand.claims.project.database import Database
from evenhand.claims.project.history import Address, Change, Register, register
from evenhand.claims.schema import Record

SAMPLE = Address("sample")


def draws_up_to(change: Change | None, sample: Register) -> list[Record]:
    by_id, chain = {each.id: each for each in sample.changes}, []
    while change:
        chain.append(change.value)
        change = by_id.get(change.value["follows"])
    return chain[::-1]


def design(db: Database) -> dict[str, tuple[int, int | None]]:
    """Return by article key its stratum, and its place in that stratum's sample."""
    sample = register(db, SAMPLE)
    places: dict[str, tuple[int, int | None]] = {}
    drawn: dict[int, list[str]] = {}
    for draw in draws_up_to(sample.current, sample):
        places |= dict.fromkeys(draw.get("members", []), (draw["stratum"], None))
        drawn.setdefault(draw["stratum"], []).extend(draw["drawn"])
    for stratum, keys in drawn.items():
        places |= {key: (stratum, place) for place, key in enumerate(keys, 1)}
    return places


def strata(db: Database) -> list[sqlite3.Row]:
    """Return each stratum's size. Of a random sample, what a removed file leaves is random too."""
    return db.execute(
        "SELECT stratum AS number, count(*) AS population, count(draw) AS drawn FROM articles "
        "WHERE stratum IS NOT NULL GROUP BY stratum ORDER BY stratum"
    ).fetchall()
