"""Runs gate fitting and repair: AdamW, half precision, several processes and resuming."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.device import enough_memory
from evenhand.diffusion import distributed
from evenhand.diffusion.generation import seed_for
from evenhand.diffusion.models import Denoiser, Denoising, NoiseLevel
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

_MOST_SKIPPED_IN_A_ROW = 15  # by then the scale is below 1, so overflow is not the cause
_SECONDS_BETWEEN_CHECKPOINTS = 20
_RECOMPUTE_ABOVE = 20_000_000  # parameters; below it, activations fit anywhere
_LARGEST_GRADIENT = 1.0


@dataclass(frozen=True)
class NoisyBatch:
    clean: Tensor
    noise: Tensor
    level: NoiseLevel
    noisy: Tensor


def add_noise(model: Denoising, latents: Tensor, random: torch.Generator) -> NoisyBatch:
    """Return Eq. 3, with the levels spread evenly over a batch, which steadies its gradient."""
    count = len(latents)
    places = torch.randperm(count, generator=random) + torch.rand(count, generator=random)
    level = model.level(places / count)
    clean = latents.to(model.device)
    noise = torch.randn(latents.shape, generator=random).to(model.device)
    return NoisyBatch(clean, noise, level, level.alpha * clean + level.sigma * noise)


def save_memory(network: Denoiser) -> None:
    if network.num_parameters() > _RECOMPUTE_ABOVE:
        network.enable_gradient_checkpointing()


class TrainingLoop:
    """Minimises a loss in resumable steps. Parameters without a gradient are saved too."""

    def __init__(
        self,
        task: str,
        steps: int,
        parameters: Sequence[Tensor],
        half: bool,
        seed: int,
        checkpoint: Path,
    ) -> None:
        self._task, self._steps, self._seed, self._checkpoint = task, steps, seed, checkpoint
        self._learned = [each for each in parameters if each.requires_grad]
        self._optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.99), foreach=True)
        # Without loss scaling, gradients vanish on their way back through float16 layers.
        device = parameters[0].device.type
        self._scaler = torch.amp.GradScaler(device, 1024, growth_interval=200, enabled=half)
        self._skipped = self._skipped_in_a_row = 0
        self.step = restore_checkpoint(checkpoint, self._optimiser)
        distributed.wait()

    def run(
        self,
        loss: Callable[[torch.Generator], Tensor],
        rate: Callable[[], float],
        advice: str,
        after_step: Callable[[], None] = lambda: None,
    ) -> None:
        """Take the steps that are left. `advice` is for running out of memory."""
        first, saved = self.step, time.monotonic()
        with progress(self._task, self._steps, self.step) as advance, enough_memory(advice):
            while self.step < self._steps:
                seed = seed_for(self._seed, self._task, self.step, distributed.rank())
                with torch.enable_grad():
                    self._descend(loss(torch.Generator().manual_seed(seed)), rate())
                with torch.no_grad():
                    after_step()
                self.step += 1
                due = time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS
                if distributed.is_main() and (due or self.step == self._steps):
                    save_checkpoint(self._checkpoint, self._optimiser, self.step)
                    saved = time.monotonic()
                advance(1)
        if self._skipped:
            # The scale rises until a step overflows, so one in a few hundred is as it should be.
            level = logging.WARNING if self._skipped > (self.step - first) / 50 else logging.INFO
            message = "%s: steps skipped because their gradients overflowed in float16: %d of %d."
            log.log(level, message, self._task, self._skipped, self.step - first)

    def _descend(self, loss: Tensor, rate: float) -> None:
        self._check_finite(distributed.average(loss.detach()), "loss")
        self._optimiser.zero_grad()
        self._scaler.scale(loss).backward()
        self._average_gradients()
        self._scaler.unscale_(self._optimiser)
        norm = torch.nn.utils.clip_grad_norm_(self._learned, _LARGEST_GRADIENT, foreach=None)
        overflowed = not math.isfinite(norm.item())  # the scaler skips that step, and scales less
        self._skipped += overflowed
        self._skipped_in_a_row = (self._skipped_in_a_row + 1) * overflowed
        all_in_vain = self._skipped_in_a_row >= min(_MOST_SKIPPED_IN_A_ROW, self._steps)
        if all_in_vain or not self._scaler.is_enabled():
            self._check_finite(norm, "gradient")
        self._optimiser.param_groups[0]["lr"] = rate
        self._scaler.step(self._optimiser)
        self._scaler.update()

    def _average_gradients(self) -> None:
        if distributed.count() > 1:
            gradients = [each.grad for each in self._learned if each.grad is not None]
            mean = distributed.average(torch.cat([each.flatten() for each in gradients]))
            parts = mean.split([each.numel() for each in gradients])
            for each, part in zip(gradients, parts, strict=True):
                each.copy_(part.view_as(each))

    def _check_finite(self, value: Tensor, name: str) -> None:
        if not math.isfinite(value.item()):
            raise EvenhandError(
                f"{self._task}: the {name} is NaN or infinite at step {self.step + 1}. Try --dtype "
                "float32 or a lower rate, and check that the model draws proper images. "
                "Finished work is kept."
            )
