"""Sort claims by a codebook's descriptions alone, with no coded example."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from evenhand.claims.categories.embeddings import Embedder
from evenhand.claims.codebook import Codebook
from evenhand.claims.schema import Article, Claim

# 98% of DEbateNet's claims are nearer than this to a description in its codebook.
_LEAST_SIMILARITY = 0.27
# The weight of a description's own words recurring. To an embedder, every rejection is near "ban".
_WORDING = 0.5


class ZeroShotClassifier:
    def __init__(self, codebook: Codebook, embedder: Embedder) -> None:
        self._codebook, self._embedder = codebook, embedder
        self._codes = list(codebook.texts)
        texts = [text for own in codebook.texts.values() for text in own]
        self._starts = np.cumsum([0, *map(len, codebook.texts.values())])[:-1]
        sums = np.add.reduceat(embedder.embed(texts), self._starts)
        self._centres = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        self._n_grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 6), sublinear_tf=True)
        self._shares = self._n_grams.fit_transform(texts).power(2)  # each row sums to 1

    def assign(self, texts: Sequence[str]) -> list[list[str]]:
        """Return each text's nearest category after its major one, or none if all are far."""
        if not texts:
            return []
        repeated = ((self._n_grams.transform(texts) > 0) @ self._shares.T).toarray()
        similarity = self._embedder.embed(texts) @ self._centres.T
        similarity += _WORDING * np.maximum.reduceat(repeated, self._starts, axis=1)
        return [
            self._codebook.with_parents([self._codes[row.argmax()]])
            if row.max() >= _LEAST_SIMILARITY
            else []
            for row in similarity
        ]


def without_actors(article: Article, claim: Claim) -> str:
    """Return a claim's text with X for its actors, so that who says it doesn't count."""
    spans = {each.actor_span for each in article.claims or [] if each.actor_span}
    text, kept = article.text[claim.start : claim.end], claim.end
    for start, end in sorted(spans, reverse=True):
        if claim.start <= start and end <= kept:
            text, kept = f"{text[: start - claim.start]}X{text[end - claim.start :]}", start
    return text
