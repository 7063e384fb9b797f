"""Who holds the floor in an interview or a parliamentary record."""

import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass

from evenhand.claims.text.sentences import Span

_WORD = r"[^\W\d_a-zäöüß][\w'’.-]*"
_NAME = rf"{_WORD}(?: (?:(?:von|van|de[rn]?) )*{_WORD}){{0,3}}"
_TITLE = r"(?:(?:Prof|Dr|Mrs?|Ms|Abg)\.? |Sir |Abgeordneter? |(?:Vizep|P)räsident(?:in)? )*"
_PARTY_OR_OFFICE = r"(?: \((?P<party>[^()\n]{2,40})\))*(?:, [^:.\n]{3,80})?"

# Each with the number of turns from which it can't be chance.
_HEADINGS = [
    # Hansard as copied from TheyWorkForYou, where the portrait's caption precedes the name
    (re.compile(rf"^Photo of {_TITLE}(.{{3,60}}?){_TITLE}(?P<name>\1)", re.MULTILINE), 1),
    # "Brandl:", "Dr. Anna Brandl (SPD):", "Anna Brandl, Ministerin für Bauen:"
    (re.compile(rf"^{_TITLE}(?P<name>{_NAME}){_PARTY_OR_OFFICE}:\s", re.MULTILINE), 4),
    # The record of the United States Congress
    (re.compile(r"^ *(?:Mrs?\.|Ms\.|Dr\.|Senator) (?P<name>[A-Z][\w'-]+)\. ", re.MULTILINE), 2),
]


@dataclass(frozen=True)
class Speaker:
    span: Span  # of the name in the heading
    party: str | None


class Turns:
    """False for an ordinary article."""

    def __init__(self, text: str) -> None:
        self._headings: list[re.Match[str]] = []
        for pattern, fewest in _HEADINGS:
            found = list(pattern.finditer(text))
            # In a conversation someone speaks twice; in a list such as "Foto: …" nobody does.
            repeats = sum(n for n in Counter(each["name"] for each in found).values() if n > 1)
            if len(found) >= fewest and (fewest < 4 or repeats >= fewest):
                self._headings = found
                break
        self._starts = [each.start() for each in self._headings]

    def __bool__(self) -> bool:
        return bool(self._headings)

    def speaker_of(self, sentence: Span) -> Speaker | None:
        if not (turn := bisect_right(self._starts, sentence[1] - 1)):
            return None
        heading = self._headings[turn - 1]
        return Speaker(heading.span("name"), heading.groupdict().get("party"))
