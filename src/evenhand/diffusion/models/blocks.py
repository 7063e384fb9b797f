"""A denoiser's attention and feed-forward blocks: finding, gating and removing them."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from torch import Tensor, nn

from evenhand.diffusion.models import pruned
from evenhand.diffusion.models.families import Network, network_family
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

_LAYERS = {
    "BasicTransformerBlock": ("attn1", "attn2", "ff"),
    "JointTransformerBlock": ("attn", "attn2", "ff", "ff_context"),
    "FluxTransformerBlock": ("attn", "ff", "ff_context"),
    "FluxSingleTransformerBlock": ("attn", "proj_mlp"),
}


@dataclass(frozen=True)
class Block:
    name: str
    kind: Literal["attention", "feed-forward"]
    parameters: int  # those that go when it is removed


def find_blocks(network: Network, feed_forward: bool = False) -> list[Block]:
    """Those still present, in the order in which they run."""
    blocks, removed = [], set(removed_blocks(network))
    for name in _all_names(network):
        attention = name.rpartition(".")[2].startswith("attn")
        if name not in removed and (attention or feed_forward):
            size = sum(p.numel() for each in own_modules(network, name) for p in each.parameters())
            blocks.append(Block(name, "attention" if attention else "feed-forward", size))
    return blocks


def _all_names(network: Network) -> list[str]:
    network_family(network)
    names = [
        f"{path}.{part}"
        for path, module in network.named_modules()
        for part in _LAYERS.get(type(module).__name__, ())
        if getattr(module, part, None) is not None
    ]
    return sorted(names, key=lambda name: name.startswith("up_"))  # a UNet lists its middle last


def own_modules(network: Network, name: str) -> list[nn.Module]:
    """The block, and the norm or activation that serves it alone."""
    path, _, part = name.rpartition(".")
    layer = network.get_submodule(path)
    if hasattr(layer, "act_mlp"):
        helpers = ["act_mlp"] if part == "proj_mlp" else []
    elif not hasattr(layer, "norm1_context"):
        helpers = [pruned.NORMS[part]]
    elif part == "attn":
        helpers = ["norm1_context.norm"] + ["norm1.norm"] * (getattr(layer, "attn2", None) is None)
    else:
        helpers = [part.replace("ff", "norm2")] if part != "attn2" else []
    return [layer.get_submodule(each) for each in (part, *helpers)]


def removed_blocks(network: Network) -> list[str]:
    return list(network.config.get("_removed_blocks", []))


def _check_names(names: Iterable[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise EvenhandError(
            f"This model has no block '{unknown[0]}'. `evenhand diffusion blocks MODEL` lists "
            "those it has; a plan fits only the architecture that it was made for."
        )


def remove_blocks(network: Network, names: Iterable[str]) -> None:
    """In place. Those that are gone already stay so."""
    wanted, known = [*removed_blocks(network), *names], _all_names(network)
    _check_names(wanted, known)
    if wanted:
        pruned.remove(network, [name for name in known if name in wanted])


def remove_zeroed_blocks(network: Network) -> None:
    """Make a network in stock shapes small again, but for blocks that training has revived."""
    listed = removed_blocks(network)
    _check_names(listed, _all_names(network))
    if revived := [name for name in listed if _has_weights(network, name)]:
        log.warning("Removed blocks that have weights again, and are kept: %s", ", ".join(revived))
        network.register_to_config(_removed_blocks=[n for n in listed if n not in revived])
    remove_blocks(network, [])


def _has_weights(network: Network, name: str) -> bool:
    return any(
        key.startswith(f"{name}.")
        and not ("lora_" in key or ".processor." in key or weight.is_meta)
        and bool(weight.any())
        for key, weight in network.named_parameters()
    )


@contextmanager
def gated(network: Network, names: Sequence[str], gates: Tensor) -> Iterator[None]:
    """Multiply the output of block `names[i]` by `gates[i]`, as it is at each forward pass.

    Under gradient checkpointing, the backward pass must run inside this context too.
    """
    _check_names(names, [block.name for block in find_blocks(network, feed_forward=True)])
    with ExitStack() as hooks:
        for name, index in zip(names, range(len(gates)), strict=True):
            module = network.get_submodule(name.replace(".proj_mlp", ".act_mlp"))
            hooks.enter_context(module.register_forward_hook(partial(_gate, gates, index)))
        yield


def _gate(gates: Tensor, index: int, module: nn.Module, inputs: Any, output: Any) -> Any:
    if isinstance(output, tuple):  # joint attention has a stream for the text too
        return tuple(_gate(gates, index, module, inputs, stream) for stream in output)
    # A gate's gradient is a sum over the whole output, which would overflow in half precision.
    return (output.float() * gates[index].to(output.device)).to(output.dtype)
