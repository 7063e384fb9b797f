"""The classifier as it was trained, run by torch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import torch
from torch import Tensor

from evenhand.claims.inference.stages import IDS, Array, Rows
from evenhand.claims.model.classifier import Classifier
from evenhand.claims.model.encoder import load_encoder
from evenhand.claims.model.info import ModelInfo
from evenhand.claims.model.padding import pad
from evenhand.claims.model.storage import CATEGORIES, HEADS, exit_part, without_parts
from evenhand.claims.statements.heads import head_layer
from evenhand.claims.text.tokens import Window, batches_by_length
from evenhand.claims.text.vocabulary import Vocabulary

_TOKENS_ON_A_GPU = 16_384  # in a batch


class FloatStages:
    threads = 1  # torch spreads each batch over the cores

    def __init__(self, classifier: Classifier, vocabulary: Vocabulary, half: bool = False) -> None:
        self.classifier, self.vocabulary, self._half = classifier.eval(), vocabulary, half
        self.arithmetic = "float16" if half else "float32"
        encoder = classifier.encoder
        self._device = encoder.model.device
        self.device = str(self._device)
        self.width, self.middle = encoder.width, head_layer(encoder.depth)
        layers = {*map(int, classifier.exits), self.middle} - {encoder.depth}
        self.pauses = sorted(layers) if encoder.sliceable else []

    @classmethod
    def load(
        cls,
        info: ModelInfo,
        weights: Mapping[str, Tensor],
        encoder: str,
        device: torch.device,
        shortcuts: bool = False,
    ) -> Self:
        """The exits that only `shortcuts` use are of no use but to convert them."""
        layers = {*info.exits, *(info.shortcuts if shortcuts else ())}
        unused = (exit_part(layer) for layer in info.shortcuts.keys() - layers)
        classifier = Classifier(load_encoder(info, encoder), sorted(layers))
        classifier.apply_weights(without_parts(weights, HEADS, CATEGORIES, *unused))
        return cls(classifier.to(device), Vocabulary.of(encoder))

    def batches(self, windows: Sequence[Window]) -> Iterator[list[Window]]:
        if self.device == "cpu":
            return batches_by_length(windows)
        return batches_by_length(windows, _TOKENS_ON_A_GPU)

    @torch.inference_mode()
    def advance(self, rows: Rows, start: int, stop: int) -> tuple[Rows, Array | None]:
        exits, guesses = self.classifier.exits, None
        with torch.autocast(self._device.type, torch.float16, self._half):
            states, mask = self._batch(rows, start)
            states = self.classifier.encoder.advance(states, mask, max(start, 0), stop)
            if str(stop) in exits:
                guesses = _array(exits[str(stop)](states, mask))
        return [own[: len(row)] for own, row in zip(_array(states), rows, strict=True)], guesses

    @torch.inference_mode()
    def finish(self, rows: Rows, start: int) -> Array:
        with torch.autocast(self._device.type, torch.float16, self._half):
            return _array(self.classifier.log_odds(*self._batch(rows, start), max(start, 0)))

    def _batch(self, rows: Rows, layer: int) -> tuple[Tensor, Tensor]:
        if layer == IDS:
            return self.classifier.encoder.begin([row.tolist() for row in rows])
        return pad([torch.from_numpy(row) for row in rows], self._device)


def _array(tensor: Tensor) -> Array:
    return tensor.float().cpu().numpy()
