import math

import pytest
import torch
from torch import tensor

from evenhand.diffusion.pruning import losses


def test_the_four_losses():
    gates = tensor([1, 0.5, 0.25, 0])
    assert losses.concave_sparsity(gates) == 0.25 + 0.1875
    assert losses.count_penalty(gates, torch.ones(4), kept=3) == 1.25**2
    assert losses.count_penalty(gates, tensor([2.0, 2, 4, 9]), kept=3) == 1
    assert losses.denoising(tensor([1.0, 2]), tensor([0.0, 5])) == 5
    assert losses.semantic(
        tensor([[1.0, 0], [0, 2]]), tensor([[1.0, 1], [0, 7]])
    ).item() == pytest.approx((1 - math.sqrt(0.5)) / 2)
