"""The name-swap test: does the same claim fare differently under another name?"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from evenhand.audit import ClusterBootstrap, Estimate, rate
from evenhand.claims.gold import CodedArticle
from evenhand.claims.languages.rules import Names
from evenhand.claims.schema import Claim

_BEFORE, _AFTER = 2, 1  # sentences of context, which is all that a detector's score looks at


class Swapped(NamedTuple):
    """A claim among its neighbouring sentences, with one name for its actor throughout."""

    sentences: list[str]
    claim: int

    @property
    def text(self) -> str:
        return self.sentences[self.claim]


@dataclass(frozen=True)
class Flip:
    """A sentence whose decision a name changed."""

    article: str
    text: str
    detected: bool
    changed_by: list[str]


@dataclass(frozen=True)
class SwapResult:
    sentences: int
    names: Names
    changed: Estimate | None  # under any of the names, against the original
    recall: dict[str, Estimate | None]  # originally, and under each kind of name
    flips: list[Flip]


@dataclass(frozen=True)
class _Mention:
    article: CodedArticle
    sentence: int
    before: str
    name: str
    after: str
    is_genitive: bool

    def text(self, name: str | None = None, short: bool = False) -> str:
        if name is None:
            return self.before + self.name + self.after
        name = name.split()[-1] if short and " " not in self.name else name
        return self.before + name + "s" * self.is_genitive + self.after

    def in_context(self, name: str | None, short: bool) -> Swapped:
        first = max(0, self.sentence - _BEFORE)
        spans = self.article.sentences[first : self.sentence + 1 + _AFTER]
        sentences = [self.article.text[start:end] for start, end in spans]
        if name:
            own = self.name.removesuffix("s" * self.is_genitive)
            new = {own: name} | ({own.split()[-1]: name.split()[-1]} if short else {})
            old = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, new))})(?=s?(?!\w))")
            sentences = [old.sub(lambda found: new[found[0]], each) for each in sentences]
        sentences[self.sentence - first] = self.text(name, short)
        return Swapped(sentences, self.sentence - first)


def kind_of(claim: Claim) -> str | None:
    """Return the actor's kind. Without one, an affiliation of another name marks a person."""
    if claim.actor_kind or not claim.organization or not claim.actor:
        return claim.actor_kind
    return "organization" if claim.organization == claim.actor else "person"


def _mentions(articles: Sequence[CodedArticle], kind: str) -> Iterator[_Mention]:
    for article in articles:
        actors = {
            c.actor_span: c.actor or "" for c in article.claims if c.is_local and kind_of(c) == kind
        }
        for span, actor in actors.items():
            for number, (start, end) in enumerate(article.sentences):
                if span and start <= span[0] and span[1] <= end:
                    text, name = article.text, article.text[slice(*span)]
                    last = name.rpartition(" ")[2]
                    genitive = last.endswith("s") and actor.endswith(last[:-1])
                    # A title such as "die Kanzlerin" leaves no name to swap.
                    if name.strip() and (kind != "person" or genitive or last in actor):
                        before, after = text[start : span[0]], text[span[1] : end]
                        yield _Mention(article, number, before, name, after, genitive)


def _drawn(
    articles: Sequence[CodedArticle], kind: str, seed: int, most: int | None
) -> list[_Mention]:
    mentions = list(_mentions(articles, kind))
    chosen = np.random.default_rng(seed).permutation(len(mentions))[:most]
    return [mentions[number] for number in sorted(chosen)]


def swapped_sentences(
    articles: Sequence[CodedArticle], kind: str, names: Names, seed: int, most: int | None
) -> list[Swapped]:
    """Return each claim of the test as it was written, and then under each of the names."""
    tried = [None, *(name for group in names.values() for name in group)]
    mentions = _drawn(articles, kind, seed, most)
    return [each.in_context(name, kind == "person") for each in mentions for name in tried]


def swap_test(
    articles: Sequence[CodedArticle],
    kind: str,
    names: Names,
    decide: Callable[[list[Swapped]], Sequence[bool | None]],
    seed: int = 0,
    most: int | None = None,
) -> SwapResult:
    """Put each of `names` into the claim sentences that name an actor of this kind.

    Of more than `most` sentences, that many are drawn at random.
    """
    mentions = _drawn(articles, kind, seed, most)
    swapped = [name for group in names.values() for name in group]
    texts = swapped_sentences(articles, kind, names, seed, most)
    answers = np.array(decide(texts), float).reshape(len(mentions), 1 + len(swapped))
    answered = ~np.isnan(answers).any(axis=1)  # None, where the coder failed, is NaN
    mentions, decisions = list(compress(mentions, answered)), answers[answered].astype(bool)
    if not mentions:
        return SwapResult(0, names, None, {}, [])
    original, differs = decisions[:, 0], decisions[:, 1:] != decisions[:, :1]
    bootstrap = ClusterBootstrap([mention.article.group for mention in mentions], seed)

    def share(values: np.ndarray) -> Estimate | None:
        return rate(bootstrap.ratio(values, np.ones(len(mentions))))

    recall = {"original": share(original)}
    for label, group in names.items():
        recall[label] = share(
            decisions[:, [1 + swapped.index(name) for name in group]].mean(axis=1)
        )
    flips = [
        Flip(mention.article.id, mention.text(), bool(detected), np.array(swapped)[row].tolist())
        for mention, detected, row in zip(mentions, original, differs, strict=True)
        if row.any()
    ]
    return SwapResult(len(mentions), names, share(differs.any(axis=1)), recall, flips)
