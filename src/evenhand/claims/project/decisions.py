"""What a coder has decided on a claim or an article, and which suggestions that answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from evenhand.claims.project.entities import Directory
from evenhand.claims.project.history import Change, Register, digest
from evenhand.claims.schema import Record, present

Verdict = Literal["accepted", "rejected", "finished", "reopened"]
WHOLE_ARTICLE = "article"  # the subject that is finished or reopened
IMPORTED = "imported-"  # begins the subject of a claim that came in a file
ADDED = "added-"  # and of one that was marked by hand


@dataclass(frozen=True)
class Decision:
    """The value that holds for one subject.

    Beside its `verdict` and `claim`, it may have `was`, the suggestion that it answers, and
    `declined`, the concepts that the coder didn't want. A finish has `claims`: the subjects that
    stood accepted.
    """

    subject: str
    change: Change
    register: Register

    @property
    def verdict(self) -> Verdict:
        return self.change.value["verdict"]  # type: ignore[no-any-return]

    @property
    def claim(self) -> Record:
        return self.change.value.get("claim") or {}

    @property
    def was(self) -> Record | None:
        return self.change.value.get("was")  # type: ignore[no-any-return]

    @property
    def since(self) -> str:
        return self.register.live[0].time


Decisions = Mapping[str, Decision]


def is_finished(decisions: Decisions) -> bool:
    return WHOLE_ARTICLE in decisions and decisions[WHOLE_ARTICLE].verdict == "finished"


def accepted(decisions: Decisions) -> list[Decision]:
    found = (each for each in decisions.values() if each.verdict == "accepted")
    return sorted(found, key=lambda each: (each.claim["start"], each.since))


def essence(claim: Record) -> Record:
    """Return what tells one suggestion from another."""
    return present({k: claim.get(k) for k in ("start", "end", "actor", "categories", "polarity")})


def key_of(claim: Record) -> str:
    """Return a suggestion's subject, which the next detector's has too if it says the same."""
    return f"{claim['start']}-{claim['end']}-{digest(essence(claim), length=8)}"


@dataclass(frozen=True)
class Suggestions:
    """One model's reading of an article."""

    coding: Record
    claims: Sequence[Record]
    time: str

    def unanswered(self, decisions: Iterable[Decision], names: Directory) -> dict[str, Record]:
        """Return by key the claims that none of these decisions answers.

        A decision on one of these claims answers that one alone. One that was made before them,
        or elsewhere, answers all that may be the same statement.
        """
        keyed = {key_of(claim): claim for claim in self.claims}
        answered, others = set(), list[Record]()
        for each in decisions:
            is_accepted = each.verdict == "accepted"
            if each.was and key_of(each.was) in keyed:
                answered.add(key_of(each.was))
            elif each.was:
                others += [each.was, each.claim] if is_accepted else [each.was]
            elif is_accepted and (each.subject.startswith(IMPORTED) or each.since < self.time):
                others.append(each.claim)
        return {
            key: claim
            for key, claim in keyed.items()
            if key not in answered and not any(_may_be_same(claim, o, names) for o in others)
        }


def _may_be_same(one: Record, other: Record, names: Directory) -> bool:
    if one["end"] <= other["start"] or other["end"] <= one["start"]:
        return False
    actors = {names.actors.root(c["actor"]) for c in (one, other) if c.get("actor")}
    concepts = [specific_concepts(claim, names) for claim in (one, other)]
    # Concepts that the codebook has since lost say nothing against its new ones.
    if names.concepts.listed:
        concepts = [set(filter(names.concepts.is_listed, own)) for own in concepts]
    return len(actors) < 2 and (not all(concepts) or bool(concepts[0] & concepts[1]))


def specific_concepts(claim: Record, names: Directory) -> set[str]:
    """Return a claim's concepts, without the major ones that its others imply."""
    roots = set(map(names.concepts.root, claim.get("categories") or []))
    return roots - set(map(names.concepts.parent, roots))
