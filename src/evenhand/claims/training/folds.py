"""Split coded articles by group, never by sentence."""

import random
from collections import Counter
from collections.abc import Sequence

from evenhand.claims.corpora.reference import CodedArticle


def assign_folds(articles: Sequence[CodedArticle], folds: int, seed: int) -> list[int]:
    """Each article's fold. Groups are dealt out in order of their claims, to keep folds alike."""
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
    """The articles outside a fold, and those in it."""
    pairs = list(zip(articles, assigned, strict=True))
    return [a for a, f in pairs if f != fold], [a for a, f in pairs if f == fold]
