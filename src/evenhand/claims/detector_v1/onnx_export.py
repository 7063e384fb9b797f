"""From a classifier in float32 to an int8 graph for each of its stages."""

import json
from dataclasses import asdict
from itertools import pairwise
from typing import cast

import torch

from evenhand.cache import Files
from evenhand.claims.detector_v1.backends import OnnxBackend, disagreement
from evenhand.claims.detector_v1.cascade import IDS
from evenhand.claims.detector_v1.torch_backend import ClassifierWithExits, EarlyExit, TorchBackend
from evenhand.claims.int8.graph import (
    Graph,
    Samples,
    Value,
    embed,
    float_linear,
    layers_of,
    sampling,
    transform,
)
from evenhand.claims.int8.runtime import probes
from evenhand.claims.languages import Language


@torch.no_grad()
def convert(exact: TorchBackend, language: Language) -> Files:
    """Return the files of `OnnxBackend`, or else only "fault", which says why there are none."""
    classifier, encoder = exact.classifier, exact.classifier.encoder
    if len(layers_of(encoder.model)) < 2:
        kind = encoder.model.config.model_type
        return {"fault": f"its encoder ({kind}) has no int8 form".encode()}
    with sampling(encoder) as samples:
        for window in probes(exact.vocabulary, language)[0]:  # one by one, to sample no padding
            encoder.model(torch.tensor([window]))
    split_layers = sorted({*exact.split_layers, exact.middle_layer})
    about = {"width": exact.hidden_size, "middle": exact.middle_layer, "pauses": split_layers}
    files = {"stages.json": json.dumps(about | {"vocabulary": asdict(exact.vocabulary)}).encode()}
    for start, stop in pairwise([IDS, *split_layers, encoder.num_layers]):
        files[f"from-{start}.onnx"] = _stage(classifier, start, stop, samples)
    fault = disagreement(OnnxBackend(files), exact, language)
    return {"fault": fault.encode()} if fault else files


def _stage(classifier: ClassifierWithExits, start: int, stop: int, samples: Samples) -> bytes:
    model, graph = classifier.encoder.model, Graph(takes_ids=start == IDS)
    layers, heads = layers_of(model), model.config.num_attention_heads
    x = embed(graph, model, graph.input) if start == IDS else graph.input
    for layer in layers[max(start, 0) : stop]:
        x = transform(graph, x, layer, heads, samples, first_only=layer is layers[-1])
    if stop == len(layers):
        logits = float_linear(graph, graph("Flatten", x), classifier.head)
        other, claim = (graph("Gather", logits, label, axis=1) for label in (0, 1))
        return graph.serialised([graph("Sub", claim, other)])
    if str(stop) in classifier.exits:
        early = cast(EarlyExit, classifier.exits[str(stop)])
        return graph.serialised([x, _early_exit(graph, x, early)])
    return graph.serialised([x])


def _early_exit(graph: Graph, x: Value, early: EarlyExit) -> Value:
    narrowed = graph("Transpose", float_linear(graph, x, early.narrow), perm=[0, 2, 1])
    trigrams = graph("Conv", narrowed, early.trigrams.weight, early.trigrams.bias, pads=[1, 1])
    features = graph("Relu", trigrams)
    pooled = (graph(way, features, [2], keepdims=0) for way in ("ReduceMax", "ReduceMean"))
    return graph("Reshape", float_linear(graph, graph("Concat", *pooled, axis=1), early.head), [-1])
