"""What each coder has decided on an article: a log to which one only adds."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from evenhand.claims.project.database import Database, dump, now
from evenhand.claims.schema import Record

Verdict = Literal["accepted", "rejected", "finished", "reopened"]
WHOLE_ARTICLE = "article"  # the subject that is finished or reopened


@dataclass(frozen=True)
class Decision:
    subject: str
    verdict: Verdict
    claim: Record  # empty for the whole article
    number: int | None = None
    step: str | None = None
    time: str | None = None


@dataclass(frozen=True)
class Work:
    """One coder on one article, inside a transaction."""

    db: Database
    article: int
    coder: str

    def current_decisions(self) -> dict[str, Decision]:
        """The decision that holds for each subject."""
        rows = self.db.execute(
            "SELECT subject, verdict, claim, number, step, time FROM decisions "
            "WHERE article = ? AND coder = ? AND undone IS NULL ORDER BY number",
            (self.article, self.coder),
        )
        return {
            subject: Decision(subject, verdict, json.loads(claim or "{}"), *rest)
            for subject, verdict, claim, *rest in rows
        }

    def add(self, decisions: Iterable[Decision], step: str | None) -> None:
        self.db.executemany(
            "INSERT INTO decisions (step, article, coder, time, subject, verdict, claim) "
            "VALUES (?, ?, ?, ?, ?, ?, ?)",
            [
                (step, self.article, self.coder, now(), d.subject, d.verdict, dump(d.claim))
                for d in decisions
            ],
        )
        self._note_finish()

    def undo(self, step: str | None) -> None:
        """None undoes what was imported."""
        self.db.execute(
            "UPDATE decisions SET undone = ? "
            "WHERE article = ? AND coder = ? AND step IS ? AND undone IS NULL",
            (now(), self.article, self.coder, step),
        )
        self._note_finish()

    def saw_suggestions(self) -> bool:
        query = "SELECT 1 FROM work WHERE article = ? AND coder = ? AND saw_suggestions"
        return bool(self.db.execute(query, (self.article, self.coder)).fetchone())

    def note(self, column: Literal["finished", "saw_suggestions", "coding"], value: object) -> None:
        key = self.article, self.coder
        self.db.execute("INSERT OR IGNORE INTO work (article, coder) VALUES (?, ?)", key)
        self.db.execute(
            f"UPDATE work SET {column} = ? WHERE article = ? AND coder = ?", (value, *key)
        )

    def _note_finish(self) -> None:
        self.note("finished", is_finished(self.current_decisions()))


def is_finished(decisions: dict[str, Decision]) -> bool:
    return WHOLE_ARTICLE in decisions and decisions[WHOLE_ARTICLE].verdict == "finished"
