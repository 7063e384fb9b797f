"""The words in a sentence that could name an actor, and the lists that they form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from evenhand.claims.actors.layout import Layout, covering, overlap
from evenhand.claims.actors.people import People
from evenhand.claims.languages.rules import CAPITAL
from evenhand.claims.schema import Kind
from evenhand.claims.sentences import Span

LONGEST_SENTENCE = 3000  # characters; what is longer is a table
_MOST = 40  # candidates in one sentence

_BRACKETS = re.compile(r"\([^()]{1,80}\)")
_NAME = rf"{CAPITAL}[\w-]*\w(?: {CAPITAL}[\w-]*\w)?"
_NAME_AFTER, _NAME_BEFORE = re.compile(_NAME), re.compile(rf"(?<![\w-]){_NAME}$")
_INSIDE_ONE_NAME = re.compile(
    r"-,? | (?:für|gegen|for|of|on|&|du|des|de la|pour) | de l['’]|^\w+ e\."
)
_COMPOUND = re.compile(r"(?:['’]s)? (?:(?:press|media|policy|military|deputy|senior) )?")
_LOWER_CASE_WORD = re.compile(r"\b([a-zäöüß]+) (?:d(?:er|ie|as) |eine? )?$")


@dataclass(frozen=True)
class Mention:
    span: Span
    kind: Kind | None


@dataclass(frozen=True)
class Candidate:
    """A mention, with the titles before it."""

    mention: Mention
    start: int
    pronoun: str | None = None  # he, she, they or we
    is_title: bool = False

    @property
    def end(self) -> int:
        return self.mention.span[1]


Group = Sequence[Candidate]  # those who are named together


class Mentions:
    def __init__(self, layout: Layout, people: People) -> None:
        self._layout, self._people = layout, people
        self._text, self._rules, self._nouns = layout.text, layout.rules, layout.rules.nouns
        # A sentence is read twice: with the mentions that a coder gives, and without.
        self._matches = cache(lambda pattern, *span: list(pattern.finditer(layout.text, *span)))

    def groups(self, number: int, given: Sequence[Mention] = ()) -> list[Group]:
        """Return a sentence's candidates outside quotations. The `given` ones are among them."""
        start, end = self._layout.sentences[number]
        end = min(end, start + LONGEST_SENTENCE)
        asides = [each.span() for each in _BRACKETS.finditer(self._text, start, end)]
        asides += self._layout.quotations_in(number)
        own = [Candidate(m, m.span[0]) for m in given if start <= m.span[0] < end]
        found: list[Candidate] = []
        for each in islice(self._candidates(start, end, own), 5 * _MOST):
            taken = [*asides, *(other.mention.span for other in found)]
            if not any(overlap(each.mention.span, span) for span in taken):
                found.append(each)
        named = self._with_titles(sorted(found, key=lambda each: each.start)[:_MOST])
        return list(self._lists(named, (start, end)))

    def parts(self, mention: Mention) -> list[Mention]:
        """Return each of "SPD, Grüne und Linke", or else the mention as it is."""
        start, end = mention.span
        links = list(self._nouns.conjunction.finditer(self._text, start, end))
        if not links or _INSIDE_ONE_NAME.search(self._text, start, end):
            return [mention]
        edges = [start, *(edge for link in links for edge in link.span()), end]
        spans = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]
        known = (self._nouns.party, self._nouns.organization, self._nouns.group)
        is_list = any(p.fullmatch(self._text, *span) for p in known for span in spans) or (
            all(self._people.named_in(span) for span in spans)
        )
        if not self._rules.capitalises_nouns:  # where any word with a capital passes for a name
            is_list = is_list and all(map(self._stands_alone, spans))
        is_apposition = mention.kind == "person" and not links[-1]["last"]
        if is_apposition or not is_list or any(self._text[a].islower() for a, _ in spans):
            return [mention]
        return [Mention(span, mention.kind) for span in spans]

    def _stands_alone(self, span: Span) -> bool:
        """Tell "Greece" and "Oxfam" from the "House Oversight" of a committee's name."""
        name = self._text[slice(*span)]
        is_known = self._rules.is_place(name) or self._people.named_in(span)
        last = name.rpartition(" ")[2]
        return bool(
            is_known
            or last == name
            or self._rules.is_body(last)
            or name.lower() in self._rules.parties
        )

    def is_aside(self, mention: Mention) -> bool:
        """Tell whether it stands in a note of applause, or in the brackets after a name."""
        start = mention.span[0]
        opened = self._text.rfind(" (", max(0, start - 40), start)
        is_open = opened > 0 and ")" not in self._text[opened:start]
        after_name = is_open and self._people.named_in((opened - 1, opened))
        return bool(after_name or covering(self._layout.notes, start))

    def _candidates(self, start: int, end: int, given: list[Candidate]) -> Iterator[Candidate]:
        """Yield them from the surest down, since of two that overlap the first is kept."""
        text, nouns = self._text, self._nouns
        people = self._people.named_in((start, end))
        for party in self._matches(nouns.party, start, end):
            # "Union" is a party, but "Europäische Union" is not.
            longer = nouns.organization.finditer(text, max(start, party.start() - 30), party.end())
            if all(each.start() >= party.start() or each.end() < party.end() for each in longer):
                yield Candidate(Mention(party.span(), "organization"), party.start())
        for span in people:
            yield Candidate(Mention(span, "person"), span[0])
        yield from (each for each in given if each.mention.kind != "person")
        titles = [
            Candidate(Mention(each.span(), "person"), each.start(), is_title=True)
            for each in self._matches(nouns.title, start, end)
        ]
        bodies = [
            self._organization(each) for each in self._matches(nouns.organization, start, end)
        ]
        # "Der Bundesrat" is a body, unless a name follows.
        yield from (t for t in titles if not any(b.start == t.start for b in bodies))
        named = (each for each in bodies if not nouns.group.fullmatch(text, *each.mention.span))
        yield from (each for each in named if not self._is_title(each))
        yield from titles
        for group in self._matches(nouns.group, start, end):
            yield Candidate(Mention(group.span(), "group"), group.start())
        yield from given
        for word in self._matches(nouns.pronoun, start, end):
            yield Candidate(Mention(word.span(), None), word.start(), word.lastgroup)

    def _is_title(self, body: Candidate) -> bool:
        """Tell "the Prime Minister" from an organisation, which has capitals too."""
        titles = self._nouns.title.finditer(self._text, *body.mention.span)
        return not self._rules.capitalises_nouns and any(t.end() == body.end for t in titles)

    def _organization(self, found: re.Match[str]) -> Candidate:
        start, end = found.span()
        if found.groupdict().get("tail"):
            # In "Deshalb lehnt der Verband Steuern ab", the next noun is no part of the name.
            word = _LOWER_CASE_WORD.search(self._text, max(0, start - 30), start)
            follows_verb = word and not self._rules.is_function_word(word[1])
            is_repeated = self._text.count(found[0], max(0, start - 5000), end + 5000) > 1
            ends_clause = self._text[end : end + 1] in ".," and self._follows_comma(word)
            if self._people.named_in(found.span("tail")) or (
                follows_verb and not (is_repeated or ends_clause)
            ):
                end = found.start("tail")
        return Candidate(Mention((start, end), "organization"), start)

    def _follows_comma(self, word: re.Match[str] | None) -> bool:
        return bool(word and self._text.endswith(", ", 0, word.start()))

    def _with_titles(self, found: list[Candidate]) -> list[Candidate]:
        """Join "der Chef des Verbands, Jonas Weidner" into one candidate."""
        joined: list[Candidate] = []
        for each in found:
            while back := self._introduced_by(joined, each):
                start, (_, end), kind = joined[-back].start, each.mention.span, each.mention.kind
                # "Saudi officials" is one name, but a person's titles are no part of theirs.
                mention = each.mention if kind == "person" else Mention((start, end), kind)
                each = replace(each, start=start, mention=mention)
                del joined[-back:]
            joined.append(each)
        return joined

    def _introduced_by(self, before: list[Candidate], last: Candidate) -> int:
        """Return how many candidates belong to the phrase that ends in `last`."""
        if last.mention.kind != "person":
            is_compound = before and _COMPOUND.fullmatch(self._text, before[-1].end, last.start)
            is_noun = not (last.pronoun or self._rules.capitalises_nouns)
            return int(bool(is_compound and is_noun and not before[-1].pronoun))
        backs = range(min(len(before), 4), 0, -1)
        return next((back for back in backs if self._introduces(before[-back], last)), 0)

    def _introduces(self, first: Candidate, person: Candidate) -> bool:
        between = self._text[first.end : person.start]
        if first.pronoun or (first.mention.kind == "person" and not first.is_title):
            return False
        if _COMPOUND.fullmatch(between):
            return True
        is_office = first.is_title and not person.is_title
        return is_office and bool(self._nouns.title_to_name.fullmatch(between))

    def _lists(self, found: list[Candidate], sentence: Span) -> Iterator[Group]:
        floor = sentence[0]
        while found:
            group = self._list_from(found, floor, sentence)
            floor = group[-1].end
            found = [each for each in found if each.start >= floor]
            yield group

    def _list_from(self, found: list[Candidate], floor: int, sentence: Span) -> Group:
        """Return the list that the first candidate belongs to. It must close with an "and"."""
        text, first = self._text, found[0]
        group, size = [*self._unknown_before(first, floor, sentence[0]), first], 0
        if len(group) > 1 and (link := self._nouns.conjunction.match(text, group[-2].end)):
            size = len(group) if link["last"] else 0
        while link := self._nouns.conjunction.match(text, group[-1].end, sentence[1]):
            following = next((c for c in found if link.start() < c.start <= link.end()), None)
            name = _NAME_AFTER.match(text, link.end(), sentence[1])
            is_unknown = name and not any(overlap(name.span(), c.mention.span) for c in found)
            if name and is_unknown and not following and first.mention.kind == "organization":
                following = Candidate(Mention(name.span(), "organization"), name.start())
            if not following or following.pronoun or first.pronoun or (size and not link["last"]):
                break
            group.append(following)
            size = len(group) if link["last"] else size
        if not size or self._spans_two_clauses(group[:size], sentence):
            return [first]
        return group[:size]

    def _unknown_before(self, first: Candidate, floor: int, opening: int) -> list[Candidate]:
        """Return "Klimaweg" in "Klimaweg und SPD", if the list begins where a subject does."""
        if first.mention.kind != "organization":
            return []
        text, at = self._text, first.start
        before: list[Candidate] = []
        links = {m.end(): m.start() for m in self._nouns.conjunction.finditer(text, floor, at)}
        while at in links and (name := _NAME_BEFORE.search(text, floor, links[at])):
            at = name.start()
            if self._rules.is_function_word((word := name[0].split()[0]).lower()):
                at += len(word) + 1
            if at >= name.end():
                return []
            before.insert(0, Candidate(Mention((at, name.end()), "organization"), at))
        is_list = before and self._nouns.list_opening.search(text[opening:at])
        # An English sentence opens with a capital and a comma all the time.
        return before if is_list and self._rules.capitalises_nouns else []

    def _spans_two_clauses(self, group: Group, sentence: Span) -> bool:
        """Tell whether it is as in "Dagegen ist die FDP, SPD und Grüne sind dafür"."""
        grammar, text = self._rules.grammar, self._text
        before = grammar.boundary.split(text[sentence[0] : group[0].start])[-1]
        after = text[group[-1].end : sentence[1]].lstrip()
        verbs = (grammar.saying, grammar.supporting, grammar.opposing, grammar.siding)
        follows = any(verb.match(after) for verb in verbs)
        is_complete = any(verb.search(before) for verb in verbs) or grammar.pro.search(before)
        is_reported = not self._rules.capitalises_nouns and grammar.saying.search(before)
        return bool(follows and is_complete and not is_reported and len(after.split()) > 1)
