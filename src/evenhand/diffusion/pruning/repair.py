"""Repair: a LoRA teaches the pruned model what the unpruned one draws, but in even shares.

Given an image of the balanced set and its neutral prompt, the pruned model is to predict what the
unpruned one predicts when the prompt names that image's attributes. On average over the set, that
is the denoiser of an even mixture. For named prompts, other subjects and the unconditional branch,
it is to predict just what the unpruned model does.
"""

from pathlib import Path

import torch
from torch import Tensor

from evenhand.diffusion import models
from evenhand.diffusion.models import Denoising, Network
from evenhand.diffusion.pruning.lora import Lora, lora_of, with_lora
from evenhand.diffusion.pruning.optimisation import Noised, Optimisation, add_noise, save_memory
from evenhand.diffusion.pruning.recipe import Recipe
from evenhand.diffusion.pruning.training_set import NO_CELL, UNCONDITIONAL, TrainingSet

_NEUTRAL_SHARE, _UNCONDITIONAL_SHARE = 0.6, 0.1
_WARM_UP_STEPS = 20
_LARGEST_WEIGHT = 5  # of an error at low noise: Min-SNR weighting (Hang et al. 2023)
_RATE_TIMES_WIDTH = 0.2
CV = 1


class Repair:
    def __init__(
        self, original: Denoising, pruned: Network, data: TrainingSet, recipe: Recipe, file: Path
    ) -> None:
        self._teacher, self._data, self._recipe = original, data, recipe
        self._network = with_lora(pruned, recipe.repair_rank, recipe.seed)
        save_memory(self._network)
        self._student = Denoising(models.with_denoiser(original.pipe, self._network), original.size)
        parameters = [each for each in self._network.parameters() if each.requires_grad]
        self._peak_rate = recipe.repair_rate or _RATE_TIMES_WIDTH / _width(parameters)
        half = pruned.dtype == torch.float16
        self._run = Optimisation("Repairing", parameters, half, recipe.seed, file)

    def train(self, until: int, weights: Tensor) -> Lora:
        """Go on to that step, drawing the set's images with these chances."""
        self._run.run(until, lambda random: self._loss(weights, random), self._rate)
        return lora_of(self._network)

    def _rate(self) -> float:
        step = self._run.step
        return self._peak_rate * min(
            (step + 1) / _WARM_UP_STEPS, 1 - step / self._recipe.repair_steps
        )

    def _loss(self, weights: Tensor, random: torch.Generator) -> Tensor:
        data, size = self._data, self._recipe.batch(self._teacher.latent_size)
        rows = torch.multinomial(weights, size, replacement=True, generator=random)
        kind = torch.rand(size, generator=random)
        neutral = (kind < _NEUTRAL_SHARE) & (data.cell[rows] != NO_CELL)
        taught = data.named[rows].masked_fill(kind > 1 - _UNCONDITIONAL_SHARE, UNCONDITIONAL)
        asked = torch.where(neutral, data.caption[rows], taught)
        batch = add_noise(self._teacher, data.latents[rows], random)

        with torch.no_grad():
            target = _estimate(self._teacher, batch, data.conditions(taught))
            luck = batch.clean - _expected_image(batch, data, rows, weights)
            target -= CV * neutral.view(-1, 1, 1, 1).to(luck) * luck
        error = _estimate(self._student, batch, data.conditions(asked)) - target
        return (error.square() * batch.level.sigma.pow(-2).clamp(max=_LARGEST_WEIGHT)).mean()


def _estimate(model: Denoising, batch: Noised, conditions: dict[str, Tensor]) -> Tensor:
    return model.clean(
        batch.noisy, model.predict(batch.noisy, batch.level, conditions), batch.level
    )


def _expected_image(batch: Noised, data: TrainingSet, rows: Tensor, weights: Tensor) -> Tensor:
    """The mean of the images with this caption, weighted by how well each explains the noisy one.

    At high noise, where the shares are decided, it is mere luck which of them was drawn. Taking
    the difference from this mean out of the target leaves its expectation as it is, and spares the
    thousands of steps in which the luck would average out (Xu, Tong and Jaakkola 2023).
    """
    rivals = torch.isin(data.caption, data.caption[rows])
    prior = weights[rivals] * (data.caption[rows, None] == data.caption[rivals])
    images = data.latents[rivals].flatten(1).to(batch.noisy.device)
    alpha, sigma = batch.level.alpha.view(-1, 1), batch.level.sigma.view(-1, 1).clamp(min=1e-3)
    fit = alpha * (batch.noisy.flatten(1) @ images.T) - (alpha * images.norm(dim=1)).square() / 2
    posterior = (prior.log().to(fit) + fit / sigma.square()).softmax(1)
    return (posterior @ images).view_as(batch.noisy)


def _width(parameters: list[torch.nn.Parameter]) -> int:
    """The median width of the adapted layers. Adam's best rate falls as it grows."""
    return sorted(max(each.shape) for each in parameters)[len(parameters) // 2]
