"""Actor masking (section 3.1 of the paper): one placeholder for every name and pronoun."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evenhand.claims.methods import Method
from evenhand.claims.text.language import LEXICONS, Language
from evenhand.claims.text.normalisation import normalise
from evenhand.claims.text.sentences import Span
from evenhand.claims.text.taggers import load_tagger

PLACEHOLDER = "[MASK]"

_WHOLE_WORD = re.compile(r"(?<![\w-])[^\W\d_]+(?![\w-])")
# "ihr Plan", "ihr neues Gesetz": the possessive, which is spelled like the personal pronoun.
_NOUN_PHRASE = re.compile(r" (?:[a-zäöüß]+e[rs] )?[A-ZÄÖÜ]")
_INSIDE_NAME = re.compile(
    r" |-|['’]|(?<=\b\w)\. ?| (?:(?:von|van|de[rnl]?|la|d[aiu]|zu|bin|ibn|[ae]l)[ -])+"
)


@dataclass(frozen=True)
class Masker:
    method: Method
    language: Language
    tagger: str

    def spans(self, sentences: Sequence[str]) -> list[list[Span]]:
        """What to hide in each sentence, in order and without overlaps."""
        if not self.method.masks_names:
            return [[] for _ in sentences]
        normalised = [normalise(sentence) for sentence in sentences]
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
            found.append([(origins[start][0], origins[end - 1][1]) for start, end in sorted(spans)])
        return found

    def mask(self, sentences: Sequence[str], placeholder: str = PLACEHOLDER) -> list[str]:
        pairs = zip(sentences, self.spans(sentences), strict=True)
        return [replace_spans(sentence, spans, placeholder) for sentence, spans in pairs]


def pronoun_spans(text: str, language: Language) -> Iterator[Span]:
    for word in _WHOLE_WORD.finditer(text):
        lower = word[0].lower()
        is_acronym = len(lower) > 1 and word[0].isupper()  # US, IT, ER
        is_possessive = lower == "ihr" and _NOUN_PHRASE.match(text, word.end())
        if lower in LEXICONS[language].pronouns and not is_acronym and not is_possessive:
            yield word.span()


def _join_name_parts(text: str, parts: list[Span]) -> Iterator[Span]:
    """One span for a whole name, or the number of placeholders would tell names apart."""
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


def replace_spans(text: str, spans: list[Span], placeholder: str) -> str:
    starts, ends = [0, *(end for _, end in spans)], [*(start for start, _ in spans), len(text)]
    return placeholder.join(text[start:end] for start, end in zip(starts, ends, strict=True))
