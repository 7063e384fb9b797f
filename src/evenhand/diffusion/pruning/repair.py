"""Repair: a LoRA teaches the pruned model what the unpruned one draws, but in even shares.

Given a noisy image of the balanced set and its neutral prompt, the pruned model is to predict what
the unpruned one does when the prompt names that image's attributes. On average over the set, that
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

_NEUTRAL_SHARE, _UNCONDITIONAL_SHARE = 0.75, 0.05
_WARM_UP_STEPS = 20
_RATE_TIMES_WIDTH = 0.15  # Adam's best rate falls as layers grow wider
_LARGEST_WEIGHT = 5  # of an error at low noise: Min-SNR weighting (Hang et al. 2023)
# A model that wavers between two cells until late draws a blend of them. So it learns to be this
# much surer than the evidence. That bends the shares, which the reweighting straightens.
_SHARPNESS = 25


class Repair:
    def __init__(
        self, original: Denoising, pruned: Network, data: TrainingSet, recipe: Recipe, file: Path
    ) -> None:
        self._teacher, self._data, self._recipe = original, data, recipe
        self._network = with_lora(pruned, recipe.repair_rank, recipe.seed)
        save_memory(self._network)
        self._student = Denoising(models.with_denoiser(original.pipe, self._network), original.size)
        self._peak_rate = recipe.repair_learning_rate or _RATE_TIMES_WIDTH / _median_width(pruned)
        parameters = [each for each in self._network.parameters() if each.requires_grad]
        half = pruned.dtype == torch.float16
        self._run = Optimisation(
            "Repairing", recipe.repair_steps, parameters, half, recipe.seed, file
        )

    def train(self, until: int, weights: Tensor) -> Lora:
        """Go on to that step, drawing the set's images with these chances."""
        self._run.run(until, lambda random: self._loss(weights, random), self._rate)
        return lora_of(self._network)

    def _rate(self) -> float:
        step, steps = self._run.step, self._recipe.repair_steps
        return self._peak_rate * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)

    def _loss(self, weights: Tensor, random: torch.Generator) -> Tensor:
        data, size = self._data, self._recipe.batch(self._teacher.latent_size)
        rows = torch.multinomial(weights, size, replacement=True, generator=random)
        batch = add_noise(self._teacher, data.latents[rows], random)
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


def likely_sources(batch: Noised, data: TrainingSet, rows: Tensor, weights: Tensor) -> Tensor:
    """[row, image]: how well each image with the row's caption explains its noisy latent."""
    images, noisy = data.latents.flatten(1), batch.noisy.flatten(1).cpu()
    alpha, sigma = (each.view(-1, 1).cpu() for each in (batch.level.alpha, batch.level.sigma))
    fit = alpha * (noisy @ images.T) - (alpha * images.norm(dim=1)).square() / 2
    evidence = fit / sigma.square().clamp(min=1e-6)
    prior = (weights * (data.caption[rows, None] == data.caption)).log()
    # Against sharpened evidence, weights as they are would hardly move the shares.
    return torch.softmax(_SHARPNESS * evidence + _SHARPNESS**0.5 * prior, 1)


def _estimate(model: Denoising, batch: Noised, conditions: dict[str, Tensor]) -> Tensor:
    prediction = model.predict(batch.noisy, batch.level, conditions)
    return model.clean(batch.noisy, prediction, batch.level)


def _median_width(network: Network) -> int:
    widths = sorted(len(weight) for weight in network.parameters() if weight.ndim > 1)
    return widths[len(widths) // 2]
