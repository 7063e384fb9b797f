"""The small recurrent network that both statement heads are built on."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from evenhand.claims.model.padding import pad
from evenhand.claims.statements.passages import Passage
from evenhand.claims.statements.words import Role

WIDTH = 192


class PassageReader(nn.Module):
    """Reads words in both directions. A head tells it of each word's place through a `mark`."""

    def __init__(self, encoder_width: int, marks: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(encoder_width, WIDTH)
        self.roles = nn.Embedding(len(Role), WIDTH)
        self.marks = nn.Embedding(marks, WIDTH)
        self.opening = nn.Parameter(torch.zeros(WIDTH))
        self.onward = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)
        self.backward = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)
        self.dropout = nn.Dropout(0.3)
        for table in (self.roles, self.marks):
            nn.init.normal_(table.weight, std=0.3)

    def forward(
        self, passages: Sequence[Passage], marks: Sequence[Sequence[int]]
    ) -> tuple[Tensor, Tensor]:
        """Features and their mask. Position 0 stands before the passage, so word n is at n + 1."""
        states = torch.cat([each.states() for each in passages])
        if self.training:  # whole dimensions: a draw for every value would take most of the time
            states = states * self.dropout(states.new_ones(states.shape[1]))

        def flat(rows: Sequence[Sequence[int]]) -> Tensor:
            return torch.tensor([x for row in rows for x in row], dtype=torch.long)

        words = self.narrow(states) + self.roles(flat([each.roles for each in passages]))
        words = self.dropout(words) + self.marks(flat(marks))
        rows = words.split([len(each) for each in passages])
        inputs, mask = pad([torch.cat([self.opening[None], row]) for row in rows], states.device)
        # Each row is reversed within its own length, so padding never reaches a real word.
        order = (mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1])).abs()
        mirror = (torch.arange(len(passages))[:, None], order)
        both = self.onward(inputs)[0], self.backward(inputs[mirror])[0][mirror]
        return self.dropout(torch.cat(both, -1)), mask
