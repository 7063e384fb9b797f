"""The names and shapes that Stability's own checkpoints give to a pipeline's weights."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

Weights = dict[str, Tensor]
PREFIXES = {
    "unet": ("model.diffusion_model.",),
    "vae": ("first_stage_model.",),
    "text_encoder": ("cond_stage_model.", "conditioner.embedders.0."),
    "text_encoder_2": ("conditioner.embedders.1.",),
}
_UNET = {
    r"^time_embedding\.linear_1": "time_embed.0",
    r"^time_embedding\.linear_2": "time_embed.2",
    r"^add_embedding\.linear_1": "label_emb.0.0",
    r"^add_embedding\.linear_2": "label_emb.0.2",
    r"^conv_in": "input_blocks.0.0",
    r"^conv_norm_out": "out.0",
    r"^conv_out": "out.2",
    r"(resnets\.\d+)\.norm1": r"\1.in_layers.0",
    r"(resnets\.\d+)\.conv1": r"\1.in_layers.2",
    r"(resnets\.\d+)\.norm2": r"\1.out_layers.0",
    r"(resnets\.\d+)\.conv2": r"\1.out_layers.3",
    r"time_emb_proj": "emb_layers.1",
    r"conv_shortcut": "skip_connection",
    r"^mid_block\.resnets\.0": "middle_block.0",
    r"^mid_block\.attentions\.0": "middle_block.1",
    r"^mid_block\.resnets\.1": "middle_block.2",
}
_VAE = {
    r"mid_block\.resnets\.0": "mid.block_1",
    r"mid_block\.resnets\.1": "mid.block_2",
    r"mid_block\.attentions\.0": "mid.attn_1",
    r"group_norm": "norm",
    r"to_out\.0": "proj_out",
    r"to_([qkv])": r"\1",
    r"down_blocks": "down",
    r"resnets": "block",
    r"(down|up)samplers\.0": r"\1sample",
    r"conv_shortcut": "nin_shortcut",
    r"conv_norm_out": "norm_out",
}
_OPEN_CLIP = {
    r"^embeddings\.token_embedding": "token_embedding",
    r"^embeddings\.position_embedding\.weight": "positional_embedding",
    r"^final_layer_norm": "ln_final",
    r"^encoder\.layers": "transformer.resblocks",
    r"layer_norm": "ln_",
    r"self_attn": "attn",
    r"fc1": "c_fc",
    r"fc2": "c_proj",
}


def _rename(key: str, rules: Mapping[str, str]) -> str:
    for pattern, replacement in rules.items():
        key = re.sub(pattern, replacement, key)
    return key


def unet_weights(unet: Any) -> Weights:
    """The original numbers its layers straight through, where diffusers groups them by level."""
    rules = dict(_UNET)
    for side, original, number in (("down", "input_blocks", 1), ("up", "output_blocks", 0)):
        for level, block in enumerate(getattr(unet, f"{side}_blocks")):
            here = rf"^{side}_blocks\.{level}\."
            for layer in range(len(block.resnets)):
                rules[rf"{here}resnets\.{layer}\b"] = f"{original}.{number}.0"
                rules[rf"{here}attentions\.{layer}\b"] = f"{original}.{number}.1"
                number += 1
            if side == "down":
                rules[rf"{here}downsamplers\.0\.conv"] = f"{original}.{number}.0.op"
                number += 1
            else:
                place = 2 if hasattr(block, "attentions") else 1
                rules[rf"{here}upsamplers\.0"] = f"{original}.{number - 1}.{place}"
    weights = unet.state_dict().items()
    return {PREFIXES["unet"][0] + _rename(key, rules): weight for key, weight in weights}


def vae_weights(vae: Any) -> Weights:
    """The original counts the decoder's levels from the image, and attends by 1×1 convolutions."""
    levels = len(vae.decoder.up_blocks)
    rules = _VAE | {rf"up_blocks\.{level}\b": f"up.{levels - 1 - level}" for level in range(levels)}
    return {
        PREFIXES["vae"][0] + _rename(key, rules): each[..., None, None] if each.ndim == 2 else each
        for key, each in vae.state_dict().items()
    }


def _text_weights(encoder: Any) -> Weights:
    return {key.removeprefix("text_model."): each for key, each in encoder.state_dict().items()}


def clip_weights(encoder: Any, prefix: str) -> Weights:
    weights = _text_weights(encoder)
    return {f"{prefix}transformer.text_model.{key}": each for key, each in weights.items()}


def open_clip_weights(encoder: Any, prefix: str) -> Weights:
    weights = {_rename(key, _OPEN_CLIP): each for key, each in _text_weights(encoder).items()}
    for key in [key for key in weights if ".q_proj." in key]:
        three = [weights.pop(key.replace("q_proj", f"{letter}_proj")) for letter in "qkv"]
        weights[key.replace("q_proj.", "in_proj_")] = torch.cat(three)
    final = weights["ln_final.weight"]
    weights["logit_scale"] = final.new_tensor(100).log()  # unused, but some tools expect it
    if "text_projection.weight" in weights:
        weights["text_projection"] = weights.pop("text_projection.weight").T
    else:
        # SD 2 never runs the projection or the last layer, so diffusers dropped them. Other tools
        # count back from that layer. With zeros it changes nothing.
        weights["text_projection"] = torch.eye(len(final)).to(final)
        first, last = "resblocks.0.", f"resblocks.{encoder.config.num_hidden_layers}."
        layer = {key: each for key, each in weights.items() if first in key}
        weights |= {key.replace(first, last): torch.zeros_like(each) for key, each in layer.items()}
    return {f"{prefix}model.{key}": each for key, each in weights.items()}
