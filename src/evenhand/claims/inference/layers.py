"""BERT and its kin as ONNX graphs, for batches without padding."""

from typing import Any, NamedTuple

from onnx import TensorProto
from torch import nn

from evenhand.claims.inference.graph import Graph, Value
from evenhand.claims.inference.quantisation import Samples, linear_after_gelu, linears

_BERT = """attention.self.query attention.self.key attention.self.value attention.output.dense
    attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"""
_DISTILBERT = """attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm
    ffn.lin1 ffn.lin2 output_layer_norm"""
_COUNT_FROM_PADDING = ("roberta", "xlm-roberta", "camembert")  # their positions
_LIKE_BERT = ("bert", "electra", *_COUNT_FROM_PADDING)


class Layer(NamedTuple):
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    mix: nn.Linear
    first_norm: nn.LayerNorm
    widen: nn.Linear
    narrow: nn.Linear
    second_norm: nn.LayerNorm


def layers_of(model: Any) -> list[Layer]:
    """None at all, if the architecture is another."""
    config = model.config
    if config.model_type in _LIKE_BERT and config.hidden_act == "gelu":
        stack, parts = model.encoder.layer, _BERT
    elif config.model_type == "distilbert" and config.activation == "gelu":
        stack, parts = model.transformer.layer, _DISTILBERT
    else:
        return []
    return [Layer(*map(each.get_submodule, parts.split())) for each in stack]


def embed(graph: Graph, model: Any, ids: Value) -> Value:
    tables = model.embeddings
    places = tables.position_embeddings.weight
    if model.config.model_type in _COUNT_FROM_PADDING:
        places = places[tables.padding_idx + 1 :]
    if hasattr(tables, "token_type_embeddings"):
        places = places + tables.token_type_embeddings.weight[0]
    words = graph("Gather", tables.word_embeddings.weight.half(), ids)
    words = graph("Cast", words, to=TensorProto.FLOAT)
    places = graph("Slice", places, [0], graph("Shape", ids, start=1), [0])
    x = _norm(graph, graph("Add", words, places), tables.LayerNorm)
    if hasattr(model, "embeddings_project"):  # ELECTRA's
        x = float_linear(graph, x, model.embeddings_project)
    return x


def transform(
    graph: Graph, x: Value, layer: Layer, heads: int, samples: Samples, first_only: bool = False
) -> Value:
    """`first_only` gives the state of [CLS] alone, for a sixth of the work."""
    if first_only:
        key, value = linears(graph, x, samples, layer.key, layer.value)
        x = graph("Slice", x, [0], [1], [1])
        (query,) = linears(graph, x, {layer.query: samples[layer.key]}, layer.query)
    else:
        query, key, value = linears(graph, x, samples, layer.query, layer.key, layer.value)

    def by_head(projected: Value, order: list[int]) -> Value:
        return graph("Transpose", graph("Reshape", projected, [0, 0, heads, -1]), perm=order)

    matches = graph("MatMul", by_head(query, [0, 2, 1, 3]), by_head(key, [0, 2, 3, 1]))
    shares = graph("Softmax", graph("Mul", matches, (layer.key.out_features / heads) ** -0.5))
    attended = graph("MatMul", shares, by_head(value, [0, 2, 1, 3]))
    attended = graph("Reshape", graph("Transpose", attended, perm=[0, 2, 1, 3]), [0, 0, -1])
    (mixed,) = linears(graph, attended, samples, layer.mix)
    x = _norm(graph, graph("Add", mixed, x), layer.first_norm)
    (wide,) = linears(graph, x, samples, layer.widen)
    narrow = linear_after_gelu(graph, graph("Gelu", wide), samples, layer.narrow)
    return _norm(graph, graph("Add", narrow, x), layer.second_norm)


def float_linear(graph: Graph, x: Value, layer: nn.Linear) -> Value:
    return graph("Add", graph("MatMul", x, layer.weight.T.contiguous()), layer.bias)


def _norm(graph: Graph, x: Value, norm: nn.LayerNorm) -> Value:
    return graph("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.eps)
