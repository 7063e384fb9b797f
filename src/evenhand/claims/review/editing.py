"""An article as one coder has it before them, and the steps by which they change it."""

import json
import re
from functools import lru_cache
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from evenhand.claims.project.autocomplete import learn
from evenhand.claims.project.decisions import WHOLE_ARTICLE, Decision, Verdict, Work, is_finished
from evenhand.claims.project.suggestions import keyed, shown_suggestions
from evenhand.claims.schema import Kind, Polarity, Record, present
from evenhand.claims.sentences import Span, split_sentences
from evenhand.errors import EvenhandError

# An article as one coder has it before them: their decisions, and the suggestions still open.

_sentences = lru_cache(maxsize=8)(split_sentences)  # asked for again after each decision


class ArticleView:
    def __init__(self, work: Work) -> None:
        row = work.db.execute(
            "SELECT record, draw, model FROM articles JOIN records ON article = number "
            "WHERE number = ?",
            (work.article,),
        ).fetchone()
        if row is None:
            raise EvenhandError(f"This project has no article number {work.article}.")
        self._work, self._row = work, row
        self.record: Record = json.loads(row["record"])
        self.is_blind = row["draw"] is not None and not work.saw_suggestions()
        # Hidden suggestions never leave the server.
        self.suggestions = {} if self.is_blind else keyed(shown_suggestions(work.db, work.article))
        self.decisions = work.current_decisions()

    def open_suggestions(self) -> dict[str, Record]:
        """Those not decided on, nor covered by a claim that the coder has from elsewhere."""
        own = [
            decision.claim
            for key, decision in self.decisions.items()
            if decision.verdict == "accepted" and key not in self.suggestions
        ]
        return {
            key: claim
            for key, claim in self.suggestions.items()
            if key not in self.decisions
            and not any(claim["start"] < c["end"] and c["start"] < claim["end"] for c in own)
        }

    def to_dict(self) -> Record:
        claims = [
            self._shown(decision)
            for key, decision in self.decisions.items()
            if key != WHOLE_ARTICLE
        ] + [
            {"key": key, "status": "open", "decision": None, "score": c.get("score"), "claim": c}
            for key, c in self.open_suggestions().items()
        ]
        whole, text = self.decisions.get(WHOLE_ARTICLE), self.record["text"]
        latest = max(self.decisions.values(), key=lambda each: each.number or 0, default=None)
        others = self._work.db.execute(
            "SELECT coder FROM work WHERE article = ? AND coder != ? AND finished",
            (self._work.article, self._work.coder),
        )
        return {
            **{
                k: self.record.get(k)
                for k in ("id", "title", "date", "source", "section", "author")
            },
            "number": self._work.article,
            "text": text,
            "sentences": self.record.get("sentences") or _sentences(text),
            "claims": sorted(claims, key=lambda each: (each["claim"]["start"], each["key"])),
            "in_sample": self._row["draw"] is not None,
            "blind": self.is_blind,
            "detected": self._row["model"] is not None,
            "finished": is_finished(self.decisions),
            "decision": whole and whole.number,
            "last_step": latest and latest.step,
            "finished_by": [coder for (coder,) in others],
        }

    def _shown(self, decision: Decision) -> Record:
        return {
            "key": decision.subject,
            "status": decision.verdict,
            "decision": decision.number,
            "time": decision.time,
            "score": self.suggestions.get(decision.subject, {}).get("score"),
            "claim": decision.claim,
        }


# Check and store what a coder does on the page. A step is one key press, and is undone as one.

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
    desk = ArticleView(work)
    decisions = [_decision(desk, change) for change in step.changes]
    work.add(decisions, step.name)
    if (
        any(each.verdict == "finished" for each in decisions)
        and ArticleView(work).open_suggestions()
    ):
        raise ConflictError("This article has suggestions that are still open. Decide them first.")
    if desk.suggestions:
        work.note("saw_suggestions", True)
    learn(work.db, [each.claim for each in decisions if each.verdict == "accepted"])


def undo_step(work: Work, name: str) -> None:
    query = "SELECT number FROM decisions WHERE step = ? AND undone IS NULL"
    made = {number for (number,) in work.db.execute(query, (name,))}
    if not made <= {decision.number for decision in work.current_decisions().values()}:
        raise ConflictError("That was changed again in another tab, so it was not undone.")
    if made:
        work.undo(name)


def _decision(desk: ArticleView, change: Change) -> Decision:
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
