"""Puts a LoRA on a denoiser, merges it, and names its tensors as other tools expect them."""

import gc

import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from torch import Tensor, nn

from evenhand.device import enough_memory
from evenhand.diffusion import models
from evenhand.diffusion.models import Denoiser
from evenhand.diffusion.models.families import network_family
from evenhand.errors import EvenhandError

Lora = dict[str, Tensor]  # by peft's names
DOWN, UP = ".lora_A.weight", ".lora_B.weight"
_ADAPTED = (nn.Linear, nn.Conv2d)
# diffusers finds these two layers of SDXL only under Stability's names.
_ORIGINAL_NAMES = {
    "add_embedding.linear_1": "label_emb.0.0",
    "add_embedding.linear_2": "label_emb.0.2",
}


def with_lora(network: Denoiser, rank: int, seed: int) -> Denoiser:
    """Return a copy that shares the network's weights, with a trainable LoRA on each layer."""
    student = models.sharing_copy(network)
    layers = _layers(student)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=layers), student)
    for parameter in student.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()  # small updates are lost in half precision
    return student


def _layers(network: Denoiser) -> list[str]:
    return [name for name, module in network.named_modules() if type(module) in _ADAPTED]


def lora_of(student: Denoiser) -> Lora:
    tensors = get_peft_model_state_dict(student, save_embedding_layers=False)
    return {key: tensor.detach().half().cpu().contiguous() for key, tensor in tensors.items()}


def merged(network: Denoiser, lora: Lora) -> Denoiser:
    """Return a copy with the LoRA in its weights. It shares those that the LoRA leaves alone."""
    weights = dict(network.named_parameters())
    layers = {f"{key.removesuffix(DOWN)}.weight" for key in lora if key.endswith(DOWN)}

    def merge(name: str, weight: Tensor) -> Tensor:
        if name not in layers:
            return weight
        up, down = (lora[name.removesuffix(".weight") + part].float() for part in (UP, DOWN))
        if (len(up), *down.shape[1:]) != weight.shape:
            raise _misfit(name)
        change = up.flatten(1).to(weight.device) @ down.flatten(1).to(weight.device)
        return (weight.float() + change.view_as(weight)).to(weight.dtype)

    if absent := sorted(layers - weights.keys()):
        raise _misfit(absent[0])
    gc.collect()  # a pruned network refers to itself, so earlier copies are not freed sooner
    with enough_memory(
        "The repaired denoiser must fit beside its base. Try --dtype float16, or a larger GPU, "
        "and run the command again: finished work is kept."
    ):
        return models.sharing_copy(network, merge)


def _misfit(name: str) -> EvenhandError:
    return EvenhandError(
        f"The plan's repair doesn't fit this model's {name}. Apply it to the model it was made for."
    )


def ordinary_names(network: Denoiser) -> dict[str, str]:
    """Return, by peft's name, the one under which both diffusers and ComfyUI find a tensor.

    For UNets those are kohya's. With no alpha beside them, both apply a LoRA at a scale of 1.
    """
    names, is_unet = {}, network_family(network).part == "unet"
    for layer in _layers(network):
        flat = _ORIGINAL_NAMES.get(layer, layer).replace(".", "_")
        for part, kohya in (DOWN, ".lora_down.weight"), (UP, ".lora_up.weight"):
            if is_unet:
                names[layer + part] = f"lora_unet_{flat}{kohya}"
            else:
                names[layer + part] = f"transformer.{layer}{part}"
    return names
