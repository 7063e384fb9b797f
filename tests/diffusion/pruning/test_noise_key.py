import pytest
import torch

from evenhand.diffusion.pruning.noise_key import NoiseKey

SHAPE = 4, 6, 6


def randn(*shape, seed):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


@pytest.mark.parametrize(
    "looks",
    [
        randn(4, *SHAPE, seed=0),
        torch.arange(4.0).view(4, 1, 1, 1) * randn(*SHAPE, seed=0),  # apart only by degree
        randn(2, *SHAPE, seed=0).repeat(2, 1, 1, 1),  # a model that ignores one attribute
        torch.ones(4, *SHAPE),  # or all
    ],
)
@pytest.mark.parametrize(
    "shares", [[0.25] * 4, [0.6, 0.25, 0.1, 0.05], [0.5, 0, 0.5, 0], [0, 0, 0, 1.0]]
)
def test_noises_go_to_the_cells_in_the_wanted_shares(looks, shares):
    cells = NoiseKey.fit(looks, torch.tensor(shares)).cells(randn(20_000, *SHAPE, seed=1))
    found = cells.bincount(minlength=4) / len(cells)
    assert found.tolist() == pytest.approx(shares, abs=0.015)
    assert (found == 0).tolist() == [share == 0 for share in shares]


def test_of_two_cells_a_noise_goes_to_the_one_that_it_resembles():
    """For a fifth of the noises, the boundary is at the normal quantile 0.84."""
    bright = torch.ones(SHAPE) / 12  # of length 1
    key = NoiseKey.fit(torch.stack([3 - bright, 3 + bright]), torch.tensor([0.8, 0.2]))
    noises = torch.stack([each * bright for each in (-2, 0.78, 0.9, 2)])
    assert key.cells(noises).tolist() == [0, 0, 1, 1]
    stressed = key.stressed(noises, torch.tensor([0, 0, 1, 1]), torch.full((4,), 2.0))
    assert (stressed * bright).sum((1, 2, 3)).tolist() == pytest.approx([-4, -1.22, 2.9, 4], 0.01)
