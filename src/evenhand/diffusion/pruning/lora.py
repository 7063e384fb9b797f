"""The repair's LoRA: attached for training, then stored and merged."""

import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from torch import Tensor, nn

from evenhand.diffusion import models
from evenhand.diffusion.models import Network
from evenhand.errors import EvenhandError

Lora = dict[str, Tensor]
_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"
_ADAPTED = (nn.Linear, nn.Conv2d)


def with_lora(network: Network, rank: int, seed: int) -> Network:
    """A copy that shares the network's weights, with a trainable LoRA on each layer."""
    student = models.sharing_copy(network)
    layers = [name for name, module in student.named_modules() if type(module) in _ADAPTED]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=layers), student)
    for parameter in student.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()  # small updates are lost in half precision
    return student


def lora_of(student: Network) -> Lora:
    tensors = get_peft_model_state_dict(student, save_embedding_layers=False)
    return {key: tensor.detach().half().cpu().contiguous() for key, tensor in tensors.items()}


def merged(network: Network, lora: Lora) -> Network:
    """A copy with the LoRA in its weights. It shares those that the LoRA leaves alone."""
    weights = dict(network.named_parameters())
    layers = {f"{key.removesuffix(_DOWN)}.weight" for key in lora if key.endswith(_DOWN)}

    def merge(name: str, weight: Tensor) -> Tensor:
        if name not in layers:
            return weight
        up, down = (lora[name.removesuffix(".weight") + part].float() for part in (_UP, _DOWN))
        if (len(up), *down.shape[1:]) != weight.shape:
            raise _misfit(name)
        change = up.flatten(1).to(weight.device) @ down.flatten(1).to(weight.device)
        return (weight.float() + change.view_as(weight)).to(weight.dtype)

    if absent := sorted(layers - weights.keys()):
        raise _misfit(absent[0])
    return models.sharing_copy(network, merge)


def _misfit(name: str) -> EvenhandError:
    return EvenhandError(
        f"The plan's repair doesn't fit this model's {name}. Apply it to the model it was made for."
    )
