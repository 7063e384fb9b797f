"""Save and restore a training loop's place, as safetensors."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from evenhand.runs import replacing_file


def trainable_weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Return the weights that are trained, without peft's name for its adapter."""
    return {
        name.replace(".default.", "."): weight
        for name, weight in model.named_parameters()
        if weight.requires_grad
    }


def in_half(weights: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Return weights as models store them."""
    return {name: each.detach().cpu().half() for name, each in weights.items()}


def _parameters(optimiser: torch.optim.Optimizer) -> list[torch.Tensor]:
    return [parameter for group in optimiser.param_groups for parameter in group["params"]]


def save_checkpoint(path: Path, optimiser: torch.optim.Optimizer, step: int) -> None:
    """Save the optimiser's parameters and its state."""
    tensors = {"step": torch.tensor(step)}
    for index, parameter in enumerate(_parameters(optimiser)):
        tensors[f"weight.{index}"] = parameter.detach().contiguous()
        for key, value in optimiser.state.get(parameter, {}).items():
            tensors[f"state.{index}.{key}"] = value.contiguous()
    with replacing_file(path) as staged:
        save_file(tensors, staged)


def restore_checkpoint(path: Path, optimiser: torch.optim.Optimizer) -> int:
    """Restore the optimiser, and return the number of steps taken: 0 without a checkpoint."""
    if not path.exists():
        return 0
    # Copies, because Windows can't replace a file that is still mapped.
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    with torch.no_grad():
        for index, parameter in enumerate(_parameters(optimiser)):
            parameter.copy_(tensors[f"weight.{index}"])
    saved = optimiser.state_dict()
    for name, tensor in tensors.items():
        if name.startswith("state."):
            _, number, key = name.split(".")
            saved["state"].setdefault(int(number), {})[key] = tensor
    optimiser.load_state_dict(saved)
    return int(tensors["step"])
