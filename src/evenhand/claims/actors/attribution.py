"""Who speaks in a sentence of a report: its own source, or the one whose words it goes on with."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from evenhand.claims.actors.layout import Layout, covering
from evenhand.claims.actors.mentions import Candidate, Group, Mention, Mentions
from evenhand.claims.actors.people import People
from evenhand.claims.actors.sources import Clauses, Source

_PRONOUN_REACH = 8  # sentences back to whom a pronoun stands for
_PAUSE = 3  # sentences after which reported speech may still go on
_SPEECH_REACH = 12  # sentences that one speech may go on for
_DEEPEST = 30  # sentences back that one answer may recurse


class Attribution:
    def __init__(self, layout: Layout, people: People) -> None:
        self._layout, self._people, self._rules = layout, people, layout.rules
        self.mentions = Mentions(layout, people)
        self._speakers_of, self._settled = cache(self._speakers), 0
        self.clauses = cache(lambda number: Clauses(layout, number, self.mentions.groups(number)))

    def clauses_with(self, number: int, given: Sequence[Mention]) -> Clauses:
        groups, plain = self.mentions.groups(number, given), self.clauses(number)
        return plain if groups == plain.groups else Clauses(self._layout, number, groups)

    def speakers(self, number: int) -> list[Mention]:
        """Return whose words or position a sentence gives. For the writer's own, it is nobody."""
        while self._settled < number - _DEEPEST:  # each answer may build on those before
            self._settled += 1
            self._speakers_of(self._settled - 1)
        return self._speakers_of(number)

    def named(self, number: int, group: Group) -> list[Mention]:
        """Return a group's mentions, with a pronoun replaced by what it stands for."""
        if pronoun := group[0].pronoun:
            return self._antecedent(number, group[0]) if pronoun != "we" else []
        if len(group) == 1 and self._rules.nouns.anaphor.fullmatch(self._words(group[0])):
            earlier = self._antecedent(number, replace(group[0], pronoun="they"))
            if len(earlier) == 1 and earlier[0].kind == "organization":
                return earlier
        return [each.mention for each in group]

    def _words(self, candidate: Candidate) -> str:
        return self._layout.text[slice(*candidate.mention.span)]

    def own_source(self, number: int) -> Source | None:
        """Return the source that a sentence names, unless that is only part of what is reported."""
        sources = [each for each in self.clauses(number).sources() if each.group[0].pronoun != "we"]
        # In "Die SPD will mehr, sagte Brandl", it is Brandl who speaks.
        return min(sources, key=lambda each: each.side is not None, default=None)

    def is_subjunctive(self, number: int) -> bool:
        mood = self._rules.grammar.subjunctive
        return bool(mood and mood.search(self.clauses(number).frame))

    def is_quotation(self, number: int) -> bool:
        """Tell whether most of a sentence is in quotation marks."""
        frame = self.clauses(number).frame
        return bool(self._layout.quotations_in(number)) and frame.count('"') > 0.6 * len(frame)

    def _speakers(self, number: int) -> list[Mention]:
        if source := self.own_source(number):
            return self.named(number, source.group)
        layout = self._layout
        if (lead_in := layout.lead_ins.get(number)) is not None:
            named = (group for group in self.clauses(lead_in).groups if not group[0].pronoun)
            first = [each.mention for each in next(named, [])]
            return self.speakers(lead_in) or self._subject(lead_in) or first
        if self.is_quotation(number):
            return self._quoted(number)
        if self.is_subjunctive(number):
            # In "Brandl hält dagegen, die Maut sei nötig", the verb may be any.
            return self._introducer(number) or self._last_speaker(number)
        if layout.quotations_in(number):  # a few words of someone's, or just a title
            return self._subject(number, person=True) or (
                self.speakers(number - 1) if number else []
            )
        is_open = number and not layout.opens_line(number)
        goes_on = layout.says(self._rules.grammar.conditional, number) or layout.says(
            self._rules.first_person, number
        )
        return self.speakers(number - 1) if is_open and goes_on else []

    def _introducer(self, number: int) -> list[Mention]:
        """Return a subject that stands outside of the reported words."""
        clauses = self.clauses(number)
        outside = [group for group in clauses.subjects() if not clauses.is_reported(group[0].start)]
        if clauses.is_reported(self._layout.sentences[number][0]):
            outside = [group for group in outside if group[0].mention.kind == "person"]
        people = [group for group in outside if group[0].mention.kind in ("person", None)]
        return next((self.named(number, group) for group in people or outside), [])

    def _quoted(self, number: int) -> list[Mention]:
        """Return the speaker of a quotation, who may be named only at its end."""
        layout = self._layout
        first, last = layout.quotations_in(number)[0], layout.quotations_in(number)[-1]
        if first[0] < layout.sentences[number][0] and number and self.speakers(number - 1):
            return self.speakers(number - 1)
        for later in range(number + 1, min(number + _SPEECH_REACH, len(layout.sentences))):
            if covering(layout.quotations, layout.sentences[later][0]) != last:
                break
            if source := self.own_source(later):
                return self.named(number, source.group)
        return self._last_speaker(number)

    def _last_speaker(self, number: int) -> list[Mention]:
        for earlier in range(number - 1, max(-1, number - 1 - _PAUSE), -1):
            if found := self.speakers(earlier) or self._subject(earlier, earlier < number - 1):
                return found
        return []

    def _subject(self, number: int, person: bool = False) -> list[Mention]:
        groups = self.clauses(number).subjects()
        fitting = (g for g in groups if not person or g[0].mention.kind in ("person", None))
        return next((self.named(number, group) for group in fitting), [])

    def _antecedent(self, number: int, pronoun: Candidate) -> list[Mention]:
        """Look back sentence by sentence: for its speaker, then its subjects, then for anyone."""
        for earlier in range(number, max(-1, number - _PRONOUN_REACH), -1):
            clauses = self.clauses(earlier)
            groups = [g for g in clauses.subjects() if g[0].mention.kind == "person"]
            groups += clauses.groups if pronoun.pronoun == "he" else clauses.subjects()
            choices = [[each.mention for each in group] for group in groups if not group[0].pronoun]
            if earlier < number:
                choices.insert(0, self.speakers(earlier))
            else:  # "Als Brandl kam, sagte sie", but not "Die Regierung irre, sagte sie"
                is_plain = self._is_plain(number)
                choices = [each for each in choices if is_plain and each[0].kind == "person"]
            for choice in choices:
                if choice and choice[0].span[0] < pronoun.start and self._fits(pronoun, choice):
                    return choice
        return []

    def _is_plain(self, number: int) -> bool:
        return not number or not (self.is_subjunctive(number) or self.speakers(number - 1))

    def _fits(self, pronoun: Candidate, mentions: Sequence[Mention]) -> bool:
        is_person = len(mentions) == 1 and mentions[0].kind == "person"
        if not is_person:
            return pronoun.pronoun in self._rules.pronouns_of_bodies
        if pronoun.pronoun == "they":
            return self._rules.capitalises_nouns  # "man"
        return self._people.pronoun(mentions[0].span) in (None, pronoun.pronoun)
