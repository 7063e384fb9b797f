"""The actors of one article: from a mention to a full name, a kind and an organisation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand.claims.actors.organizations import Organizations
from evenhand.claims.actors.people import People
from evenhand.claims.actors.speakers import Speaker, Turns
from evenhand.claims.actors.spelling import tidy
from evenhand.claims.corpora.articles import Kind
from evenhand.claims.methods import Method
from evenhand.claims.text.masker import Masker
from evenhand.claims.text.sentences import Span

_FIRST_PERSON = re.compile(r"\b(?:I|(?i:we|our|my|ich|wir|uns|(?:unser|mein)e?[mnrs]?))\b")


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


class Cast:
    def __init__(self, text: str, sentences: Sequence[Span], masker: Masker) -> None:
        self._text, self._sentences, self._language = text, sentences, masker.language
        self._tagger = Masker(Method.MASK_NAME, masker.language, masker.tagger)
        self._turns, self._organizations = Turns(text), Organizations(text, masker.language)

    @cached_property
    def _people(self) -> People:
        found = self._tagger.spans([self._text[start:end] for start, end in self._sentences])
        names = [
            (offset + start, offset + end)
            for (offset, _), spans in zip(self._sentences, found, strict=True)
            for start, end in spans
        ]
        return People(self._text, sorted(names), self._language, self._organizations)

    def claimants(self, sentence: Span, mentions: Sequence[Mention]) -> list[Actor]:
        """Who makes a claim, given the mentions that the actor head points at."""
        start, end = sentence
        speaker = self._turns.speaker_of(sentence)
        # Whoever holds the floor speaks for themselves, unless they report another's claim.
        reports = bool(mentions) and start <= mentions[0].span[0] < end
        if speaker and (not reports or _FIRST_PERSON.search(self._text, start, end)):
            return [self._speaker(speaker)]
        return sorted(self.actors(mentions), key=lambda actor: actor.span)

    def actors(self, mentions: Sequence[Mention]) -> list[Actor]:
        """Each actor once, however often it is mentioned."""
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
