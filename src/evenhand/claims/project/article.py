"""One article as its history leaves it: each coder's decisions, and each model's suggestions."""

import hashlib
import json
from functools import cached_property
from typing import NamedTuple

from evenhand.claims.project.database import Database
from evenhand.claims.project.decisions import (
    IMPORTED,
    WHOLE_ARTICLE,
    Decision,
    Suggestions,
    is_finished,
    specific_concepts,
)
from evenhand.claims.project.entities import Directory, directory
from evenhand.claims.project.history import OF_ARTICLES, Address, Register, digest, registers
from evenhand.claims.schema import Polarity, Record
from evenhand.errors import EvenhandError

# The scores from which a concept is proposed for a claim that has none, and for one that has.
_LEAST_FOR_A_GAP, _LEAST_FOR_A_SECOND = 0.03, 0.5


class Likely(NamedTuple):
    """A concept that a model finds in a claim."""

    concept: str
    polarity: Polarity | None
    score: float


def article_key(text_digest: str, date: str | None, source: str | None, nth: int) -> str:
    """Return an article's key in every copy. `nth` counts those that differ only in their ids."""
    return digest(text_digest, date, source, nth, length=14)


def place_of(claim: Record) -> str:
    """Return what a claim's likeliest concepts depend on."""
    return f"{claim['start']}-{claim['end']}-{claim.get('actor', '')}"


class ArticleState:
    """It is read inside a transaction, and doesn't follow later changes."""

    def __init__(self, db: Database, number: int, names: Directory | None = None) -> None:
        row = db.execute("SELECT * FROM articles WHERE number = ?", (number,)).fetchone()
        if row is None:
            raise EvenhandError(f"This project has no article number {number}.")
        self.db, self.row, self.number, self.key = db, row, number, str(row["key"])
        self.names = names or directory(db)
        self.registers = registers(db, OF_ARTICLES[1:], self.key)

    @cached_property
    def record(self) -> Record:
        query = "SELECT value FROM changes WHERE id = ?"
        return dict(
            json.loads(self.db.execute(query, [self.row["origin"]]).fetchone()[0])["record"]
        )

    @property
    def in_sample(self) -> bool:
        return self.row["draw"] is not None

    def register(self, kind: str, coder: str = "", subject: str = "") -> Register:
        return self.registers.get(Address(kind, self.key, coder, subject)) or Register()

    def saw_suggestions(self, coder: str) -> bool:
        return bool(self.register("seen", coder).live)

    @cached_property
    def codings(self) -> dict[str, dict[str, Decision]]:
        """Each coder's decisions by subject. Whoever finished first comes first, and counts."""
        found: dict[str, dict[str, Decision]] = {}
        for (kind, _, coder, subject), register in sorted(self.registers.items()):
            if kind == "decision" and (change := register.current):
                found.setdefault(coder, {})[subject] = Decision(subject, change, register)

        def rank(coder: str) -> tuple[bool, str]:
            if is_finished(own := found[coder]):
                return False, own[WHOLE_ARTICLE].change.time
            return True, min(each.since for each in own.values())

        return {
            coder: self._without_echoes(coder, found[coder]) for coder in sorted(found, key=rank)
        }

    def claim_id(self, coder: str, decision: Decision) -> str:
        made = hashlib.sha256(f"{self.row['id']}:{coder}:{decision.subject}".encode())
        return str(decision.claim.get("id") or f"r{made.hexdigest()[:15]}")

    def _without_echoes(self, coder: str, own: dict[str, Decision]) -> dict[str, Decision]:
        """Leave out a claim from a copy's export, once the copy has brought its original."""
        originals = {self.claim_id(coder, d) for s, d in own.items() if not s.startswith(IMPORTED)}
        return {
            subject: each
            for subject, each in own.items()
            if not (
                subject.startswith(IMPORTED)
                and each.change.action == "file"
                and each.claim.get("id") in originals
            )
        }

    @cached_property
    def readings(self) -> dict[str, Suggestions]:
        """Each model's suggestions. The latest come last, and are shown."""
        latest = sorted(
            (register.heads[-1].time, address.subject, register.heads[-1].value)
            for address, register in self.registers.items()
            if address.kind == "suggestions" and register.heads
        )
        return {
            model: Suggestions(value["coding"], value["claims"], time)
            for time, model, value in latest
        }

    @property
    def model(self) -> str | None:
        return next(reversed(self.readings), None)

    def open_suggestions(self, coder: str | None = None) -> dict[str, Record]:
        """Return by key the shown suggestions that a coder has not answered, or that nobody has."""
        if not self.model:
            return {}
        codings = self.codings.values() if coder is None else [self.codings.get(coder, {})]
        decisions = [each for own in codings for each in own.values()]
        return self.readings[self.model].unanswered(decisions, self.names)

    @cached_property
    def rankings(self) -> dict[str, list[Likely]]:
        """The likeliest concepts of the codebook, by `place_of` a claim. The sample gets none."""
        concepts = self.names.concepts
        query = "SELECT place, concepts FROM rankings WHERE article = ?"
        return {
            place: [
                Likely(concepts.root(key), *rest)
                for key, *rest in json.loads(stored)
                if concepts.is_listed(key)
            ]
            for place, stored in ([] if self.in_sample else self.db.execute(query, [self.key]))
        }

    def proposal(self, decision: Decision) -> Likely | None:
        """Return the concept to confirm for an accepted claim, if it has none or predates it."""
        if decision.verdict != "accepted":
            return None
        concepts, place = self.names.concepts, place_of(decision.claim)
        best = next(iter(self.rankings.get(place, [])), None)
        if not best or best.score < _LEAST_FOR_A_GAP:
            return None
        declined = map(concepts.root, decision.change.value.get("declined", []))
        own = next(own for own in self.codings.values() if own.get(decision.subject) is decision)
        beside = [d for d in own.values() if d.claim and place_of(d.claim) == place]
        held = {concepts.root(key) for d in beside for key in d.claim.get("categories") or []}
        if best.concept in {*declined, *held}:
            return None
        has_concept = any(map(concepts.is_listed, specific_concepts(decision.claim, self.names)))
        is_news = concepts.listed_since(best.concept) > decision.change.time
        return best if not has_concept or (is_news and best.score >= _LEAST_FOR_A_SECOND) else None
