"""Draft a codebook by grouping similar claims."""

import logging
import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.cluster import KMeans

from evenhand.claims.categories.embeddings import Embedder
from evenhand.claims.categories.zero_shot import without_actors
from evenhand.claims.corpus import describe
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.schema import Article
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

_SAMPLE = 10_000  # claims
_MOST_CATEGORIES = 40  # unless more are asked for; a network of more is hard to read
_EXAMPLES, _KEYWORDS = 6, 3
_WORD = re.compile(r"[^\W\d_][\w-]{3,}")


def _claims_to_group(corpus: Iterable[Article], size: int | None, seed: int) -> list[str]:
    texts: list[str] = []
    generator, seen = random.Random(seed), 0
    for article in corpus:
        for text in dict.fromkeys(without_actors(article, each) for each in article.claims or []):
            seen += 1
            if len(texts) < _SAMPLE:
                texts.append(text)
            elif (slot := generator.randrange(seen)) < _SAMPLE:
                texts[slot] = text
    texts = list(dict.fromkeys(" ".join(text.split()) for text in texts))
    if not texts:
        raise EvenhandError(
            f"{describe(corpus)} has no claims. Run `evenhand claims detect` first."
        )
    if size and size > len(texts):
        raise EvenhandError(
            f"{describe(corpus)} has {len(texts)} different claims, too few for {size} categories. "
            "Lower --categories."
        )
    if seen > _SAMPLE:
        log.info(f"Grouping a random {_SAMPLE:,} of the {seen:,} claims.")
    return texts


def draft_codebook(
    corpus: Iterable[Article], size: int | None, embedder: str | None, device: str | None, seed: int
) -> list[Sequence[object]]:
    """Return a header and rows, the largest group first. Its examples define each for `label`."""
    texts = _claims_to_group(corpus, size, seed)
    vectors = Embedder(embedder, device).embed(texts)
    size = size or min(_MOST_CATEGORIES, math.ceil(math.sqrt(len(texts) / 2)))
    grouping = KMeans(size, n_init=5, random_state=seed).fit(vectors)
    words = list(map(_content_words, texts))
    claims_with = Counter(word for own in words for word in own)
    rows: list[Sequence[object]] = [("code", "label", "claims", "examples")]
    codes: Counter[str] = Counter()
    for group, claims in Counter(grouping.labels_.tolist()).most_common():
        members = np.flatnonzero(grouping.labels_ == group)
        typical = members[np.argsort(-vectors[members] @ grouping.cluster_centers_[group])]
        keywords = _keywords([words[n] for n in typical], claims_with, len(texts))
        # Words rather than a number, so that a network reads well with no codebook beside it.
        code = keywords[0] if keywords else "Other"
        codes[code] += 1
        code += f" {codes[code]}" * (codes[code] > 1)
        examples = "\n".join(texts[n] for n in typical[:_EXAMPLES])
        rows.append((code, ", ".join(keywords) or code, claims, examples))
    return rows


def _content_words(text: str) -> list[str]:
    rules = RULES[guess_language(text)]
    words = [w for w in _WORD.findall(text) if not rules.is_function_word(w.lower())]
    kept = (
        [w for w in words if w[0].isupper()] if rules.capitalises_nouns else map(str.lower, words)
    )
    return list(dict.fromkeys(kept))


def _keywords(group: Sequence[list[str]], claims_with: Counter[str], claims: int) -> list[str]:
    """Return the words that are frequent in the group and rare outside it."""
    inside = Counter(word for own in group for word in own)

    def surprise(word: str) -> float:
        expected = len(group) * claims_with[word] / claims
        return inside[word] * math.log(1.01 * inside[word] / expected)

    chosen: list[str] = []
    for word in sorted(inside, key=surprise, reverse=True):
        if len(chosen) < _KEYWORDS and not any(word[:-2] in c or c[:-2] in word for c in chosen):
            chosen.append(word)
    return chosen
