"""Add articles to a project, with their codings. Adding them again changes nothing."""

import hashlib
import json
import logging
from dataclasses import dataclass, field

from evenhand.claims.corpus import Corpus
from evenhand.claims.gold import some
from evenhand.claims.project.autocomplete import keywords
from evenhand.claims.project.database import Database, Project, batches, dump
from evenhand.claims.project.decisions import WHOLE_ARTICLE, Decision, Work
from evenhand.claims.project.suggestions import store_suggestions, take_stock
from evenhand.claims.schema import SAMPLING_KEY, Article, Coding, sampling_info, text_digest
from evenhand.progress import progress

log = logging.getLogger(__name__)

_HEADING_LENGTH = 120


@dataclass
class _Receipt:
    newest: int  # the last article's number before this import
    added: int = 0
    renamed: list[str] = field(default_factory=list)
    overruled: list[str] = field(default_factory=list)


def add_articles(project: Project, corpus: Corpus) -> str:
    """Says what became of them."""
    receipt = _Receipt(project.rows("SELECT coalesce(max(number), 0) FROM articles")[0][0])
    with progress("Adding articles", len(corpus)) as advance:
        for batch in batches(corpus):
            with project.transaction(write=True) as db:
                for article in batch:
                    _take(db, article, receipt)
            advance(len(batch))
    take_stock(project)
    if receipt.renamed:
        log.warning("New texts whose ids were taken have a longer id: %s", some(receipt.renamed))
    if receipt.overruled:
        log.warning("Decisions made here were kept over the file's: %s", some(receipt.overruled))
    known = len(corpus) - receipt.added
    return f"Articles added: {receipt.added:,}. Already in the project: {known:,}."


def _take(db: Database, article: Article, receipt: _Receipt) -> None:
    digest = hashlib.sha256(article.model_dump_json().encode()).hexdigest()[:24]
    if not db.execute("INSERT OR IGNORE INTO imports VALUES (?)", (digest,)).rowcount:
        return  # or the command that opens a project would bring back old suggestions each day
    number = _find(db, article, receipt.newest)
    if number is None:
        name = _free_id(db, article)
        number = _insert(db, article.model_copy(update={"id": name}))
        receipt.added += 1
        receipt.renamed += [name] if name != article.id else []
    # A colleague's copy brings their decisions. Its suggestions may be older than these.
    store_suggestions(db, number, article, replace=not sampling_info(article))
    people = [coding for coding in article.all_codings() if coding.kind == "reference"]
    adopted = [_adopt(Work(db, number, coding.coder), article, coding) for coding in people]
    receipt.overruled += [] if all(adopted) else [article.id]


def _find(db: Database, article: Article, newest: int) -> int | None:
    """The same text under the same id, or from a file that was added before and then renamed."""
    row = db.execute(
        "SELECT number FROM articles WHERE id IN (:id, :longer) AND +digest = :digest UNION ALL "
        "SELECT number FROM articles WHERE digest = :digest AND number <= :newest "
        "AND date IS :date AND source IS :source LIMIT 1",
        article.model_dump(include={"id", "date", "source"})
        | {"longer": _longer_id(article), "digest": text_digest(article.text), "newest": newest},
    ).fetchone()
    return row["number"] if row else None


def _longer_id(article: Article) -> str:
    return f"{article.id}~{text_digest(article.text)}"


def _free_id(db: Database, article: Article) -> str:
    """Archives give every download the same file name, and so its articles the same ids."""
    is_taken = db.execute("SELECT 1 FROM articles WHERE id = ?", (article.id,)).fetchone()
    return _longer_id(article) if is_taken else article.id


def _insert(db: Database, article: Article) -> int:
    opening = article.title or article.text.strip().partition("\n")[0] or article.id
    heading = " ".join(opening[:_HEADING_LENGTH].split())
    findable = keywords(" ".join(filter(None, [heading, article.id, article.source, article.date])))
    identity = article.id, text_digest(article.text), article.group or article.id
    number = db.execute(
        "INSERT INTO articles (id, digest, story, date, source, heading, keywords) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (*identity, article.date, article.source, heading, findable),
    ).lastrowid
    apart = {"claims", "codings"} | ({SAMPLING_KEY} if sampling_info(article) else set())
    record = article.model_dump(mode="json", exclude_unset=True, exclude=apart)
    db.execute("INSERT INTO records VALUES (?, ?)", (number, dump(record)))
    return number or 0


def _adopt(work: Work, article: Article, coding: Coding) -> bool:
    """Take over a person's coding. False if it differs from what they have decided here."""
    claims = [claim for owner, claim in article.coded_claims() if owner.coder == coding.coder]
    decisions = [Decision(f"imported-{n}", "accepted", c.to_dict()) for n, c in enumerate(claims)]
    decisions += [Decision(WHOLE_ARTICLE, "finished", {})] if coding.complete else []
    current = list(work.current_decisions().values())
    if _gist(current) == _gist(decisions):
        return True
    if any(decision.step for decision in current):
        return False
    if current:
        work.undo(None)
    work.add(decisions, None)
    work.note("coding", dump(coding.to_dict()))
    if (origin := sampling_info(article)) and origin.saw_suggestions:
        work.note("saw_suggestions", True)
    return True


def _gist(decisions: list[Decision]) -> list[str]:
    return sorted(
        json.dumps(each.claim | {"coder": None, "id": None}, sort_keys=True)
        for each in decisions
        if each.verdict in ("accepted", "finished")
    )
