"""The actors of one article: who stands behind a sentence, by what name, and for whom."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from evenhand.claims.actors.attribution import Attribution
from evenhand.claims.actors.floor import Floor, Header, Speaker
from evenhand.claims.actors.layout import Layout, covering, overlap, unwrapped
from evenhand.claims.actors.mentions import Group, Mention
from evenhand.claims.actors.organizations import Organizations
from evenhand.claims.actors.people import People
from evenhand.claims.actors.sources import Clauses, Source, opposite, side_of
from evenhand.claims.actors.spelling import tidy
from evenhand.claims.languages import RULES, Language, guess_language
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.schema import Kind, Polarity
from evenhand.claims.sentences import LIST_MARK, Span

__all__ = ["Actor", "ActorResolver", "Claimant", "Header", "Mention"]


@dataclass(frozen=True)
class Actor:
    name: str
    kind: Kind | None
    organization: str | None
    span: Span | None  # none for an author whom the text does not name


@dataclass(frozen=True)
class Claimant:
    actor: Actor | None
    side: Polarity | None = None  # where the wording leaves no doubt


class ActorResolver:
    """Finds the actors in one article, by the rules of that article's language."""

    def __init__(
        self,
        text: str,
        sentences: Sequence[Span],
        tagger: str | None,
        expected: Sequence[Language] = (),
        header: Header | None = None,
    ) -> None:
        """Pick the rules. The coder's `expected` languages decide where the text does not."""
        language = guess_language(text, expected)
        self.is_foreign = bool(expected) and language not in expected
        self._as_written, text = text, unwrapped(text, sentences)
        self._text, self._rules, self._header = text, RULES[language], header or Header()
        self.layout = Layout(text, sentences, self._rules)
        tagger = tagger if tagger and not self.is_foreign else self._rules.tagger
        self._tagger = Masker(Method.MASK_NAME, language, tagger)
        self._organizations = Organizations(text, self._rules)
        self._speaker = cache(self._speaker_as_actor)

    @cached_property
    def _people(self) -> People:
        sentences = self.layout.sentences
        found = self._tagger.spans([self._as_written[start:end] for start, end in sentences])
        names = sorted(
            (offset + start, offset + end)
            for (offset, _), spans in zip(sentences, found, strict=True)
            for start, end in spans
        )
        return People(self._text, names, self._rules, self._organizations)

    @cached_property
    def _floor(self) -> Floor:
        return Floor(self.layout, self._people, self._header)

    @cached_property
    def _attribution(self) -> Attribution:
        return Attribution(self.layout, self._people)

    def claimants(
        self, number: int, pointed: Sequence[Mention] = (), is_claim: bool = True
    ) -> list[Claimant]:
        """Return who stands behind a sentence. The list is empty if it can hold no statement.

        Args:
            number: The sentence.
            pointed: The mentions that the actor head points at, the surest first.
            is_claim: Whether the detector takes it for a claim. The head has seen no other
                sentences, and finds an actor in nearly any.
        """
        if self.layout.is_note(number) or self._floor.is_heading(number):
            return []
        pointed = [] if self.is_foreign else self._usable(pointed)
        clauses = self._attribution.clauses_with(number, pointed)
        if camps := self._camps(number, clauses.sources()):
            return camps
        lead_in = self.layout.lead_ins.get(number)
        if lead_in is not None and not self._attribution.own_source(number):
            # The points under a headline are sentences like any other.
            has_own = any(overlap(each.span, self.layout.sentences[number]) for each in pointed)
            if self.layout.announces_demands(lead_in) or not has_own:
                return self._in_list(number, lead_in, pointed)
        if (
            self._floor.introduces_guest(number)
            and not clauses.sources()
            and not clauses.has_speech()
        ):
            return []
        speaker, is_question = self._floor.holder(number), self._floor.is_question(number)
        if speaker or is_question:
            mentions = self._reported(number, clauses, pointed, is_claim and not is_question)
        else:
            mentions = self._in_report(number, clauses, pointed, is_claim)
        if mentions is None:
            sides = (s.side for s in clauses.sources() if s.group[0].pronoun == "we")
            return [Claimant(self._speaker(speaker), next(sides, None))] if speaker else []
        side = self._side(mentions, clauses)
        return [Claimant(actor, side) for actor in self.actors(mentions)] or [Claimant(None)]

    def named(self, number: int, mention: Mention) -> list[Actor]:
        """Return whom a coder means by a mention. Only a list or a heading changes its choice."""
        speaker = self._floor.holder(number)
        if speaker and not overlap(mention.span, self.layout.sentences[number]):
            return [self._speaker(speaker)]
        return self.actors(self._attribution.mentions.parts(mention))

    def actors(self, mentions: Iterable[Mention]) -> list[Actor]:
        """Return each actor once, in the order of the text."""
        actors: dict[str, Actor] = {}
        for actor in map(self._actor, mentions):
            actors.setdefault(actor.name, actor)
        # "Anna Brandl vom Mieterverein" is one actor.
        employers = {actor.organization for actor in actors.values() if actor.kind == "person"}
        named = (actor for actor in actors.values() if any(map(str.isalpha, actor.name)))
        kept = (each for each in named if each.kind == "person" or each.name not in employers)
        return sorted(kept, key=lambda actor: actor.span or (0, 0))

    def _usable(self, pointed: Sequence[Mention]) -> list[Mention]:
        mentions = self._attribution.mentions
        return [part for m in pointed if not mentions.is_aside(m) for part in mentions.parts(m)]

    def _camps(self, number: int, sources: Sequence[Source]) -> list[Claimant]:
        """Return everyone with their own side, if the sentence gives the sides of several."""
        sided = [each for each in sources if each.side]
        is_reported = len(sided) < len(sources) and self._attribution.is_subjunctive(number)
        if len(sided) < 2 or is_reported:
            return []
        found: dict[str, Claimant] = {}
        camps = 0
        for source in sorted(sided, key=lambda each: each.group[0].start):
            new = [each for each in self._of_group(number, source.group) if each.name not in found]
            found |= {each.name: Claimant(each, source.side) for each in new}
            camps += bool(new)
        return list(found.values()) if camps > 1 else []

    def _of_group(self, number: int, group: Group) -> list[Actor]:
        if group[0].pronoun == "we" and (speaker := self._floor.holder(number)):
            return [self._speaker(speaker)]
        return self.actors(self._attribution.named(number, group))

    def _in_list(self, number: int, lead_in: int, pointed: Sequence[Mention]) -> list[Claimant]:
        """Return the claimants of an item, who are those of the sentence that leads to the list."""
        grammar, (start, end) = self._rules.grammar, self.layout.sentences[number]
        start = mark.end() if (mark := LIST_MARK.match(self._text, start, end)) else start
        # In "lehnt das Gesetz ab und fordert:", the last verb governs the list.
        parts = self._rules.nouns.conjunction.split(self._attribution.clauses(lead_in).frame)
        side = next(filter(None, (side_of(part or "", grammar) for part in reversed(parts))), None)
        first = next(iter(self._attribution.clauses(number).groups), None)
        # "SPD: höhere Löhne"
        label = first and first[0].start <= start + 4 and self._text.startswith(": ", first[-1].end)
        start = first[-1].end + 2 if first and label else start
        is_negative = grammar.refusal.match(self._text, start, end)
        if is_negative or side or self.layout.only_announces(lead_in):
            side = opposite(side or 1) if is_negative else side or 1
        if self._text[end - 1] == "." and not is_negative and side == 1:
            side = None  # a whole sentence, which the polarity head can read
        if first and label:
            actors = self._of_group(number, first)
        else:
            before = [each for each in pointed if each.span[1] <= self.layout.sentences[lead_in][1]]
            found = self.claimants(lead_in, before or self._attribution.speakers(number))
            speaker = self._floor.holder(number)
            actors = [each.actor for each in found if each.actor]
            actors = actors or ([self._speaker(speaker)] if speaker else [])
        return [Claimant(actor, side) for actor in actors] or [Claimant(None, side)]

    def _reported(
        self, number: int, clauses: Clauses, pointed: Sequence[Mention], is_claim: bool
    ) -> Sequence[Mention] | None:
        """Return whose claim the one who holds the floor reports, or None if it is their own."""
        attribution, sources = self._attribution, clauses.sources()
        if any(source.group[0].pronoun == "we" for source in sources):
            return None
        if sources:
            return attribution.named(number, sources[0].group)
        if self.layout.says(self._rules.first_person, number):
            return None
        if attribution.is_subjunctive(number) and (speakers := attribution.speakers(number)):
            return speakers
        own = self._local(clauses.subjects(), pointed[:1])
        is_done = self.layout.says(self._rules.grammar.deed, number)
        return own if is_claim and own and is_done and not clauses.tells_what_to_do() else None

    def _in_report(
        self, number: int, clauses: Clauses, pointed: Sequence[Mention], is_claim: bool
    ) -> Sequence[Mention]:
        """Return who speaks in a news report, by the head where it is reliable, else by rule."""
        attribution, sentence = self._attribution, self.layout.sentences[number]
        local = [each for each in pointed if overlap(each.span, sentence)]
        if not local:
            is_speech = is_claim or attribution.is_subjunctive(number)
            return attribution.speakers(number) or (pointed if is_speech else [])
        sources = clauses.sources()
        if agreed := self._local([each.group for each in sources], local):
            # Beside one who takes a side there may be more, but not beside one who is quoted.
            is_alone = not is_claim or not all(each.side for each in sources)
            return agreed if is_alone else [*agreed, *self._with_their_lists(clauses, local)]
        by_rule, source = attribution.speakers(number), attribution.own_source(number)
        # The head takes "der Bundesrat" in "Der Bundesrat müsse handeln" for the speaker.
        first = local[0]
        is_quoted = covering(self.layout.quotations, first.span[0])
        if by_rule and (is_quoted or clauses.is_reported(first.span[0])):
            return by_rule
        if source and by_rule and (not is_claim or clauses.is_oblique_at(first.span[0])):
            return by_rule
        is_subject = self._local(attribution.clauses(number).subjects(), [first])
        if is_claim or clauses.has_speech() or (is_subject and first.kind == "person"):
            return self._with_their_lists(clauses, local)
        return by_rule

    def _with_their_lists(self, clauses: Clauses, mentions: Sequence[Mention]) -> list[Mention]:
        lists = [group for group in clauses.groups if len(group) > 1]
        return [each for m in mentions for each in self._local(lists, [m]) or [m]]

    def _local(self, groups: Sequence[Group], pointed: Sequence[Mention]) -> list[Mention]:
        """Return all who are named together with one that the head points at."""
        return [
            each.mention
            for group in groups
            if not group[0].pronoun
            and any(overlap((group[0].start, group[-1].end), m.span) for m in pointed)
            for each in group
        ]

    def _side(self, mentions: Sequence[Mention], clauses: Clauses) -> Polarity | None:
        own = [s for s in clauses.sources() if s.side and s.group[0].mention in mentions]
        return own[0].side if len({each.side for each in own}) == 1 else None

    def _speaker_as_actor(self, speaker: Speaker) -> Actor:
        rules, people, is_in_text = self._rules, self._people, speaker.heading is self._text
        around = self._organizations if is_in_text else Organizations(speaker.heading, rules)
        name = tidy(speaker.name)
        span = speaker.span if is_in_text else None
        if not span and (at := self._text.find(name)) >= 0:
            span = at, at + len(name)
        if rules.is_body(name):
            name = around.name(speaker.span)
            return Actor(name, "organization", name, span)
        if is_in_text and " " not in name:
            name = people.full_name(speaker.span) or name
        organization = (
            around.of_speaker(speaker.span)
            or people.organization(name)
            or (self._organizations.of_author(name) if speaker == self._floor.author else None)
        )
        return Actor(name, "person", organization, span)

    def _actor(self, mention: Mention) -> Actor:
        span, people = mention.span, self._people
        words = tidy(self._text[slice(*span)])
        is_party = words.lower() in self._rules.parties
        # The head may take "die Ministerin" for a body.
        is_title = self._rules.nouns.title.fullmatch(words) and not self._rules.is_body(words)
        is_person = mention.kind == "person" or (is_title and people.holder(span))
        if not is_person or (is_party and not people.named_in(span)):
            name, kind = self._organizations.name(span), mention.kind
            if is_party or (kind == "group" and self._rules.is_body(name)):
                kind = "organization"
            return Actor(name, kind, name if kind == "organization" else None, span)
        if full_name := people.full_name(span) or people.holder(span):
            return Actor(full_name, "person", people.organization(full_name), span)
        employer = (
            self._organizations.of_title(span) if self._rules.nouns.title.search(words) else None
        )
        if employer and self._rules.go_between.search(words):
            return Actor(employer, "organization", employer, span)  # "ein Sprecher des Verbands"
        return Actor(words, "person", employer or self._organizations.of_person([span]), span)
