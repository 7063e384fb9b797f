"""The polarity head: is the actor for or against what the sentence names?"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from evenhand.claims.corpora.articles import Polarity
from evenhand.claims.statements.passages import Passage
from evenhand.claims.statements.sequences import WIDTH, PassageReader
from evenhand.claims.text.sentences import Span


@dataclass(frozen=True)
class Stance:
    passage: Passage
    actor: Span | None  # two actors in one sentence may disagree


@dataclass(frozen=True)
class PolarityExample:
    stance: Stance
    polarity: Polarity
    weight: float  # so that the rarer class counts as much as the other


class PolarityHead(nn.Module):
    def __init__(self, encoder_width: int) -> None:
        super().__init__()
        self.reader = PassageReader(encoder_width, marks=2)
        self.against = nn.Linear(WIDTH, 1)

    def forward(self, stances: Sequence[Stance]) -> Tensor:
        """The log odds of "against"."""
        marks = []
        for each in stances:
            actor = each.passage.words_in(each.actor)
            marks.append([int(word in actor) for word in range(len(each.passage))])
        features, mask = self.reader([each.passage for each in stances], marks)
        logits: Tensor = self.against(features.masked_fill(~mask[..., None], -torch.inf).amax(1))
        return logits[:, 0]

    def loss(self, examples: Sequence[PolarityExample]) -> Tensor:
        logits = self([each.stance for each in examples])
        against = logits.new_tensor([each.polarity == -1 for each in examples])
        weights = logits.new_tensor([each.weight for each in examples])
        return binary_cross_entropy_with_logits(logits, against, weights)

    @torch.inference_mode()
    def decide(self, stances: Sequence[Stance]) -> list[Polarity]:
        return [-1 if logit > 0 else 1 for logit in self(stances).tolist()]
