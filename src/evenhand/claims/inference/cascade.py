"""Sentences on their way up the encoder. Clear non-claims leave early, and no layer runs twice."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from evenhand.claims.blending import Blend
from evenhand.claims.inference.stages import Array, Rows, Stages
from evenhand.claims.tokens import Window
from evenhand.threads import thread_pool

_KEPT_VALUES = 40_000_000  # 160 MB. Beyond that, a very long article's states are computed again.


class Cascade:
    """It keeps states for the statement heads, so use a new one for each lot of sentences."""

    def __init__(self, stages: Stages, cutoffs: Mapping[int, float], blend: Blend) -> None:
        """A window that an exit scores below that layer's cutoff stops there."""
        self._stages, self._cutoffs, self._blend = stages, cutoffs, blend
        self._kept: dict[Window, tuple[int, Array]] = {}

    def start(self, sentences: Sequence[Sequence[Window]], pool: Executor) -> Callable[[], Array]:
        """Gives a function that waits for the scores. A sentence scores as its best window."""
        jobs, room = [], _KEPT_VALUES
        for batch in self._stages.batches([window for each in sentences for window in each]):
            room -= sum(map(len, batch)) * self._stages.width
            jobs.append((batch, pool.submit(self.log_odds, batch, keep=room >= 0)))

        def scores() -> Array:
            found: dict[Window, float] = {}
            for batch, job in jobs:
                found.update(zip(batch, job.result(), strict=True))
            return _sigmoid(np.array([max(found[window] for window in each) for each in sentences]))

        return scores

    def log_odds(self, batch: Sequence[Window], keep: bool = False) -> Array:
        rows: Rows = [np.array(window) for window in batch]
        log_odds, remaining, reached = np.zeros(len(batch)), np.arange(len(batch)), 0
        for layer in self._stages.pauses:
            (rows, guesses), reached = self._stages.advance(rows, reached, layer), layer
            if keep and layer <= self._stages.middle:
                for n, row in zip(remaining.tolist(), rows, strict=True):
                    self._kept[batch[n]] = layer, row.copy()  # a view would hold its whole batch
            if guesses is not None:
                stays = _sigmoid(guesses) >= self._cutoffs[layer]
                log_odds[remaining] = np.where(stays, guesses, guesses + self._blend.exit_offset)
                rows, remaining = list(compress(rows, stays)), remaining[stays]
                if not rows:
                    return log_odds
        share, top = self._blend.exit_share, self._stages.finish(rows, reached)
        log_odds[remaining] = share * log_odds[remaining] + (1 - share) * top
        return log_odds

    def token_states(self, windows: Sequence[Window]) -> Iterator[tuple[Window, Tensor]]:
        """At the middle layer. A claim's neighbour that left before it goes on from there."""
        by_layer: dict[int, list[Window]] = {}
        for window in windows:
            by_layer.setdefault(self._reached(window)[0], []).append(window)
        batches = [batch for own in by_layer.values() for batch in self._stages.batches(own)]
        with thread_pool(self._stages.threads) as pool:
            for batch, rows in zip(batches, pool.map(self._to_middle, batches), strict=True):
                yield from zip(batch, map(torch.from_numpy, rows), strict=True)

    def _reached(self, window: Window) -> tuple[int, Array]:
        return self._kept.get(window) or (0, np.array(window))

    def _to_middle(self, batch: list[Window]) -> Rows:
        reached, middle = self._reached(batch[0])[0], self._stages.middle
        rows: Rows = [self._reached(window)[1] for window in batch]
        for layer in sorted({*self._stages.pauses, middle}):
            if reached < layer <= middle:
                (rows, _), reached = self._stages.advance(rows, reached, layer), layer
        return rows


def _sigmoid(log_odds: Array) -> Array:
    probabilities: Array = np.exp(-np.logaddexp(0, -log_odds))
    return probabilities
