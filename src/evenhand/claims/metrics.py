"""Score predicted sentences against coded claims.

A coded claim is recalled when a predicted sentence overlaps it. A predicted sentence is right when
it overlaps a coded claim. Only completely coded articles can show a prediction to be wrong.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evenhand.audit import ClusterBootstrap, Estimate, Resampled, rate
from evenhand.claims.gold import Band, CodedArticle
from evenhand.claims.schema import Claim

_TOKEN = re.compile(r"\w+|[^\w\s]")


class Evaluation:
    """Precision, recall and F scores of flagged sentences against coded claims.

    Two evaluations of the same articles with the same seed share their resamples.
    """

    def __init__(
        self, articles: Sequence[CodedArticle], flagged: Sequence[NDArray[np.bool_]], seed: int = 0
    ) -> None:
        self._pairs = list(zip(articles, flagged, strict=True))
        self.bootstrap = ClusterBootstrap([article.group for article in articles], seed)
        self.recalled = [
            [bool(flags[indices].any()) for indices in article.sentences_of_claims]
            for article, flags in self._pairs
        ]

    @cached_property
    def precision(self) -> Resampled:
        right = [(flags & a.is_claim).sum() * a.complete for a, flags in self._pairs]
        return self.bootstrap.ratio(right, [flags.sum() * a.complete for a, flags in self._pairs])

    def recall(self, include: Callable[[Claim], bool] = lambda claim: True) -> Resampled:
        included = [
            [hit for claim, hit in zip(article.claims, hits, strict=True) if include(claim)]
            for (article, _), hits in zip(self._pairs, self.recalled, strict=True)
        ]
        return self.bootstrap.ratio(list(map(sum, included)), list(map(len, included)))

    def recall_in(self, counts: Mapping[str, int], *bands: Band) -> Resampled:
        """Return recall on local claims, as in the paper: only a name in them can sway a model."""
        return self.recall(lambda claim: band_of_local(claim, counts) in bands)

    def f_score(self, beta: float) -> Resampled:
        precision, recall = self.precision, self.recall()
        if not (precision.items and recall.items):
            # With claims to find and nothing predicted, the score is recall's zero.
            nothing_found = recall.items and not recall.value
            return (
                recall if nothing_found else self.bootstrap.ratio(*np.zeros((2, len(self._pairs))))
            )

        def harmonic(p: float | np.ndarray, r: float | np.ndarray) -> np.ndarray:
            return np.asarray((1 + beta**2) * p * r / np.maximum(beta**2 * p + r, 1e-12))

        return Resampled(
            value=float(harmonic(precision.value, recall.value)),
            draws=harmonic(precision.draws, recall.draws),
            clusters=recall.clusters,
            items=precision.items + recall.items,
        )

    def token_f1(self) -> Resampled:
        """Return f1 of the tokens inside claims: the figure of the paper's section 2."""
        shared, total = [], []
        for article, flags in self._pairs:
            tokens = _TOKEN.finditer(article.text if article.complete else "")
            starts = [token.start() for token in tokens]
            inside = np.zeros((2, len(article.text)), dtype=bool)
            for claim in article.claims:
                inside[0, claim.start : claim.end] = True
            for (start, end), flag in zip(article.sentences, flags, strict=True):
                inside[1, start:end] |= flag
            shared.append(2 * inside[:, starts].all(axis=0).sum())
            total.append(inside[:, starts].sum())
        return self.bootstrap.ratio(shared, total)

    def headline(self) -> dict[str, Resampled]:
        return {
            "precision": self.precision,
            "recall": self.recall(),
            "f1": self.f_score(1),
            "f2": self.f_score(2),
            "token_f1": self.token_f1(),
        }


def band_of_local(claim: Claim, counts: Mapping[str, int]) -> Band | None:
    return Band.of(counts.get(claim.actor, 0)) if claim.actor and claim.is_local else None


@dataclass(frozen=True)
class GroupRecall:
    claims: int
    recall: Estimate | None

    @classmethod
    def of(cls, recall: Resampled) -> "GroupRecall":
        return cls(int(recall.items), rate(recall))


Scores = Sequence[NDArray[np.float64]]  # for each article, its sentences' scores


def by_article(articles: Sequence[CodedArticle], scores: NDArray[np.float64]) -> Scores:
    return np.split(scores, np.cumsum([len(article.sentences) for article in articles])[:-1])


def claim_scores(articles: Sequence[CodedArticle], scores: Scores) -> NDArray[np.float64]:
    """Return for each coded claim the best score of a sentence that overlaps it."""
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
    """Return the threshold with the best F2 by claim, among those that are precise enough.

    A model that is less precise than that at its best F1 need only be as precise as there.
    """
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
    if not len(candidates):
        return 0.5
    balanced = (precision * recall / (precision + recall).clip(1e-12)).argmax()
    return float(candidates[(f2 * (precision >= min(min_precision, precision[balanced]))).argmax()])
