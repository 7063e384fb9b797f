"""Linear layers in 8 bits.

Each token is scaled by its own largest value. The usual dynamic quantisation takes one scale for
the whole batch, so that a sentence's score depends on the sentences beside it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from evenhand.claims.inference.graph import Graph, Value

Samples = Mapping[nn.Module, Sequence[Tensor]]  # of what each linear layer is given

_GELU_ZERO, _GELU_LOWEST = 16, -0.17  # GELU is hardly ever negative, so zero sits low in the byte


@contextmanager
def sampling(model: nn.Module) -> Iterator[Samples]:
    """Collects the tokens that pass through the model inside the block."""
    samples: dict[nn.Module, list[Tensor]] = {}

    def note(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        samples.setdefault(linear, []).append(inputs[0].flatten(0, -2))

    with ExitStack() as hooks:
        for module in model.modules():
            if isinstance(module, nn.Linear):
                hooks.enter_context(module.register_forward_pre_hook(note))
        yield samples


def linears(graph: Graph, x: Value, samples: Samples, *layers: nn.Linear) -> list[Value]:
    """Layers that share their input.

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
    """Each output's weights as multiples of its own step.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, and clips the sum.
    No two neighbours add up to more than 128 here, so every processor gives the true sum.
    """
    pairs = nn.functional.pad(weight, (0, weight.shape[1] % 2)).unflatten(1, (-1, 2)).sum(2)
    steps = torch.maximum(weight.abs().amax(1), pairs.abs().amax(1)).clamp(min=1e-12) / 127
    return (weight / steps[:, None]).round().to(torch.int8), steps


def _floored(sizes: Tensor) -> Tensor:
    """A dimension that hardly moved in the samples may yet move in other text."""
    return sizes.clamp(min=float(sizes.median()) / 4 + 1e-9)


def _rounded(
    graph: Graph, x: Value, sizes: Value, zero: int, least_peak: float
) -> tuple[Value, np.uint8, Value]:
    """The tokens as bytes, the byte that stands for zero, and each token's step."""
    peaks = graph("Max", graph("ReduceMax", sizes, [-1]), least_peak)
    steps = graph("Div", peaks, 255.0 - zero)
    scaled = graph("Mul", x, graph("Reciprocal", steps))
    return graph("QuantizeLinear", scaled, 1.0, np.uint8(zero)), np.uint8(zero), steps


def _product(graph: Graph, x: Value, zero: np.uint8, token_steps: Value, weight: Tensor) -> Value:
    integers, steps = integer_weights(weight)
    product = graph("MatMulIntegerToFloat", x, integers.T.contiguous(), 1.0, steps, zero)
    return graph("Mul", product, token_steps)
