"""Loads diffusers' denoisers without the blocks that their config lists as `_removed_blocks`.

This file is copied beside a pruned model's weights, with caching.py in place of its import. So it
imports nothing else of Evenhand's.
"""

import inspect
import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

import diffusers
import torch
from torch import Tensor, nn

from evenhand.diffusion.models.caching import CACHE_KEY, set_step_cache, step_cache_of

ATTENTION, FEED_FORWARD = "attention", "feed-forward"


class Removed(nn.Module):
    """Gives zeros, in the smallest shape that the block around it accepts."""

    def __init__(self, streams: int = 1, width: int = 1) -> None:
        super().__init__()
        self.streams, self.width = streams, width

    def forward(self, hidden_states: Tensor, *args: Any, **kwargs: Any) -> Any:
        zeros = _zeros(hidden_states, self.width)
        return zeros if self.streams == 1 else (zeros, zeros[:, :1])


class RemovedAttention(Removed):
    """Holds a processor that never runs, because IP-Adapter deals out its weights by position."""

    def get_processor(self) -> Any:
        return self.processor

    def set_processor(self, processor: Any) -> None:
        self._modules.pop("processor", None)
        self.processor = processor


class FirstToken(nn.Module):
    """Stands in for a norm, so that the modulation after it has next to nothing to do."""

    def forward(self, hidden_states: Tensor) -> Tensor:
        return hidden_states[:, :1]


class PartialLinear(nn.Linear):
    """Multiplies only the columns still in use. It keeps its shape, so that a LoRA still fits."""

    columns: range

    def forward(self, input: Tensor) -> Tensor:
        used = slice(self.columns.start, self.columns.stop)
        return nn.functional.linear(input[..., used], self.weight[:, used], self.bias)


def _zeros(like: Tensor, width: int) -> Tensor:
    return like.new_zeros(()).expand(*like.shape[:-1], width)


class BlockKind:
    """A kind of block knows its modules, its gate, its cost and how it is removed.

    This one is its layer's attribute `part`, and adds its output to the layer's input. `helper` is
    the norm or activation that serves it alone, and gives way to `stand_in` when it goes.
    """

    def __init__(
        self, role: str, part: str, helper: str | None = None, stand_in: type = nn.Identity
    ) -> None:
        self.role, self.part, self.helper, self.stand_in = role, part, helper, stand_in

    def own_modules(self, layer: Any) -> list[nn.Module]:
        """Return the modules whose parameters and work go with the block."""
        return [getattr(layer, name) for name in (self.part, self.helper) if name]

    def shared_modules(self, layer: Any) -> dict[nn.Module, float]:
        """Return the modules that stay, each with the share of its work that goes."""
        return {}

    def gate_point(self, layer: Any) -> Any:
        """Return the module whose output the block's gate multiplies."""
        return getattr(layer, self.part)

    def remove(self, layer: Any) -> None:
        """Make the layer compute what it would with the gate at 0. It may do so already."""
        self._replace(layer)
        if self.helper:
            setattr(layer, self.helper, self.stand_in())

    def _replace(self, layer: Any, **shape: int) -> None:
        zeros = Removed(**shape)
        if self.role == ATTENTION:
            zeros = RemovedAttention(**shape)
            zeros.set_processor(getattr(layer, self.part).processor)
        setattr(layer, self.part, zeros)


class ImageAttention(BlockKind):
    """SD 3.5's second attention shares the image stream's norm with the joint one."""

    def remove(self, layer: Any, streams: int = 1) -> None:
        self._replace(layer, streams=streams)
        attentions = layer.attn, getattr(layer, "attn2", None)
        if all(each is None or isinstance(each, Removed) for each in attentions):
            layer.norm1.norm = FirstToken()


class JointAttention(ImageAttention):
    """Joint attention has a second stream, for the text, with a norm of its own."""

    def own_modules(self, layer: Any) -> list[nn.Module]:
        alone = getattr(layer, "attn2", None) is None
        return [layer.attn, layer.norm1_context.norm, *[layer.norm1.norm] * alone]

    def remove(self, layer: Any, streams: int = 2) -> None:
        super().remove(layer, streams)
        layer.norm1_context.norm = FirstToken()


class SingleStreamBlock(BlockKind):
    """Flux's single-stream attention and feed-forward run side by side, into one projection."""

    def shared_modules(self, layer: Any) -> dict[nn.Module, float]:
        linear, used = self._projection(layer)
        own = linear.out_features if self.role == ATTENTION else layer.mlp_hidden_dim
        return {layer.proj_out: own / len(used)}

    def gate_point(self, layer: Any) -> Any:
        return self.own_modules(layer)[-1]  # the feed-forward's activation comes after it

    def remove(self, layer: Any) -> None:
        linear, used = self._projection(layer)
        if self.role == ATTENTION:
            self._replace(layer, width=linear.out_features)
            linear.columns = range(linear.out_features, used.stop)
        else:
            del layer.proj_mlp  # as a module, Flux's LoRA loader would seek the stand-in's weight
            layer.proj_mlp = partial(_zeros, width=layer.mlp_hidden_dim)
            layer.act_mlp = nn.Identity()
            linear.columns = range(used.start, linear.out_features)
        if not linear.columns:
            layer.norm.norm = FirstToken()
        linear.__class__ = PartialLinear
        weight = linear.weight.detach().clone()  # other networks may share it
        weight[:, : linear.columns.start] = weight[:, linear.columns.stop :] = 0
        linear.weight = nn.Parameter(weight, linear.weight.requires_grad)

    def _projection(self, layer: Any) -> tuple[Any, range]:
        linear = getattr(layer.proj_out, "base_layer", layer.proj_out)  # under a LoRA
        return linear, getattr(linear, "columns", range(linear.in_features))


_TWO_STREAMS = [
    JointAttention(ATTENTION, "attn"),
    ImageAttention(ATTENTION, "attn2"),
    BlockKind(FEED_FORWARD, "ff", "norm2", FirstToken),
    BlockKind(FEED_FORWARD, "ff_context", "norm2_context", FirstToken),
]
# By the class of the layer that holds them, in the order in which they run.
BLOCK_KINDS: dict[str, list[BlockKind]] = {
    "BasicTransformerBlock": [
        BlockKind(ATTENTION, "attn1", "norm1"),
        BlockKind(ATTENTION, "attn2", "norm2"),
        BlockKind(FEED_FORWARD, "ff", "norm3"),
    ],
    "JointTransformerBlock": _TWO_STREAMS,
    "FluxTransformerBlock": _TWO_STREAMS,
    "FluxSingleTransformerBlock": [
        SingleStreamBlock(ATTENTION, "attn"),
        SingleStreamBlock(FEED_FORWARD, "proj_mlp", "act_mlp"),
    ],
}


def all_blocks(network: Any) -> dict[str, tuple[BlockKind, Any]]:
    """Return each block's kind and layer by its name, whether it is removed or not."""
    return {
        f"{path}.{kind.part}": (kind, layer)
        for path, layer in network.named_modules()
        for kind in BLOCK_KINDS.get(type(layer).__name__, ())
        if getattr(layer, kind.part, None) is not None
    }


def remove(network: Any, names: Iterable[str]) -> None:
    """Remove the named blocks in place, and note them in the network's configuration."""
    names, blocks = list(names), all_blocks(network)
    for kind, layer in map(blocks.__getitem__, names):
        kind.remove(layer)
    network.register_to_config(_removed_blocks=names)
    network.load_lora_adapter = partial(_load_lora, network)
    save_in_stock_form(network)


def save_in_stock_form(network: Any) -> None:
    network.save_pretrained = partial(_save, network)
    # A pipeline passes on only those options, such as `variant`, that it finds in the signature.
    network.save_pretrained.__signature__ = inspect.signature(type(network).save_pretrained)


def stock_outline(network: Any) -> Any:
    with torch.device("meta"):
        return type(network).from_config(
            {key: value for key, value in network.config.items() if key != CACHE_KEY}
        )


def with_stock_shapes(network: Any) -> Any:
    """Return the whole network for saving, with zeros in place of the removed weights."""
    stock = stock_outline(network)
    weights, wanted = network.state_dict(), stock.state_dict()
    if weights.keys() - wanted.keys():
        raise ValueError(
            "A pruned model can't be saved with an adapter in it. To keep a LoRA, call "
            "fuse_lora() and unload_lora_weights() first; for an IP-Adapter, "
            "unload_ip_adapter(); for fused projections, unfuse_qkv_projections()."
        )
    for key in wanted.keys() - weights.keys():
        weights[key] = torch.zeros(wanted[key].shape, dtype=network.dtype)
    stock.load_state_dict(weights, assign=True)
    return stock


def _save(network: Any, *args: Any, **kwargs: Any) -> None:
    """Save the weights whole, since a saved pipeline's index names the stock class."""
    if step_cache_of(network):
        warnings.warn("The model is saved without its step cache.", stacklevel=2)
    with_stock_shapes(network).save_pretrained(*args, **kwargs)


def _load_lora(network: Any, weights: Any, *args: Any, **kwargs: Any) -> None:
    if isinstance(weights, dict):
        removed = [f".{name}." for name in network.config["_removed_blocks"]]
        kept = {k: v for k, v in weights.items() if not any(name in f".{k}" for name in removed)}
        if weights and not kept:
            raise ValueError("This LoRA changes only blocks that were removed from the model.")
        if skipped := len(weights) - len(kept):
            message = f"{skipped} of the LoRA's {len(weights)} tensors are for removed blocks."
            warnings.warn(f"{message} They are left out.", stacklevel=2)
        weights = kept
    type(network).load_lora_adapter(network, weights, *args, **kwargs)


class Loader:
    """Loads a pruned network as the stock class itself: `from_pipe` would turn a subclass down."""

    stock: Any
    # One removed key is kept, empty.
    _keys_to_ignore_on_load_unexpected = (r"transformer_blocks\.",)

    @classmethod
    def from_config(cls, *args: Any, **kwargs: Any) -> Any:
        built = cls.stock.from_config(*args, **kwargs)
        network = built[0] if isinstance(built, tuple) else built
        if names := network.config.get("_removed_blocks"):
            remove(network, names)
        if cache := step_cache_of(network):
            set_step_cache(network, cache)
            save_in_stock_form(network)
        return built


class UNet2DConditionModel(Loader, diffusers.UNet2DConditionModel):
    stock = diffusers.UNet2DConditionModel


class SD3Transformer2DModel(Loader, diffusers.SD3Transformer2DModel):
    stock = diffusers.SD3Transformer2DModel


class FluxTransformer2DModel(Loader, diffusers.FluxTransformer2DModel):
    stock = diffusers.FluxTransformer2DModel
