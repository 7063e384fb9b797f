"""Defines FairPrune's four losses, with the paper's equation numbers."""

from torch import Tensor
from torch.nn.functional import cosine_similarity, mse_loss


def concave_sparsity(gates: Tensor) -> Tensor:
    """Return Eq. 2, which is zero only where every gate is 0 or 1."""
    return (gates * (1 - gates)).sum()


def denoising(prediction: Tensor, target: Tensor) -> Tensor:
    """Return Eq. 4. The target is the noise, or whatever else the model learned to predict."""
    return mse_loss(prediction, target)


def semantic(original: Tensor, gated: Tensor) -> Tensor:
    """Return Eq. 5, on the embeddings of the two models' images."""
    return 1 - cosine_similarity(original, gated).mean()


def count_penalty(gates: Tensor, costs: Tensor, kept: float) -> Tensor:
    """Return Eq. 6. In the paper every block costs 1, and `kept` is its NZM."""
    return (gates @ costs - kept).square()
