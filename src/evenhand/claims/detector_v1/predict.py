"""The coder for format 1: it scores sentences, then finds each claim's actors and polarity."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

import torch

from evenhand.claims.actors.resolver import Actor, ActorResolver, Mention
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.coder import (
    Prediction,
    Select,
    SplitArticle,
    Statement,
    Verdict,
    chunks,
)
from evenhand.claims.detector_v1.backends import load_backend
from evenhand.claims.detector_v1.cascade import Backend, Cascade, HiddenStateCache, Sentence
from evenhand.claims.detector_v1.config import ModelConfig, exit_part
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
from evenhand.claims.masking.taggers import in_int8
from evenhand.claims.methods import Method
from evenhand.claims.model_folder import CATEGORIES, HEADS, part_of
from evenhand.claims.schema import Article, Claim, Polarity
from evenhand.claims.stored_coder import StoredCoder
from evenhand.claims.tokenizer import Tokenizer
from evenhand.errors import EvenhandError
from evenhand.threads import one_thread, thread_pool

if TYPE_CHECKING:
    from evenhand.claims.categories.ridge import Categoriser

_SENTENCES_AT_ONCE = 1500
_BATCH_SIZE = 32

Given = TypeVar("Given")
Result = TypeVar("Result")
Places = dict[int, list[Neighbour]]  # for each claim's sentence, those that the heads read with it


@dataclass(frozen=True)
class Selection:
    """The sentences of one article that are to get statements."""

    article: SplitArticle
    resolver: ActorResolver
    scores: Sequence[float]  # an item in a list of demands has the list's
    places: Places


@dataclass
class CoderV1(StoredCoder[ModelConfig]):
    """A detector of format 1."""

    polarity_rules: bool = False  # whether plain wording overrules the head, as it did not at first

    def __post_init__(self) -> None:
        for layer in [*self.config.exits, *self.config.shortcuts]:
            if not part_of(self.weights, exit_part(layer)):
                raise EvenhandError(
                    f"model.json names an exit after layer {layer}, which the detector does not "
                    "have. Undo the change."
                )

    def predict(
        self, articles: Iterable[SplitArticle], select: Select | None = None
    ) -> Iterator[Prediction]:
        """Yield a prediction for each article.

        While the pool scores one chunk, this thread finishes the last and masks the next.
        """
        _ = self._heads, self._categoriser  # loaded even if there is no article
        with thread_pool(1) as driver, thread_pool(self.backend.threads) as pool:
            started: deque[Callable[[], list[Prediction]]] = deque()
            for chunk in chunks(articles):
                started.append(self._start(chunk, select, driver, pool))
                if len(started) > 1:
                    yield from started.popleft()()
            yield from (prediction for finish in started for prediction in finish())

    def classify(self, claims: Sequence[tuple[Article, Claim]]) -> list[list[Verdict]]:
        texts = [article.text[claim.start : claim.end] for article, claim in claims]
        words = self._reader.read(texts, HiddenStateCache(self.backend).token_states)
        return [[Verdict(own)] if own else [] for own in self._categories(texts, words)]

    @cached_property
    def backend(self) -> Backend:
        encoder = self.encoder or self.config.recipe.encoder
        return load_backend(self.config, self.weights, encoder, self.device, self.exact)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.backend.vocabulary, self._recipe.masker())

    @cached_property
    def _recipe(self) -> TrainingConfig:
        tagger = self.tagger or self.config.recipe.tagger
        tagger = in_int8(tagger) if self.backend.arithmetic == "int8" else tagger
        return self.config.recipe.model_copy(update={"tagger": tagger})

    @cached_property
    def _cascade(self) -> Cascade:
        config, threshold = self.config, self.config.threshold
        # Nothing may leave early with a score that would make it a claim.
        cutoffs = {layer: min(cutoff, threshold) for layer, cutoff in config.exits.items()}
        shortcuts = config.shortcuts if self.backend.arithmetic == "int8" else {}
        floors = {layer: share * threshold for layer, share in shortcuts.items()}
        return Cascade(config.blend, cutoffs, floors)

    @cached_property
    def _heads(self) -> Heads:
        return Heads(self.backend.hidden_size, part_of(self.weights, HEADS))

    @cached_property
    def _reader(self) -> WordReader:
        return WordReader(self._recipe, self.backend.vocabulary, self.backend.hidden_size)

    @cached_property
    def _categoriser(self) -> "Categoriser | None":
        if not (learned := self.config.categories):
            return None
        # Only now are scikit-learn and transformers worth their time to import.
        from evenhand.claims.categories.embeddings import Embedder
        from evenhand.claims.categories.ridge import Categoriser

        embedder = Embedder(self.embedder or learned.embedder, self.backend.device)
        return Categoriser(learned, part_of(self.weights, CATEGORIES), embedder)

    def _start(
        self, chunk: list[SplitArticle], select: Select | None, driver: Executor, pool: Executor
    ) -> Callable[[], list[Prediction]]:
        states = HiddenStateCache(self.backend)
        scored = driver.submit(self._cascade.scores, self._windows(chunk), states, pool)
        return lambda: self._finish(chunk, [s.tolist() for s in scored.result()], select, states)

    def _windows(self, articles: Sequence[SplitArticle]) -> list[list[Sentence]]:
        texts = (each.text[start:end] for each in articles for start, end in each.sentences)
        windows = []
        while some := list(islice(texts, _SENTENCES_AT_ONCE)):
            windows += self.tokenizer.windows(some)
        in_order = iter(windows)
        return [list(islice(in_order, len(article.sentences))) for article in articles]

    def _finish(
        self,
        chunk: list[SplitArticle],
        scores: list[list[float]],
        select: Select | None,
        states: HiddenStateCache,
    ) -> list[Prediction]:
        pending = [self._select(a, own, select) for a, own in zip(chunk, scores, strict=True)]
        texts = [each.text for own in pending for place in own.places.values() for each in place]
        needed = self._heads.actors or self._heads.polarity or self._categoriser
        words = self._reader.read(texts if needed else [], states.token_states)
        claims = [each.article.sentence(number) for each in pending for number in each.places]
        categories = dict(zip(claims, self._categories(claims, words), strict=True))
        predictions, settings = [], {"arithmetic": self.backend.arithmetic}
        with one_thread():
            for each, own in zip(pending, scores, strict=True):
                statements = [
                    Statement(n, actor, side, categories[each.article.sentence(n)], each.scores[n])
                    for n, actor, side in self._stances(each, words)
                ]
                predictions.append(Prediction(statements, own, settings))
        return predictions

    def _categories(self, texts: Sequence[str], words: Mapping[str, Words]) -> list[list[str]]:
        if not (self._categoriser and texts):
            return [[] for _ in texts]
        from evenhand.claims.categories.ridge import Features

        masked = replace(self._reader.masker, method=Method.MASK_NAME).mask(texts, "X")
        states = [words[text].states.float() for text in texts]
        context = torch.stack([each.sum(0) / max(1, len(each)) for each in states]).numpy()
        embedding = self._categoriser.embedder.embed(masked)
        return self._categoriser.assign(Features(masked, embedding, context))

    def _select(
        self, article: SplitArticle, scores: Sequence[float], select: Select | None
    ) -> Selection:
        resolver = article.resolver(self._recipe.tagger, [self._recipe.language])
        layout, threshold = resolver.layout, self.config.threshold
        chosen = select(article, scores) if select else layout.claims(scores, threshold)
        places = {n: neighbourhood(article.text, article.sentences, n, n) for n in chosen}
        if resolver.is_foreign or not self._heads.actors:
            places = {n: own_sentences(place) for n, place in places.items()}
        return Selection(article, resolver, layout.scores_with_lists(scores), places)

    def _stances(
        self, selection: Selection, words: Mapping[str, Words]
    ) -> list[tuple[int, Actor | None, Polarity | None]]:
        """Return each claim's actors. They are resolved here, since polarity is each one's own."""
        heads, resolver, places = self._heads, selection.resolver, selection.places
        mentions: list[list[Mention]] = [[] for _ in places]
        if heads.actors and not resolver.is_foreign:
            mentions = _in_batches(heads.actors.find, [Passage(p, words) for p in places.values()])
        speaking = [
            (n, each)
            for n, found in zip(places, mentions, strict=True)
            for each in resolver.claimants(n, found, selection.scores[n] >= self.config.threshold)
        ]
        if not heads.polarity:
            return [(n, each.actor, None) for n, each in speaking]
        stances = [
            Stance(Passage(own_sentences(places[n]), words), c.actor.span if c.actor else None)
            for n, c in speaking
        ]
        sides = _in_batches(heads.polarity.decide, stances)
        by_rule = {(n, each.side) for n, each in speaking}
        camps = {
            n for n, side in by_rule if side == 1 and (n, -1) in by_rule
        }  # the head errs there
        return [
            (n, each.actor, (each.side if self.polarity_rules or n in camps else None) or side)
            for (n, each), side in zip(speaking, sides, strict=True)
        ]


def _in_batches(run: Callable[[list[Given]], list[Result]], inputs: list[Given]) -> list[Result]:
    starts = range(0, len(inputs), _BATCH_SIZE)
    return [result for start in starts for result in run(inputs[start : start + _BATCH_SIZE])]
