"""What codes articles, and how its statements become claims."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from evenhand.claims.actors.resolver import Actor
from evenhand.claims.gold import CodedArticle
from evenhand.claims.schema import Article, Polarity, dumped, loaded

log = logging.getLogger(__name__)

AnyArticle = TypeVar("AnyArticle", Article, CodedArticle)
Numbered = Iterable[tuple[int, list[Article]]]

# About 750 sentences: enough to batch by length, and little to hold in memory or to lose.
CHARACTERS_AT_ONCE = 100_000
_FOR_AN_ARTICLE = 100  # so that empty ones count too


def chunks(articles: Iterable[AnyArticle]) -> Iterator[list[AnyArticle]]:
    chunk, size = [], 0
    for article in articles:
        chunk.append(article)
        size += len(article.text) + _FOR_AN_ARTICLE
        if size >= CHARACTERS_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def packed(chunk: Sequence[Article]) -> bytes:
    return "\n".join(map(dumped, chunk)).encode()


def unpacked(content: bytes) -> list[Article]:
    return list(map(loaded, content.split(b"\n")))


def tally_of(marked: Sequence[Article], coder: str) -> Counter[str]:
    claims = [claim for each in marked for claim in each.claims or [] if claim.coder == coder]
    return Counter(
        articles=len(marked),
        sentences=sum(len(each.sentences or []) for each in marked),
        claims=len(claims),
    )


def log_tally(tally: Counter[str], coder: str) -> None:
    log.info(
        f"Articles: {tally['articles']:,}. Sentences: {tally['sentences']:,}. "
        f"Claims found: {tally['claims']:,}."
    )
    log.info("Their coder is %s.", coder)


@dataclass(frozen=True)
class Statement:
    sentence: int
    actor: Actor | None
    polarity: Polarity | None
    categories: list[str]
