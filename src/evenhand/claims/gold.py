"""The gold standard: the coding that counts as truth in training and audits, never a model's."""

import hashlib
import logging
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.corpus import describe
from evenhand.claims.schema import Article, Claim, Coding, sampling_info
from evenhand.claims.sentences import Span
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

# The variables that mark what `claims label` guessed for a person's claim.
GUESSED, GUESSED_POLARITY = "categories_guessed_by", "polarity_guessed_by"


@dataclass(frozen=True)
class CodedArticle:
    id: str
    group: str
    source: str | None
    text: str
    sentences: list[Span]
    claims: list[Claim]
    complete: bool  # only then is a sentence without a claim known to be a non-claim

    @cached_property
    def sentences_of_claims(self) -> list[NDArray[np.intp]]:
        """For each claim, the indices of the sentences that overlap it."""
        starts, ends = np.array(self.sentences).reshape(-1, 2).T
        return [np.flatnonzero((starts < c.end) & (c.start < ends)) for c in self.claims]

    @cached_property
    def is_claim(self) -> NDArray[np.bool_]:
        """For each sentence, whether it overlaps a claim."""
        labels = np.zeros(len(self.sentences), dtype=bool)
        for indices in self.sentences_of_claims:
            labels[indices] = True
        return labels

    @property
    def non_claims(self) -> int:
        return int((~self.is_claim).sum()) if self.complete else 0

    def texts(self) -> list[str]:
        return [self.text[start:end] for start, end in self.sentences]


def coded_articles(corpus: Iterable[Article], coder: str | None = None) -> list[CodedArticle]:
    """Return the articles under `coder`'s coding, or else under their first reference coding."""
    coded, left_out, with_several = [], [], 0
    coders: set[str] = set()
    for article in corpus:
        codings = article.all_codings()
        coders.update(coding.coder for coding in codings)
        usable = [c for c in codings if (c.coder == coder if coder else c.kind == "reference")]
        # Most of a review project is not reviewed yet, which is no mistake.
        if codings and not usable and not coder and not sampling_info(article):
            raise EvenhandError(
                f"{describe(corpus)}: article '{article.id}' holds only a model's predictions, "
                f"which are not truth. Use coded articles, or add --coder {codings[0].coder}"
            )
        with_several += len(usable) > 1
        if usable:
            coded.append(_under(article, max(usable, key=lambda coding: coding.complete)))
        else:
            left_out.append(article.id)
    if not coded:
        cause = "none has the key 'claims'. Use a corpus in which claims are marked"
        if coders and not coder:
            cause = "none that can be used is reviewed. Review some outside the random sample"
        elif coders:
            cause = f"there is no coder '{coder}'. Choose from: {', '.join(sorted(coders))}"
        raise EvenhandError(f"{describe(corpus)} has no coded articles: {cause}.")
    if left_out:
        log.warning("Left out %d articles that are not coded: %s", len(left_out), some(left_out))
    if with_several:
        log.warning(
            "%d articles have several reference codings. The first complete one counts; "
            "--coder picks another.",
            with_several,
        )
    return coded


def articles_to_audit(corpus: Iterable[Article], coder: str | None) -> list[CodedArticle]:
    articles = coded_articles(corpus, coder)
    if not all_claims(articles):
        raise EvenhandError(
            f"{describe(corpus)} has only one class: no sentence is a claim, so there is no recall "
            "to measure. Add articles with coded claims."
        )
    return articles


def _under(article: Article, coding: Coding) -> CodedArticle:
    return CodedArticle(
        id=article.id,
        group=article.group or article.id,
        source=article.source,
        text=article.text,
        sentences=article.sentence_spans(),
        claims=[
            _as_coded(claim)
            for owner, claim in article.coded_claims()
            if owner.coder == coding.coder
        ],
        complete=coding.complete,
    )


def _as_coded(claim: Claim) -> Claim:
    fields = {"categories": GUESSED, "polarity": GUESSED_POLARITY}
    guessed = {key: None for key, mark in fields.items() if mark in (claim.variables or {})}
    return claim.model_copy(update=guessed) if guessed else claim


def has_guessed_categories(claim: Claim) -> bool:
    return GUESSED in (claim.variables or {})


def some(ids: Sequence[str], most: int = 10) -> str:
    return ", ".join(ids[:most]) + (f" and {len(ids) - most:,} more" if len(ids) > most else "")


def all_claims(articles: Iterable[CodedArticle]) -> list[Claim]:
    return [claim for article in articles for claim in article.claims]


def has_both_classes(articles: Sequence[CodedArticle]) -> bool:
    has_claims = any(article.is_claim.any() for article in articles)
    return has_claims and any(article.non_claims for article in articles)


def require_both_classes(articles: Sequence[CodedArticle], place: str) -> None:
    if not any(article.is_claim.any() for article in articles):
        raise EvenhandError(
            f"{place} has only one class: no sentence is a claim. Add articles with coded claims."
        )
    if not has_both_classes(articles):
        raise EvenhandError(
            f"{place} has only one class: it holds claims but no non-claims. "
            "Add whole articles that are coded completely."
        )


def fingerprint(articles: Iterable[CodedArticle]) -> str:
    digest = hashlib.sha256()
    for article in articles:
        digest.update(repr(article).encode())
    return digest.hexdigest()


class Band(StrEnum):
    """A band of actor frequency, as in the paper's Table 1."""

    UNSEEN = "unseen"
    LOW = "low"
    MID = "mid"
    HIGH = "high"

    @classmethod
    def of(cls, claims: int) -> "Band":
        if claims > 3:
            return cls.HIGH
        return (cls.UNSEEN, cls.LOW, cls.MID, cls.MID)[claims]

    @property
    def label(self) -> str:
        ranges = {"unseen": "0", "low": "1", "mid": "2–3", "high": "over 3"}
        return f"{self.title()} ({ranges[self]})"


SEEN_BANDS = (Band.LOW, Band.MID, Band.HIGH)


def count_actors(claims: Iterable[Claim]) -> Counter[str]:
    return Counter(claim.actor for claim in claims if claim.actor)


def assign_folds(articles: Sequence[CodedArticle], folds: int, seed: int) -> list[int]:
    """Return each article's fold. Groups are dealt out by their claims, to keep folds alike."""
    claims: Counter[str] = Counter()
    for article in articles:
        claims[article.group] += len(article.claims)
    groups = sorted(claims)
    generator = random.Random(seed)
    generator.shuffle(groups)
    groups.sort(key=claims.__getitem__, reverse=True)
    fold_of: dict[str, int] = {}
    for start in range(0, len(groups), folds):
        fold_of.update(zip(groups[start:], generator.sample(range(folds), folds), strict=False))
    return [fold_of[article.group] for article in articles]


def hold_out(
    articles: Sequence[CodedArticle], assigned: Sequence[int], fold: int
) -> tuple[list[CodedArticle], list[CodedArticle]]:
    """Return the articles outside a fold, and those in it."""
    pairs = list(zip(articles, assigned, strict=True))
    return [a for a, f in pairs if f != fold], [a for a, f in pairs if f == fold]
