"""Which parts of a statement a corpus can teach, settled before any model is loaded."""

import logging
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evenhand.claims.codebooks import Codebook
from evenhand.claims.corpora.reference import CodedArticle, some
from evenhand.claims.statements.examples import (
    ActorLesson,
    PolarityLesson,
    actor_lessons,
    polarity_lessons,
)
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

FEWEST_ACTORS, FEWEST_OF_A_POLARITY = 20, 5
_MOST_CATEGORISED = 10_000  # their kernel matrix takes 400 MB


@dataclass(frozen=True)
class Syllabus:
    """A part with too few examples to learn from has none."""

    actors: Sequence[ActorLesson]
    polarity: Sequence[PolarityLesson]
    categories: Mapping[str, set[str]]  # by text
    parents: Mapping[str, str]

    def __bool__(self) -> bool:
        return bool(self.actors or self.polarity or self.categories)

    def texts(self) -> list[str]:
        places = [each.neighbours for each in self.actors] + [p.neighbours for p in self.polarity]
        return [*(each.text for place in places for each in place), *self.categories]


def syllabus_of(
    articles: Sequence[CodedArticle], codebook: Codebook | None, place: str
) -> Syllabus:
    actors, polarity = actor_lessons(articles), polarity_lessons(articles)
    sides = Counter(lesson.polarity for lesson in polarity)
    categories = _categories_by_text(articles)
    if codebook:
        categories = _under_codebook(categories, codebook, place)
    return Syllabus(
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
