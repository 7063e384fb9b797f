"""Finds, gates and removes a denoiser's blocks, whose kinds `pruned.BLOCK_KINDS` lists."""

import logging
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import Tensor, nn

from evenhand.diffusion.models import caching, pruned
from evenhand.diffusion.models.families import Denoiser, network_family
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Block:
    """A block is a part of a layer that can be gated and removed."""

    name: str
    kind: pruned.BlockKind
    layer: nn.Module

    @property
    def parameters(self) -> int:
        """Return the number of parameters that go when it is removed."""
        return sum(p.numel() for own in self.kind.own_modules(self.layer) for p in own.parameters())


def find_blocks(network: Denoiser, all_kinds: bool = False) -> list[Block]:
    """Return the attention blocks that are left, or those of all kinds, in running order."""
    removed = set(removed_blocks(network))
    return [
        Block(name, kind, layer)
        for name, (kind, layer) in _all_blocks(network).items()
        if name not in removed and (all_kinds or kind.role == pruned.ATTENTION)
    ]


def _all_blocks(network: Denoiser) -> dict[str, tuple[pruned.BlockKind, nn.Module]]:
    network_family(network)
    found = pruned.all_blocks(network).items()  # a UNet lists its middle last
    return dict(sorted(found, key=lambda each: each[0].startswith("up_")))


def removed_blocks(network: Denoiser) -> list[str]:
    return list(network.config.get("_removed_blocks", []))


def _check_names(names: Iterable[str], known: Container[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise EvenhandError(
            f"This model has no block '{unknown[0]}'. `evenhand diffusion blocks MODEL` lists "
            "those it has; a plan fits only the architecture that it was made for."
        )


def remove_blocks(network: Denoiser, names: Iterable[str]) -> None:
    """Remove the named blocks in place. Those that are gone already stay so."""
    wanted, known = [*removed_blocks(network), *names], _all_blocks(network)
    _check_names(wanted, known)
    if wanted:
        with caching.uncached(network):
            pruned.remove(network, [name for name in known if name in wanted])


def remove_zeroed_blocks(network: Denoiser) -> None:
    """Make a network in stock shapes small again, but for blocks that training has revived."""
    listed = removed_blocks(network)
    _check_names(listed, _all_blocks(network))
    if revived := [name for name in listed if _has_weights(network, name)]:
        log.warning("Removed blocks that have weights again, and are kept: %s", ", ".join(revived))
        network.register_to_config(_removed_blocks=[n for n in listed if n not in revived])
    remove_blocks(network, [])


def _has_weights(network: Denoiser, name: str) -> bool:
    return any(
        key.startswith(f"{name}.")
        and not ("lora_" in key or ".processor." in key or weight.is_meta)
        and bool(weight.any())
        for key, weight in network.named_parameters()
    )


@contextmanager
def gated(network: Denoiser, names: Sequence[str], gates: Tensor) -> Iterator[None]:
    """Multiply the output of block `names[i]` by `gates[i]`, as it is at each forward pass.

    Under gradient checkpointing, the backward pass must run inside this context too.
    """
    present = {block.name: block for block in find_blocks(network, all_kinds=True)}
    _check_names(names, present)
    with ExitStack() as hooks:
        for name, index in zip(names, range(len(gates)), strict=True):
            module = present[name].kind.gate_point(present[name].layer)
            hooks.enter_context(module.register_forward_hook(partial(_gate, gates, index)))
        yield


def _gate(gates: Tensor, index: int, module: nn.Module, inputs: Any, output: Any) -> Any:
    if isinstance(output, tuple):  # joint attention has a stream for the text too
        return tuple(_gate(gates, index, module, inputs, stream) for stream in output)
    # A gate's gradient is a sum over the whole output, which would overflow in half precision.
    return (output.float() * gates[index].to(output.device)).to(output.dtype)
