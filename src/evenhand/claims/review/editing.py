"""An article as one coder has it before them, and the steps by which they change it."""

import re
import secrets
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from evenhand.claims.actors.affiliations import INFERRED
from evenhand.claims.gold import GUESSED
from evenhand.claims.project import history
from evenhand.claims.project.article import ArticleState, Likely
from evenhand.claims.project.decisions import (
    ADDED,
    WHOLE_ARTICLE,
    Decision,
    Verdict,
    accepted,
    essence,
    is_finished,
    key_of,
    specific_concepts,
)
from evenhand.claims.project.history import Address, Step, record
from evenhand.claims.schema import Kind, Polarity, Record, is_detector, present
from evenhand.claims.sentences import Span, split_sentences
from evenhand.errors import EvenhandError

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]

_sentences = lru_cache(maxsize=8)(split_sentences)  # asked for again after each decision


class ConflictError(EvenhandError):
    """The page acted on a view that is out of date."""


class Edit(BaseModel):
    """The fields of a claim that change. None clears one."""

    model_config = ConfigDict(extra="forbid")

    start: int | None = None
    end: int | None = None
    actor: Name | None = None
    actor_kind: Kind | None = None
    actor_span: Span | None = None
    organization: Name | None = None
    polarity: Polarity | None = None
    categories: list[Name] | None = None


class Change(BaseModel):
    subject: Name
    verdict: Verdict
    after: str | None = None  # the decision on this subject that the page was showing
    edit: Edit = Edit()
    proposal: Literal["confirm", "decline"] | None = None


class KeyPress(BaseModel):
    name: Name  # chosen by the page, so that sending a step twice stores it once
    changes: list[Change] = Field(min_length=1)


def shown_claim(state: ArticleState, claim: Record) -> Record:
    """Return a claim with today's names, and only its most specific concepts."""
    concepts, specific = state.names.concepts, specific_concepts(claim, state.names)
    roots = dict.fromkeys(map(concepts.root, claim.get("categories") or []))
    named = [concepts.name(root) for root in roots if root in specific]
    return present(state.names.resolved(claim, state.row["date"]) | {"categories": named})


def shown_concept(state: ArticleState, likely: Likely) -> Record:
    return likely._asdict() | {"concept": state.names.concepts.name(likely.concept)}


class Desk:
    """One coder at one article, inside a transaction."""

    def __init__(self, state: ArticleState, coder: str) -> None:
        self.state, self.coder = state, coder
        self.decisions = state.codings.get(coder, {})
        self.is_blind = state.in_sample and not state.saw_suggestions(coder)
        # Hidden suggestions never leave the server.
        shown = state.readings[state.model].claims if state.model and not self.is_blind else []
        self.suggestions = {key_of(claim): claim for claim in shown}
        self.open = state.open_suggestions(coder) if shown else {}

    def afresh(self) -> "Desk":
        return Desk(ArticleState(self.state.db, self.state.number), self.coder)

    def to_dict(self) -> Record:
        state, text = self.state, self.state.record["text"]
        subjects = [subject for subject in self.decisions if subject != WHOLE_ARTICLE]
        claims = [self.entry(subject) for subject in [*subjects, *self.open]]
        whole = self.decisions.get(WHOLE_ARTICLE)
        own = [each.change for each in self.decisions.values() if each.change.action == "decide"]
        about = ("id", "title", "date", "source", "section", "author")
        return {
            **{key: state.record.get(key) for key in about},
            "number": state.number,
            "text": text,
            "sentences": state.record.get("sentences") or _sentences(text),
            "claims": sorted(claims, key=lambda each: (each["claim"]["start"], each["order"])),
            "in_sample": state.in_sample,
            "blind": self.is_blind,
            "detected": state.model is not None,
            "finished": is_finished(self.decisions),
            "decision": whole and whole.change.id,
            "last_step": max(own, key=lambda change: change.time).step if own else None,
            "finished_by": [
                coder
                for coder, own in state.codings.items()
                if coder != self.coder and is_finished(own)
            ],
            "conflicts": sum(len(each.register.versions) > 1 for each in self.decisions.values()),
        }

    def entry(self, subject: str) -> Record:
        """Return a decided claim or an open suggestion, as a card shows it."""
        decision, order = self.decisions.get(subject), list(self.suggestions)
        key = key_of(decision.was) if decision and decision.was else subject
        likely = decision and self.state.proposal(decision)
        return {
            "key": subject,
            "status": decision.verdict if decision else "open",
            "decision": decision and decision.change.id,
            "score": self.suggestions.get(key, {}).get("score"),
            "claim": shown_claim(self.state, decision.claim if decision else self.open[subject]),
            "proposal": likely and shown_concept(self.state, likely),
            # A card stays in its place when it is decided.
            "order": f"0{order.index(key):06}" if key in order or not decision else decision.since,
        }

    def note_seen(self) -> None:
        """Record that suggestions were in view, in case the article is drawn for the sample."""
        if not self.state.saw_suggestions(self.coder):
            address = Address("seen", self.state.key, self.coder)
            record(self.state.db, Step("see", self.coder), address, True)

    def take(self, step: Step, changes: Sequence[Change]) -> None:
        if is_detector(self.coder) or self.coder in self.state.readings:
            raise EvenhandError(
                f"'{self.coder}' is a detector's name. Choose another for yourself."
            )
        values = [each for change in changes for each in self._values(change)]
        for subject, value in sorted(values, key=lambda each: each[0] == WHOLE_ARTICLE):
            if value["verdict"] == "finished":
                if (now := self.afresh()).open:
                    raise ConflictError("This article has suggestions that are still open.")
                value["claims"] = sorted(each.subject for each in accepted(now.decisions))
            address = Address("decision", self.state.key, self.coder, subject)
            record(self.state.db, step, address, value)
        if self.suggestions and step.author == self.coder:
            self.note_seen()

    def undo(self, step: str, name: str) -> None:
        """Undo a step. `name` is that of the undoing, so that it too can be sent twice."""
        db = self.state.db
        if db.execute("SELECT 1 FROM steps WHERE id = ?", (name,)).fetchone():
            return
        made = {c.id for r in self.state.registers.values() for c in r.live if c.step == step}
        if not made:
            raise ConflictError("That was undone already, in another tab.")
        if not made <= {each.change.id for each in self.decisions.values()}:
            raise ConflictError("That was changed again since, so it was not undone.")
        history.undo(db, step, self.coder, name)

    def _values(self, change: Change) -> Iterator[tuple[str, Record]]:
        subject, before = change.subject, self.decisions.get(change.subject)
        if change.after != (before and before.change.id):
            raise ConflictError("Another tab changed this first. Here is how it stands now.")
        if (subject == WHOLE_ARTICLE) != (change.verdict in ("finished", "reopened")):
            raise EvenhandError(f"'{subject}' can't be {change.verdict}.")
        if subject == WHOLE_ARTICLE:
            yield subject, {"verdict": change.verdict}
        elif change.proposal:
            yield self._answer(before, change.proposal == "confirm")
        else:
            if before:
                value = before.change.value
            elif found := self.suggestions.get(subject):
                value = {
                    "claim": found | dict.fromkeys(["id", "score", "coder"]),
                    "was": essence(found),
                }
            elif subject.startswith(ADDED):
                value = {"claim": {}}
            else:
                raise ConflictError("A new detector run has replaced this suggestion.")
            claim = self._edited(value["claim"], change.edit)
            yield subject, value | {"verdict": change.verdict, "claim": claim}

    def _answer(self, before: Decision | None, confirms: bool) -> tuple[str, Record]:
        """A confirmed concept fills a gap. Beside one of the codebook, it is a new statement."""
        if not before or not (likely := self.state.proposal(before)):
            raise ConflictError("That concept is no longer proposed.")
        value, concepts = before.change.value, self.state.names.concepts
        if not confirms:
            return before.subject, value | {
                "declined": [*value.get("declined", []), likely.concept]
            }
        stance = {"polarity": likely.polarity} if likely.polarity else {}
        claim = _as_chosen(
            before.claim, stance | {"categories": self._with_parents([likely.concept])}
        )
        if any(map(concepts.is_listed, specific_concepts(before.claim, self.state.names))):
            value = {"verdict": "accepted", "claim": present(claim | {"id": None})}
            return ADDED + secrets.token_hex(12), value
        return before.subject, value | {"claim": claim}

    def _edited(self, claim: Record, given: Edit) -> Record:
        names, text = self.state.names, self.state.record["text"]
        edit = given.model_dump(mode="json", exclude_unset=True)
        if given.categories:
            edit["categories"] = self._with_parents(
                list(map(names.concepts.key_for, given.categories))
            )
        claim = _as_chosen(claim, edit)
        for start, end in filter(None, [(claim.get("start"), claim.get("end")), given.actor_span]):
            if start is None or end is None or not 0 <= start < end <= len(text):
                raise EvenhandError(
                    f"The span {start} to {end} is empty, or lies outside the text."
                )
        if "actor" in edit and "actor_span" not in edit:
            return present(claim | {"actor_span": _mention(text, claim)})
        actor, day = claim.get("actor", ""), self.state.row["date"]
        for key, what, fixed in (
            ("organization", "organization", names.actors.organization_on(actor, day)),
            ("actor_kind", "kind", names.actors.get(actor, "kind")),
        ):
            if fixed and key in edit and "actor" not in edit:
                raise EvenhandError(
                    f"The {what} of {names.actors.name(actor)} is set under Actors. "
                    "Change it there."
                )
        return claim

    def _with_parents(self, keys: list[str]) -> list[str]:
        pairs = ((self.state.names.concepts.parent(key) or key, key) for key in keys)
        return list(dict.fromkeys(key for pair in pairs for key in pair))


def _as_chosen(claim: Record, edit: Record) -> Record:
    """Return the edited claim, without the notes that a machine had guessed those fields."""
    notes = {
        note for key, note in (("categories", GUESSED), ("organization", INFERRED)) if key in edit
    }
    variables = {k: v for k, v in claim.get("variables", {}).items() if k not in notes}
    return present(claim | edit | {"variables": variables})


def _mention(text: str, claim: Record) -> Span | None:
    """Return where the actor is named: in the claim, or else nearest before it, or else after."""
    if not (actor := claim.get("actor")):
        return None
    forms = [actor] if claim.get("actor_kind") == "organization" else [actor, actor.split()[-1]]
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, forms))})(?=s?(?!\w))"
    spans = [match.span() for match in re.finditer(pattern, text)]
    inside = [(a, b) for a, b in spans if claim["start"] <= a and b <= claim["end"]]
    earlier = [(a, b) for a, b in spans if a < claim["start"]]
    return next(iter(inside or earlier[-1:] or spans), None)
