"""What a corpus can teach the statement heads, settled before any model is loaded."""

import logging
import random
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from evenhand.claims.actors.floor import turns
from evenhand.claims.actors.resolver import Mention
from evenhand.claims.codebook import Codebook
from evenhand.claims.detector_v1.heads import (
    Neighbour,
    Passage,
    PointerExample,
    PolarityExample,
    Stance,
    Words,
    neighbourhood,
    own_sentences,
)
from evenhand.claims.gold import CodedArticle, some
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.schema import Claim, Polarity
from evenhand.claims.sentences import Span
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ActorAnnotation:
    neighbours: list[Neighbour]
    mentions: list[Mention]  # none: the actor is named out of reach


@dataclass(frozen=True)
class PolarityAnnotation:
    neighbours: list[Neighbour]
    actor: Span | None
    polarity: Polarity


def actor_annotations(articles: Sequence[CodedArticle]) -> list[ActorAnnotation]:
    annotations = []
    for article in articles:
        is_transcript = bool(turns(article.text, RULES[guess_language(article.text)]))
        for neighbours, claims in _claims_by_place(article):
            located = {_locate(claim, neighbours): claim.actor_kind for claim in claims}
            mentions = [Mention(span, kind) for span, kind in located.items() if span]
            # A speaker's heading is found by rule, and says nothing about running text.
            if mentions and not is_transcript:
                annotations.append(ActorAnnotation(neighbours, mentions))
    return annotations


def polarity_annotations(articles: Sequence[CodedArticle]) -> list[PolarityAnnotation]:
    annotations = []
    for article in articles:
        for neighbours, claims in _claims_by_place(article):
            own = own_sentences(neighbours)
            stances = {(_locate(each, own), each.polarity): None for each in claims}
            annotations += [PolarityAnnotation(own, actor, side) for actor, side in stances if side]
    return annotations


def pointer_examples(
    annotations: Sequence[ActorAnnotation], words: Mapping[str, Words]
) -> list[PointerExample]:
    examples = []
    for annotation in annotations:
        passage = Passage(annotation.neighbours, words)
        examples.append((passage, [m for m in annotation.mentions if passage.words_in(m.span)]))
    return examples


def polarity_examples(
    annotations: Sequence[PolarityAnnotation], words: Mapping[str, Words]
) -> list[PolarityExample]:
    sizes = Counter(annotation.polarity for annotation in annotations)
    return [
        PolarityExample(
            Stance(Passage(annotation.neighbours, words), annotation.actor),
            annotation.polarity,
            len(annotations) / (2 * sizes[annotation.polarity]),
        )
        for annotation in annotations
    ]


def _claims_by_place(article: CodedArticle) -> Iterator[tuple[list[Neighbour], list[Claim]]]:
    places: dict[tuple[int, int], list[Claim]] = {}
    for claim, indices in zip(article.claims, article.sentences_of_claims, strict=True):
        if len(indices):
            places.setdefault((int(indices[0]), int(indices[-1])), []).append(claim)
    for (first, last), claims in places.items():
        yield neighbourhood(article.text, article.sentences, first, last), claims


def _locate(claim: Claim, neighbours: Sequence[Neighbour]) -> Span | None:
    """Return the actor's span. Most tools store none, so the name's nearest mention stands in."""
    if claim.actor_span or not claim.actor:
        return claim.actor_span
    name = re.escape(claim.actor)
    if claim.actor_kind == "person":
        name += "|" + re.escape(claim.actor.split(",")[0].rpartition(" ")[2] or claim.actor)
    for each in sorted(neighbours, key=lambda each: (each.distance > 0, -each.distance)):
        if found := re.search(rf"(?<!\w)(?:{name})s?(?!\w)", each.text):
            return each.offset + found.start(), each.offset + found.end()
    return None


FEWEST_ACTORS, FEWEST_OF_A_POLARITY = 20, 5
_MOST_CATEGORISED = 10_000  # their kernel matrix takes 400 MB


@dataclass(frozen=True)
class StatementDataset:
    """The examples for actors, polarity and categories. A part with too few has none."""

    actors: Sequence[ActorAnnotation]
    polarity: Sequence[PolarityAnnotation]
    categories: Mapping[str, set[str]]  # by text
    parents: Mapping[str, str]

    def __bool__(self) -> bool:
        return bool(self.actors or self.polarity or self.categories)

    def texts(self) -> list[str]:
        places = [each.neighbours for each in self.actors] + [p.neighbours for p in self.polarity]
        return [*(each.text for place in places for each in place), *self.categories]


def statement_dataset(
    articles: Sequence[CodedArticle], codebook: Codebook | None, place: str
) -> StatementDataset:
    actors, polarity = actor_annotations(articles), polarity_annotations(articles)
    sides = Counter(annotation.polarity for annotation in polarity)
    categories = _categories_by_text(articles)
    if codebook:
        categories = _under_codebook(categories, codebook, place)
    return StatementDataset(
        actors if len(actors) >= FEWEST_ACTORS else [],
        polarity if min(sides[1], sides[-1]) >= FEWEST_OF_A_POLARITY else [],
        categories,
        codebook.parents if codebook else {},
    )


def _categories_by_text(articles: Sequence[CodedArticle]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for article in articles:
        for claim, indices in zip(article.claims, article.sentences_of_claims, strict=True):
            if claim.categories and len(indices):  # whole sentences, as `detect` will see them
                start, end = article.sentences[indices[0]][0], article.sentences[indices[-1]][1]
                found.setdefault(article.text[start:end], set()).update(claim.categories)
    if len(found) > _MOST_CATEGORISED:
        log.warning(f"Categories are learned from {_MOST_CATEGORISED:,} of {len(found):,} claims.")
        return dict(random.Random(0).sample(list(found.items()), _MOST_CATEGORISED))
    return found


def _under_codebook(
    categories: Mapping[str, set[str]], codebook: Codebook, place: str
) -> dict[str, set[str]]:
    if not categories:
        raise EvenhandError(
            f"{place}: no claim has categories, so there is nothing to learn the codebook from. "
            "Train without --codebook, and give it to `evenhand claims detect` or `label`, which "
            "go by its descriptions."
        )
    # A claim may give a category by its label.
    code_of = {label: code for code, label in codebook.labels.items()}
    code_of |= {code: code for code in codebook.labels}
    used = {code for each in categories.values() for code in each}
    unknown = sorted(code for code in used if code.strip() not in code_of)
    if len(unknown) == len(used):
        raise EvenhandError(
            f"{place}: none of its categories ({some(unknown, 5)}) is in the codebook. "
            "Give --codebook the one that it was coded by, or leave the flag out."
        )
    if unknown:
        log.warning("Not in the codebook, and learned all the same: %s", some(unknown))
    # Each description is an example too, and the only one of a category that nobody has used.
    described: dict[str, set[str]] = {}
    for code, texts in codebook.texts.items():
        for text in texts:
            described.setdefault(text, set()).add(code)
    return {
        text: set(codebook.with_parents(code_of.get(code.strip(), code) for code in codes))
        for text, codes in {**described, **categories}.items()
    }
