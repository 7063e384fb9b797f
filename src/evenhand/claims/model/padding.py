"""Rows of any length as one batch."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


def pad(rows: Sequence[Tensor], device: torch.device, fill: int = 0) -> tuple[Tensor, Tensor]:
    """The batch, and the mask that is true on its real positions."""
    lengths = torch.tensor([len(row) for row in rows])
    batch = pad_sequence(list(rows), batch_first=True, padding_value=fill)
    return batch.to(device), (torch.arange(batch.shape[1]) < lengths[:, None]).to(device)
