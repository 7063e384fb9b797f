"""The repair is a LoRA that teaches the pruned model what its base generates, in even shares.

Given a noisy image of the balanced set and its neutral prompt, the pruned model is to predict what
the unpruned one does when the prompt names that image's attributes. On average over the set, that
is the denoiser of an even mixture. For named prompts, other subjects and the unconditional branch,
it is to predict just what the unpruned model does.
"""

from pathlib import Path

import torch
from peft import LoraConfig, get_peft_model_state_dict, inject_adapter_in_model
from torch import Tensor, nn

from evenhand.diffusion import models
from evenhand.diffusion.models import Denoiser, Denoising
from evenhand.diffusion.pruning import training_loop
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.training_loop import NoisyBatch, TrainingLoop
from evenhand.diffusion.pruning.training_set import NO_CELL, UNCONDITIONAL, TrainingSet
from evenhand.errors import EvenhandError

_NEUTRAL_SHARE, _UNCONDITIONAL_SHARE = 0.75, 0.05
_WARM_UP_STEPS = 20
_RATE_TIMES_WIDTH = 0.15  # Adam's best rate falls as layers grow wider
_LARGEST_WEIGHT = 5  # of an error at low noise: Min-SNR weighting (Hang et al. 2023)
# A model that wavers between two cells until late draws a blend of them. So it learns to be this
# much surer than the evidence. That bends the shares, which the reweighting straightens.
_SHARPNESS = 25

Lora = dict[str, Tensor]
_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"
_ADAPTED = (nn.Linear, nn.Conv2d)


class Repair:
    def __init__(
        self,
        original: Denoising,
        pruned: Denoiser,
        data: TrainingSet,
        config: PruningConfig,
        file: Path,
    ) -> None:
        self._teacher, self._data, self._config = original, data, config
        self._network = with_lora(pruned, config.repair_rank, config.seed)
        training_loop.save_memory(self._network)
        self._student = Denoising(models.with_denoiser(original.pipe, self._network), original.size)
        self._peak_rate = config.repair_learning_rate or _RATE_TIMES_WIDTH / _median_width(pruned)
        parameters = [each for each in self._network.parameters() if each.requires_grad]
        half = pruned.dtype == torch.float16
        self._run = TrainingLoop(
            "Repairing", config.repair_steps, parameters, half, config.seed, file
        )

    def train(self, until: int, weights: Tensor) -> Lora:
        """Train up to that step, sampling images with these weights, and return the LoRA."""
        self._run.run(lambda random: self._loss(weights, random), self._rate, until=until)
        return lora_of(self._network)

    def _rate(self) -> float:
        step, steps = self._run.step, self._config.repair_steps
        return self._peak_rate * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)

    def _loss(self, weights: Tensor, random: torch.Generator) -> Tensor:
        data, size = self._data, self._config.batch(self._teacher.latent_size)
        rows = torch.multinomial(weights, size, replacement=True, generator=random)
        batch = training_loop.add_noise(self._teacher, data.latents[rows], random)
        kind = torch.rand(size, generator=random)
        neutral = (kind < _NEUTRAL_SHARE) & (data.cell[rows] != NO_CELL)

        chances = likely_sources(batch, data, rows, weights)
        rows = torch.where(neutral, torch.multinomial(chances, 1, generator=random)[:, 0], rows)
        taught = data.named[rows].masked_fill(kind > 1 - _UNCONDITIONAL_SHARE, UNCONDITIONAL)
        asked = torch.where(neutral, data.caption[rows], taught)
        # At high noise, where the shares are decided, it is luck which source is drawn. Taking
        # that out spares the steps in which it would average out (Xu, Tong and Jaakkola 2023).
        luck = data.latents[rows] - torch.tensordot(chances, data.latents, 1)
        luck[~neutral] = 0
        with torch.no_grad():
            target = _estimate(self._teacher, batch, data.conditions(taught))
        error = _estimate(self._student, batch, data.conditions(asked)) - target + luck.to(target)
        weight = batch.level.sigma.pow(-2).clamp(max=_LARGEST_WEIGHT)
        # With the root, a few hopeless cases don't drown the fine detail of all the others.
        return torch.sqrt((weight * error.square()).mean((1, 2, 3)) + 1e-4).mean()


def likely_sources(batch: NoisyBatch, data: TrainingSet, rows: Tensor, weights: Tensor) -> Tensor:
    """Return, by [row, image], how well each image with its caption explains a noisy row."""
    images, noisy = data.latents.flatten(1), batch.noisy.flatten(1).cpu()
    alpha, sigma = (each.view(-1, 1).cpu() for each in (batch.level.alpha, batch.level.sigma))
    fit = alpha * (noisy @ images.T) - (alpha * images.norm(dim=1)).square() / 2
    evidence = fit / sigma.square().clamp(min=1e-6)
    prior = (weights * (data.caption[rows, None] == data.caption)).log()
    # Against sharpened evidence, weights as they are would hardly move the shares.
    return torch.softmax(_SHARPNESS * evidence + _SHARPNESS**0.5 * prior, 1)


def _estimate(model: Denoising, batch: NoisyBatch, conditions: dict[str, Tensor]) -> Tensor:
    prediction = model.predict(batch.noisy, batch.level, conditions)
    return model.clean(batch.noisy, prediction, batch.level)


def _median_width(network: Denoiser) -> int:
    widths = sorted(len(weight) for weight in network.parameters() if weight.ndim > 1)
    return widths[len(widths) // 2]


def with_lora(network: Denoiser, rank: int, seed: int) -> Denoiser:
    """Return a copy that shares the network's weights, with a trainable LoRA on each layer."""
    student = models.sharing_copy(network)
    layers = [name for name, module in student.named_modules() if type(module) in _ADAPTED]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=layers), student)
    for parameter in student.parameters():
        if parameter.requires_grad:
            parameter.data = parameter.data.float()  # small updates are lost in half precision
    return student


def lora_of(student: Denoiser) -> Lora:
    tensors = get_peft_model_state_dict(student, save_embedding_layers=False)
    return {key: tensor.detach().half().cpu().contiguous() for key, tensor in tensors.items()}


def merged(network: Denoiser, lora: Lora) -> Denoiser:
    """Return a copy with the LoRA in its weights. It shares those that the LoRA leaves alone."""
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
