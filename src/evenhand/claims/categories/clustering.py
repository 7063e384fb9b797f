"""Draft a codebook by grouping similar claims."""

import logging
import math
import random
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans

from evenhand.claims.categories.embeddings import Embedder
from evenhand.claims.corpus import describe
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.schema import Article, Claim
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

_SAMPLE = 10_000  # claims
_MOST_CATEGORIES = 40  # unless more are asked for; a network of more is hard to read
_EXAMPLES = 6
_WORD = re.compile(r"[^\W\d_][\w-]{3,}")
_LONGEST_NAME, _FEWEST_WORDS = 120, 5  # characters, and words
_NAMING_CANDIDATES = 12
# «…», sagte Ministerin X am Montag.
_ATTRIBUTION = re.compile(r"[\"'»«“”]?,\s+(?:\w+ ){1,5}(?:[\w-]+ )?X\b[^,]{0,40}$")


class _Said(NamedTuple):
    text: str  # with X for its actors: claims should be near by what is said, not by whom
    is_against: bool


def _said(article: Article, claim: Claim) -> _Said:
    spans = {each.actor_span for each in article.claims or [] if each.actor_span}
    text, kept = article.text[claim.start : claim.end], claim.end
    for start, end in sorted(spans, reverse=True):
        if claim.start <= start and end <= kept:
            text, kept = f"{text[: start - claim.start]}X{text[end - claim.start :]}", start
    return _Said(" ".join(text.split()), claim.polarity == -1)


def _claims_to_group(corpus: Iterable[Article], size: int | None, seed: int) -> list[_Said]:
    sample: list[_Said] = []
    generator, seen = random.Random(seed), 0
    for article in corpus:
        for said in dict.fromkeys(_said(article, each) for each in article.claims or []):
            seen += 1
            if len(sample) < _SAMPLE:
                sample.append(said)
            elif (slot := generator.randrange(seen)) < _SAMPLE:
                sample[slot] = said
    texts = list({said.text: said for said in sample}.values())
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
    """Return a header and rows, the largest group first. A typical claim names each."""
    said = _claims_to_group(corpus, size, seed)
    texts = [each.text for each in said]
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
        keyword = _keyword([words[n] for n in typical], claims_with, len(texts))
        # A word rather than a number, so that a network reads well with no codebook beside it.
        code = keyword or "Other"
        codes[code] += 1
        code += f" {codes[code]}" * (codes[code] > 1)
        examples = "\n".join(texts[n] for n in typical[:_EXAMPLES])
        rows.append((code, _name([said[n] for n in typical]), claims, examples))
    return rows


def _name(group: Sequence[_Said]) -> str:
    """Return a claim that one can agree with: typical, short, and at best without a speaker."""

    def faults(candidate: tuple[str, bool]) -> tuple[bool, ...]:
        text, is_against = candidate
        is_unwieldy = len(text) > _LONGEST_NAME or len(text.split()) < _FEWEST_WORDS
        return is_unwieldy, is_against, bool(re.search(r"\bX\b", text))

    candidates = [
        (_ATTRIBUTION.sub("", text).strip("\"'»«„“”. "), is_against)
        for text, is_against in group[:_NAMING_CANDIDATES]
    ]
    name, _ = min(candidates, key=faults)
    return textwrap.shorten(name, 2 * _LONGEST_NAME, placeholder=" …")


def _content_words(text: str) -> list[str]:
    rules = RULES[guess_language(text)]
    words = [w for w in _WORD.findall(text) if not rules.is_function_word(w.lower())]
    kept = (
        [w for w in words if w[0].isupper()] if rules.capitalises_nouns else map(str.lower, words)
    )
    return list(dict.fromkeys(kept))


def _keyword(group: Sequence[list[str]], claims_with: Counter[str], claims: int) -> str | None:
    """Return the word that is frequent in the group and rare outside it."""
    inside = Counter(word for own in group for word in own)

    def surprise(word: str) -> float:
        expected = len(group) * claims_with[word] / claims
        return inside[word] * math.log(1.01 * inside[word] / expected)

    return max(inside, key=surprise, default=None)
