"""Score sentences, and give each claim its actors, their polarity and its categories."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from torch import Tensor

from evenhand.claims.actors.resolver import Actor, ActorResolver, Mention
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.coder import Statement
from evenhand.claims.detector_v1.cascade import Backend, HiddenStateCache
from evenhand.claims.detector_v1.config import CategoryConfig
from evenhand.claims.detector_v1.heads import (
    Heads,
    Neighbour,
    Passage,
    Stance,
    WordReader,
    Words,
    neighbourhood,
    own_sentences,
)
from evenhand.claims.detector_v1.storage import CATEGORIES, HEADS, part_of
from evenhand.claims.schema import Polarity
from evenhand.claims.sentences import Span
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


class StatementExtractor:
    def __init__(
        self,
        recipe: TrainingConfig,
        categories: CategoryConfig | None,
        weights: Mapping[str, Tensor],
        backend: Backend,
        embedder: str | None,
    ) -> None:
        self.heads = Heads(backend.hidden_size, part_of(weights, HEADS))
        self._reader = WordReader(recipe, backend.vocabulary, backend.hidden_size)
        self._backend, self._categoriser = backend, None
        if categories:  # only then are scikit-learn and transformers worth their time to import
            from evenhand.claims.categories.embeddings import Embedder
            from evenhand.claims.detector_v1.category_model import Categoriser

            self._categoriser = Categoriser(
                categories,
                part_of(weights, CATEGORIES),
                self._reader.masker,
                Embedder(embedder or categories.embedder, backend.device),
            )

    def describe(
        self, articles: Sequence[Flagged], states_cache: HiddenStateCache | None = None
    ) -> list[list[Statement]]:
        """For each article, a statement for each actor of each claim."""
        places = [[self._place(each, claim) for claim in each.claims] for each in articles]
        needed = self.heads.actors or self.heads.polarity or self._categoriser
        texts = [each.text for own in places for place in own for each in place] if needed else []
        words = self._read(texts, states_cache)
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

    def _read(
        self, texts: Sequence[str], states_cache: HiddenStateCache | None
    ) -> dict[str, Words]:
        """The `states_cache` that scored them has their states already."""
        return self._reader.read(
            texts, (states_cache or HiddenStateCache(self._backend)).token_states
        )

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
        cast = ActorResolver(article.text, article.sentences, self._reader.masker)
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
