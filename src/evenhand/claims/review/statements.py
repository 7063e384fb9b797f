"""Claims across articles: filter them by score, concept and actor, and decide many at once."""

from collections import defaultdict
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.database import LISTED, Database, dump
from evenhand.claims.project.entities import directory
from evenhand.claims.project.history import Step
from evenhand.claims.review.editing import Change, ConflictError, Desk, Name
from evenhand.claims.schema import Record
from evenhand.numerals import counted

MOST_AT_ONCE = 500
_CONTEXT = 160  # characters before a claim


class Filter(BaseModel):
    coder: Name
    status: Literal["open", "proposed", "accepted"] = "open"
    lowest: Annotated[float, Field(ge=0, le=1)] = 0
    highest: Annotated[float, Field(ge=0, le=1)] = 1
    concept: str = ""
    unlisted: bool = False  # only claims that have no concept of the codebook
    actor: str = ""
    since: str = ""
    until: str = ""
    limit: Annotated[int, Field(ge=1, le=MOST_AT_ONCE)] = 50


class Ticked(Change):
    article: Annotated[int, Field(ge=1, lt=2**63)]
    owner: Name  # whose coding it changes


class Batch(BaseModel):
    name: Name
    changes: list[Ticked] = Field(min_length=1, max_length=MOST_AT_ONCE)


def _condition(db: Database, wanted: Filter) -> tuple[str, list[object]]:
    names = directory(db)
    concepts = names.concepts
    terms: list[tuple[str, list[object]]] = [("status = ?", [wanted.status])]
    if (wanted.lowest, wanted.highest) != (0, 1):
        terms.append(("score BETWEEN ? AND ?", [wanted.lowest, wanted.highest]))
    if wanted.concept:
        root = concepts.root(concepts.key_for(wanted.concept))
        family = [root, *(key for key in concepts.roots() if concepts.parent(key) == root)]
        terms.append(
            (f"concept IN {LISTED}", [dump([k for f in family for k in concepts.members(f)])])
        )
    if wanted.unlisted:
        sorted_ones = f"SELECT article, coder, subject FROM statements WHERE concept IN {LISTED}"
        listed = dump([key for root in concepts.listed for key in concepts.members(root)])
        term = f"(article, coder, subject) NOT IN ({sorted_ones} AND status = ?)"
        terms.append((term, [listed, wanted.status]))
    if wanted.actor:
        keys = dump(names.actors.members(wanted.actor))
        terms.append((f"(actor IN {LISTED} OR organization IN {LISTED})", [keys, keys]))
    if wanted.since or wanted.until:
        term = "article IN (SELECT number FROM articles WHERE substr(date, 1, 10) BETWEEN ? AND ?)"
        terms.append((term, [wanted.since or "0", wanted.until or "9"]))
    return " AND ".join(term for term, _ in terms), [v for _, values in terms for v in values]


def count_statements(db: Database, wanted: Filter) -> int:
    condition, values = _condition(db, wanted)
    distinct = f"SELECT DISTINCT article, coder, subject FROM statements WHERE {condition}"
    return int(db.execute(f"SELECT count(*) FROM ({distinct})", values).fetchone()[0])


def list_statements(db: Database, wanted: Filter) -> Record:
    """Return the claims that fit, the likeliest first. Their suggestions then count as seen."""
    condition, values = _condition(db, wanted)
    rows = db.execute(
        f"SELECT DISTINCT article, coder, subject, score, start FROM statements WHERE {condition} "
        "ORDER BY score DESC, article, start LIMIT ?",
        (*values, wanted.limit),
    ).fetchall()
    states = {number: ArticleState(db, number) for number in {row["article"] for row in rows}}
    found, seen = [], dict[int, Desk]()
    for number, coder, subject, *_ in rows:
        state = states[number]
        desk = Desk(state, coder or wanted.coder)
        if subject not in desk.decisions and subject not in desk.open:
            continue  # the index is catching up
        entry, text = desk.entry(subject), state.record["text"]
        start, end = entry["claim"]["start"], entry["claim"]["end"]
        before = text[max(0, start - _CONTEXT) : start]
        about = {key: state.row[key] for key in ("heading", "date", "source")}
        about["before"] = f"…{before.partition(' ')[2]}" if start > _CONTEXT else before
        found.append(
            entry | about | {"article": number, "owner": desk.coder, "text": text[start:end]}
        )
        seen |= {number: desk} if wanted.status == "open" else {}
    for desk in seen.values():
        desk.note_seen()
    return {"statements": found, "size": count_statements(db, wanted)}


def decide_many(db: Database, batch: Batch, author: str) -> str:
    """Store the changes as one step, and return its title."""
    first, claims = batch.changes[0], counted(len(batch.changes), "claim")
    if first.proposal:
        verb = "Confirmed" if first.proposal == "confirm" else "Declined"
        title = f"{verb} the concepts proposed for {claims}"
    elif given := first.edit.actor or ", ".join(first.edit.categories or []):
        title = f"Gave {claims} to {given}"
    else:
        title = f"{first.verdict.title()} {claims}"
    if db.execute("SELECT 1 FROM steps WHERE id = ?", (batch.name,)).fetchone():
        return title
    step, by_desk = Step("edit", author, title, id=batch.name), defaultdict(list)
    for change in batch.changes:
        by_desk[change.article, change.owner].append(change)
    for (number, owner), changes in by_desk.items():
        try:
            Desk(ArticleState(db, number), owner).take(step, changes)
        except ConflictError:
            raise ConflictError(
                "Some of these have changed meanwhile, so nothing was saved. Look at them again."
            ) from None
    return title
