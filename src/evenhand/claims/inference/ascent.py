"""Windows on their way up the encoder. Each goes on from where it is, so no layer runs twice."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

import numpy as np
import torch
from torch import Tensor

from evenhand.claims.inference.stages import IDS, TOP, Array, Rows, Stages
from evenhand.claims.text.tokens import Window
from evenhand.threads import thread_pool

_KEPT_VALUES = 40_000_000  # 160 MB. Beyond that, a very long article's states are computed again.


class Ascent:
    """It keeps states up to the middle layer, so use a new one for each lot of sentences."""

    def __init__(self, stages: Stages) -> None:
        self._stages, self._room = stages, _KEPT_VALUES
        self._kept: dict[Window, tuple[int, Array]] = {}

    def log_odds(self, windows: Sequence[Window], layer: int, pool: Executor) -> Array:
        """Of a claim, from the exit after so many layers or from the `TOP`."""
        batches = self._batches(windows)
        for window in (window for batch in batches for window in batch):
            if window not in self._kept and self._room > 0:
                self._kept[window] = IDS, np.array(window)
                self._room -= len(window) * self._stages.width
        found: dict[Window, float] = {}
        for batch, own in zip(batches, pool.map(partial(self._guess, layer), batches), strict=True):
            found.update(zip(batch, own, strict=True))
        return np.array([found[window] for window in windows])

    def token_states(self, windows: Sequence[Window]) -> Iterator[tuple[Window, Tensor]]:
        """At the middle layer, which a claim's neighbour may have yet to reach."""
        batches = self._batches(windows)
        with thread_pool(self._stages.threads) as pool:
            climbed = pool.map(partial(self._climb, self._stages.middle), batches)
            for batch, (rows, _) in zip(batches, climbed, strict=True):
                yield from zip(batch, map(torch.from_numpy, rows), strict=True)

    def _reached(self, window: Window) -> tuple[int, Array]:
        return self._kept.get(window) or (IDS, np.array(window))

    def _batches(self, windows: Sequence[Window]) -> list[list[Window]]:
        by_layer: dict[int, list[Window]] = {}
        for window in windows:
            by_layer.setdefault(self._reached(window)[0], []).append(window)
        return [batch for own in by_layer.values() for batch in self._stages.batches(own)]

    def _guess(self, layer: int, batch: list[Window]) -> Array:
        if layer == TOP:
            last = max([IDS, *self._stages.pauses])
            return self._stages.finish(self._climb(last, batch)[0], last)
        _, log_odds = self._climb(layer, batch)
        assert log_odds is not None, f"there is no exit after layer {layer}"
        return log_odds

    def _climb(self, stop: int, batch: list[Window]) -> tuple[Rows, Array | None]:
        start, log_odds = self._reached(batch[0])[0], None
        rows: Rows = [self._reached(window)[1] for window in batch]
        for layer in sorted({*self._stages.pauses, stop}):
            if not start < layer <= stop:
                continue
            (rows, log_odds), start = self._stages.advance(rows, start, layer), layer
            for window, row in zip(batch, rows, strict=True):
                if window in self._kept and layer <= self._stages.middle:
                    self._kept[window] = layer, row.copy()  # a view would hold its whole batch
        return rows, log_odds
