"""The people in one article, and which of them a short form or a title stands for."""

import re
from collections.abc import Sequence
from functools import cache

from evenhand.claims.actors.affiliations import stated_organization
from evenhand.claims.actors.organizations import Organizations
from evenhand.claims.actors.register import Entry, Register, count_up_to, nearest
from evenhand.claims.actors.spelling import folded, tidy
from evenhand.claims.text.language import Language, words
from evenhand.claims.text.sentences import Span

_PARTICLES = words("van von de del della di da du le la al el bin ibn")
_NEAR = 600  # characters back to a name that a bare title can stand for
_NAMES_AROUND = 200  # on either side of a title, among which its holder is looked for
_OWNED_NOUN = re.compile(r" (?:(?!(?:ein|sein|ihr|dies|kein)e)[a-zäöüß]{3,}e[mnrs]? )?[A-ZÄÖÜ]")
_AFTER_VERB = re.compile(r"\b[a-zäöüß]{3,}te? $")
_DEFINITE = re.compile(r"\b(?i:de[mnrs]|die|the)\s+(?:\w+\s+)?$")
_RANK = re.compile(r"^(?:bundes|vize|landes|staats)|(?:in|e?n|e?r|e?s|e)$")
_GO_BETWEEN = re.compile(r"(?i:sprecher|spokes|anw[aä]lt|vertreter)")


class People:
    def __init__(
        self, text: str, names: Sequence[Span], language: Language, organizations: Organizations
    ) -> None:
        """`names` are the tagger's, in order."""
        self._text, self._language, self._organizations = text, language, organizations
        self._spans_of: dict[str, list[Span]] = {}
        names = [span for name in names if (span := _capitalised_part(text, name))]
        for start, end in names:
            self._spans_of.setdefault(tidy(text[start:end]).split(" ")[-1], []).append((start, end))
        # A long debate asks about the same few people thousands of times.
        self._nominative, self._description = cache(self._uninflected), cache(self._words_around)
        self.organization = cache(self._stated_organization)
        self._register = Register(text, [Entry(span, self._name_at(span)) for span in names])
        self._longer_than = cache(self._register.longer_than)

    def full_name(self, span: Span) -> str | None:
        """The longest form of the name at `span`. None if it is no one's name."""
        name = self._name_at(span)
        is_short = " " not in name or name.split(" ")[0].lower() in _PARTICLES
        if is_short and (longer := self._longer_than(name)):
            return nearest(longer, span).name
        # The tagger knew "Manfred", but took "Wolf" for a noun.
        if given := self._register.single_name_before(name):
            return f"{given} {name}"
        return name if self._register.has(name) else None

    def holder(self, title: Span) -> str | None:
        """Who "die Kanzlerin" is: one named with that title, or else the last one named."""
        place = count_up_to(self._register.entries, title[0])
        around = self._register.entries[max(0, place - _NAMES_AROUND) : place + _NAMES_AROUND]
        if beside := [each for each in around if each.span[0] == title[1] + 1]:
            return self.full_name(beside[0].span)
        stems = [_RANK.sub("", word) for word in folded(self._text[slice(*title)])]
        titled = [e for e in around if all(stem in self._description(e.span) for stem in stems)]
        before = self._text[max(0, title[0] - 40) : title[0]]
        # "Der Minister" takes up a name. "Der ungarische Minister" and "der Sprecher" are new.
        is_bare = " " not in self._text[slice(*title)] and not _GO_BETWEEN.search(" ".join(stems))
        if not titled and is_bare and _DEFINITE.search(before):
            titled = [each for each in around if 0 < title[0] - each.span[0] < _NEAR]
        if not titled or re.search(r"\b(?i:eine?[mnrs]?|an?)\s+$", before):
            return None
        return self.full_name(nearest(titled, title).span)

    def _stated_organization(self, name: str) -> str | None:
        spans = self._register.spans_of(name)
        return stated_organization(self._text, spans, self._language, self._organizations)

    def _name_at(self, span: Span) -> str:
        return self._nominative(tidy(self._text[slice(*span)]))

    def _words_around(self, span: Span) -> str:
        """The two words before a name, and the apposition after it."""
        start, end = span
        before = re.search(r"(?:[\w-]+,? +){0,2}$", self._text[max(0, start - 80) : start])
        after = re.match(r", [^,.]*", self._text[end : end + 80])
        return " ".join(folded(" ".join(each[0] for each in (before, after) if each)))

    def _uninflected(self, name: str) -> str:
        """ "Merkels" is Merkel, but "Tsipras" is Tsipras."""
        last = name.split(" ")[-1]
        if self._language != "de" or not last.endswith("s") or last.endswith("ss"):
            return name
        owns_a_noun = [
            _OWNED_NOUN.match(self._text, end)
            and not _AFTER_VERB.search(self._text, max(0, start - 30), start)
            for start, end in self._spans_of.get(last, [])
        ]
        is_genitive = last[:-1] in self._spans_of or (owns_a_noun and all(owns_a_noun))
        return name[:-1] if is_genitive else name


def _capitalised_part(text: str, span: Span) -> Span | None:
    """The tagger errs on the side of too much, as in "der Mahrer"."""
    kept = [
        word
        for word in re.compile(r"\S+").finditer(text, *span)
        if not word[0].islower() or word[0] in _PARTICLES
    ]
    return (kept[0].start(), kept[-1].end()) if kept else None
