"""BERT and its kin as ONNX graphs in 8 bits, for batches without padding."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from torch import Tensor, nn

Value = str  # the name of a tensor in the graph

_MICROSOFT = {"BiasGelu", "MatMulIntegerToFloat"}  # ONNX Runtime's own operators


class Graph:
    """An ONNX graph that is written as nested calls."""

    input: Value = "rows"

    def __init__(self, takes_ids: bool) -> None:
        self._inputs: list[ValueInfoProto] = []
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        kind = TensorProto.INT64 if takes_ids else TensorProto.FLOAT
        self.add_input(self.input, kind, 3 - takes_ids)

    def add_input(self, name: str, kind: int, dimensions: int) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * dimensions))
        return name

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> Value:
        """Add a node. An input is a value, a tensor, an array, a float or a list of integers."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}-{len(self._nodes)}"
        domain = "com.microsoft" if operator in _MICROSOFT else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Any) -> Value:
        if isinstance(value, Tensor):
            value = value.detach().numpy()
        kind = np.float32 if isinstance(value, float) else None
        name = f"constant-{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, kind), name))
        return name

    def serialised(self, outputs: Sequence[Value]) -> bytes:
        results = [helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in outputs]
        graph = helper.make_graph(self._nodes, "stage", self._inputs, results, self._constants)
        versions = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
        content: bytes = helper.make_model(
            graph, opset_imports=versions, ir_version=10
        ).SerializeToString()
        return content


# Linear layers in 8 bits.
#
# Each token is scaled by its own largest value. The usual dynamic quantisation takes one scale for
# the whole batch, so that a sentence's score depends on the sentences beside it.

Samples = Mapping[nn.Module, Sequence[Tensor]]  # of what each linear layer is given

_GELU_ZERO, _GELU_LOWEST = 16, -0.17  # GELU is hardly ever negative, so zero sits low in the byte


@contextmanager
def sampling(model: nn.Module) -> Iterator[Samples]:
    """Collect the tokens that pass through the model inside the block."""
    samples: dict[nn.Module, list[Tensor]] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        samples.setdefault(linear, []).append(inputs[0].flatten(0, -2))

    with ExitStack() as hooks:
        for module in model.modules():
            if isinstance(module, nn.Linear):
                hooks.enter_context(module.register_forward_pre_hook(note))
        yield samples


def linears(graph: Graph, x: Value, samples: Samples, *layers: nn.Linear) -> list[Value]:
    """Add linear layers that share their input to the graph.

    A few of BERT's dimensions are far larger than the rest, and would use up the 8 bits. So each is
    centred, and half of its spread is moved into the weights (SmoothQuant, Xiao et al. 2023).
    """
    seen = torch.cat(list(samples[layers[0]]))
    centre, spread = seen.mean(0), seen.std(0)
    reach = torch.cat([layer.weight for layer in layers]).square().mean(0).sqrt()
    divisor = (_floored(spread) / _floored(reach)).sqrt()
    x = graph("Mul", graph("Sub", x, centre), 1 / divisor)
    rounded = _rounded(graph, x, graph("Abs", x), zero=128, least_peak=1e-6)
    return [
        graph("Add", _product(graph, *rounded, layer.weight * divisor), layer(centre))
        for layer in layers
    ]


def linear_after_gelu(graph: Graph, x: Value, samples: Samples, layer: nn.Linear) -> Value:
    least_peak = -_GELU_LOWEST * (255 - _GELU_ZERO) / _GELU_ZERO
    product = _product(graph, *_rounded(graph, x, x, _GELU_ZERO, least_peak), layer.weight)
    integers, steps = integer_weights(layer.weight)
    usual = torch.cat(list(samples[layer])).mean(0)
    # The bias makes up for what rounding the weights does to a usual token.
    return graph("Add", product, layer(usual) - (integers * steps[:, None]) @ usual)


def integer_weights(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Return each output's weights as multiples of its own step.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, and clips the sum.
    No two neighbours add up to more than 128 here, so every processor gives the true sum.
    """
    pairs = nn.functional.pad(weight, (0, weight.shape[1] % 2)).unflatten(1, (-1, 2)).sum(2)
    steps = torch.maximum(weight.abs().amax(1), pairs.abs().amax(1)).clamp(min=1e-12) / 127
    return (weight / steps[:, None]).round().to(torch.int8), steps


def _floored(sizes: Tensor) -> Tensor:
    """Raise the smallest sizes: a dimension that hardly moved may yet move in other text."""
    return sizes.clamp(min=float(sizes.median()) / 4 + 1e-9)


def _rounded(
    graph: Graph, x: Value, sizes: Value, zero: int, least_peak: float
) -> tuple[Value, np.uint8, Value]:
    """Return the tokens as bytes, the byte that stands for zero, and each token's step."""
    peaks = graph("Max", graph("ReduceMax", sizes, [-1]), least_peak)
    steps = graph("Div", peaks, 255.0 - zero)
    scaled = graph("Mul", x, graph("Reciprocal", steps))
    return graph("QuantizeLinear", scaled, 1.0, np.uint8(zero)), np.uint8(zero), steps


def _product(graph: Graph, x: Value, zero: np.uint8, token_steps: Value, weight: Tensor) -> Value:
    integers, steps = integer_weights(weight)
    product = graph("MatMulIntegerToFloat", x, integers.T.contiguous(), 1.0, steps, zero)
    return graph("Mul", product, token_steps)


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
    out_proj: nn.Linear
    first_norm: nn.LayerNorm
    up_proj: nn.Linear
    down_proj: nn.Linear
    second_norm: nn.LayerNorm


def layers_of(model: Any) -> list[Layer]:
    """Return the model's layers, or an empty list if it is not like BERT."""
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
    x = layer_norm(graph, graph("Add", words, places), tables.LayerNorm)
    if hasattr(model, "embeddings_project"):  # ELECTRA's
        x = float_linear(graph, x, model.embeddings_project)
    return x


def transform(
    graph: Graph, x: Value, layer: Layer, heads: int, samples: Samples, first_only: bool = False
) -> Value:
    """Add one transformer layer. `first_only` computes [CLS] alone, for a sixth of the work."""
    if first_only:
        key, value = linears(graph, x, samples, layer.key, layer.value)
        x = graph("Slice", x, [0], [1], [1])
        (query,) = linears(graph, x, {layer.query: samples[layer.key]}, layer.query)
    else:
        query, key, value = linears(graph, x, samples, layer.query, layer.key, layer.value)
    keys = by_head(graph, key, heads, (0, 2, 3, 1))
    matches = graph("MatMul", by_head(graph, query, heads), keys)
    shares = graph("Softmax", graph("Mul", matches, (layer.key.out_features / heads) ** -0.5))
    attended = graph("MatMul", shares, by_head(graph, value, heads))
    return after_attention(graph, x, attended, layer, samples)


def by_head(graph: Graph, x: Value, heads: int, order: Sequence[int] = (0, 2, 1, 3)) -> Value:
    return graph("Transpose", graph("Reshape", x, [0, 0, heads, -1]), perm=order)


def after_attention(
    graph: Graph, x: Value, attended: Value, layer: Layer, samples: Samples
) -> Value:
    """Add the rest of a layer, from what each head attended to."""
    attended = graph("Reshape", graph("Transpose", attended, perm=[0, 2, 1, 3]), [0, 0, -1])
    (mixed,) = linears(graph, attended, samples, layer.out_proj)
    x = layer_norm(graph, graph("Add", mixed, x), layer.first_norm)
    (wide,) = linears(graph, x, samples, layer.up_proj)
    narrow = linear_after_gelu(graph, graph("Gelu", wide), samples, layer.down_proj)
    return layer_norm(graph, graph("Add", narrow, x), layer.second_norm)


def float_linear(graph: Graph, x: Value, layer: nn.Linear) -> Value:
    return graph("Add", graph("MatMul", x, layer.weight.T.contiguous()), layer.bias)


def layer_norm(graph: Graph, x: Value, norm: nn.LayerNorm) -> Value:
    return graph("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.eps)
