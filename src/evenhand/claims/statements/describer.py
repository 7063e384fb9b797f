"""Give each claim sentence its actors, their polarity and its categories."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from torch import Tensor

from evenhand.claims.actors.cast import Actor, Cast, Mention
from evenhand.claims.corpora.articles import Polarity
from evenhand.claims.inference.ascent import Ascent
from evenhand.claims.inference.stages import Stages
from evenhand.claims.model.info import CategoryInfo
from evenhand.claims.model.recipe import Recipe
from evenhand.claims.model.storage import CATEGORIES, HEADS, part_of
from evenhand.claims.statements.heads import Heads
from evenhand.claims.statements.passages import Neighbour, Passage, neighbourhood, own_sentences
from evenhand.claims.statements.polarity import Stance
from evenhand.claims.statements.words import WordReader, Words
from evenhand.claims.text.sentences import Span
from evenhand.threads import one_thread

_BATCH_SIZE = 32

Given = TypeVar("Given")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Flagged:
    """An article, and which of its sentences are claims."""

    text: str
    sentences: Sequence[Span]
    claims: Sequence[int]

    @classmethod
    def from_scores(
        cls, text: str, sentences: Sequence[Span], scores: Iterable[float], threshold: float
    ) -> Self:
        return cls(text, sentences, [n for n, score in enumerate(scores) if score >= threshold])

    def sentence(self, number: int) -> str:
        return self.text[slice(*self.sentences[number])]


@dataclass(frozen=True)
class Statement:
    sentence: int
    actor: Actor | None
    polarity: Polarity | None
    categories: list[str]


class Describer:
    def __init__(
        self,
        recipe: Recipe,
        categories: CategoryInfo | None,
        weights: Mapping[str, Tensor],
        stages: Stages,
        embedder: str | None,
    ) -> None:
        self.heads = Heads(stages.width, part_of(weights, HEADS))
        self._reader = WordReader(recipe, stages.vocabulary, stages.width)
        self._stages, self._categoriser = stages, None
        if categories:  # only then are scikit-learn and transformers worth their time to import
            from evenhand.claims.statements.categoriser import Categoriser
            from evenhand.claims.statements.embeddings import Embedder

            self._categoriser = Categoriser(
                categories,
                part_of(weights, CATEGORIES),
                self._reader.masker,
                Embedder(embedder or categories.embedder, stages.device),
            )

    def describe(
        self, articles: Sequence[Flagged], ascent: Ascent | None = None
    ) -> list[list[Statement]]:
        """For each article, a statement for each actor of each claim."""
        places = [[self._place(each, claim) for claim in each.claims] for each in articles]
        needed = self.heads.actors or self.heads.polarity or self._categoriser
        texts = [each.text for own in places for place in own for each in place] if needed else []
        words = self._read(texts, ascent)
        claims = [each.sentence(claim) for each in articles for claim in each.claims]
        categories = dict(zip(claims, self._categories(claims, words), strict=True))
        with one_thread():
            return [
                [
                    Statement(claim, actor, polarity, categories[article.sentence(claim)])
                    for claim, actor, polarity in self._stances(article, own, words)
                ]
                for article, own in zip(articles, places, strict=True)
            ]

    def categorise(self, texts: Sequence[str]) -> list[list[str]]:
        return self._categories(texts, self._read(texts, None))

    def _read(self, texts: Sequence[str], ascent: Ascent | None) -> dict[str, Words]:
        """The `ascent` that scored them has their states already."""
        return self._reader.read(texts, (ascent or Ascent(self._stages)).token_states)

    def _categories(self, texts: Sequence[str], words: Mapping[str, Words]) -> list[list[str]]:
        return self._categoriser.assign(texts, words) if self._categoriser else [[] for _ in texts]

    def _place(self, article: Flagged, claim: int) -> list[Neighbour]:
        neighbours = neighbourhood(article.text, article.sentences, claim, claim)
        return neighbours if self.heads.actors else own_sentences(neighbours)

    def _stances(
        self, article: Flagged, places: Sequence[list[Neighbour]], words: Mapping[str, Words]
    ) -> Iterator[tuple[int, Actor | None, Polarity | None]]:
        mentions: list[list[Mention]] = [[] for _ in places]
        if self.heads.actors:
            mentions = _in_batches(self.heads.actors.find, [Passage(p, words) for p in places])
        cast = Cast(article.text, article.sentences, self._reader.masker)
        speaking: list[tuple[int, list[Neighbour], Actor | None]] = []
        for claim, place, found in zip(article.claims, places, mentions, strict=True):
            actors = cast.claimants(article.sentences[claim], found)
            speaking += [(claim, place, actor) for actor in actors] or [(claim, place, None)]
        sides: Sequence[Polarity | None] = [None] * len(speaking)
        if self.heads.polarity:
            stances = [
                Stance(Passage(own_sentences(place), words), actor.span if actor else None)
                for _, place, actor in speaking
            ]
            sides = _in_batches(self.heads.polarity.decide, stances)
        for (claim, _, actor), side in zip(speaking, sides, strict=True):
            yield claim, actor, side


def _in_batches(run: Callable[[list[Given]], list[Result]], inputs: list[Given]) -> list[Result]:
    starts = range(0, len(inputs), _BATCH_SIZE)
    return [result for start in starts for result in run(inputs[start : start + _BATCH_SIZE])]
