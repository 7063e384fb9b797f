"""Actors, organizations and categories to complete as they are typed."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from evenhand.claims.project.database import Database, Project
from evenhand.claims.schema import Record

Field = Literal["actor", "organization", "category"]
_OFFERED = 8


def keywords(text: str) -> str:
    """Blind to case and accents, each word after a space: "ozo" finds Özoğuz."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return "".join(f" {word}" for word in re.findall(r"[^\W_]+", plain))


def matching(typed: str) -> tuple[str, list[str]]:
    """A condition in SQL, and its values: each typed word begins one of the keywords."""
    words = keywords(typed).split()[:20]
    return " AND ".join(["1", *["instr(keywords, ?)"] * len(words)]), [f" {w}" for w in words]


class Census:
    """The names in some claims, with what was last said of each actor."""

    def __init__(self) -> None:
        self._uses: Counter[tuple[Field, str]] = Counter()
        self._about: dict[tuple[Field, str], tuple[str | None, str | None]] = {}

    def add(self, claims: Iterable[Record]) -> None:
        for claim in claims:
            self._uses.update(("category", code) for code in claim.get("categories") or [])
            if organization := claim.get("organization"):
                self._uses["organization", organization] += 1
            if actor := claim.get("actor"):
                self._uses["actor", actor] += 1
                kind, known = self._about.get(("actor", actor), (None, None))
                self._about["actor", actor] = claim.get("actor_kind") or kind, organization or known

    def entries(self) -> Iterator[tuple[object, ...]]:
        """As rows of the table `names`."""
        for key, uses in self._uses.items():
            yield *key, keywords(key[1]), uses, *self._about.get(key, (None, None))


def learn(db: Database, claims: Iterable[Record]) -> None:
    census = Census()
    census.add(claims)
    db.executemany(
        "INSERT INTO names VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (field, name) DO UPDATE SET "
        "actor_kind = coalesce(excluded.actor_kind, actor_kind), "
        "organization = coalesce(excluded.organization, organization)",
        census.entries(),
    )


def category_labels(project: Project) -> dict[str, str]:
    return dict(json.loads(project.setting("labels") or "{}"))


def complete(project: Project, field: Field, typed: str) -> list[Record]:
    """The most used first. A codebook's categories are found by their labels too."""
    condition, words = matching(typed)
    rows = project.rows(
        f"SELECT name, actor_kind, organization FROM names WHERE field = ? AND {condition} "
        f"ORDER BY name = ? DESC, uses DESC, name LIMIT {_OFFERED}",
        *(field, *words, typed.strip()),
    )
    if field != "category":
        return [dict(row) for row in rows]
    labels = category_labels(project)
    listed = [c for c in labels if all(w in keywords(f"{c} {labels[c]}") for w in words)]
    used = [row["name"] for row in rows]
    codes = list(dict.fromkeys(listed + used if words else used + listed))
    codes.sort(key=lambda code: typed.strip() not in (code, labels.get(code)))
    return [{"name": code, "label": labels.get(code)} for code in codes[:_OFFERED]]
