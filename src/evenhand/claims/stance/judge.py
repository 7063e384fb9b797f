"""Judge passages against a codebook: shortlist its concepts, then decide each pair."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import torch

from evenhand.claims.codebook import Codebook, Concept
from evenhand.claims.coder import Verdict
from evenhand.claims.int8.network import Array
from evenhand.claims.schema import Polarity
from evenhand.claims.sentences import normalise
from evenhand.claims.stance.adapters import merge_adapter
from evenhand.claims.stance.backends import CrossEncoderNetwork, RetrieverNetwork
from evenhand.claims.stance.matcher import Matcher, centres
from evenhand.claims.stance.memo import Memo
from evenhand.claims.stance.model import CROSS_ENCODER, RETRIEVER, StanceModel
from evenhand.claims.stance.packing import pack
from evenhand.claims.stance.passages import Passage

Key = TypeVar("Key")

_MOST_CONCEPTS = 6  # judged for one passage
# Of a passage that is known to be a statement, more concepts are judged, and relevance counts less.
_MOST_TO_RANK, _LEAST_TO_RANK, _RELEVANCE_IN_RANK = 12, 0.002, 0.3
# It is off the topic if the relevance of all concepts, times the best one's score, is below this.
_LEAST_TO_FIT = 0.01


def wording(concept: Concept) -> str:
    """Return what the cross-encoder reads of a concept. Examples may be on either side."""
    return normalise(": ".join(filter(None, (concept.label, concept.description))))[0]


class Judge:
    """A loaded stance model and a codebook. With a `memo`, nothing is computed a second time."""

    def __init__(self, model: StanceModel, codebook: Codebook, memo: Memo | None = None) -> None:
        config, options = model.config, (model.device, model.exact)
        self._model, self._memo = model, memo
        self._networks = config.weights_fingerprint, model.embedder
        self._cross_encoder = CrossEncoderNetwork(
            model.encoder or config.encoder,
            config.encoder_fingerprint,
            model.adapter(CROSS_ENCODER),
            config.weights_fingerprint,
        ).load(*options)
        self._retriever = RetrieverNetwork(
            model.embedder or config.embedder,
            config.embedder_fingerprint,
            model.adapter(RETRIEVER),
            config.weights_fingerprint,
        ).load(*options)
        self.use(codebook)

    def use(self, codebook: Codebook) -> None:
        """Change the codebook."""
        self.codebook, self._codes = codebook, list(codebook.concepts)
        self._wordings = list(map(wording, codebook.concepts.values()))
        described = [codebook.texts[code] for code in self._codes]
        vectors = self._embed([normalise(text)[0] for own in described for text in own])
        self._centres = centres(vectors, list(map(len, described)))

    @cached_property
    def _matcher(self) -> Matcher:
        matcher = Matcher(self._centres.shape[1]).requires_grad_(False)
        if self._retriever.adapted:
            merge_adapter(matcher, self._model.adapter(f"{RETRIEVER}matcher."))
        return matcher

    def relevance(self, passages: Sequence[Passage]) -> Array:
        """Return, by passage and concept, the chance that this is what the passage is about."""
        if not passages:
            return np.zeros((0, len(self._codes)), np.float32)
        texts = [each.text for each in passages] + [each.context for each in passages]
        logits = self._matcher(*self._embed(texts).chunk(2), self._centres)
        chances: Array = logits.softmax(1).numpy()[:, :-1]
        return chances

    def verdicts(
        self, passages: Sequence[Passage], relevance: Array, least: float | None = None
    ) -> list[list[Verdict]]:
        """Return a verdict on each concept whose relevance reaches `least`, the likeliest first."""
        config = self._model.config

        def log_odds(logits: Array, chance: float) -> float:
            return float(np.dot(config.calibration, [*evidence(logits, chance)[1:], 1]))

        pairs = shortlist(relevance, config.least_relevance if least is None else least)
        return self._scored(passages, relevance, pairs, log_odds)

    def ranking(self, passages: Sequence[Passage]) -> list[list[Verdict]]:
        """Return the concepts of statements, best first, by the chance of any side being taken."""

        def log_odds(logits: Array, chance: float) -> float:
            either_side = float(np.logaddexp(logits[0], logits[2]) - logits[1])
            return either_side + _RELEVANCE_IN_RANK * math.log(chance)

        relevance = self.relevance(passages)
        of_any = relevance.sum(1, keepdims=True)
        relevance = np.where(of_any >= _LEAST_TO_FIT, relevance / (of_any + 1e-12), 0)
        pairs = shortlist(relevance, _LEAST_TO_RANK, _MOST_TO_RANK)
        ranked = zip(self._scored(passages, relevance, pairs, log_odds), of_any[:, 0], strict=True)
        return [
            own if own and (own[0].score or 0) * whole >= _LEAST_TO_FIT else []
            for own, whole in ranked
        ]

    def _scored(
        self,
        passages: Sequence[Passage],
        relevance: Array,
        pairs: Sequence[tuple[int, int]],
        log_odds: Callable[[Array, float], float],
    ) -> list[list[Verdict]]:
        logits = self.logits([(passages[n], self._wordings[concept]) for n, concept in pairs])
        found: list[list[Verdict]] = [[] for _ in passages]
        for (number, concept), own in zip(pairs, logits, strict=True):
            chance = float(relevance[number, concept])
            score = round(1 / (1 + math.exp(-log_odds(own, chance))), 4)
            categories = self.codebook.with_parents([self._codes[concept]])
            found[number].append(Verdict(categories, evidence(own, chance)[0], score))
        return [sorted(own, key=lambda verdict: -(verdict.score or 0)) for own in found]

    def logits(self, pairs: Sequence[tuple[Passage, str]]) -> list[Array]:
        """Return the logits of agreeing with a wording, of neither, and of disagreeing."""

        def judged(new: list[tuple[Passage, str]]) -> list[Array]:
            wordings: dict[Passage, list[str]] = {}
            for passage, concept in new:
                wordings.setdefault(passage, []).append(concept)
            tokenizer = self._cross_encoder.vocabulary.tokenizer
            outputs = self._cross_encoder.run([pack(tokenizer, *own) for own in wordings.items()])
            rows = dict(zip(wordings, map(iter, outputs), strict=True))
            return [next(rows[passage]) for passage, _ in new]

        return self._once(pairs, judged)

    def _embed(self, texts: Sequence[str]) -> torch.Tensor:
        """Return a row for each text. An empty one gets zeros."""
        encode = self._retriever.vocabulary.encode
        vectors = self._once(
            texts, lambda new: self._retriever.run([tuple(encode(text)[0].ids) for text in new])
        )
        return torch.from_numpy(np.stack(vectors)) * torch.tensor([[bool(text)] for text in texts])

    def _once(
        self, keys: Sequence[Key], compute: Callable[[list[Key]], list[Array]]
    ) -> list[Array]:
        distinct = list(dict.fromkeys(keys))
        if self._memo:
            arithmetic = self._retriever.arithmetic, self._cross_encoder.arithmetic
            results = self._memo.arrays((self._networks, arithmetic), distinct, compute)
        else:
            results = compute(distinct)
        known = dict(zip(distinct, results, strict=True))
        return [known[key] for key in keys]


def is_worth_reading(relevance: Array, least: float) -> bool:
    """Tell it of a passage. Reading one costs far more than judging a further concept on it."""
    return bool(relevance.max() >= 2 * least)


def shortlist(relevance: Array, least: float, most: int = _MOST_CONCEPTS) -> list[tuple[int, int]]:
    """Return the pairs of passage and concept that are worth judging."""
    return [
        (number, concept)
        for number, row in enumerate(relevance)
        for concept in np.argsort(-row, kind="stable")[:most].tolist()
        if row[concept] >= least and is_worth_reading(row, least)
    ]


def evidence(logits: Array, relevance: float) -> tuple[Polarity, float, float]:
    """Return the likelier stance, its log odds, and the logarithm of the concept's relevance."""
    side = 0 if logits[0] >= logits[2] else 2
    log_odds = logits[side] - np.logaddexp(*np.delete(logits, side))
    return -1 if side else 1, float(log_odds), math.log(relevance + 1e-9)
