"""The detector's network: an adapted encoder under three heads."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from evenhand.claims.detector_v2.heads import ActorHead, PolarityHead, ScoreHead


def middle_layer(layers: int) -> int:
    """Return the layer that actors are read from. A user's training leaves it as it is."""
    return max(1, 2 * layers // 3)


class Heads(nn.Module):
    """Without `score`, the paper's classifier scores. Others are missing if nothing taught them."""

    def __init__(self, hidden_size: int, score: bool, actors: bool, polarity: bool) -> None:
        super().__init__()
        self.score = ScoreHead(hidden_size) if score else None
        self.actors = ActorHead(hidden_size) if actors else None
        self.polarity = PolarityHead(hidden_size) if polarity else None

    @classmethod
    def of(cls, hidden_size: int, weights: Mapping[str, Tensor]) -> "Heads":
        stored = {name.partition(".")[0] for name in weights}
        heads = cls(hidden_size, *(each in stored for each in ("score", "actors", "polarity")))
        heads.load_state_dict(weights)
        return heads.eval()


def packed(rows: Sequence[Tensor], width: int) -> tuple[Tensor, Tensor, list[tuple[int, slice]]]:
    """Return sentences side by side in few rows, a mask that keeps them apart, and their places.

    Padding each to the longest would double the work.
    """
    filled, places = list[int](), dict[int, tuple[int, slice]]()
    for number in sorted(range(len(rows)), key=lambda n: -len(rows[n])):
        length = len(rows[number])
        row = next((n for n, used in enumerate(filled) if used + length <= width), len(filled))
        filled += [0] * (row == len(filled))
        places[number] = row, slice(filled[row], filled[row] + length)
        filled[row] += length
    states = rows[0].new_zeros(len(filled), max(filled), rows[0].shape[1])
    owners = torch.full(states.shape[:2], -1, device=states.device)
    for number, place in places.items():
        states[place], owners[place] = rows[number], number
    mask = owners[:, None, :, None] == owners[:, None, None, :]
    return states, mask, [places[number] for number in range(len(rows))]
