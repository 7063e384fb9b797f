"""The stance model's two networks as int8 graphs."""

import numpy as np
import torch
from onnx import TensorProto

from evenhand.cache import Files
from evenhand.claims.int8.graph import (
    Graph,
    Layer,
    Samples,
    Value,
    after_attention,
    by_head,
    embed,
    float_linear,
    layer_norm,
    layers_of,
    linears,
    transform,
)
from evenhand.claims.stance import cross_encoder
from evenhand.claims.stance.retriever import Retriever

_ROWS_AT_ONCE = 8192


def retriever_files(retriever: Retriever, samples: Samples) -> Files:
    model, graph = retriever.model, Graph(takes_ids=True)
    x = embed(graph, model, graph.input)
    for layer in layers_of(model):
        x = transform(graph, x, layer, model.config.num_attention_heads, samples)
    mean = graph("ReduceMean", x, [1], keepdims=0)
    return {"graph.onnx": graph.serialised([graph("LpNormalization", mean)])}


def deberta_files(model: cross_encoder.Deberta, samples: Samples) -> Files:
    """The word embeddings stay outside the graph, which would hold them in memory twice."""
    graph = Graph(takes_ids=False)
    roles, verdicts, first, last = (
        graph.add_input(name, TensorProto.INT64, 1)
        for name in ("roles", "verdicts", "first", "last")
    )
    distances = graph.add_input("distances", TensorProto.INT64, 2)
    bias = graph.add_input("bias", TensorProto.FLOAT, 2)
    layers = [each for each in model.layers if isinstance(each, cross_encoder.Layer)]
    by_query, by_key = (
        graph("Expand", each, [1, layers[0].num_heads, 1, 1])
        for each in (distances, graph("Transpose", distances))
    )

    def positional(states: Value, positions: torch.Tensor, index: Value) -> Value:
        products = graph("MatMul", states, graph("Slice", positions, first, last, [2]))
        return graph("GatherElements", products, index, axis=3)

    x = layer_norm(graph, graph.input, model.norm)
    for number, layer in enumerate(layers):
        if number == model.frozen_layers:
            x = graph("Add", x, graph("Gather", model.roles.weight, roles))
        projected = linears(graph, x, samples, layer.query, layer.key, layer.value)
        query, key, value = (by_head(graph, each, layer.num_heads) for each in projected)
        matches = graph("MatMul", graph("Mul", query, layer.scale), _transposed(graph, key))
        to_position = positional(query, layer.position_keys, by_query)
        to_content = _transposed(graph, positional(key, layer.position_queries, by_key))
        scores = graph("Add", graph("Add", graph("Add", matches, to_position), to_content), bias)
        if layer is layers[-1] and isinstance(model, cross_encoder.CrossEncoder):
            x, scores = (
                graph("Gather", x, verdicts, axis=1),
                graph("Gather", scores, verdicts, axis=2),
            )
        attended = graph("MatMul", graph("Softmax", scores), value)
        parts = Layer(*(getattr(layer, name) for name in Layer._fields))
        x = after_attention(graph, x, attended, parts, samples)
    if isinstance(model, cross_encoder.CrossEncoder):
        x = graph("Gelu", float_linear(graph, x, model.pooler))
    else:
        x = graph("ReduceMean", x, [1], keepdims=0)
    logits = float_linear(graph, x, model.head)
    return {"graph.onnx": graph.serialised([logits]), **_table(model.words.weight)}


def _transposed(graph: Graph, x: Value) -> Value:
    return graph("Transpose", x, perm=[0, 1, 3, 2])


def _table(words: torch.Tensor) -> Files:
    """Return each word's embedding as bytes, and the step by which they count."""
    integers, steps = np.empty(words.shape, np.int8), np.empty((len(words), 1), np.float32)
    for start in range(0, len(words), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        rows = words[part].float().numpy()
        steps[part] = np.abs(rows).max(1, keepdims=True).clip(1e-8) / 127
        integers[part] = (rows / steps[part]).round()
    return {"words": integers.tobytes(), "steps": steps.tobytes()}
