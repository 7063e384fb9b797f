"""What detectors have found. Each one's claims are kept, and the latest one's are shown."""

import json
from collections import Counter
from collections.abc import Iterable

from evenhand.claims.project.autocomplete import Census
from evenhand.claims.project.database import Database, Project, batches, dump
from evenhand.claims.schema import Article, Record, rejected_from


def keyed(claims: Iterable[Record]) -> dict[str, Record]:
    """By their place in the text, so that a decision also holds for the next detector's claim."""
    seen: Counter[str] = Counter()
    found = {}
    for claim in claims:
        place = f"{claim['start']}-{claim['end']}"
        seen[place] += 1
        found[f"{place}-{seen[place]}"] = claim
    return found


def shown_suggestions(db: Database, number: int) -> list[Record]:
    row = db.execute(
        "SELECT claims FROM articles JOIN suggestions ON article = number "
        "AND suggestions.model = articles.model WHERE number = ?",
        (number,),
    ).fetchone()
    return json.loads(row["claims"]) if row else []


def store_suggestions(db: Database, number: int, article: Article, replace: bool = True) -> None:
    """What is stored is shown. Without `replace`, a model's earlier claims stay as they are."""
    for coding in article.all_codings():
        if coding.kind != "predicted":
            continue
        own = [claim for owner, claim in article.coded_claims() if owner.coder == coding.coder]
        own += rejected_from(coding)
        # In one order however they come, because their keys count those of one sentence.
        own.sort(key=lambda c: (c.start, c.end, c.actor or "", c.polarity or 0, c.id or ""))
        claims = [claim.to_dict() | {"coder": coding.coder} for claim in own]
        about = {key: value for key, value in coding.to_dict().items() if key != "rejected"}
        stored = db.execute(
            f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO suggestions VALUES (?, ?, ?, ?)",
            (number, coding.coder, dump(about), dump(claims)),
        )
        if stored.rowcount:
            show_model(db, number, coding.coder)


def show_model(db: Database, number: int, model: str) -> None:
    db.execute("UPDATE articles SET model = ? WHERE number = ?", (model, number))
    scores = [claim.get("score") for claim in shown_suggestions(db, number)]
    doubt = sum(min(p, 1 - p) if p is not None and 0 <= p <= 1 else 0.5 for p in scores)
    db.execute("UPDATE articles SET doubt = ? WHERE number = ?", (doubt, number))


def take_stock(project: Project) -> None:
    """After an import or a detector run: rank the articles by their actors, and learn the names."""
    actors: dict[int, list[str]] = {}
    known = Census()
    for batch in batches(project.numbers(), 200):
        with project.transaction() as db:
            for number in batch:
                claims = shown_suggestions(db, number)
                actors[number] = [claim["actor"] for claim in claims if claim.get("actor")]
                decided = db.execute(
                    "SELECT claim, verdict, max(number) FROM decisions "
                    "WHERE article = ? AND undone IS NULL GROUP BY coder, subject",
                    (number,),
                )
                known.add(claims)
                known.add(json.loads(row[0]) for row in decided if row["verdict"] == "accepted")
    counts = Counter(actor for own in actors.values() for actor in own)
    rarities = ((min((counts[a] for a in own), default=None), n) for n, own in actors.items())
    for ranks in batches(rarities, 500):
        with project.transaction(write=True) as db:
            db.executemany("UPDATE articles SET rarity = ? WHERE number = ?", ranks)
    for entries in batches(known.entries(), 500):
        with project.transaction(write=True) as db:
            db.executemany("REPLACE INTO names VALUES (?, ?, ?, ?, ?, ?)", entries)
