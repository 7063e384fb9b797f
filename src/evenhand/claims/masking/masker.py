"""Actor masking (section 3.1 of the paper): one placeholder for every name and pronoun."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from evenhand.claims.corpus import Corpus
from evenhand.claims.languages import (
    RULES,
    Language,
    guess_language,
    main_language,
    warn_of_other_languages,
)
from evenhand.claims.masking.taggers import load_tagger
from evenhand.claims.methods import PLACEHOLDER, Method
from evenhand.claims.schema import Article
from evenhand.claims.sentences import Span, is_normal, normalise, replace_spans
from evenhand.progress import progress

log = logging.getLogger(__name__)

_INSIDE_NAME = re.compile(
    r" |-|['’]|(?<=\b\w)\. ?| (?:(?:von|van|de[rnl]?|la|d[aiu]|zu|bin|ibn|[ae]l)[ -])+"
)


@dataclass(frozen=True)
class Masker:
    method: Method
    language: Language
    tagger: str

    def spans(self, sentences: Sequence[str]) -> list[list[Span]]:
        """Return what to hide in each sentence, in order and without overlaps."""
        if not self.method.masks_names:
            return [[] for _ in sentences]
        normalised = [(each, []) if is_normal(each) else normalise(each) for each in sentences]
        tagged = load_tagger(self.tagger)([text for text, _ in normalised])
        found = []
        for (text, origins), names in zip(normalised, tagged, strict=True):
            spans = list(_join_name_parts(text, names))
            if self.method.masks_pronouns:
                spans += [
                    pronoun
                    for pronoun in pronoun_spans(text, self.language)
                    if not any(start < pronoun[1] and pronoun[0] < end for start, end in spans)
                ]
            if origins:
                spans = [(origins[start][0], origins[end - 1][1]) for start, end in spans]
            found.append(sorted(spans))
        return found

    def mask(self, sentences: Sequence[str], placeholder: str = PLACEHOLDER) -> list[str]:
        pairs = zip(sentences, self.spans(sentences), strict=True)
        return [replace_spans(sentence, spans, placeholder) for sentence, spans in pairs]


def pronoun_spans(text: str, language: Language) -> Iterator[Span]:
    rules = RULES[language]
    for word in rules.pronoun_word.finditer(text):
        lower = word[0].lower()
        is_acronym = len(lower) > 1 and word[0].isupper()  # US, IT, ER
        if lower in rules.pronouns and not is_acronym and not rules.is_possessive(word):
            yield word.span()


def _join_name_parts(text: str, parts: list[Span]) -> Iterator[Span]:
    """Yield one span for a whole name, or the number of placeholders would tell names apart."""
    name: Span | None = None
    for start, end in sorted(parts):
        if name and (start <= name[1] or _INSIDE_NAME.fullmatch(text, name[1], start)):
            name = (name[0], max(end, name[1]))
            continue
        if name:
            yield name
        name = (start, end)
    if name:
        yield name


def mask_corpus(
    corpus: Corpus, method: Method, language: Language | None, tagger: str | None
) -> Iterator[Article]:
    warn_of_other_languages(corpus, [language] if language else list(RULES))
    if not method.masks_names:
        log.warning("The method %s masks nothing, so the text stays as it is.", method)
    usual = [language or main_language(corpus)]  # for a text that is too short to tell
    with progress("Masking articles", len(corpus)) as advance:
        for article in corpus:
            own = language or guess_language(article.text, usual)
            yield mask_article(article, Masker(method, own, tagger or RULES[own].tagger))
            advance(1)


def mask_article(article: Article, masker: Masker) -> Article:
    """Return a copy with masked text, and with every span moved to cover the same words."""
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
