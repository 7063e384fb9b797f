"""Score articles a stage at a time. After each, the clear non-claims leave."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from evenhand.claims.inference.ascent import Ascent
from evenhand.claims.inference.stages import TOP, Array
from evenhand.claims.model.blending import Blend
from evenhand.claims.text.tokens import Window

Sentence = Sequence[Window]


@dataclass(frozen=True)
class Cascade:
    blend: Blend
    # After so many layers, a window leaves below this score of its own, ...
    cutoffs: Mapping[int, float] = field(default_factory=dict)
    # ... or if its sentence scores below this in the context of its article.
    floors: Mapping[int, float] = field(default_factory=dict)

    def scores(
        self, articles: Sequence[Sequence[Sentence]], ascent: Ascent, pool: Executor
    ) -> list[Array]:
        """Each article's, in its context. A sentence scores as its best window."""
        sizes = np.array([len(sentence) for article in articles for sentence in article], int)
        windows = [window for article in articles for sentence in article for window in sentence]
        log_odds, stays = np.zeros(len(windows)), np.ones(len(windows), bool)

        def in_context() -> list[Array]:
            alone = _sigmoid(np.maximum.reduceat(log_odds, np.cumsum(sizes) - sizes))
            ends = np.cumsum([len(article) for article in articles])
            return [self.blend.in_context(each) for each in np.split(alone, ends[:-1])]

        for layer in sorted({*self.cutoffs, *self.floors}):
            log_odds[stays] = ascent.log_odds(list(compress(windows, stays)), layer, pool)
            leaves = _sigmoid(log_odds) < self.cutoffs.get(layer, 0)
            if layer in self.floors:
                leaves |= np.repeat(np.concatenate(in_context()) < self.floors[layer], sizes)
            log_odds[stays & leaves] += self.blend.exit_offset
            stays &= ~leaves
        share = self.blend.exit_share
        top = ascent.log_odds(list(compress(windows, stays)), TOP, pool)
        log_odds[stays] = share * log_odds[stays] + (1 - share) * top
        return in_context()


def _sigmoid(log_odds: Array) -> Array:
    probabilities: Array = np.exp(-np.logaddexp(0, -log_odds))
    return probabilities
