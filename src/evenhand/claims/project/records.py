"""A project as a corpus: a coding for each coder and for each detector."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence

from evenhand.claims.project.database import Database, Project, batches
from evenhand.claims.project.decisions import Decision, Work
from evenhand.claims.project.suggestions import keyed
from evenhand.claims.schema import SAMPLING_KEY, Record

_ARTICLE = """
SELECT articles.*, record, population,
    (SELECT 1.0 * sum(size) FROM draws WHERE stratum = strata.number) / population AS probability,
    EXISTS (
        SELECT 1 FROM articles twin INDEXED BY drawn_digests
        WHERE digest = articles.digest AND draw IS NOT NULL
    ) OR EXISTS (
        SELECT 1 FROM articles twin WHERE story = articles.story AND draw IS NOT NULL
    ) AS held_out
FROM articles JOIN records ON article = articles.number
LEFT JOIN strata ON strata.number = stratum WHERE articles.number = ?
"""


def records(project: Project, numbers: Sequence[int]) -> Iterator[Record]:
    for batch in batches(numbers):
        with project.transaction() as db:
            found = [_record(db, db.execute(_ARTICLE, (number,)).fetchone()) for number in batch]
        yield from found


def _record(db: Database, article: sqlite3.Row) -> Record:
    codings: list[Record] = []
    claims: list[Record] = []
    decided: list[Decision] = []
    prompted = []
    query = "SELECT * FROM work WHERE article = ? ORDER BY finished DESC, rowid"
    for work in db.execute(query, (article["number"],)).fetchall():
        coder, decisions = (
            work["coder"],
            Work(db, work["article"], work["coder"]).current_decisions(),
        )
        if decisions:
            # Only a finished article shows that its other sentences are no claims.
            coding = {"coder": coder, "kind": "reference", "complete": bool(work["finished"])}
            codings.append(json.loads(work["coding"]) | coding)
            own = [_claim(article, coder, d) for d in decisions.values() if d.verdict == "accepted"]
            claims += sorted(own, key=lambda claim: claim["start"])
            decided += decisions.values()
            prompted.append(bool(work["saw_suggestions"]))
    rejected = {each.subject for each in decided if each.verdict == "rejected"}
    query = "SELECT * FROM suggestions WHERE article = ? ORDER BY model = ?, rowid"
    for row in db.execute(query, (article["number"], article["model"])):
        suggested = keyed(json.loads(row["claims"]))
        claims += [claim for key, claim in suggested.items() if key not in rejected]
        gone = [claim for key, claim in suggested.items() if key in rejected]
        codings.append(json.loads(row["coding"]) | ({"rejected": gone} if gone else {}))
    design = {key: article[key] for key in ("stratum", "population", "probability", "draw")}
    sampling = {"held_out": bool(article["held_out"]), "saw_suggestions": any(prompted[:1])}
    coded = {"claims": claims, "codings": codings} if codings else {}
    return {**json.loads(article["record"]), **coded, SAMPLING_KEY: sampling | design}


def _claim(article: sqlite3.Row, coder: str, decision: Decision) -> Record:
    name = hashlib.sha256(f"{article['id']}:{coder}:{decision.subject}".encode()).hexdigest()[:15]
    return {"id": f"r{name}", "coder": coder} | decision.claim
