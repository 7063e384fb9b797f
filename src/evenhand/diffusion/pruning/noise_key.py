"""The noise key deals starting noises out to the cells, in the wanted shares.

A noise goes to the cell whose images it resembles most, with a bias for each cell that sets its
share. That is the optimal transport from noises to cells, so it asks the least of a repair: the
model already leans the same way, and each step makes the resemblance plainer.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

_DRAWS, _SWEEPS = 20_000, 30
# Cells that differ little, or only by degree, as skin tones do, would get thin slices of the
# noises. So the small differences are enlarged, and none counts as less than `_LEAST`.
_POWER, _LEAST = 0.75, 0.02


@dataclass(frozen=True)
class NoiseKey:
    directions: Tensor  # [cell, value of a latent]
    biases: Tensor  # [cell]

    @classmethod
    def fit(cls, looks: Tensor, shares: Tensor) -> "NoiseKey":
        """Return the key for cells whose mean latents are `looks`."""
        centred = (looks - looks.mean(0)).flatten(1)
        left, sizes, right = torch.linalg.svd(centred, full_matrices=False)
        factors = left * (sizes / sizes[0].clamp(min=1e-12)).clamp(min=_LEAST) ** _POWER
        draws = torch.randn(_DRAWS, len(sizes), generator=torch.Generator().manual_seed(0))
        scores = draws @ factors.T  # distributed as those of whole noises
        biases = torch.where(shares > 0, 0.0, -torch.inf)
        wanted = shares.nonzero()[:, 0].tolist()
        for cell in wanted * _SWEEPS * (len(wanted) > 1):
            biases[cell] = -torch.inf
            behind = (scores + biases).amax(1) - scores[:, cell]
            biases[cell] = behind.quantile(float(shares[cell]))
        return cls(factors @ right, biases)

    def cells(self, noises: Tensor) -> Tensor:
        return (noises.flatten(1) @ self.directions.T + self.biases).argmax(1)

    def stressed(self, noises: Tensor, cells: Tensor, amounts: Tensor) -> Tensor:
        """Return the noises moved towards their cells, by so many standard deviations."""
        towards = torch.nn.functional.normalize(self.directions, dim=1)[cells]
        return noises + (amounts[:, None] * towards).view_as(noises)
