"""An article as one coder has it before them: their decisions, and the suggestions still open."""

import json
from functools import lru_cache

from evenhand.claims.formats import Record
from evenhand.claims.review.decisions import WHOLE_ARTICLE, Decision, Work, is_finished
from evenhand.claims.review.suggestions import keyed, shown_suggestions
from evenhand.claims.text.sentences import split_sentences
from evenhand.errors import EvenhandError

_sentences = lru_cache(maxsize=8)(split_sentences)  # asked for again after each decision


class Desk:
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
        self.decisions = work.standing()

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
