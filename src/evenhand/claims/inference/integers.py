"""The classifier in int8, run by ONNX Runtime from the files that `conversion` makes."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import torch

from evenhand.cache import Files
from evenhand.claims.inference.stages import IDS, Array, Rows
from evenhand.claims.text.tokens import Window, batches_by_length
from evenhand.claims.text.vocabulary import Vocabulary

_TOKENS_PER_BATCH = 256  # more would spill out of the processor's cache
_MOST_THREADS = 8  # one thread can't tag names and name actors for more


class IntegerStages:
    arithmetic, device = "int8", "cpu"

    def __init__(self, files: Files) -> None:
        about = json.loads(files["stages.json"])
        self.vocabulary = Vocabulary(**about["vocabulary"])
        self.width: int = about["width"]
        self.middle: int = about["middle"]
        self.pauses: list[int] = about["pauses"]
        self.threads = usable_threads()
        self._from = {start: session(files[f"from-{start}.onnx"]) for start in (IDS, *self.pauses)}

    def batches(self, windows: Sequence[Window]) -> Iterator[list[Window]]:
        """Without padding: it would change the last bit of a sum, which rounding to int8 grows."""
        for _, alike in groupby(sorted(windows, key=len, reverse=True), len):
            yield from batches_by_length(list(alike), _TOKENS_PER_BATCH)

    def advance(self, rows: Rows, start: int, stop: int) -> tuple[Rows, Array | None]:
        states, *guesses = self._from[start].run(None, {"rows": np.stack(rows)})
        return list(states), guesses[0] if guesses else None

    def finish(self, rows: Rows, start: int) -> Array:
        log_odds: Array = self._from[start].run(None, {"rows": np.stack(rows)})[0]
        return log_odds


def usable_threads() -> int:
    return min(torch.get_num_threads(), _MOST_THREADS)


def session(graph: bytes) -> Any:
    """It picks the kernels for this processor: AVX2, VNNI, AMX or Arm's dot products."""
    # Unless told before it is imported, ONNX Runtime reports its use to Microsoft.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a core for each batch beats all cores on one
    options.enable_mem_pattern = False  # it would plan anew for each shape of batch
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
