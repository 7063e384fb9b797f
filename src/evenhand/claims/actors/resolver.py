"""The actors of one article: from a mention to a full name, a kind and an organisation."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand.claims.actors.organizations import Organizations
from evenhand.claims.actors.people import People
from evenhand.claims.actors.spelling import tidy
from evenhand.claims.languages import RULES, Language, guess_language
from evenhand.claims.languages.rules import LanguageRules
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.schema import Kind
from evenhand.claims.sentences import Span


@dataclass(frozen=True)
class Speaker:
    span: Span  # of the name in the heading
    party: str | None


class Turns:
    """Who holds the floor in an interview or a parliamentary record. Other articles have none."""

    def __init__(self, text: str, rules: LanguageRules) -> None:
        self._headings: list[re.Match[str]] = []
        for pattern, fewest in rules.speaker_headings:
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


@dataclass(frozen=True)
class Mention:
    span: Span
    kind: Kind | None


@dataclass(frozen=True)
class Actor:
    name: str
    kind: Kind | None
    organization: str | None
    span: Span


class ActorResolver:
    """Turns the mentions in one article into actors, by the rules of that article's language."""

    def __init__(
        self,
        text: str,
        sentences: Sequence[Span],
        tagger: str | None,
        expected: Sequence[Language] = (),
    ) -> None:
        """Pick the rules. The coder's `expected` languages decide where the text does not."""
        language = guess_language(text, expected)
        self._text, self._sentences, self._rules = text, sentences, RULES[language]
        self._tagger = Masker(Method.MASK_NAME, language, tagger or self._rules.tagger)
        self._turns, self._organizations = (
            Turns(text, self._rules),
            Organizations(text, self._rules),
        )

    @cached_property
    def _people(self) -> People:
        found = self._tagger.spans([self._text[start:end] for start, end in self._sentences])
        names = [
            (offset + start, offset + end)
            for (offset, _), spans in zip(self._sentences, found, strict=True)
            for start, end in spans
        ]
        return People(self._text, sorted(names), self._rules, self._organizations)

    def claimants(self, sentence: Span, mentions: Sequence[Mention]) -> list[Actor]:
        """Return who makes a claim, given the mentions that the actor head points at."""
        start, end = sentence
        speaker = self._turns.speaker_of(sentence)
        # Whoever holds the floor speaks for themselves, unless they report another's claim.
        reports = bool(mentions) and start <= mentions[0].span[0] < end
        if speaker and (not reports or self._rules.first_person.search(self._text, start, end)):
            return [self._speaker(speaker)]
        return sorted(self.actors(mentions), key=lambda actor: actor.span)

    def actors(self, mentions: Sequence[Mention]) -> list[Actor]:
        """Return each actor once, however often it is mentioned."""
        actors: dict[str, Actor] = {}
        for actor in map(self._actor, mentions):
            actors.setdefault(actor.name, actor)
        # "Anna Brandl vom Mieterverein" is one actor.
        affiliations = {actor.organization for actor in actors.values()}
        named = (actor for actor in actors.values() if any(map(str.isalpha, actor.name)))
        return [each for each in named if each.kind == "person" or each.name not in affiliations]

    def _speaker(self, speaker: Speaker) -> Actor:
        name = tidy(self._text[slice(*speaker.span)])
        if " " not in name:
            name = self._people.full_name(speaker.span) or name
        # A paper that interviews someone writes its own name in capitals.
        kind: Kind = "organization" if name.isupper() and " " not in name else "person"
        return Actor(name, kind, speaker.party, speaker.span)

    def _actor(self, mention: Mention) -> Actor:
        span = mention.span
        if mention.kind != "person":
            return Actor(self._organizations.name(span), mention.kind, None, span)
        people = self._people
        name = people.full_name(span) or people.holder(span) or tidy(self._text[slice(*span)])
        return Actor(name, "person", people.organization(name) if name else None, span)
