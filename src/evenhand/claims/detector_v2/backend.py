"""The detector's encoder: from a sentence's tokens to their middle and top states, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from evenhand.cache import Files
from evenhand.claims.detector_v2.config import Recipe
from evenhand.claims.detector_v2.model import middle_layer
from evenhand.claims.int8.network import Network
from evenhand.claims.tokenizer import Vocabulary, Window

if TYPE_CHECKING:  # transformers takes seconds to import, and a cached conversion doesn't need it
    from evenhand.claims.classifier.model import Classifier

_TOKENS_PER_BATCH = 256  # more would spill out of the processor's cache
# A sentence encoder has never seen its [MASK], but knows this for a name in all three languages.
_PLACEHOLDER = "Martin"


def vocabulary_for(recipe: Recipe, encoder: str) -> Vocabulary:
    vocabulary = Vocabulary.of(encoder)
    return replace(vocabulary, placeholder=_PLACEHOLDER) if recipe.in_context else vocabulary


@dataclass(frozen=True)
class EncoderNetwork(Network[Window]):
    recipe: Recipe

    def build(self) -> "Classifier":
        from evenhand.claims.classifier.model import Classifier, load_encoder

        recipe = self.recipe
        encoder = load_encoder(self.pretrained, recipe.encoder, self.fingerprint, recipe.depth)
        model: Any = Classifier(encoder)
        model.apply_weights(self.adapter)
        model.vocabulary = vocabulary_for(self.recipe, self.pretrained)
        model.fingerprint = self.fingerprint
        built: Classifier = model.eval()
        return built

    def outputs(self, model: "Classifier", batch: Sequence[Window]) -> Sequence[Tensor]:
        encoder, layer = model.encoder, middle_layer(model.encoder.num_layers)
        states, mask = encoder.begin(batch)
        middle = encoder.advance(states, mask, 0, layer)
        start = (middle, mask, layer) if encoder.sliceable else (states, mask, 0)
        both = torch.cat([middle, encoder.advance(*start, encoder.num_layers)], 2)
        return [own[: len(window)] for own, window in zip(both, batch, strict=True)]

    def probes(self, vocabulary: Vocabulary, lines: list[str]) -> list[Window]:
        return [tuple(vocabulary.encode(line)[0].ids) for line in lines]

    def export(self, model: "Classifier", samples: Any) -> Files:
        from evenhand.claims.int8.graph import Graph, embed, layers_of, transform

        bert, graph = model.encoder.model, Graph(takes_ids=True)
        if not (layers := layers_of(bert)):
            return {}
        states = [embed(graph, bert, graph.input)]
        for layer in layers:
            heads = bert.config.num_attention_heads
            states.append(transform(graph, states[-1], layer, heads, samples))
        both = graph("Concat", states[middle_layer(len(layers))], states[-1], axis=2)
        return {"graph.onnx": graph.serialised([both])}

    def batches(self, inputs: Sequence[Window]) -> Iterator[Sequence[Window]]:
        """Yield batches without padding, which would change a sum's last bit and so its int8."""
        for length, alike in groupby(inputs, len):
            windows, size = list(alike), max(1, _TOKENS_PER_BATCH // length)
            yield from (windows[n : n + size] for n in range(0, len(windows), size))

    def feed(self, files: Files, batch: Sequence[Window]) -> dict[str, Any]:
        return {"rows": np.array(batch, np.int64)}
