"""The classifier as it was trained, with its early exits, run by torch."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

import torch
from torch import Tensor, nn

from evenhand.claims.classifier.model import Classifier, Encoder, load_encoder
from evenhand.claims.detector_v1.cascade import IDS, Array, Rows
from evenhand.claims.detector_v1.config import ModelConfig, exit_part
from evenhand.claims.model_folder import CATEGORIES, HEADS, without_parts
from evenhand.claims.tokenizer import Vocabulary, Window, batches_by_length, pad
from evenhand.device import exclusive


class EarlyExit(nn.Module):
    """A first guess from a low layer's token states, at under 2% of a layer's cost."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.3)
        self.narrow = nn.Linear(hidden_size, 96)
        self.trigrams = nn.Conv1d(96, 128, kernel_size=3, padding=1)
        self.head = nn.Linear(256, 1)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        narrowed = self.narrow(self.dropout(states)) * mask[..., None]
        features = self.trigrams(narrowed.transpose(1, 2)).relu() * mask[:, None]
        pooled = torch.cat([features.amax(2), features.sum(2) / mask.sum(1, keepdim=True)], 1)
        logits: Tensor = self.head(self.dropout(pooled))[:, 0]
        return logits


class ClassifierWithExits(Classifier):
    def __init__(self, encoder: Encoder, exit_layers: Sequence[int] = ()) -> None:
        super().__init__(encoder)
        self.exits = nn.ModuleDict(
            {str(layer): EarlyExit(encoder.hidden_size) for layer in exit_layers}
        )


_TOKENS_ON_A_GPU = 16_384  # in a batch


class TorchBackend:
    threads = 1  # torch spreads each batch over the cores

    def __init__(
        self, classifier: ClassifierWithExits, vocabulary: Vocabulary, half: bool = False
    ) -> None:
        self.classifier, self.vocabulary, self._half = classifier.eval(), vocabulary, half
        self.arithmetic = "float16" if half else "float32"
        encoder = classifier.encoder
        self._device = encoder.model.device
        self.device = str(self._device)
        self.hidden_size, self.middle_layer = encoder.hidden_size, encoder.middle_layer
        layers = {*map(int, classifier.exits), self.middle_layer} - {encoder.num_layers}
        self.split_layers = sorted(layers) if encoder.sliceable else []

    @classmethod
    def load(
        cls,
        config: ModelConfig,
        weights: Mapping[str, Tensor],
        encoder: str,
        device: torch.device,
        shortcuts: bool = False,
    ) -> Self:
        """Build the classifier. `shortcuts` adds the exits that only int8 takes."""
        layers = {*config.exits, *(config.shortcuts if shortcuts else ())}
        unused = (exit_part(layer) for layer in config.shortcuts.keys() - layers)
        pretrained = load_encoder(encoder, config.recipe.encoder, config.encoder_fingerprint)
        classifier = ClassifierWithExits(pretrained, sorted(layers))
        classifier.apply_weights(without_parts(weights, HEADS, CATEGORIES, *unused))
        with exclusive(device):
            return cls(classifier.to(device), Vocabulary.of(encoder))

    def batches(self, windows: Sequence[Window]) -> Iterator[list[Window]]:
        if self.device == "cpu":
            return batches_by_length(windows)
        return batches_by_length(windows, _TOKENS_ON_A_GPU)

    @torch.inference_mode()
    def advance(self, rows: Rows, start: int, stop: int) -> tuple[Rows, Array | None]:
        exits, logits = self.classifier.exits, None
        with exclusive(self._device), torch.autocast(self._device.type, torch.float16, self._half):
            states, mask = self._batch(rows, start)
            states = self.classifier.encoder.advance(states, mask, max(start, 0), stop)
            if str(stop) in exits:
                logits = _array(exits[str(stop)](states, mask))
            return [own[: len(row)] for own, row in zip(_array(states), rows, strict=True)], logits

    @torch.inference_mode()
    def finish(self, rows: Rows, start: int) -> Array:
        with exclusive(self._device), torch.autocast(self._device.type, torch.float16, self._half):
            return _array(self.classifier.log_odds(*self._batch(rows, start), max(start, 0)))

    def _batch(self, rows: Rows, layer: int) -> tuple[Tensor, Tensor]:
        if layer == IDS:
            return self.classifier.encoder.begin([row.tolist() for row in rows])
        return pad([torch.from_numpy(row) for row in rows], self._device)


def _array(tensor: Tensor) -> Array:
    return tensor.float().cpu().numpy()
