"""Check and store what a coder does on the page. A step is one key press, and is undone as one."""

import re
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from evenhand.claims.corpora.articles import Kind, Polarity
from evenhand.claims.formats import Record, present
from evenhand.claims.review import names
from evenhand.claims.review.decisions import WHOLE_ARTICLE, Decision, Verdict, Work
from evenhand.claims.review.desk import Desk
from evenhand.claims.text.sentences import Span
from evenhand.errors import EvenhandError

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class ConflictError(EvenhandError):
    """The page acted on a view of the article that is out of date."""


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
    after: int | None = None  # the decision on this subject that the page was showing
    edit: Edit = Edit()


class Step(BaseModel):
    name: Name  # chosen by the page, so that sending a step twice stores it once
    changes: list[Change] = Field(min_length=1)


def take_step(work: Work, step: Step) -> None:
    if work.db.execute("SELECT 1 FROM decisions WHERE step = ?", (step.name,)).fetchone():
        return
    desk = Desk(work)
    decisions = [_decision(desk, change) for change in step.changes]
    work.add(decisions, step.name)
    if any(each.verdict == "finished" for each in decisions) and Desk(work).open_suggestions():
        raise ConflictError("This article has suggestions that are still open. Decide them first.")
    if desk.suggestions:
        work.note("saw_suggestions", True)
    names.learn(work.db, [each.claim for each in decisions if each.verdict == "accepted"])


def undo_step(work: Work, name: str) -> None:
    query = "SELECT number FROM decisions WHERE step = ? AND undone IS NULL"
    made = {number for (number,) in work.db.execute(query, (name,))}
    if not made <= {decision.number for decision in work.standing().values()}:
        raise ConflictError("That was changed again in another tab, so it was not undone.")
    if made:
        work.undo(name)


def _decision(desk: Desk, change: Change) -> Decision:
    before = desk.decisions.get(change.subject)
    if change.after != (before and before.number):
        raise ConflictError("Another tab changed this first. Here is how it stands now.")
    if (change.subject == WHOLE_ARTICLE) != (change.verdict in ("finished", "reopened")):
        raise EvenhandError(f"'{change.subject}' can't be {change.verdict}.")
    if change.subject == WHOLE_ARTICLE:
        return Decision(change.subject, change.verdict, {})
    edit, text = change.edit.model_dump(mode="json", exclude_unset=True), desk.record["text"]
    if before:
        claim = before.claim | edit
    elif suggestion := desk.suggestions.get(change.subject):
        claim = suggestion | dict.fromkeys(["id", "score", "coder"]) | edit
    elif change.subject.startswith("added-"):
        claim = edit
    else:
        raise ConflictError("A new detector run has replaced this suggestion.")
    claim = present(claim)
    for start, end in filter(
        None, [(claim.get("start"), claim.get("end")), edit.get("actor_span")]
    ):
        if start is None or end is None or not 0 <= start < end <= len(text):
            raise EvenhandError(f"The span {start} to {end} is empty, or lies outside the text.")
    if "actor" in edit and "actor_span" not in edit:
        claim = present(claim | {"actor_span": _mention(text, claim)})
    return Decision(change.subject, change.verdict, claim)


def _mention(text: str, claim: Record) -> Span | None:
    """Where the actor is named: in the claim, or else nearest before it, or else after it."""
    if not (actor := claim.get("actor")):
        return None
    forms = [actor] if claim.get("actor_kind") == "organization" else [actor, actor.split()[-1]]
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, forms))})(?=s?(?!\w))"
    spans = [match.span() for match in re.finditer(pattern, text)]
    inside = [(a, b) for a, b in spans if claim["start"] <= a and b <= claim["end"]]
    earlier = [(a, b) for a, b in spans if a < claim["start"]]
    return next(iter(inside or earlier[-1:] or spans), None)
