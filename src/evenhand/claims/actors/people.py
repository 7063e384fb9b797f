"""The people in one article: their full names, their titles and their organisations."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from evenhand.claims.actors.organizations import Organizations
from evenhand.claims.actors.spelling import folded, tidy
from evenhand.claims.languages.rules import LanguageRules, words
from evenhand.claims.sentences import Span

Parts = tuple[str, ...]  # the words of a name, folded
_FOLLOWING = 3  # characters by which the word after a name is looked up


@dataclass(frozen=True)
class NameMention:
    span: Span
    name: str


class MentionIndex:
    """An index of where an article names people. Its lists are in the order of the text."""

    def __init__(self, text: str, entries: Sequence[NameMention]) -> None:
        self._text, self.entries = text, entries
        self._named: dict[Parts, list[NameMention]] = defaultdict(list)
        self._ending: dict[Parts, list[NameMention]] = defaultdict(list)
        self._beginning: dict[Parts, list[NameMention]] = defaultdict(list)
        self._followed_by: dict[str, list[NameMention]] = defaultdict(list)
        for entry in entries:
            parts, end = tuple(folded(entry.name)), entry.span[1]
            self._named[parts].append(entry)
            for size in range(1, len(parts)):
                self._ending[parts[-size:]].append(entry)
                self._beginning[parts[:size]].append(entry)
            if " " not in entry.name:
                self._followed_by[text[end : end + _FOLLOWING]].append(entry)
        self._whole = {entry.name for entry in entries if " " in entry.name}
        self._lengths = set(map(len, self._whole))

    def has(self, name: str) -> bool:
        return tuple(folded(name)) in self._named

    def longer_than(self, name: str) -> list[NameMention]:
        """Return the names that end in this one, or else begin with it: "Ban" is Ban Ki-moon."""
        parts = tuple(folded(name))
        found = self._ending.get(parts) or self._beginning.get(parts, [])
        # One that holds another whole name has a title, or a neighbour, stuck to it.
        stuck = {each for each in {e.name for e in found} if self._inside(each) - {name, each}}
        return [entry for entry in found if entry.name not in stuck] or found

    def spans_of(self, name: str) -> list[Span]:
        """Return where a name stands, in full or as its last words."""
        parts = tuple(folded(name))
        endings = (parts[first:] for first in range(len(parts)))
        return sorted(entry.span for each in endings for entry in self._named.get(each, []))

    def single_name_before(self, word: str) -> str | None:
        following = f" {word}"
        near = self._followed_by.get(following[:_FOLLOWING], [])
        return next((e.name for e in near if self._text.startswith(following, e.span[1])), None)

    def _inside(self, name: str) -> set[str]:
        pieces = (name[at : at + n] for n in self._lengths for at in range(len(name) - n + 1))
        return self._whole.intersection(pieces)


def count_up_to(entries: Sequence[NameMention], offset: int) -> int:
    return bisect_right(entries, offset, key=lambda entry: entry.span[0])


def nearest(entries: Sequence[NameMention], span: Span) -> NameMention:
    """Return the last entry before `span`, or else the first one after it."""
    return entries[max(0, count_up_to(entries, span[0]) - 1)]


_PARTICLES = words("van von de del della di da du le la al el bin ibn")
_NEAR = 600  # characters back to a name that a bare title can stand for
_NAMES_AROUND = 200  # on either side of a title, among which its holder is looked for


class People:
    def __init__(
        self, text: str, names: Sequence[Span], rules: LanguageRules, organizations: Organizations
    ) -> None:
        """Index the `names` that the tagger found, which are in order."""
        self._text, self._rules = text, rules
        self._spans_of: dict[str, list[Span]] = {}
        names = [span for name in names if (span := _capitalised_part(text, name))]
        if rules.no_name:
            names = [span for span in names if not rules.no_name.fullmatch(text, *span)]
        for start, end in names:
            self._spans_of.setdefault(tidy(text[start:end]).split(" ")[-1], []).append((start, end))
        # A long debate asks about the same few people thousands of times.
        self._nominative = cache(lambda name: rules.person_name(name, text, self._spans_of))
        self._description = cache(self._words_around)
        self.organization = cache(lambda name: organizations.of_person(self._index.spans_of(name)))
        self._index: MentionIndex = MentionIndex(
            text, [NameMention(span, self._name_at(span)) for span in names]
        )
        self._longer_than = cache(self._index.longer_than)

    def named_in(self, span: Span) -> list[Span]:
        """Return the names that overlap `span`."""
        entries = self._index.entries
        first = bisect_right(entries, span[0], key=lambda entry: entry.span[1])
        return [entry.span for entry in entries[first : count_up_to(entries, span[1] - 1)]]

    def pronoun(self, span: Span) -> str | None:
        """Return "he" or "she" for the name or title at `span`, where the words around it tell."""
        name = self.full_name(span)
        ends = [start for start, _ in self._index.spans_of(name)[:5]] if name else [span[1]]
        for before in (self._text[max(0, end - 60) : end].rstrip() + " " for end in ends):
            if self._rules.nouns.woman.search(before):
                return "she"
            if self._rules.nouns.man.search(before):
                return "he"
        return None

    def full_name(self, span: Span) -> str | None:
        """Return the longest form of the name at `span`, or None if it is no one's name."""
        name = self._name_at(span)
        is_short = " " not in name or name.split(" ")[0].lower() in _PARTICLES
        if is_short and (longer := self._longer_than(name)):
            return nearest(longer, span).name
        # The tagger knew "Manfred", but took "Wolf" for a noun.
        if given := self._index.single_name_before(name):
            return f"{given} {name}"
        return name if self._index.has(name) else None

    def holder(self, title: Span) -> str | None:
        """Return who "die Kanzlerin" is: one named with that title, or else the last one named."""
        rules, place = self._rules, count_up_to(self._index.entries, title[0])
        around = self._index.entries[max(0, place - _NAMES_AROUND) : place + _NAMES_AROUND]
        if beside := [each for each in around if each.span[0] == title[1] + 1]:
            return self.full_name(beside[0].span)
        stems = [rules.title_affixes.sub("", word) for word in folded(self._text[slice(*title)])]
        titled = [e for e in around if all(stem in self._description(e.span) for stem in stems)]
        before = self._text[max(0, title[0] - 40) : title[0]]
        # "Der Minister" takes up a name. "Der ungarische Minister" and "der Sprecher" are new.
        is_bare = " " not in self._text[slice(*title)] and not rules.go_between.search(
            " ".join(stems)
        )
        if not titled and is_bare and rules.definite_article.search(before):
            titled = [each for each in around if 0 < title[0] - each.span[0] < _NEAR]
        if not titled or rules.indefinite_article.search(before):
            return None
        return self.full_name(nearest(titled, title).span)

    def _name_at(self, span: Span) -> str:
        return self._nominative(tidy(self._text[slice(*span)]))

    def _words_around(self, span: Span) -> str:
        """Return the words before a name, and the apposition after it."""
        start, end = span
        before = self._rules.title_words.search(self._text[max(0, start - 80) : start])
        after = re.match(r", [^,.]*", self._text[end : end + 80])
        return " ".join(folded(" ".join(each[0] for each in (before, after) if each)))


def _capitalised_part(text: str, span: Span) -> Span | None:
    """Trim a name to its capitalised words, as the tagger may take in "der Mahrer"."""
    kept = [
        word
        for word in re.compile(r"\S+").finditer(text, *span)
        if not word[0].islower() or word[0] in _PARTICLES
    ]
    return (kept[0].start(), kept[-1].end()) if kept else None
