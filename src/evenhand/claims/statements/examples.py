"""What coded claims can teach the statement heads."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evenhand.claims.actors.cast import Mention
from evenhand.claims.actors.speakers import Turns
from evenhand.claims.corpora.articles import Claim, Polarity
from evenhand.claims.corpora.reference import CodedArticle
from evenhand.claims.statements.passages import Neighbour, Passage, neighbourhood, own_sentences
from evenhand.claims.statements.pointer import PointerExample
from evenhand.claims.statements.polarity import PolarityExample, Stance
from evenhand.claims.statements.words import Words
from evenhand.claims.text.sentences import Span


@dataclass(frozen=True)
class ActorLesson:
    neighbours: list[Neighbour]
    mentions: list[Mention]  # none: the actor is named out of reach


@dataclass(frozen=True)
class PolarityLesson:
    neighbours: list[Neighbour]
    actor: Span | None
    polarity: Polarity


def actor_lessons(articles: Sequence[CodedArticle]) -> list[ActorLesson]:
    lessons = []
    for article in articles:
        is_transcript = bool(Turns(article.text))
        for neighbours, claims in _claims_by_place(article):
            located = {_locate(claim, neighbours): claim.actor_kind for claim in claims}
            mentions = [Mention(span, kind) for span, kind in located.items() if span]
            # A speaker's heading is found by rule, and says nothing about running text.
            if mentions and not is_transcript:
                lessons.append(ActorLesson(neighbours, mentions))
    return lessons


def polarity_lessons(articles: Sequence[CodedArticle]) -> list[PolarityLesson]:
    lessons = []
    for article in articles:
        for neighbours, claims in _claims_by_place(article):
            own = own_sentences(neighbours)
            stances = {(_locate(each, own), each.polarity): None for each in claims}
            lessons += [PolarityLesson(own, actor, side) for actor, side in stances if side]
    return lessons


def pointer_examples(
    lessons: Sequence[ActorLesson], words: Mapping[str, Words]
) -> list[PointerExample]:
    examples = []
    for lesson in lessons:
        passage = Passage(lesson.neighbours, words)
        examples.append((passage, [m for m in lesson.mentions if passage.words_in(m.span)]))
    return examples


def polarity_examples(
    lessons: Sequence[PolarityLesson], words: Mapping[str, Words]
) -> list[PolarityExample]:
    sizes = Counter(lesson.polarity for lesson in lessons)
    return [
        PolarityExample(
            Stance(Passage(lesson.neighbours, words), lesson.actor),
            lesson.polarity,
            len(lessons) / (2 * sizes[lesson.polarity]),
        )
        for lesson in lessons
    ]


def _claims_by_place(article: CodedArticle) -> Iterator[tuple[list[Neighbour], list[Claim]]]:
    places: dict[tuple[int, int], list[Claim]] = {}
    for claim, indices in zip(article.claims, article.sentences_of_claims, strict=True):
        if len(indices):
            places.setdefault((int(indices[0]), int(indices[-1])), []).append(claim)
    for (first, last), claims in places.items():
        yield neighbourhood(article.text, article.sentences, first, last), claims


def _locate(claim: Claim, neighbours: Sequence[Neighbour]) -> Span | None:
    """Most tools store who spoke but not where: then the nearest mention of the name stands in."""
    if claim.actor_span or not claim.actor:
        return claim.actor_span
    name = re.escape(claim.actor)
    if claim.actor_kind == "person":
        name += "|" + re.escape(claim.actor.split(",")[0].rpartition(" ")[2] or claim.actor)
    for each in sorted(neighbours, key=lambda each: (each.distance > 0, -each.distance)):
        if found := re.search(rf"(?<!\w)(?:{name})s?(?!\w)", each.text):
            return each.offset + found.start(), each.offset + found.end()
    return None
