"""FairPrune fits a gate on each block, with all other weights frozen."""

from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from evenhand.diffusion import models
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.diffusion.models import Denoising, NoiseLevel
from evenhand.diffusion.pruning import losses, training_loop
from evenhand.diffusion.pruning.budgets import Budget
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.training_loop import NoisyBatch, TrainingLoop
from evenhand.diffusion.pruning.training_set import UNCONDITIONAL, TrainingSet

THRESHOLD = 0.5
_UNCONDITIONAL_SHARE = 0.2
_ROWS_FOR_EACH_DECODED = 8  # decoding costs several times what the denoiser does


@dataclass(frozen=True)
class Gates:
    names: list[str]
    history: Tensor  # [step, block]

    def sums(self) -> dict[str, float]:
        """Return each gate's sum over the steps: the paper's measure of significance."""
        return dict(zip(self.names, self.history.sum(0).tolist(), strict=True))

    def closed(self) -> set[str]:
        return {name for name, gate in self._last().items() if gate <= THRESHOLD}

    def least_useful_first(self) -> list[str]:
        last, sums = self._last(), self.sums()
        return sorted(self.names, key=lambda name: (last[name] > THRESHOLD, sums[name]))

    def _last(self) -> dict[str, float]:
        return dict(zip(self.names, self.history[-1].tolist(), strict=True))


def fit_gates(
    original: Denoising,
    data: TrainingSet,
    budget: Budget,
    encoder: ImageEncoder | None,
    config: PruningConfig,
    checkpoint: Path,
) -> Gates:
    """Return the fitted gates. `encoder` is for Eq. 5, and None where that has no weight."""
    network = models.sharing_copy(models.denoiser(original.pipe))
    gated = Denoising(models.with_denoiser(original.pipe, network), original.size)
    gated.pipe.vae = models.sharing_copy(original.pipe.vae)
    for part in network, gated.pipe.vae:
        training_loop.save_memory(part)

    names, device = list(budget.costs), original.device
    unit = budget.saved(names) / len(names)  # so that the penalty weighs as it does on counts
    costs = torch.tensor([budget.costs[name] / unit for name in names], device=device)
    kept = len(names) - budget.needed / unit
    gates = torch.full((len(names),), config.gate_start, device=device, requires_grad=True)
    history = torch.zeros(config.gate_steps, len(names), device=device)
    half = network.dtype == torch.float16
    run = TrainingLoop(
        "Fitting gates", config.gate_steps, [gates, history], half, config.seed, checkpoint
    )

    def loss(random: torch.Generator) -> Tensor:
        """Return Eq. 7 for a random batch."""
        size = config.batch(original.latent_size)
        rows = torch.multinomial(data.weights, size, replacement=True, generator=random)
        dropped = torch.rand(size, generator=random) < _UNCONDITIONAL_SHARE
        conditions = data.conditions(data.caption[rows].masked_fill(dropped, UNCONDITIONAL))
        batch = training_loop.add_noise(original, data.latents[rows], random)
        prediction = gated.predict(batch.noisy, batch.level, conditions)

        target = original.target(batch.clean, batch.noise, batch.level)
        total = config.denoising_weight * losses.denoising(prediction, target)
        if encoder is not None:
            drift = _semantic_loss(original, gated, encoder, batch, conditions, prediction)
            total = total + config.semantic_weight * drift
        # At full strength from the start, the penalties decide before the images have a say.
        ramp: float = ((run.step + 1) / config.gate_steps) ** config.penalty_ramp
        return total + ramp * (
            config.sparsity_weight * losses.concave_sparsity(gates)
            + config.count_weight * losses.count_penalty(gates, costs, kept)
        )

    def clip_and_record() -> None:
        history[run.step] = gates.clamp_(0, 1)

    ways = ["lower --train-batch-size"] * (config.batch(original.latent_size) > 1)
    # Eq. 5 decodes an image with gradients, which for SDXL takes more than its UNet does.
    ways += ["give --semantic-weight 0"] * (encoder is not None) or ["lower --size"]
    advice = f"{' or '.join(ways).capitalize()}, and run the command again: finished work is kept."
    with models.gated(network, names, gates):
        run.run(loss, lambda: config.gate_learning_rate, advice, clip_and_record)
    return Gates(names, history.cpu())


def _semantic_loss(
    original: Denoising,
    gated: Denoising,
    encoder: ImageEncoder,
    batch: NoisyBatch,
    conditions: dict[str, Tensor],
    prediction: Tensor,
) -> Tensor:
    """Return Eq. 5 on both models' one-step estimates, for a few rows of the batch."""
    few = slice(max(len(prediction) // _ROWS_FOR_EACH_DECODED, 1))
    noisy = batch.noisy[few]
    level = NoiseLevel(batch.level.timestep[few], batch.level.alpha[few], batch.level.sigma[few])

    def embedding(predicted: Tensor) -> Tensor:
        return encoder.embed(gated.decode(gated.clean(noisy, predicted, level)).clamp(0, 1))

    with torch.no_grad():
        reference = embedding(
            original.predict(noisy, level, {key: rows[few] for key, rows in conditions.items()})
        )
    return losses.semantic(reference, embedding(prediction[few]))
