"""Java and JavaScript count an emoji as two units. The corpus format counts it as one character."""

import re
from bisect import bisect_left

from evenhand.claims.text.sentences import Span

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
