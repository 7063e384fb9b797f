"""Diffusers' denoisers without the blocks that their configuration lists as `_removed_blocks`.

This file is copied beside a pruned model's weights, so it imports only torch and diffusers.
"""

import inspect
import warnings
from collections.abc import Iterable
from functools import partial
from typing import Any

import diffusers
import torch
from torch import Tensor, nn

NORMS = {"attn1": "norm1", "attn2": "norm2", "ff": "norm3"}  # in a UNet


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
    """In place of a norm, so that the modulation after it has next to nothing to do."""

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


def remove(network: Any, names: Iterable[str]) -> None:
    names = list(names)
    for name in names:
        path, _, part = name.rpartition(".")
        block = network.get_submodule(path)
        if hasattr(block, "act_mlp"):
            _remove_from_single_stream(block, part)
        elif hasattr(block, "norm1_context"):
            _remove_from_two_streams(block, part)
        else:
            _replace(block, part)
            setattr(block, NORMS[part], nn.Identity())
    network.register_to_config(_removed_blocks=names)
    network.load_lora_adapter = partial(_load_lora, network)
    network.save_pretrained = partial(_save, network)
    # A pipeline passes on only those options, such as `variant`, that it finds in the signature.
    network.save_pretrained.__signature__ = inspect.signature(type(network).save_pretrained)


def _replace(block: Any, part: str, **shape: int) -> None:
    if part.startswith("attn"):
        stand_in = RemovedAttention(**shape)
        stand_in.set_processor(getattr(block, part).processor)
        setattr(block, part, stand_in)
    else:
        setattr(block, part, Removed(**shape))


def _remove_from_two_streams(block: Any, part: str) -> None:
    _replace(block, part, streams=2 if part == "attn" else 1)
    if part.startswith("ff"):
        setattr(block, part.replace("ff", "norm2"), FirstToken())
    if part == "attn":
        block.norm1_context.norm = FirstToken()
    attentions = (block.attn, getattr(block, "attn2", None))  # SD 3.5's two share a norm
    if all(each is None or isinstance(each, Removed) for each in attentions):
        block.norm1.norm = FirstToken()


def _remove_from_single_stream(block: Any, part: str) -> None:
    """Flux's attention and feed-forward layer run side by side, into one projection."""
    linear = getattr(block.proj_out, "base_layer", block.proj_out)
    used, border = getattr(linear, "columns", range(linear.in_features)), linear.out_features
    if part == "attn":
        _replace(block, part, width=border)
        linear.columns = range(border, used.stop)
    else:
        del block.proj_mlp  # its stand-in is no module, or Flux's LoRA loader would seek its weight
        block.proj_mlp = partial(_zeros, width=block.mlp_hidden_dim)
        block.act_mlp = nn.Identity()
        linear.columns = range(used.start, border)
    if not linear.columns:
        block.norm.norm = FirstToken()
    linear.__class__ = PartialLinear
    weight = linear.weight.detach().clone()  # other networks may share it
    weight[:, : linear.columns.start] = weight[:, linear.columns.stop :] = 0
    linear.weight = nn.Parameter(weight, linear.weight.requires_grad)


def stock_outline(network: Any) -> Any:
    with torch.device("meta"):
        return type(network).from_config(network.config)


def with_stock_shapes(network: Any) -> Any:
    """For saving: the whole network, with zeros in place of the removed weights."""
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
    """A saved pipeline's index names the stock class, so the weights must be whole."""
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
    """What it loads has the stock class itself: `from_pipe` would turn a subclass down."""

    stock: Any
    _keys_to_ignore_on_load_unexpected = (
        r"transformer_blocks\.",
    )  # one removed key is kept, empty

    @classmethod
    def from_config(cls, *args: Any, **kwargs: Any) -> Any:
        built = cls.stock.from_config(*args, **kwargs)
        network = built[0] if isinstance(built, tuple) else built
        if names := network.config.get("_removed_blocks"):
            remove(network, names)
        return built


class UNet2DConditionModel(Loader, diffusers.UNet2DConditionModel):
    stock = diffusers.UNet2DConditionModel


class SD3Transformer2DModel(Loader, diffusers.SD3Transformer2DModel):
    stock = diffusers.SD3Transformer2DModel


class FluxTransformer2DModel(Loader, diffusers.FluxTransformer2DModel):
    stock = diffusers.FluxTransformer2DModel
