"""The int8 backend, the check of a fast backend against float32, and the choice between them."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from evenhand.cache import Files, cached
from evenhand.claims.detector_v1.cascade import IDS, TOP, Array, Backend, HiddenStateCache, Rows
from evenhand.claims.detector_v1.config import ModelConfig
from evenhand.claims.int8.runtime import (
    MOST_IN_LOG_ODDS,
    describe_conversion,
    probes,
    session,
    usable_threads,
)
from evenhand.claims.languages import Language
from evenhand.claims.tokenizer import Vocabulary, Window, batches_by_length
from evenhand.device import claims_device
from evenhand.threads import one_thread, thread_pool

log = logging.getLogger(__name__)

_TOKENS_PER_BATCH = 256  # more would spill out of the processor's cache


class OnnxBackend:
    """The classifier in int8, run by ONNX Runtime from the files that `onnx_export` makes."""

    arithmetic, device = "int8", "cpu"

    def __init__(self, files: Files) -> None:
        about = json.loads(files["stages.json"])
        self.vocabulary = Vocabulary(**about["vocabulary"])
        self.hidden_size: int = about["width"]
        self.middle_layer: int = about["middle"]
        self.split_layers: list[int] = about["pauses"]
        self.threads = usable_threads()
        self._from = {
            start: session(files[f"from-{start}.onnx"]) for start in (IDS, *self.split_layers)
        }

    def batches(self, windows: Sequence[Window]) -> Iterator[list[Window]]:
        """Yield batches without padding, which would change a sum's last bit and so its int8."""
        for _, alike in groupby(sorted(windows, key=len, reverse=True), len):
            yield from batches_by_length(list(alike), _TOKENS_PER_BATCH)

    def advance(self, rows: Rows, start: int, stop: int) -> tuple[Rows, Array | None]:
        states, *logits = self._from[start].run(None, {"rows": np.stack(rows)})
        return list(states), logits[0] if logits else None

    def finish(self, rows: Rows, start: int) -> Array:
        log_odds: Array = self._from[start].run(None, {"rows": np.stack(rows)})[0]
        return log_odds


_MOST_IN_STATES = 0.08  # as a share of their size


def disagreement(fast: Backend, exact: Backend, language: Language) -> str | None:
    """Say how `fast` differs from `exact` on this processor, or return None if it agrees."""
    _, windows = probes(exact.vocabulary, language)
    (log_odds, states), (true_log_odds, true_states) = (_outputs(s, windows) for s in (fast, exact))
    in_log_odds = np.sqrt(np.mean((log_odds - true_log_odds) ** 2))
    in_states = np.linalg.norm(states - true_states) / np.linalg.norm(true_states)
    if in_log_odds <= MOST_IN_LOG_ODDS and in_states <= _MOST_IN_STATES:  # not so for a NaN
        return None
    return (
        f"in {fast.arithmetic}, its log odds are off by {in_log_odds:.2f} and its states by "
        f"{in_states:.0%}"
    )


def _outputs(backend: Backend, windows: list[Window]) -> tuple[Array, Array]:
    states_cache = HiddenStateCache(backend)
    with thread_pool(1) as pool:
        log_odds = states_cache.log_odds(windows, TOP, pool)
    states = dict(states_cache.token_states(windows))
    return log_odds, np.concatenate([states[each].numpy() for each in windows])


_SLOWER = "This detector will run in float32, which is slower: %s."


def load_backend(
    config: ModelConfig,
    weights: Mapping[str, Tensor],
    encoder: str,
    device: str | None,
    exact: bool,
) -> Backend:
    target, language = claims_device(device), config.recipe.language
    if target.type == "cpu" and not exact:
        key = {
            "model": [config.weights_fingerprint, config.encoder_fingerprint, language],
            "pauses": [list(config.exits), list(config.shortcuts)],
            **describe_conversion(encoder),
        }
        files = cached(key, lambda: _converted(config, weights, encoder))
        if "fault" not in files:
            return OnnxBackend(files)
        log.warning(_SLOWER, files["fault"].decode())
    from evenhand.claims.detector_v1.torch_backend import TorchBackend  # transformers takes seconds

    full = TorchBackend.load(config, weights, encoder, target)
    if target.type == "cpu" or exact:
        return full
    half = TorchBackend(full.classifier, full.vocabulary, half=True)
    if fault := disagreement(half, full, language):
        log.warning(_SLOWER, fault)
    return full if fault else half


@one_thread()  # or the last bits of its sums, and so its rounding, would depend on the cores
def _converted(config: ModelConfig, weights: Mapping[str, Tensor], encoder: str) -> Files:
    from evenhand.claims.detector_v1.onnx_export import convert
    from evenhand.claims.detector_v1.torch_backend import TorchBackend

    exact = TorchBackend.load(config, weights, encoder, torch.device("cpu"), shortcuts=True)
    log.info("Converting the detector for this processor. That is done only once.")
    return convert(exact, config.recipe.language)
