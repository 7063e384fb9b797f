"""Keep the tables that make the page quick in step with the history."""

import re
import secrets
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.database import LISTED, Database, Project, batches, dump
from evenhand.claims.project.decisions import accepted, is_finished
from evenhand.claims.project.entities import directory
from evenhand.claims.project.history import (
    CONTESTED,
    OF_ENTITIES,
    Address,
    Register,
    mark_stale,
    register,
    registers,
)
from evenhand.claims.project.sample import design
from evenhand.claims.schema import Record, text_digest
from evenhand.progress import progress

_HEADING_LENGTH = 120


@lru_cache(maxsize=4096)  # the same names come up again and again
def keywords(text: str) -> str:
    """Return each word after a space, blind to case and accents: "ozo" finds Özoğuz."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return "".join(f" {word}" for word in re.findall(r"[^\W_]+", plain))


def matching(typed: str) -> tuple[str, list[str]]:
    """Return a condition in SQL, and its values: each typed word begins one of the keywords."""
    words = keywords(typed).split()[:20]
    return " AND ".join(["1", *["instr(keywords, ?)"] * len(words)]), [f" {w}" for w in words]


@contextmanager
def writing(project: Project) -> Iterator[Database]:
    """Yield a transaction, at whose end the index follows what was recorded in it."""
    with project.transaction(write=True) as db:
        (first,) = db.execute("SELECT coalesce(max(rowid), 0) FROM changes").fetchone()
        yield db
        touched = db.execute("SELECT DISTINCT target FROM changes WHERE rowid > ?", (first,))
        follow(db, [target for (target,) in touched])


def catch_up(project: Project) -> None:
    """Follow whatever is still stale, as after a merge, an undone file or a kill."""
    while project.rows("SELECT 1 FROM stale LIMIT 1"):
        query = "SELECT target FROM stale WHERE kind = 'article'"
        keys = [key for (key,) in project.rows(query)]
        with progress("Updating articles", len(keys)) as advance:
            for batch in batches(keys or [""]):
                with project.transaction(write=True) as db:
                    follow(db, batch)
                advance(len(batch))


def follow(db: Database, articles: Sequence[str]) -> None:
    """Follow these articles if they are stale, and all else that is."""
    others = db.execute("SELECT * FROM stale WHERE kind < 'article' OR kind > 'article'").fetchall()
    for kind, target in others:
        db.execute("DELETE FROM stale WHERE kind = ? AND target = ?", (kind, target))
        _note_conflicts(db, kind, target, registers(db, [kind], target))
    if any(kind in OF_ENTITIES for kind, _ in others):
        db.execute("REPLACE INTO settings VALUES ('entities', ?)", (secrets.token_hex(8),))
        _mark_partly_reviewed(db, others)
    if any(kind == "sample" for kind, _ in others):
        _follow_sample(db)
    for key in articles:
        if db.execute("DELETE FROM stale WHERE kind = 'article' AND target = ?", (key,)).rowcount:
            _follow_article(db, key)


def _mark_partly_reviewed(db: Database, stale: Sequence[Sequence[str]]) -> None:
    """What is left to decide in such an article depends on which names mean the same."""
    names = directory(db)
    keys = dump([key for kind, target in stale for key in names.of(kind).members(target)])
    query = f"""
        SELECT 'article', key FROM articles WHERE number IN (
            SELECT article FROM statements WHERE (actor IN {LISTED} OR concept IN {LISTED})
            AND article IN (
                SELECT article FROM work WHERE NOT finished
                UNION SELECT article FROM statements WHERE status = 'proposed'
            )
        )"""
    mark_stale(db, db.execute(query, (keys, keys)))


def _note_conflicts(
    db: Database, kind: str, target: str, found: Mapping[Address, Register]
) -> None:
    db.execute("DELETE FROM conflicts WHERE target = ? AND kind = ?", (target, kind))
    contested = [a for a, each in found.items() if a.kind in CONTESTED and len(each.versions) > 1]
    db.executemany("INSERT INTO conflicts VALUES (?, ?, ?, ?)", contested)


def _follow_sample(db: Database) -> None:
    places = design(db)
    before = {key: (stratum, draw) for key, stratum, draw in db.execute("SELECT * FROM design")}
    db.execute("DELETE FROM design")
    db.executemany("INSERT INTO design VALUES (?, ?, ?)", [(k, *v) for k, v in places.items()])
    for key in places.keys() | before.keys():
        old, new = before.get(key, (None, None)), places.get(key, (None, None))
        if old != new:
            db.execute("UPDATE articles SET stratum = ?, draw = ? WHERE key = ?", (*new, key))
        if old[1] != new[1]:
            mark_stale(db, [("article", key)])


def list_article(db: Database, key: str) -> int | None:
    """Bring an article's row up to date, and return its number. None if no live file holds it."""
    held = register(db, Address("article", key))
    row = db.execute("SELECT number, origin FROM articles WHERE key = ?", (key,)).fetchone()
    origin = next((each for each in held.live + held.changes if "record" in each.value), None)
    if not held.live or not origin:
        if row:
            _write_statements(db, row["number"], [])
            for table in ("work", "readings"):
                db.execute(f"DELETE FROM {table} WHERE article = ?", (row["number"],))
            db.execute("DELETE FROM articles WHERE key = ?", (key,))
        return None
    if row and row["origin"] == origin.id:
        return int(row["number"])
    place = db.execute("SELECT stratum, draw FROM design WHERE key = ?", (key,)).fetchone()
    values = {
        "number": row and row["number"],
        "key": key,
        "origin": origin.id,
        "added": origin.time,
    }
    values |= _described(origin.value["record"]) | dict(place or {})
    marks = ", ".join("?" * len(values))
    query = f"REPLACE INTO articles ({', '.join(values)}) VALUES ({marks})"
    return db.execute(query, list(values.values())).lastrowid


def _described(record: Record) -> Record:
    name, date, source = record["id"], record.get("date"), record.get("source")
    opening = record.get("title") or record["text"].strip().partition("\n")[0] or name
    heading = " ".join(opening[:_HEADING_LENGTH].split())
    return {
        "id": name,
        "digest": text_digest(record["text"]),
        "story": record.get("group") or name,
        "date": date,
        "source": source,
        "heading": heading,
        "keywords": keywords(" ".join(filter(None, [heading, name, source, date]))),
    }


def _follow_article(db: Database, key: str) -> None:
    if (number := list_article(db, key)) is None:
        _note_conflicts(db, "decision", key, {})
        return
    state = ArticleState(db, number)
    _note_conflicts(db, "decision", key, state.registers)
    work = [(number, coder, is_finished(own)) for coder, own in state.codings.items()]
    readings = [
        (number, model, _codebook_of(r.coding), len(r.claims), bool(r.coding.get("trained_on")))
        for model, r in state.readings.items()
    ]
    for table, rows in (("work", work), ("readings", readings)):
        db.execute(f"DELETE FROM {table} WHERE article = ?", (number,))
        for row in rows:
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    finishers = sum(finished for *_, finished in work)
    scores = [_score(c) for c in state.readings[state.model].claims] if state.model else []
    doubt = sum(0.5 if p is None else min(p, 1 - p) for p in scores)
    db.execute(
        "UPDATE articles SET model = ?, doubt = ?, finishers = ? WHERE number = ?",
        (state.model, doubt, finishers, number),
    )
    _write_statements(db, number, list(_statements(state, bool(finishers))))


def _codebook_of(coding: Record) -> str | None:
    """A run outside the project shows that it had a codebook, but not which."""
    model = coding.get("model")
    return coding.get("codebook") or (
        "?" if isinstance(model, dict) and "stance" in model else None
    )


def _score(claim: Record) -> float | None:
    score = claim.get("score")
    return score if score is not None and 0 <= score <= 1 else None


class _Statement(NamedTuple):
    coder: str
    subject: str
    status: str
    start: int
    actor: str | None
    actor_kind: str | None
    organization: str | None
    concept: str | None
    score: float | None


def _statements(state: ArticleState, is_finished: bool) -> Iterator[_Statement]:
    def rows(coder: str, subject: str, status: str, claim: Record) -> Iterator[_Statement]:
        who: list[Any] = [claim.get(key) for key in ("actor", "actor_kind", "organization")]
        for concept in claim.get("categories") or [None]:
            yield _Statement._make(
                [coder, subject, status, claim["start"], *who, concept, _score(claim)]
            )

    for coder, own in state.codings.items():
        for each in accepted(own):
            yield from rows(coder, each.subject, "accepted", each.claim)
            if likely := state.proposal(each):
                proposed = each.claim | {"categories": [likely.concept], "score": likely.score}
                yield from rows(coder, each.subject, "proposed", proposed)
    if not is_finished and not state.in_sample:
        for key, claim in state.open_suggestions().items():
            yield from rows("", key, "open", claim)


def _write_statements(db: Database, number: int, new: list[_Statement]) -> None:
    query = f"SELECT {', '.join(_Statement._fields)} FROM statements WHERE article = ?"
    old = list(map(_Statement._make, db.execute(query, (number,))))
    if old == new:
        return
    db.execute("DELETE FROM statements WHERE article = ?", (number,))
    db.executemany(f"INSERT INTO statements VALUES (?{', ?' * 9})", [(number, *s) for s in new])
    uses = _uses(new)
    uses.subtract(_uses(old))
    about = {("actor", s.actor, s.coder): (s.actor_kind, s.organization) for s in new}
    db.executemany(
        "INSERT INTO names VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (field, key, coder) "
        "DO UPDATE SET uses = uses + excluded.uses, "
        "actor_kind = coalesce(excluded.actor_kind, actor_kind), "
        "organization = coalesce(excluded.organization, organization)",
        [(*name, keywords(name[1]), n, *about.get(name, (None, None))) for name, n in uses.items()],
    )
    fewer = [name for name, n in uses.items() if n < 0]
    db.executemany(
        "DELETE FROM names WHERE field = ? AND key = ? AND coder = ? AND uses = 0", fewer
    )


def _uses(statements: Sequence[_Statement]) -> Counter[tuple[str, str, str]]:
    named = {
        (each.subject, field, name, each.coder)
        for each in statements
        for field in ("actor", "organization", "concept")
        if (name := getattr(each, field)) and each.status != "proposed"
    }
    return Counter((field, name, coder) for _, field, name, coder in named)


def rank_rare_actors(project: Project) -> None:
    """Note for each article how often the rarest of its suggested actors is named."""
    revision = project.setting("entities")
    with project.transaction() as db:
        actors, counts = directory(db).actors, Counter[str]()
        for key, uses in db.execute("SELECT key, uses FROM names WHERE field = 'actor'"):
            counts[actors.root(key)] += uses
    (last,) = project.rows("SELECT coalesce(max(number), 0) FROM articles")[0]
    for batch in batches(range(1, last + 1), 2000):
        with project.transaction(write=True) as db:
            ends, rarest = (batch[0], batch[-1]), dict[int, int]()
            for number, actor in db.execute(
                "SELECT article, actor FROM statements WHERE article BETWEEN ? AND ? "
                "AND status = 'open' AND actor IS NOT NULL",
                ends,
            ):
                count = counts[actors.root(actor)]
                rarest[number] = min(count, rarest.get(number, count))
            known = db.execute(
                "SELECT number, rarity FROM articles WHERE number BETWEEN ? AND ?", ends
            )
            changed = [(rarest.get(n), n) for n, rarity in known if rarest.get(n) != rarity]
            db.executemany("UPDATE articles SET rarity = ? WHERE number = ?", changed)
    project.store_settings(ranked_for=revision)
