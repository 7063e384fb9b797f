"""What a denoising step costs, and each block's part in that."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from evenhand.diffusion.models.blocks import find_blocks, own_modules
from evenhand.diffusion.models.calls import Size, call, example_inputs
from evenhand.diffusion.models.families import Network, network_family

Shares = dict[str, float]  # of a module's work, by the block whose removal would save it


@dataclass(frozen=True)
class Costs:
    total: float
    blocks: dict[str, float]  # attention and feed-forward


def count_flops(network: Network, size: Size | None = None) -> Costs:
    """For one image and one pass: two for each multiply-add in a convolution or matrix product."""
    # Only on the meta device does the counter see the products inside fused attention.
    with torch.device("meta"):
        twin = network_family(network).network.from_config(network.config)
    twin.clip_length = getattr(network, "clip_length", 77)
    inputs = example_inputs(twin, size, 1)
    counter = FlopCounterMode(display=False)
    with torch.no_grad(), counter, marking(twin, counter.get_total_flops) as (marks, owners):
        call(twin, *inputs)
    spans = [end - start for start, end in zip(marks[::2], marks[1::2], strict=True)]
    blocks = {name: round(flops) for name, flops in by_block(spans, owners).items()}
    return Costs(counter.get_total_flops(), dict(blocks))


@contextmanager
def marking(network: Network, read: Callable[[], Any]) -> Iterator[tuple[list[Any], list[Shares]]]:
    """Readings from before and after each of the blocks' modules, and whose work each pair is."""
    marks: list[Any] = []
    owners: list[Shares] = []

    def end(shares: Shares, *_: Any) -> None:
        marks.append(read())
        owners.append(shares)

    with ExitStack() as hooks:
        for module, shares in _shares(network).items():
            hooks.enter_context(module.register_forward_pre_hook(lambda *_: marks.append(read())))
            hooks.enter_context(module.register_forward_hook(partial(end, shares)))
        yield marks, owners


def _shares(network: Network) -> dict[nn.Module, Shares]:
    shares: dict[nn.Module, Shares] = defaultdict(dict)
    for block in find_blocks(network, feed_forward=True):
        for module in own_modules(network, block.name):
            shares[module][block.name] = 1
        layer = network.get_submodule(block.name.rpartition(".")[0])
        if hasattr(layer, "act_mlp"):  # the two blocks of a Flux layer share their projection
            linear = getattr(layer.proj_out, "base_layer", layer.proj_out)
            own = linear.out_features if block.kind == "attention" else layer.mlp_hidden_dim
            used = len(getattr(linear, "columns", range(linear.in_features)))
            shares[layer.proj_out][block.name] = own / used
    return shares


def by_block(spans: Sequence[float], owners: Sequence[Shares]) -> dict[str, float]:
    costs: dict[str, float] = defaultdict(float)
    for span, shares in zip(spans, owners, strict=True):
        for name, share in shares.items():
            costs[name] += span * share
    return dict(costs)
