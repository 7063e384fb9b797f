"""The coder for formats 2 and 3: it gives each sentence its score, its actors and its polarity."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from evenhand.claims.actors.resolver import ActorResolver, Mention
from evenhand.claims.coder import (
    Prediction,
    Select,
    SplitArticle,
    Statement,
    Verdict,
    chunks,
)
from evenhand.claims.detector_v2.backend import EncoderNetwork
from evenhand.claims.detector_v2.config import ModelConfig, Recipe
from evenhand.claims.detector_v2.heads import AFTER, BEFORE, Passage, Pointed
from evenhand.claims.detector_v2.model import Heads
from evenhand.claims.detector_v2.pieces import Piece, pieces_of
from evenhand.claims.detector_v2.second_stage import SECOND_STAGE, SecondNetwork, SecondReader
from evenhand.claims.int8.network import Array, Backend
from evenhand.claims.masking.masker import Masker
from evenhand.claims.masking.taggers import in_int8
from evenhand.claims.methods import Method
from evenhand.claims.model_folder import (
    CATEGORIES,
    HEADS,
    Weights,
    part_of,
    weights_fingerprint,
    without_parts,
)
from evenhand.claims.schema import Article, Claim, Polarity
from evenhand.claims.stored_coder import StoredCoder
from evenhand.claims.tokenizer import Window
from evenhand.threads import one_thread, thread_pool

if TYPE_CHECKING:
    from evenhand.claims.categories.embeddings import Embedder
    from evenhand.claims.categories.ridge import Categoriser, Features

_OF_A_CHUNK = 0.25  # is encoded at once, since each token's states take 3 kB
_PIECES_AT_ONCE = 32  # for the heads, whose work grows with the square
_MOST_KEPT = 1500  # pieces of an article. A longer one's states are computed when they are read.
_WORD_BEFORE, _WORD_AFTER = re.compile(r"\w*$"), re.compile(r"\w*")
_AROUND_A_NAME = " ,;:.-–—/(\"'„“”«»‘’"

States = Mapping[Window, Array]


class CoderV2(StoredCoder[ModelConfig]):
    """A detector of format 2 or 3."""

    def predict(
        self, articles: Iterable[SplitArticle], select: Select | None = None
    ) -> Iterator[Prediction]:
        """Yield a prediction for each article.

        While one chunk is being encoded, this thread finishes the last and masks the next.
        """
        # They are loaded even if there is no article.
        _ = self._heads, self._second_reader, self._categoriser
        started: deque[tuple[list[SplitArticle], list[list[Piece]], Future[States]]] = deque()
        with thread_pool(1) as driver:
            for chunk in chunks(articles, _OF_A_CHUNK):
                read = self._pieces(chunk)
                ahead = [each for own in read if len(own) <= _MOST_KEPT for each in own]
                started.append((chunk, read, driver.submit(self._states, ahead)))
                if len(started) > 1:
                    yield from self._finish(*started.popleft(), select)
            while started:
                yield from self._finish(*started.popleft(), select)

    def classify(self, claims: Sequence[tuple[Article, Claim]]) -> list[list[Verdict]]:
        texts = [article.text[claim.start : claim.end] for article, claim in claims]
        return [[Verdict(own)] if own else [] for own in self._categories(texts)]

    def changed(self, weights: Weights | None = None, **settings: object) -> "CoderV2":
        """Return it with other weights or settings."""
        weights = weights or self.weights
        settings["weights_fingerprint"] = weights_fingerprint(weights)
        config: Any = self.config.model_copy(update=settings)
        return replace(self, config=config, weights=weights)

    def first_stage(self) -> "CoderV2":
        """Return it without its second stage."""
        if not (stage := self.config.second_stage):
            return self
        weights, recipe = without_parts(self.weights, SECOND_STAGE), self.config.recipe
        alone = {"recipe": recipe.of_first_stage(), "threshold": stage.threshold_without}
        return self.changed(weights, second_stage=None, **alone)

    @cached_property
    def backend(self) -> Backend[Window]:
        config = self.config
        adapter = {name: each for name, each in self.weights.items() if name.startswith("encoder.")}
        recipe = config.recipe.of_first_stage()
        identity = f"{weights_fingerprint(adapter)} {config.encoder_fingerprint} {recipe}"
        name = self.encoder or recipe.encoder
        network = EncoderNetwork(name, config.encoder_fingerprint, adapter, identity, recipe)
        return network.load(self.device, self.exact)

    @cached_property
    def _second_reader(self) -> SecondReader | None:
        settings, name = self.config.second_stage, self.config.recipe.second_encoder
        if not (settings and name):
            return None
        adapter, fingerprint = part_of(self.weights, SECOND_STAGE), settings.encoder_fingerprint
        identity = f"{weights_fingerprint(adapter)} {fingerprint} {settings.depth}"
        name = self.second_encoder or name
        network = SecondNetwork(name, fingerprint, adapter, identity, settings.depth)
        backend = network.load(self.device, self.exact)
        return SecondReader(settings, backend, self.backend.vocabulary)

    @cached_property
    def _recipe(self) -> Recipe:
        tagger = self.tagger or self.config.recipe.tagger
        tagger = in_int8(tagger) if tagger and self.backend.arithmetic == "int8" else tagger
        return self.config.recipe.model_copy(update={"tagger": tagger})

    @cached_property
    def _heads(self) -> Heads:
        (states,) = self.backend.run([tuple(self.backend.vocabulary.encode("")[0].ids)])
        return Heads.of(states.shape[1] // 2, part_of(self.weights, HEADS))

    def _pieces(self, articles: Sequence[SplitArticle]) -> list[list[Piece]]:
        maskers = [self._recipe.masker_for(each.text) for each in articles]
        sentences = defaultdict[Masker, list[str]](list)
        for article, masker in zip(articles, maskers, strict=True):
            sentences[masker] += map(article.sentence, range(len(article.sentences))[:_MOST_KEPT])
        for masker, own in sentences.items():
            masker.spans(own)  # a tagger is far faster on many sentences, and remembers them
        return [
            pieces_of(article.text, article.sentences, self.backend.vocabulary, masker)
            for article, masker in zip(articles, maskers, strict=True)
        ]

    def _states(self, pieces: Iterable[Piece]) -> States:
        windows = sorted({each.ids for each in pieces}, key=lambda each: (-len(each), each))
        return dict(zip(windows, self.backend.run(windows), strict=True))

    def _finish(
        self,
        chunk: list[SplitArticle],
        read: list[list[Piece]],
        states: Future[States],
        select: Select | None,
    ) -> list[Prediction]:
        given = zip(chunk, read, self._scores(read, states.result()), strict=True)
        found = [self._prediction(*each, states.result(), select) for each in given]
        if not self._categoriser:
            return found
        said = [
            [article.sentence(each.sentence) for each in own.statements]
            for article, own in zip(chunk, found, strict=True)
        ]
        categories = iter(self._categories([text for own in said for text in own]))
        return [
            replace(
                own, statements=[replace(s, categories=next(categories)) for s in own.statements]
            )
            for own in found
        ]

    def _prediction(
        self,
        article: SplitArticle,
        pieces: Sequence[Piece],
        of_pieces: Sequence[float],
        states: States,
        select: Select | None,
    ) -> Prediction:
        best = [  # a long sentence scores as its best piece
            max(own, key=of_pieces.__getitem__)
            for _, own in groupby(range(len(pieces)), lambda n: pieces[n].sentence)
        ]
        scores, threshold = [of_pieces[each] for each in best], self.config.threshold
        resolver = article.resolver(self._recipe.tagger, self._recipe.languages)
        chosen = select(article, scores) if select else resolver.layout.claims(scores, threshold)
        with_lists = resolver.layout.scores_with_lists(scores)
        statements = []
        with torch.inference_mode(), one_thread():
            for near, passage, own in self._passages(pieces, states, [best[n] for n in chosen]):
                layer = passage.top if self.config.recipe.in_context else passage.middle
                by_piece = layer.split(list(passage.lengths))
                mentions = self._mentions(article.text, resolver, near, passage, own)
                for number, pointed in zip(own, mentions, strict=True):
                    piece, score = near[number], with_lists[near[number].sentence]
                    for each in resolver.claimants(piece.sentence, pointed, score >= threshold):
                        named = piece.tokens_in(each.actor.span if each.actor else None)
                        side = self._polarity(by_piece[number], named, each.side)
                        statements.append(Statement(piece.sentence, each.actor, side, (), score))
        return Prediction(statements, scores, {"arithmetic": self.backend.arithmetic})

    def _scores(self, read: Sequence[Sequence[Piece]], states: States) -> list[list[float]]:
        """Return them for each article's pieces."""
        log_odds = [each for own in read for each in self._first_log_odds(own, states)]
        if reader := self._second_reader:
            log_odds = reader.revised([each.ids for own in read for each in own], log_odds)
        scores = iter(expit(log_odds).tolist())
        return [list(islice(scores, len(own))) for own in read]

    @torch.inference_mode()
    @one_thread()
    def _first_log_odds(self, pieces: Sequence[Piece], states: States) -> list[float]:
        found = []
        for _, passage, own in self._passages(pieces, states, range(len(pieces))):
            if self._heads.score:
                log_odds = self._heads.score(passage)[own]
            else:
                weight, bias = (self.weights[f"head.{each}"].float() for each in ("weight", "bias"))
                tops = passage.top.split(list(passage.lengths))
                logits = torch.stack([(weight * tops[n][0]).sum(1) + bias for n in own])
                log_odds = logits[:, 1] - logits[:, 0]
            found += (log_odds + self.config.offset).tolist()
        return found

    def _passages(
        self, pieces: Sequence[Piece], states: States, wanted: Iterable[int]
    ) -> Iterator[tuple[Sequence[Piece], Passage, list[int]]]:
        """Yield runs of pieces with their states, and the places of the wanted ones in them."""
        for _, block in groupby(wanted, lambda number: number // _PIECES_AT_ONCE):
            numbers = list(block)
            first = max(0, min(numbers) - BEFORE)
            near = pieces[first : max(numbers) + 1 + AFTER]
            known = states if all(each.ids in states for each in near) else self._states(near)
            middle, top = torch.from_numpy(np.concatenate([known[p.ids] for p in near])).chunk(2, 1)
            roles = torch.tensor([role for each in near for role in each.roles])
            passage = Passage(middle, top, roles, [len(each.ids) for each in near])
            yield near, passage, [each - first for each in numbers]

    def _mentions(
        self,
        text: str,
        resolver: ActorResolver,
        near: Sequence[Piece],
        passage: Passage,
        own: Sequence[int],
    ) -> list[list[Mention]]:
        if not self._heads.actors or resolver.is_foreign:
            return [[] for _ in own]
        spans = [s and (p.offset + s[0], p.offset + s[1]) for p in near for s in p.spans]

        def mention(pointed: Pointed) -> Mention:
            named = [each for each in spans[pointed.first : pointed.last + 1] if each]
            return Mention(_whole_words(text, named[0][0], named[-1][1]), pointed.kind)

        found = [list(map(mention, each)) for each in self._heads.actors.find(passage, own)]
        return [[each for each in own if each.span[0] < each.span[1]] for own in found]

    def _polarity(
        self, sentence: Tensor, actor: Sequence[int], by_rule: Polarity | None
    ) -> Polarity | None:
        if not self._heads.polarity or (by_rule and self.config.polarity_rules):
            return by_rule
        return -1 if self._heads.polarity(sentence, actor) > 0 else 1

    @cached_property
    def _categoriser(self) -> "Categoriser | None":
        if not (learned := self.config.categories):
            return None
        # Only now are scikit-learn and transformers worth their time to import.
        from evenhand.claims.categories.embeddings import Embedder
        from evenhand.claims.categories.ridge import Categoriser

        embedder = Embedder(self.embedder or learned.embedder, self.device)
        return Categoriser(learned, part_of(self.weights, CATEGORIES), embedder)

    def _categories(self, texts: Sequence[str]) -> list[list[str]]:
        if not (self._categoriser and texts):
            return [[] for _ in texts]
        return self._categoriser.assign(self.category_features(texts, self._categoriser.embedder))

    def category_features(self, texts: Sequence[str], embedder: "Embedder") -> "Features":
        """Return features with names hidden, or a frequent actor would always get one topic."""
        from evenhand.claims.categories.ridge import Features

        masked, means = [], []
        for chunk in chunks(map(SplitArticle.of_sentence, texts)):
            read = [own[:_PIECES_AT_ONCE] for own in self._pieces(chunk)]
            states = self._states(each for own in read for each in own)
            for article, own in zip(chunk, read, strict=True):
                masker = replace(self._recipe.masker_for(article.text), method=Method.MASK_NAME)
                masked += masker.mask([article.text], "X")
                both = np.concatenate([states[each.ids] for each in own]).mean(0)
                means.append(both[: len(both) // 2])
        return Features(masked, embedder.embed(masked), np.stack(means))


def _whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """A token may begin inside a word, or hold the comma after it."""
    words = text[start:end]
    start += len(words) - len(words.lstrip(_AROUND_A_NAME))
    is_initial = words[-3:-2] == "." == words[-1]  # as in "U.S."
    end -= 0 if is_initial else len(words) - len(words.rstrip(_AROUND_A_NAME))
    before, after = (
        _WORD_BEFORE.search(text, max(0, start - 40), start),
        _WORD_AFTER.match(text, end),
    )
    return (before.start(), after.end()) if before and after and start < end else (start, start)
