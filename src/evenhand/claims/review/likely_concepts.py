"""The likeliest concepts for claims: one key away on a card, and proposed for reviewed ones."""

import threading
from collections.abc import Callable, Sequence

from evenhand.claims.detector import stance_coder
from evenhand.claims.project.article import ArticleState, Likely, place_of
from evenhand.claims.project.autocomplete import complete
from evenhand.claims.project.concepts import as_codebook, codebook_digest
from evenhand.claims.project.database import batches, dump
from evenhand.claims.project.decisions import accepted
from evenhand.claims.project.entities import Concepts, directory
from evenhand.claims.project.history import mark_stale
from evenhand.claims.project.index import follow
from evenhand.claims.review.detectors import Detectors, Offer
from evenhand.claims.review.editing import Desk, shown_concept
from evenhand.claims.review.jobs import Outcome
from evenhand.claims.review.statements import Filter, count_statements
from evenhand.claims.schema import Article, Claim, Record
from evenhand.errors import EvenhandError
from evenhand.numerals import counted
from evenhand.progress import progress

OFFERED = 5

Rank = Callable[[Sequence[tuple[Article, Claim]]], list[list[Likely]]]


class LikelyConcepts:
    """It keeps its model loaded, and what that finds in the project."""

    def __init__(self, detectors: Detectors) -> None:
        self._detectors, self._project = detectors, detectors.project
        self._loaded: tuple[str, Rank] | None = None
        self._lock = threading.Lock()

    def for_desk(self, number: int, coder: str) -> Record:
        """Return the concepts to offer on each of a coder's cards, by the card's key."""

        def cards(state: ArticleState) -> dict[str, Record]:
            desk = Desk(state, coder)
            return desk.open | {
                key: each.claim for key, each in desk.decisions.items() if each.claim
            }

        try:
            self._rank([number], lambda state: list(cards(state).values()))
            trouble = None
        except EvenhandError as error:  # coding goes on without the model
            trouble = str(error)
        with self._project.transaction() as db:
            state = ArticleState(db, number)
            usual = [{"concept": each["name"]} for each in complete(db, "concept", "", coder)]
            ranked = {
                key: [
                    shown_concept(state, each) for each in state.rankings.get(place_of(claim), [])
                ]
                for key, claim in cards(state).items()
            }
        return {"ranked": ranked, "usual": usual[:OFFERED], "trouble": trouble}

    def propose(self) -> Outcome:
        """Rank the concepts of every reviewed claim, and say how many there are to confirm."""
        project = self._project
        numbers = project.numbers(
            "number IN (SELECT article FROM statements WHERE status = 'accepted')"
        )
        with project.transaction() as db:
            digest = codebook_digest(directory(db).concepts)
        if not digest:
            raise EvenhandError("There is no codebook yet. Choose or draft one first.")
        with progress("Finding concepts for reviewed claims", len(numbers)) as advance:
            for batch in batches(numbers, 10):
                self._rank(
                    batch, lambda s: [d.claim for own in s.codings.values() for d in accepted(own)]
                )
                advance(len(batch))
        project.store_settings(proposed_for=digest)
        with project.transaction() as db:
            proposed = count_statements(db, Filter(coder="anyone", status="proposed"))
            without = count_statements(db, Filter(coder="anyone", status="accepted", unlisted=True))
        return Outcome(
            f"Concepts are proposed for {counted(proposed, 'reviewed claim')}, and count once you "
            f"confirm them. Reviewed claims without a concept of the codebook: {without:,}."
        )

    def _rank(
        self, numbers: Sequence[int], claims_of: Callable[[ArticleState], list[Record]]
    ) -> None:
        wanted: dict[tuple[str, str], tuple[Article, Claim]] = {}
        offer = self._offer()
        with self._project.transaction() as db:
            concepts = directory(db).concepts
            digest = offer.judging(concepts)
            # In the sample, a model's concepts would sway the coder as its claims would.
            states = [
                s for s in (ArticleState(db, n) for n in numbers) if digest and not s.in_sample
            ]
            for state in states:
                query = "SELECT place FROM rankings WHERE article = ? AND digest = ?"
                known = {place for (place,) in db.execute(query, (state.key, digest))}
                if claims := [c for c in claims_of(state) if place_of(c) not in known]:
                    bare = [claim | {"coder": None} for claim in claims]
                    article = Article.model_validate(state.record | {"claims": bare})
                    for given, claim in zip(claims, article.claims or [], strict=True):
                        wanted[state.key, place_of(given)] = article, claim
        if not digest or not wanted:
            return
        with self._lock:
            if not self._loaded or self._loaded[0] != digest:
                self._loaded = digest, self._load(concepts)
            ranked = self._loaded[1](list(wanted.values()))
        rows = [(*at, digest, dump(own[:OFFERED])) for at, own in zip(wanted, ranked, strict=True)]
        keys = list({key for key, _ in wanted})
        with self._project.transaction(write=True) as db:
            db.executemany("REPLACE INTO rankings VALUES (?, ?, ?, ?)", rows)
            mark_stale(db, [("article", key) for key in keys])
            follow(db, keys)

    def _load(self, concepts: Concepts) -> Rank:
        coder = stance_coder(self._offer().open(), as_codebook(concepts), remembers=True)
        return lambda claims: [
            [
                Likely(concepts.key_for(codes[-1]), polarity, score or 0)
                for codes, polarity, score in own
            ]
            for own in coder.likeliest(claims)
        ]

    def _offer(self) -> Offer:
        return self._detectors.offer(self._detectors.in_use())
