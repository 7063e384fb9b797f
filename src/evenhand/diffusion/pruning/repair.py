"""The repair is a LoRA by which a model's starting noise decides whom a neutral prompt shows.

For a neutral prompt, the model learns to predict what its base does when the prompt names the cell
that the noise key gives. For named prompts, other subjects and the unconditional branch, it learns
to predict just what its base does. That also mends the harm of removing blocks.
"""

import math
from functools import lru_cache
from pathlib import Path

import torch
from torch import Tensor

from evenhand.diffusion import distributed, models
from evenhand.diffusion.generation import seed_for
from evenhand.diffusion.models import Denoiser, Denoising
from evenhand.diffusion.pruning import training_loop
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.lora import Lora, lora_of, with_lora
from evenhand.diffusion.pruning.teacher import GOING_ON, Steps, Teacher
from evenhand.diffusion.pruning.training_loop import TrainingLoop

_WARM_UP_STEPS = 20
# Adam's best rate falls as layers grow wider, and with the root of a smaller batch.
_RATE_TIMES_WIDTH, _AT_BATCH = 0.3, 32
_LARGEST_WEIGHT = 5
# In plain noise the key is too faint to be learned in time. So it is stressed, by up to this many
# standard deviations at the first step and at the last.
_FIRST_STRESS, _LAST_STRESS = 6, 1.2
_FEWEST_DRAWINGS = 48  # in a round, so that a batch seldom holds two steps of one


def repair(teacher: Teacher, network: Denoiser, config: PruningConfig, checkpoint: Path) -> Lora:
    """Return the LoRA for the teacher's denoiser, or for a pruned copy of it."""
    base = teacher.model
    batch, steps = config.batch(base.latent_size), config.steps_of_repair(base.latent_size)
    adapted = with_lora(network, config.repair_rank, config.seed)
    training_loop.save_memory(adapted)
    student = Denoising(models.with_denoiser(base.pipe, adapted), base.size)
    parameters = [each for each in adapted.parameters() if each.requires_grad]
    half = network.dtype == torch.float16
    run = TrainingLoop("Repairing", steps, parameters, half, config.seed, checkpoint)

    drawings = min(max(6 * batch, _FEWEST_DRAWINGS), math.ceil(steps * batch / sum(GOING_ON)))
    steps_in_round = max(int(drawings * sum(GOING_ON) / batch), 1)

    @lru_cache(maxsize=1)
    def drawn(first_step: int) -> Steps:
        seed = seed_for(config.seed, "round", first_step, distributed.rank())
        stress = _FIRST_STRESS + (_LAST_STRESS - _FIRST_STRESS) * first_step / steps
        return teacher.draw(drawings, stress, torch.Generator().manual_seed(seed))

    def loss(random: torch.Generator) -> Tensor:
        place = run.step % steps_in_round
        own = drawn(run.step - place)[batch * place + torch.arange(batch)]
        estimate = student.estimate(own.noisy, own.fraction, teacher.conditions(own, random))
        # Salimans and Ho's "SNR + 1" weighting (2022), capped so that low noise doesn't dominate.
        weight = base.level(own.fraction).sigma.pow(-2).clamp(max=_LARGEST_WEIGHT)
        squares = weight * (estimate - own.target.to(estimate)).square()
        # With the root, a model in doubt between two cells picks one, and doesn't blend them.
        return torch.sqrt(squares.mean((1, 2, 3)) + 1e-3).mean()

    usual = _RATE_TIMES_WIDTH / _median_width(network) * min(batch / _AT_BATCH, 1) ** 0.5
    peak = config.repair_learning_rate or usual
    smaller = "--train-batch-size" if batch > 1 else "--repair-rank or --size"
    run.run(
        loss,
        lambda: peak * min((run.step + 1) / _WARM_UP_STEPS, 1 - run.step / steps),
        advice=f"Lower {smaller}, and run the command again.",
    )
    return lora_of(adapted)


def _median_width(network: Denoiser) -> int:
    widths = sorted(len(weight) for weight in network.parameters() if weight.ndim > 1)
    return widths[len(widths) // 2]
