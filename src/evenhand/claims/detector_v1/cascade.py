"""Score articles a few layers at a time. After each stage, the clear non-claims leave."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from evenhand.claims.detector_v1.config import Blend
from evenhand.claims.tokenizer import Vocabulary, Window
from evenhand.threads import thread_pool

Array = NDArray[Any]
Rows = Sequence[Array]  # for each window, its token ids or its states

IDS, TOP = -1, 1000  # as if they were layers: before the embeddings, and after the last


class Backend(Protocol):
    """A classifier split where sentences may leave it, and where the statement heads read it."""

    vocabulary: Vocabulary
    arithmetic: str  # float32, float16 or int8
    device: str
    threads: int  # how many batches are best run at once
    hidden_size: int
    middle_layer: int  # the layer that the statement heads read
    split_layers: list[int]  # the layers, in order, from which a window can go on

    def batches(self, windows: Sequence[Window]) -> Iterator[list[Window]]:
        """Yield the distinct windows in batches."""

    def advance(self, rows: Rows, start: int, stop: int) -> tuple[Rows, Array | None]:
        """Run to the next split layer, and return its states and its exit's log odds, if any."""

    def finish(self, rows: Rows, start: int) -> Array:
        """Run from the last split layer, and return the log odds of a claim."""


_KEPT_VALUES = 40_000_000  # 160 MB. Beyond that, a very long article's states are computed again.


class HiddenStateCache:
    """The hidden states that windows have reached, so that no layer runs twice.

    It keeps them up to the middle layer, so use a new one for each lot of sentences.
    """

    def __init__(self, backend: Backend) -> None:
        self._backend, self._room = backend, _KEPT_VALUES
        self._kept: dict[Window, tuple[int, Array]] = {}

    def log_odds(self, windows: Sequence[Window], layer: int, pool: Executor) -> Array:
        """Return the log odds of a claim, from the exit after so many layers or from the `TOP`."""
        batches = self._batches(windows)
        for window in (window for batch in batches for window in batch):
            if window not in self._kept and self._room > 0:
                self._kept[window] = IDS, np.array(window)
                self._room -= len(window) * self._backend.hidden_size
        found: dict[Window, float] = {}
        for batch, own in zip(
            batches, pool.map(partial(self._log_odds_of_batch, layer), batches), strict=True
        ):
            found.update(zip(batch, own, strict=True))
        return np.array([found[window] for window in windows])

    def token_states(self, windows: Sequence[Window]) -> Iterator[tuple[Window, Tensor]]:
        """Yield each window's states at the middle layer, which it may have yet to reach."""
        batches = self._batches(windows)
        with thread_pool(self._backend.threads) as pool:
            climbed = pool.map(partial(self._run_to_layer, self._backend.middle_layer), batches)
            for batch, (rows, _) in zip(batches, climbed, strict=True):
                yield from zip(batch, map(torch.from_numpy, rows), strict=True)

    def _reached(self, window: Window) -> tuple[int, Array]:
        return self._kept.get(window) or (IDS, np.array(window))

    def _batches(self, windows: Sequence[Window]) -> list[list[Window]]:
        by_layer: dict[int, list[Window]] = {}
        for window in windows:
            by_layer.setdefault(self._reached(window)[0], []).append(window)
        return [batch for own in by_layer.values() for batch in self._backend.batches(own)]

    def _log_odds_of_batch(self, layer: int, batch: list[Window]) -> Array:
        if layer == TOP:
            last = max([IDS, *self._backend.split_layers])
            return self._backend.finish(self._run_to_layer(last, batch)[0], last)
        _, log_odds = self._run_to_layer(layer, batch)
        assert log_odds is not None, f"there is no exit after layer {layer}"
        return log_odds

    def _run_to_layer(self, stop: int, batch: list[Window]) -> tuple[Rows, Array | None]:
        start, log_odds = self._reached(batch[0])[0], None
        rows: Rows = [self._reached(window)[1] for window in batch]
        for layer in sorted({*self._backend.split_layers, stop}):
            if not start < layer <= stop:
                continue
            (rows, log_odds), start = self._backend.advance(rows, start, layer), layer
            for window, row in zip(batch, rows, strict=True):
                if window in self._kept and layer <= self._backend.middle_layer:
                    self._kept[window] = layer, row.copy()  # a view would hold its whole batch
        return rows, log_odds


Sentence = Sequence[Window]


@dataclass(frozen=True)
class Cascade:
    blend: Blend
    # After so many layers, a window leaves below this score of its own, ...
    cutoffs: Mapping[int, float] = field(default_factory=dict)
    # ... or if its sentence scores below this in the context of its article.
    floors: Mapping[int, float] = field(default_factory=dict)

    def scores(
        self, articles: Sequence[Sequence[Sentence]], states_cache: HiddenStateCache, pool: Executor
    ) -> list[Array]:
        """Return each article's scores in their context. A sentence scores as its best window."""
        sizes = np.array([len(sentence) for article in articles for sentence in article], int)
        windows = [window for article in articles for sentence in article for window in sentence]
        log_odds, stays = np.zeros(len(windows)), np.ones(len(windows), bool)

        def in_context() -> list[Array]:
            alone = _sigmoid(np.maximum.reduceat(log_odds, np.cumsum(sizes) - sizes))
            ends = np.cumsum([len(article) for article in articles])
            return [self.blend.in_context(each) for each in np.split(alone, ends[:-1])]

        for layer in sorted({*self.cutoffs, *self.floors}):
            log_odds[stays] = states_cache.log_odds(list(compress(windows, stays)), layer, pool)
            leaves = _sigmoid(log_odds) < self.cutoffs.get(layer, 0)
            if layer in self.floors:
                leaves |= np.repeat(np.concatenate(in_context()) < self.floors[layer], sizes)
            log_odds[stays & leaves] += self.blend.exit_offset
            stays &= ~leaves
        share = self.blend.exit_share
        top = states_cache.log_odds(list(compress(windows, stays)), TOP, pool)
        log_odds[stays] = share * log_odds[stays] + (1 - share) * top
        return in_context()


def _sigmoid(log_odds: Array) -> Array:
    probabilities: Array = np.exp(-np.logaddexp(0, -log_odds))
    return probabilities
