"""The losses of section 3.1: plain, weighted by the actor's band, or against an adversary."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from evenhand.claims.gold import SEEN_BANDS, Band
from evenhand.claims.methods import Method
from evenhand.claims.tokenizer import Window

INITIAL_SPREAD = 0.002
LAMBDA = 1.0
GAMMA = {Band.LOW: 0.5, Band.MID: 0.3, Band.HIGH: 0.2}
GAMMA_NON_CLAIM = 0.1


@dataclass(frozen=True)
class Example:
    window: Window
    is_claim: bool
    band: Band | None = None  # of the rarest actor; None without an actor

    @property
    def gamma(self) -> float:
        return GAMMA[self.band or Band.MID] if self.is_claim else GAMMA_NON_CLAIM


class _ReverseGradient(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor) -> Tensor:
        return features.view_as(features)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return -LAMBDA * gradients[0]


class Objective(nn.Module):
    def __init__(self, method: Method, hidden_size: int) -> None:
        super().__init__()
        self.method = method
        self.adversary = (
            nn.Linear(hidden_size, len(SEEN_BANDS)) if method is Method.ADVERSARIAL else None
        )
        if self.adversary is not None:
            # As small as the claim head, or its gradient would drown the claims' own at the start.
            nn.init.normal_(self.adversary.weight, std=INITIAL_SPREAD)

    def forward(self, logits: Tensor, features: Tensor, batch: Sequence[Example]) -> Tensor:
        labels = torch.tensor([int(example.is_claim) for example in batch], device=logits.device)
        losses = cross_entropy(logits.float(), labels, reduction="none")
        if self.method is Method.SAMPLE_WEIGHTING:
            losses = losses * losses.new_tensor([example.gamma for example in batch])
        bands = {row: SEEN_BANDS.index(each.band) for row, each in enumerate(batch) if each.band}
        if self.adversary is None or not bands:
            return losses.mean()
        # Eq. 1 and 2: the adversary descends its loss, and the encoder below it ascends.
        band_logits = self.adversary(_ReverseGradient.apply(features[list(bands)]))
        return losses.mean() + cross_entropy(
            band_logits.float(), labels.new_tensor([*bands.values()])
        )
