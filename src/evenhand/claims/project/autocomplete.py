"""Actors, organizations and concepts to complete as they are typed."""

from collections import Counter
from typing import Literal

from evenhand.claims.project.database import Database
from evenhand.claims.project.entities import directory
from evenhand.claims.project.index import keywords, matching
from evenhand.claims.schema import Record

Field = Literal["actor", "organization", "concept"]
_OFFERED = 8


def complete(db: Database, field: Field, typed: str, only: str | None = None) -> list[Record]:
    """Return the names that fit, the most used first. Any earlier name or code finds them too.

    With `only`, what other coders have typed is left out, so that it can't sway that coder.
    """
    condition, words = matching(typed)
    entities, uses, about = directory(db).of(field), Counter[str](), dict[str, Record]()
    # An organization is offered also if it has only spoken for itself.
    fields = "field = ? OR actor_kind = 'organization'" if field == "organization" else "field = ?"
    for row in db.execute(
        f"SELECT key, uses, actor_kind, organization FROM names WHERE ({fields}) AND {condition} "
        "AND coder IN ('', coalesce(?, coder)) ORDER BY key = ? DESC, uses DESC LIMIT 200",
        (field, *words, only, typed.strip()),
    ):
        uses[root := entities.root(row["key"])] += row["uses"]
        about[root] = {k: row[k] for k in ("actor_kind", "organization") if row[k]} | about.get(
            root, {}
        )
    for root in entities.roots() if words or field == "concept" else []:
        names = f"{entities.name(root)} {entities.get(root, 'code') or ''}"
        if root not in uses and all(word in keywords(names) for word in words):
            uses[root] = 0

    def rank(root: str) -> tuple[object, ...]:
        is_exact = typed.strip() in (entities.name(root), entities.get(root, "code"))
        is_listed = entities.get(root, "listed") is not None
        return not is_exact, not is_listed, -uses[root], entities.get(root, "listed") or 0, root

    chosen = sorted(uses, key=rank)[:_OFFERED]
    if field == "concept":
        return [{"name": entities.name(k), "code": entities.get(k, "code")} for k in chosen]
    return [{"name": root, **(about.get(root, {}) if field == "actor" else {})} for root in chosen]
