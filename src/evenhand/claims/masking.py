"""Articles with their text masked, as a method's model sees it."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from evenhand.claims.corpora.articles import Article
from evenhand.claims.corpora.corpus import Corpus
from evenhand.claims.methods import Method
from evenhand.claims.text.language import Language
from evenhand.claims.text.language_check import main_language, warn_of_other_languages
from evenhand.claims.text.masker import PLACEHOLDER, Masker, replace_spans
from evenhand.claims.text.sentences import Span
from evenhand.claims.text.taggers import DEFAULT_TAGGERS
from evenhand.progress import progress

log = logging.getLogger(__name__)


def mask_corpus(
    corpus: Corpus, method: Method, language: Language | None, tagger: str | None
) -> Iterator[Article]:
    language = language or main_language(corpus)
    warn_of_other_languages(corpus, language)
    if not method.masks_names:
        log.warning("The method %s masks nothing, so the text stays as it is.", method)
    masker = Masker(method, language, tagger or DEFAULT_TAGGERS[language])
    with progress("Masking articles", len(corpus)) as advance:
        for article in corpus:
            yield mask_article(article, masker)
            advance(1)


def mask_article(article: Article, masker: Masker) -> Article:
    """A copy with masked text, and with every span moved to cover the same words."""
    sentences = sorted(article.sentence_spans())
    found = masker.spans([article.text[start:end] for start, end in sentences])
    hidden: list[Span] = []
    for (offset, _), spans in zip(sentences, found, strict=True):
        taken = hidden[-1][1] if hidden else 0  # given sentences may overlap
        hidden += [(offset + a, offset + b) for a, b in spans if offset + a >= taken]
    starts, ends = [start for start, _ in hidden], [end for _, end in hidden]
    growth = [0, *accumulate(len(PLACEHOLDER) - (end - start) for start, end in hidden)]

    def moved(start: int, end: int) -> Span:
        before, through = bisect_right(ends, start), bisect_left(starts, end)
        if before < through:  # a span that cuts into a name takes its whole placeholder
            start, end = min(start, starts[before]), max(end, ends[through - 1])
        return start + growth[before], end + growth[through]

    record = article.to_dict()
    record["text"] = replace_spans(article.text, hidden, PLACEHOLDER)
    record["sentences"] = [moved(*sentence) for sentence in sentences]
    for claim in record.get("claims", []):
        claim["start"], claim["end"] = moved(claim["start"], claim["end"])
        if "actor_span" in claim:
            claim["actor_span"] = moved(*claim["actor_span"])
    return Article.model_validate(record)
