"""Whom a sentence names as its source, and on which side: "sagte X", "laut X", "X lehnt ab"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evenhand.claims.actors.layout import Layout
from evenhand.claims.actors.mentions import LONGEST_SENTENCE, Group
from evenhand.claims.languages.rules import ACTOR, Grammar
from evenhand.claims.schema import Polarity
from evenhand.claims.sentences import Span

_BRACKETS = re.compile(r"\([^()]{1,80}\)")
_QUOTED = re.compile(r' *: *"')
_REACH = 120  # characters before a name in which its preposition may stand


@dataclass(frozen=True)
class Source:
    group: Group
    side: Polarity | None = None
    is_contrary: bool = False  # it has no side but that opposite to the others'


def opposite(side: Polarity) -> Polarity:
    return -1 if side == 1 else 1


def side_of(clause: str, grammar: Grammar) -> Polarity | None:
    """Return the side that a clause's own verb takes, if it takes one plainly."""
    against, favours = grammar.opposing.search(clause), grammar.supporting.search(clause)
    if not (against or favours) and (grammar.siding.search(clause) or _has_no_verb(clause)):
        against, favours = grammar.contra.search(clause), grammar.pro.search(clause)
    if not (against or favours):
        return None
    side: Polarity = -1 if against and (not favours or against.start() <= favours.start()) else 1
    return opposite(side) if grammar.negation.search(clause) else side


def _has_no_verb(clause: str) -> bool:
    """Tell whether it is as short as "die FDP dagegen"."""
    return ACTOR in clause and len(re.findall(r"\w+", clause)) <= 3


class Clauses:
    """A sentence with its quotations, brackets and names blanked out, so that its frame shows."""

    def __init__(self, layout: Layout, number: int, groups: Sequence[Group]) -> None:
        start, end = layout.sentences[number]
        self._grammar, self._offset, self.groups = layout.rules.grammar, start, groups
        self._text = layout.text
        frame = list(layout.text[start : min(end, start + LONGEST_SENTENCE)])
        blanks = [(each.span(), " ") for each in _BRACKETS.finditer("".join(frame))]
        asides = self._grammar.aside.finditer("".join(frame)) if self._grammar.aside else ()
        blanks += [(each.span(), " ") for each in asides]
        blanks += [((a - start, b - start), '"') for a, b in layout.quotations_in(number)]
        blanks += [(self._span(group), ACTOR) for group in groups]
        for (first, last), blank in blanks:
            first, last = max(0, first), min(last, len(frame))
            frame[first:last] = blank * (last - first)
        self.frame = re.sub(r"\s", " ", "".join(frame))
        cuts = [edge for cut in self._grammar.boundary.finditer(self.frame) for edge in cut.span()]
        edges = [0, *cuts, len(self.frame)]
        spans = zip(edges[::2], edges[1::2], strict=True)
        self._clauses = [span for span in spans if self.frame[slice(*span)].strip(" .!?")]

    def sources(self) -> list[Source]:
        """Return the sentence's sources. One that takes a side is there once for each."""
        return self._sources

    @cached_property
    def _sources(self) -> list[Source]:
        found = [*self._by_preposition(), *self._by_verb()]
        sides = [each.side for each in found if each.side]
        if sides:
            found = [replace(s, side=opposite(sides[0])) if s.is_contrary else s for s in found]
        return [each for each in found if each.side or not each.is_contrary]

    def subjects(self) -> list[Group]:
        return [group for group in self.groups if not self._is_oblique(group)]

    def tells_what_to_do(self) -> bool:
        return bool(self._grammar.obligation.search(self.frame))

    def is_reported(self, offset: int) -> bool:
        """Tell whether the clause around an offset in the article is in the subjunctive."""
        mood, at = self._grammar.subjunctive, offset - self._offset
        own = (span for span in self._clauses if span[0] <= at < span[1])
        return bool(mood and any(mood.search(self.frame, *span) for span in own))

    def is_oblique_at(self, offset: int) -> bool:
        own = (group for group in self.groups if group[0].start <= offset < group[-1].end)
        return any(map(self._is_oblique, own))

    def has_speech(self) -> bool:
        """Tell whether someone's words are given, with whatever verb."""
        signs = (self._grammar.subjunctive, self._grammar.saying)
        return '"' in self.frame or any(each and each.search(self.frame) for each in signs)

    def _span(self, group: Group) -> Span:
        return group[0].start - self._offset, group[-1].end - self._offset

    def _before(self, group: Group) -> str:
        start = self._span(group)[0]
        return self.frame[max(0, start - _REACH) : start]

    def _is_oblique(self, group: Group) -> bool:
        return not group[0].pronoun and bool(self._grammar.oblique.search(self._before(group)))

    def _by_preposition(self) -> Iterator[Source]:
        for group in self.groups:
            if found := self._grammar.before_source.search(self._before(group)):
                side: Polarity | None = 1 if found["pro"] else -1 if found["contra"] else None
                yield Source(group, side, bool(found["unlike"]))
            elif self._is_marked_after(group):
                yield Source(group)

    def _is_marked_after(self, group: Group) -> bool:
        """Tell whether "zufolge" follows, or a colon and a quotation."""
        after, end = self._grammar.after_source, self._span(group)[1]
        is_quoted = _QUOTED.match(self.frame, end) and not self._is_oblique(group)
        return bool(is_quoted or (after and after.match(self.frame, end)))

    def _by_verb(self) -> Iterator[Source]:
        grammar = self._grammar
        for place, (start, end) in enumerate(self._clauses):
            clause = self.frame[start:end]
            inside = [group for group in self.groups if start <= self._span(group)[0] < end]
            side = side_of(clause, grammar)
            patterns = [grammar.saying, grammar.supporting, grammar.opposing]
            patterns += [grammar.siding] if side else []
            verbs = [verb.span() for each in patterns if (verb := each.search(clause))]
            if inside and grammar.denial.fullmatch(clause):
                yield Source(inside[0], is_contrary=True)
            elif not verbs:
                yield from (Source(g, side) for g in inside[:1] if side and not self._is_oblique(g))
            elif not grammar.obligation.search(clause, 0, min(verbs)[0]):
                first, last = min(verbs)
                if subject := self._subject(place, (start + first, start + last), inside):
                    yield Source(subject, side)

    def _subject(self, place: int, verb: Span, inside: Sequence[Group]) -> Group | None:
        grammar = self._grammar
        before = [group for group in inside if self._span(group)[0] < verb[0]]
        plain = [group for group in inside if not self._is_oblique(group)]
        plain = [g for g in plain if not grammar.before_source.search(self._before(g))]
        opens = not self.frame[self._clauses[place][0] : verb[0]].strip()
        follows = None
        if opens or grammar.subject_may_follow:
            near = grammar.before_subject.fullmatch
            follows = next((g for g in plain if near(self.frame, verb[1], self._span(g)[0])), None)
        first = next((group for group in before if group in plain), None)
        # "Den Plan der Regierung" and "Die Abgabe" may be objects, but a pronoun is not.
        if first and not (follows and follows[0].pronoun in ("we", "he")):
            return first
        if opens and (described := self._described(place, 0) or self._described(place, 1)):
            return described
        if follows:
            return follows
        if opens:
            return self._described(place, 2)
        if grammar.subject_may_follow and not any(g[0].mention.kind == "person" for g in before):
            later = (group for group in plain if group[0].mention.kind == "person")
            if person := next(later, None):
                return person
        return next((g for g in before if grammar.owner.search(self._before(g))), None)

    def _described(self, place: int, asides: int) -> Group | None:
        """Return the X of "X, who chairs it, said", with so many `asides` between."""
        if place <= asides:
            return None
        start, end = self._clauses[place - asides - 1]
        inside = [group for group in self.groups if start <= self._span(group)[0] < end]
        if not inside or '"' in self.frame[end : self._clauses[place][0]]:
            return None
        first, last = self._span(inside[0])[0], self._span(inside[-1])[1]
        opening = self.frame[start:first].strip()
        is_all = self._grammar.before_subject.fullmatch(f"{opening[:1].lower()}{opening[1:]} ")
        is_set_off = asides or "," in self._text[inside[0][0].start : inside[0][-1].end]
        return inside[0] if is_all and is_set_off and not self.frame[last:end].strip() else None
