"""Score predicted sentences against coded claims.

A coded claim is recalled when a predicted sentence overlaps it. A predicted sentence is right when
it overlaps a coded claim. Only completely coded articles can show a prediction to be wrong.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evenhand.audit import ClusterBootstrap, Resampled
from evenhand.claims.corpora.articles import Claim
from evenhand.claims.corpora.reference import CodedArticle
from evenhand.claims.evaluation.bands import Band

_TOKEN = re.compile(r"\w+|[^\w\s]")


class Evaluation:
    """Two evaluations of the same articles with the same seed share their resamples."""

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
        """On local claims, as in the paper: only a name in the sentence can sway the model."""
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
        """F1 of the tokens inside claims: the figure of the paper's section 2."""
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
