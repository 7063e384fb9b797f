"""Choose the score from which a sentence counts as a claim."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.corpora.reference import CodedArticle

Scores = Sequence[NDArray[np.float64]]  # for each article, its sentences' scores


def by_article(articles: Sequence[CodedArticle], scores: NDArray[np.float64]) -> Scores:
    return np.split(scores, np.cumsum([len(article.sentences) for article in articles])[:-1])


def claim_scores(articles: Sequence[CodedArticle], scores: Scores) -> NDArray[np.float64]:
    """For each coded claim, the best score of a sentence that overlaps it."""
    return np.array(
        [
            article_scores[indices].max(initial=-1.0)
            for article, article_scores in zip(articles, scores, strict=True)
            for indices in article.sentences_of_claims
        ]
    )


def best_threshold(
    articles: Sequence[CodedArticle], scores: Scores, min_precision: float = 0.0
) -> float:
    """The threshold with the best F2 by claim, among those that are precise enough."""
    of_claims = np.sort(claim_scores(articles, scores))
    of_sentences = np.concatenate(scores)
    of_right = np.sort(of_sentences[np.concatenate([article.is_claim for article in articles])])
    distinct = np.unique(np.append(of_sentences, 0.0))
    candidates = (distinct[:-1] + distinct[1:]) / 2

    def reaching(ordered: NDArray[np.float64]) -> NDArray[np.intp]:
        return np.asarray(len(ordered) - np.searchsorted(ordered, candidates))

    precision = reaching(of_right) / reaching(np.sort(of_sentences)).clip(1)
    recall = reaching(of_claims) / len(of_claims)
    f2 = 5 * precision * recall / (4 * precision + recall).clip(1e-12)
    merit = np.where(precision >= min_precision, f2, precision - 1)
    return float(candidates[merit.argmax()]) if len(candidates) else 0.5
