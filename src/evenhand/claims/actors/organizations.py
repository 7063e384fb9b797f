"""The name of an organisation or group, from its mention in an article."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from evenhand.claims.actors.spelling import tidy
from evenhand.claims.languages.rules import LanguageRules
from evenhand.claims.sentences import Span

_REACH = 120  # characters on either side of a name
_IN_BRACKETS = re.compile(r" \(([A-ZÄÖÜ]\w*[A-ZÄÖÜ]\w?)\)")
_NAME_BEFORE = re.compile(r"(?:[\w-]+ ){0,6}[A-ZÄÖÜ][\w-]+$")


def introduced(text: str) -> Iterator[tuple[str, Span]]:
    """Yield each abbreviation with the span of its long form. "Brandl (SPD)" is none."""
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
    """Tell whether a word's initial is missing from `short`, as Peter Brandl's B is from SPD."""
    return any(word[0].isupper() and word[0] not in short.upper() for word in name.split())


class Organizations:
    """The organisations of one article. What takes a pass over its text is done once."""

    def __init__(self, text: str, rules: LanguageRules) -> None:
        self._text, self._rules = text, rules

    def name(self, span: Span) -> str:
        name = self._rules.around_organization.sub("", tidy(self._text[slice(*span)]))
        if long_form := self._long_forms.get(name):
            span, name = long_form, tidy(self._text[slice(*long_form)])
        return self._rules.organization_name(name, self._text, span[0])

    def of_person(self, mentions: Sequence[Span]) -> str | None:
        """Return the organisation that the words around any mention of one person give."""
        text, rules = self._text, self._rules
        for pattern in map(re.compile, rules.affiliations):
            for start, end in mentions:
                if pattern.pattern.endswith("$"):
                    found = pattern.search(text, max(0, start - _REACH), start)
                else:
                    found = pattern.match(text, end, end + _REACH)
                if found:
                    suffix, first = rules.affiliation_suffix, found.start("org")
                    size = len(suffix.sub("", found["org"]) if suffix else found["org"])
                    name = self.name((first, first + size))
                    return rules.party_adjectives.get(name, name)
        before = (text[max(0, start - _REACH) : start] for start, _ in mentions)
        return next(filter(None, map(rules.public_office, before)), None)

    @cached_property
    def _long_forms(self) -> dict[str, Span]:
        return dict(introduced(self._text))
