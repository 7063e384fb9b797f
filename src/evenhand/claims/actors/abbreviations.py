"""Abbreviations that a text introduces, as in "Gewerkschaft der Flugsicherung (GdF)"."""

import re
from collections.abc import Iterator

from evenhand.claims.text.sentences import Span

_IN_BRACKETS = re.compile(r" \(([A-ZÄÖÜ]\w*[A-ZÄÖÜ]\w?)\)")
_NAME_BEFORE = re.compile(r"(?:[\w-]+ ){0,6}[A-ZÄÖÜ][\w-]+$")


def introduced(text: str) -> Iterator[tuple[str, Span]]:
    """Each abbreviation with the span of its long form. "Brandl (SPD)" is none."""
    for short in _IN_BRACKETS.finditer(text):
        end = short.start()
        before = _NAME_BEFORE.search(text, max(0, end - 100), end)
        if not before:
            continue
        letters = re.compile(".*?".join(short[1]), re.IGNORECASE)
        starts = [
            word.start() for word in re.compile(r"(?<!\S)[A-ZÄÖÜ]").finditer(text, *before.span())
        ]
        fitting = [start for start in starts if letters.match(text, start, end)]
        if fitting and not _has_stray_word(text[fitting[-1] : end], short[1]):
            yield short[1], (fitting[-1], end)


def _has_stray_word(name: str, short: str) -> bool:
    """S, P and D are in "Sprecher Peter Brandl" too, but B is not in SPD."""
    return any(word[0].isupper() and word[0] not in short.upper() for word in name.split())
