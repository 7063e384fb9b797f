"""A project's actors and concepts. Claims hold their keys, and get their names when they are read.

An entity's key is the text by which it first appeared, so copies agree on it without asking each
other, and an entity about which nothing is recorded needs no row. Merging records that one key
leads `into` another, and rewrites no claim.

An actor's name is the key that it leads into. Its other fields are `kind` and `affiliations`, a
list of `{organization, from, until}`. A concept's are `name`, `code`, `parent`, `description`,
`examples` and `listed`, its place in the codebook.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from evenhand.claims.project.database import Database
from evenhand.claims.project.history import OF_ENTITIES, Address, Register, Step, record, registers
from evenhand.claims.schema import Record


class Entities:
    def __init__(self, kind: str, found: Mapping[Address, Register]) -> None:
        self.kind = kind
        self.registers = {a: register for a, register in found.items() if a.kind == kind}
        self.fields: dict[str, Record] = {}
        for address, register in sorted(self.registers.items()):
            if register.value is not None:
                self.fields.setdefault(address.target, {})[address.subject] = register.value

    def root(self, key: str) -> str:
        """Return the key that this one was merged into, or else itself."""
        passed: list[str] = []
        while into := self.fields.get(key, {}).get("into"):
            if key in passed:  # two copies merged them in opposite directions
                return min(passed[passed.index(key) :])
            passed.append(key)
            key = into
        return key

    def members(self, key: str) -> list[str]:
        """Return the root, and all that was merged into it."""
        root = self.root(key)
        return [root, *self._merged.get(root, [])]

    def roots(self) -> list[str]:
        """Return the entities about which something is recorded."""
        return list(dict.fromkeys(map(self.root, self.fields)))

    def get(self, key: str, field: str) -> Any:
        return self.fields.get(self.root(key), {}).get(field)

    def name(self, key: str) -> str:
        return self.root(key)

    def write(self, db: Database, step: Step, key: str, **fields: object) -> bool:
        """Record the fields that differ, and tell whether there were any."""
        known = self.fields.get(key, {})
        changed = {field: value for field, value in fields.items() if known.get(field) != value}
        for field, value in changed.items():
            record(db, step, Address(self.kind, key, subject=field), value)
        return bool(changed)

    @cached_property
    def _merged(self) -> dict[str, list[str]]:
        merged = defaultdict(list)
        for key in self.fields:
            if (root := self.root(key)) != key:
                merged[root].append(key)
        return merged


class Actors(Entities):
    def get(self, key: str, field: str) -> Any:
        """What is known under any of an actor's names holds for the actor."""
        values = (self.fields.get(member, {}).get(field) for member in self.members(key))
        return next((value for value in values if value is not None), None)

    def organization_on(self, key: str, date: str | None) -> str | None:
        """Return an actor's organization on a day. One with dates wins over one without."""
        day, always = (date or "")[:10], None
        for each in self.get(key, "affiliations") or []:
            if not each["from"] and not each["until"]:
                always = each["organization"]
            elif day and (each["from"] or day) <= day <= (each["until"] or day):
                return str(each["organization"])
        return always


class Concepts(Entities):
    def name(self, key: str) -> str:
        """Return what the page and its results call a concept. No two have the same."""
        return self._names.get(root := self.root(key), root)

    def code(self, key: str) -> str:
        """Return what stands in a claim's `categories` when the project is read as a corpus."""
        return str(self.get(key, "code") or self.name(key))

    def key_for(self, text: str) -> str:
        """Return the key for a code or a name, of today or of earlier."""
        return self._keys.get(text, text)

    def is_listed(self, key: str) -> bool:
        return self.get(key, "listed") is not None

    def listed_since(self, key: str) -> str:
        found = self.registers.get(Address(self.kind, self.root(key), subject="listed"))
        return found.live[0].time if found and found.live else ""

    def parent(self, key: str) -> str | None:
        parent = self.get(key, "parent") and self.root(self.get(key, "parent"))
        return parent if parent != self.root(key) else None

    @cached_property
    def listed(self) -> list[str]:
        """The codebook's concepts, in its order."""
        return sorted(filter(self.is_listed, self.roots()), key=lambda k: self.get(k, "listed"))

    @cached_property
    def _names(self) -> dict[str, str]:
        names = {root: self.get(root, "name") or root for root in self.roots()}
        uses = Counter(names.values())
        return {
            root: name if uses[name] == 1 else f"{name} ({self.get(root, 'code') or root})"
            for root, name in names.items()
        }

    @cached_property
    def _keys(self) -> dict[str, str]:
        keys = {
            change.value: address.target
            for address, register in sorted(self.registers.items())
            if address.subject in ("name", "code")
            for change in register.live
            if change.value
        }
        for group in (self.roots(), self.listed):
            keys |= {self.name(root): root for root in group}
            keys |= {self.code(root): root for root in group}
        return keys


@dataclass(frozen=True)
class Directory:
    actors: Actors
    concepts: Concepts
    named: bool = False  # claims get their concepts' names, and not their codes

    def category(self, key: str) -> str:
        return self.concepts.name(key) if self.named else self.concepts.code(key)

    def of(self, kind: str) -> Entities:
        return self.concepts if kind == "concept" else self.actors

    def stored(self, claim: Record) -> Record:
        """Return a claim from outside as the project keeps it."""
        if not claim.get("categories"):
            return claim
        return claim | {"categories": _distinct(map(self.concepts.key_for, claim["categories"]))}

    def resolved(self, claim: Record, date: str | None) -> Record:
        """Return a stored claim with today's names, codes, kind and organization."""
        found, actors = dict(claim), self.actors
        organization = claim.get("organization") and actors.name(claim["organization"])
        if key := claim.get("actor"):
            found["actor"] = actor = actors.name(key)
            if kind := actors.get(key, "kind"):
                found["actor_kind"] = kind
            # An organization that speaks is its own. A person never is.
            if kind == "organization" != claim.get("actor_kind"):
                organization = actor
            elif kind == "person" and organization == actor:
                organization, _ = None, found.pop("organization")
            if listed := actors.organization_on(key, date):
                organization = actors.name(listed)
        if claim.get("categories"):
            found["categories"] = _distinct(map(self.category, claim["categories"]))
        return found | ({"organization": organization} if organization else {})


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


_cached: dict[str, Directory] = {}


def directory(db: Database) -> Directory:
    """Return the actors and concepts as of the last `index.follow`."""
    row = db.execute("SELECT value FROM settings WHERE key = 'entities'").fetchone()
    if not row:
        return read_directory(db)
    if not (found := _cached.get(row[0])):
        _cached.clear()
        found = _cached[row[0]] = read_directory(db)
    return found


def read_directory(db: Database) -> Directory:
    found = registers(db, OF_ENTITIES)
    return Directory(Actors("actor", found), Concepts("concept", found))
