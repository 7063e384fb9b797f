"""Tools count characters in different ways, and few say which."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from evenhand.claims.sentences import Span

# Java and JavaScript count an emoji as two units. The corpus format counts it as one character.

_WIDE = re.compile("[\U00010000-\U0010ffff]")


class Utf16Offsets:
    def __init__(self, text: str) -> None:
        self._characters = [match.start() for match in _WIDE.finditer(text)]
        self._units = [offset + before for before, offset in enumerate(self._characters)]

    def to_units(self, start: int, end: int) -> Span:
        wide = self._characters
        return start + bisect_left(wide, start), end + bisect_left(wide, end)

    def to_characters(self, start: int, end: int) -> Span:
        """A span that cuts a character in half grows to hold it."""
        return start - bisect_left(self._units, start), end - bisect_left(self._units, end - 1)


def readings(text: str, spans: Sequence[Span]) -> Iterator[list[Span]]:
    """In UTF-16 units or in characters; then the same with a Windows line end counted as one."""
    in_units = Utf16Offsets(text)
    yield [in_units.to_characters(*span) for span in spans]
    yield list(spans)
    if "\r\n" in text:
        joined = [end.start() - before for before, end in enumerate(re.finditer("\r\n", text))]
        for reading in readings(text.replace("\r\n", "\n").replace("\r", " "), spans):
            yield [(a + bisect_left(joined, a), b + bisect_left(joined, b)) for a, b in reading]


def likeliest(text: str, spans: Sequence[Span]) -> list[Span]:
    """The reading under which most spans begin and end as words do."""

    def fit(start: int, end: int) -> int:
        if not 0 <= start < end <= len(text):
            return -2
        edges = (text[max(start - 1, 0) : start], text[start]), (text[end : end + 1], text[end - 1])
        return sum(not (inner.isspace() or outer.isalnum()) for outer, inner in edges)

    return max(readings(text, spans), key=lambda reading: sum(fit(*span) for span in reading))
