"""Add articles to a project, with their codings. Adding them again changes nothing."""

import hashlib
import logging
from collections import Counter
from collections.abc import Collection
from itertools import count

from evenhand.claims.corpus import Corpus
from evenhand.claims.formats.dna.attributes import take_carried
from evenhand.claims.gold import some
from evenhand.claims.project.article import ArticleState, article_key
from evenhand.claims.project.database import Database, Project, batches
from evenhand.claims.project.dna_settings import keep_dna_settings
from evenhand.claims.project.entities import directory
from evenhand.claims.project.history import Address, Step, record, register
from evenhand.claims.project.index import list_article, rank_rare_actors, writing
from evenhand.claims.project.suggestions import store_suggestions
from evenhand.claims.review.imported_codings import Adoption
from evenhand.claims.schema import SAMPLING_KEY, Article, Record, sampling_info, text_digest
from evenhand.progress import progress

log = logging.getLogger(__name__)

_NEWS = {
    "claims": "Coded claims added",
    "changed": "Claims changed",
    "removed": "Claims removed, as the file no longer has them",
    "finished": "Articles that count as finished",
    "suggestions": "Suggestions",
    "dna": "Entities with colours or attributes from DNA",
}


def add_articles(project: Project, corpus: Corpus, step: Step, tabled: Collection[str] = ()) -> str:
    """Add a corpus as one step, and say what that changed.

    `tabled` has the ids of the project's own articles whose claims come from a table.
    """
    intake = _Intake(step, project.value("SELECT coalesce(max(number), 0) FROM articles"), tabled)
    with progress("Adding articles", len(corpus)) as advance:
        for batch in batches(corpus, 20):
            with writing(project) as db:
                for article in batch:
                    intake.take(db, article)
            advance(len(batch))
    rank_rare_actors(project)
    if intake.renamed:
        log.warning("New texts whose ids were taken have a longer id: %s", some(intake.renamed))
    tally = intake.tally
    known = len(corpus) - tally["articles"]
    news = [f"{words}: {tally[key]:,}." for key, words in _NEWS.items() if tally[key]]
    return " ".join(
        [f"Articles added: {tally['articles']:,}. Already in the project: {known:,}.", *news]
    )


class _Intake:
    def __init__(self, step: Step, newest: int, tabled: Collection[str]) -> None:
        self._step, self._tabled = step, tabled
        self._newest = newest  # the last article's number before this import
        self.tally, self.renamed = Counter[str](), list[str]()

    def take(self, db: Database, article: Article) -> None:
        as_given = hashlib.sha256(article.model_dump_json().encode()).hexdigest()[:24]
        value: Record = {"given": as_given}
        if "dna" in (article.model_extra or {}):
            carried = take_carried(bare := article.to_dict()).model_dump(exclude_defaults=True)
            self.tally["dna"] += keep_dna_settings(db, self._step, carried, directory(db))
            article = Article.model_validate(bare)
        if (key := self._find(db, article)) is None:
            key, value["record"] = _free_key(db, article), self._record(db, article)
            self.tally["articles"] += 1
        elif _was_given(db, key, as_given):
            return  # or the command that opens a project would bring back old suggestions each day
        is_table, before = article.id in self._tabled, db.total_changes
        if "record" in value:
            record(db, self._step, Address("article", key), value)
        state = ArticleState(db, list_article(db, key) or 0)
        # An export's suggestions may be older than the project's.
        is_export = is_table or bool(sampling_info(article))
        self.tally["suggestions"] += store_suggestions(state, self._step, article, not is_export)
        Adoption(state, self._step, self.tally, is_table, is_export).take(article)
        if "record" not in value and db.total_changes > before:
            record(db, self._step, Address("article", key), value)

    def _find(self, db: Database, article: Article) -> str | None:
        """Return the same text under the same id, or from an earlier file that was renamed."""
        row = db.execute(
            "SELECT key FROM articles WHERE id IN (:id, :longer) AND +digest = :digest UNION ALL "
            "SELECT key FROM articles WHERE digest = :digest AND number <= :newest "
            "AND date IS :date AND source IS :source LIMIT 1",
            article.model_dump(include={"id", "date", "source"})
            | {"longer": _longer_id(article), "digest": text_digest(article.text)}
            | {"newest": self._newest},
        ).fetchone()
        return row["key"] if row else None

    def _record(self, db: Database, article: Article) -> Record:
        apart = {"claims", "codings"} | ({SAMPLING_KEY} if sampling_info(article) else set())
        found = article.model_dump(mode="json", exclude_unset=True, exclude=apart)
        # Archives give every download the same file name, and so its articles the same ids.
        if db.execute("SELECT 1 FROM articles WHERE id = ?", (article.id,)).fetchone():
            found["id"] = _longer_id(article)
            self.renamed.append(found["id"])
        return found


def _was_given(db: Database, key: str, digest: str) -> bool:
    held = register(db, Address("article", key)).live
    return any(each.value.get("given") == digest for each in held) or bool(
        db.execute("SELECT 1 FROM imports WHERE digest = ?", (digest,)).fetchone()
    )


def _longer_id(article: Article) -> str:
    return f"{article.id}~{text_digest(article.text)}"


def _free_key(db: Database, article: Article) -> str:
    keys = (
        article_key(text_digest(article.text), article.date, article.source, n) for n in count()
    )
    query = "SELECT 1 FROM articles WHERE key = ?"
    return next(key for key in keys if not db.execute(query, (key,)).fetchone())
