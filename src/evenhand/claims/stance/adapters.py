"""LoRA adapters for the retriever and the cross-encoder: adding, storing and merging them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from evenhand.checkpoints import in_half, trainable_weights

_RANK, _SCALE = 16, 2


def frozen_layers(layers: nn.ModuleList) -> int:
    """Return how many layers stay as pretrained. A third spares training a fifth of its time."""
    return len(layers) // 3


def upper_linears(layers: nn.ModuleList, prefix: str) -> list[str]:
    return [
        name
        for number in range(frozen_layers(layers), len(layers))
        for name, module in layers[number].named_modules(prefix=f"{prefix}.{number}")
        if isinstance(module, nn.Linear)
    ]


class Adaptable(nn.Module, ABC):
    fingerprint: str  # of the pretrained model

    @abstractmethod
    def trainable(self) -> tuple[list[str], list[nn.Module]]:
        """Return the layers that get an adapter, by name, and the modules to train whole."""


def add_adapter(model: Adaptable, start: Mapping[str, Tensor]) -> None:
    """Make the model trainable, from the weights of an earlier adapter if there are any."""
    from peft import LoraConfig, inject_adapter_in_model

    adapted, whole = model.trainable()
    config = LoraConfig(r=_RANK, lora_alpha=_RANK * _SCALE, target_modules=adapted)
    inject_adapter_in_model(config, model)
    for name in adapted:  # autocast would only undo peft's cast to float32
        model.get_submodule(name).cast_input_dtype_enabled = False  # type: ignore[assignment]
    for module in whole:
        module.requires_grad_(True)
    if start:
        with torch.no_grad():
            for name, weight in trainable_weights(model).items():
                weight.copy_(start[name])


def adapter_weights(model: nn.Module) -> dict[str, Tensor]:
    """Return all that differs from the pretrained model, in float16."""
    return in_half(trainable_weights(model))


@torch.no_grad()
def merge_adapter(model: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Add stored weights into the pretrained ones, so that they cost nothing to run."""
    for name, weight in weights.items():
        if name.endswith(".lora_A.weight"):
            up = weights[name.replace(".lora_A.", ".lora_B.")].float()
            model.get_parameter(name.replace(".lora_A.", ".")).add_(_SCALE * up @ weight.float())
        elif not name.endswith(".lora_B.weight"):
            model.get_parameter(name).copy_(weight)
