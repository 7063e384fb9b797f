"""Runs the training loop that all of the miniature's parts share."""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.progress import progress

_CHECKPOINT_EVERY = 200


def train(
    model: nn.Module, loss: Callable[[], torch.Tensor], steps: int, rate: float, checkpoint: Path
) -> None:
    matrices = [each for each in model.parameters() if each.ndim > 1 and min(each.shape[:2]) >= 16]
    others = [each for each in model.parameters() if not any(each is one for one in matrices)]
    optimisers = {
        checkpoint.with_suffix(".muon"): Muon(matrices),
        checkpoint.with_suffix(".adam"): torch.optim.Adam(others, betas=(0.9, 0.98), fused=True),
    }
    done = min(restore_checkpoint(path, optimiser) for path, optimiser in optimisers.items())
    recent = []
    model.train()
    with progress(checkpoint.stem, steps, done) as advance:
        for step in range(done, steps):
            torch.manual_seed(step)
            value = loss()
            value.backward()
            for optimiser in optimisers.values():
                optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 40, 1 - step / steps)
                optimiser.step()
                optimiser.zero_grad()
            recent.append(value.item())
            if (step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == steps:
                print(f"{step + 1}: loss {sum(recent) / len(recent):.5f}", file=sys.stderr)
                recent.clear()
                for path, optimiser in optimisers.items():
                    save_checkpoint(path, optimiser, step + 1)
            advance(1)
    model.eval().requires_grad_(False)


class Muon(torch.optim.Optimizer):
    """Optimises by orthogonalised momentum (Jordan et al. 2024).

    Torch's own takes no convolutions and computes in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, matrices: list[nn.Parameter]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:
        by_shape = defaultdict(list)
        for weight in self.param_groups[0]["params"]:
            if weight.grad is not None:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 0.1), 0.9).flatten(1)
                by_shape[ahead.shape].append((weight, ahead))
        for shape, pairs in by_shape.items():
            weights, directions = zip(*pairs, strict=True)
            rate = self.param_groups[0]["lr"] * 0.2 * max(shape) ** 0.5  # as large as Adam's steps
            for weight, update in zip(weights, _orthogonal(torch.stack(directions)), strict=True):
                weight.sub_(update.reshape(weight.shape), alpha=rate)


def _orthogonal(matrices: torch.Tensor) -> torch.Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):  # Newton-Schulz
        gram = x @ x.mT
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.7750 * gram) @ x
    return x
