"""The output of the frozen layers, computed once and shared by all epochs, folds and methods."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from evenhand.claims.classifier.model import Encoder
from evenhand.claims.tokenizer import Window, batches_by_length, pad
from evenhand.device import mixed_precision
from evenhand.progress import progress


class FrozenStates:
    """The states that enter `layer`. They are kept on disk, which bounds memory and resumes."""

    def __init__(self, encoder: Encoder, layer: int, folder: Path) -> None:
        self.layer, self._encoder = layer, encoder
        self._store = sqlite3.connect(folder / f"states-{layer}.sqlite")
        self._store.execute("CREATE TABLE IF NOT EXISTS states (ids TEXT PRIMARY KEY, data BLOB)")

    def close(self) -> None:
        self._store.close()

    @torch.no_grad()
    def prepare(self, windows: Sequence[Window]) -> None:
        if not self.layer:
            return
        stored = {ids for (ids,) in self._store.execute("SELECT ids FROM states")}
        missing = [window for window in set(windows) if str(window) not in stored]
        self._encoder.eval()
        with progress(f"Tokens through layer {self.layer}", sum(map(len, missing))) as advance:
            for batch in batches_by_length(missing):
                with mixed_precision(self._encoder.model.device):
                    states = self._encoder.advance(*self._encoder.begin(batch), 0, self.layer)
                rows = zip(batch, states.half().cpu().numpy(), strict=True)
                with self._store:
                    self._store.executemany(
                        "INSERT INTO states VALUES (?, ?)",
                        [(str(window), row[: len(window)].tobytes()) for window, row in rows],
                    )
                advance(sum(map(len, batch)))

    def batch(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """Return padded states and their mask, for windows that were prepared."""
        if not self.layer:
            return self._encoder.begin(windows)
        return pad(list(map(self._stored, windows)), self._encoder.model.device)

    def of(self, window: Window) -> Tensor:
        """Return the states of one window that was prepared."""
        return self._stored(window) if self.layer else self._encoder.begin([window])[0][0]

    def _stored(self, window: Window) -> Tensor:
        query = self._store.execute("SELECT data FROM states WHERE ids = ?", (str(window),))
        values = np.frombuffer(query.fetchone()[0], np.float16).astype(np.float32)
        return torch.from_numpy(values).view(len(window), -1)
