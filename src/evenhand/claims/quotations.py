"""Find a quotation in its article, though it was retyped, rewrapped or shortened with [...]."""

import re
import unicodedata
from functools import cache, cached_property

from evenhand.claims.sentences import Span

_OMISSION = re.compile(r"\.\.\.|…")
_LETTER = re.compile(r"[^\W_][\u0300-\u036f]*")
_OPENING, _CLOSING = "\"'„“‚‘«»([", ".!?\"'“”‘’«»)]"
_LONGEST_OMISSION = 2000


@cache
def _folded(letter: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", letter.casefold())))


def letters(text: str) -> str:
    """Return the text without case, accents, spaces and punctuation."""
    return "".join(map(_folded, _LETTER.findall(text)))


class Finder:
    def __init__(self, text: str) -> None:
        self.text = text

    def find(self, quotation: str) -> list[Span]:
        """Return every place where the quotation stands exactly, or else where its letters do."""
        exact = [(at, at + len(quotation)) for at in _occurrences(quotation, self.text)]
        parts = [part for part in map(letters, _OMISSION.split(quotation)) if part]
        if exact or not parts:
            return exact
        text, origins = self._letters
        spans = []
        for start in _occurrences(parts[0], text):
            end = start + len(parts[0])
            for part in parts[1:]:
                if (at := text.find(part, end, end + _LONGEST_OMISSION + len(part))) < 0:
                    break
                end = at + len(part)
            else:
                spans.append(self._with_marks(origins[start][0], origins[end - 1][1], quotation))
        return spans

    @cached_property
    def _letters(self) -> tuple[str, list[Span]]:
        found = list(_LETTER.finditer(self.text))
        return letters(self.text), [each.span() for each in found for _ in _folded(each[0])]

    def _with_marks(self, start: int, end: int, quotation: str) -> Span:
        """Take in the punctuation at either end, where the quotation has some too."""
        for _ in range(len(quotation) - len(quotation.lstrip(_OPENING))):
            start -= start > 0 and self.text[start - 1] in _OPENING
        for _ in range(len(quotation) - len(quotation.rstrip(_CLOSING))):
            end += end < len(self.text) and self.text[end] in _CLOSING
        return start, end


def _occurrences(part: str, text: str) -> list[int]:
    found: list[int] = []
    while part and (at := text.find(part, found[-1] + 1 if found else 0)) >= 0:
        found.append(at)
    return found
