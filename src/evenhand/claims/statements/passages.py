"""A claim among its neighbouring sentences: the input of the statement heads."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from evenhand.claims.statements.words import Words
from evenhand.claims.text.sentences import Span

# 97% of the actors in coded German news are named within this reach.
SENTENCES_BEFORE, SENTENCES_AFTER = 4, 1


@dataclass(frozen=True)
class Neighbour:
    distance: int  # in sentences from the claim, whose own are at 0
    offset: int  # in the article
    text: str


def neighbourhood(text: str, sentences: Sequence[Span], first: int, last: int) -> list[Neighbour]:
    """Around a claim that runs from sentence `first` to sentence `last`."""
    stop = min(len(sentences), last + SENTENCES_AFTER + 1)
    return [
        Neighbour(min(n - first, 0) + max(n - last, 0), sentences[n][0], text[slice(*sentences[n])])
        for n in range(max(0, first - SENTENCES_BEFORE), stop)
    ]


def own_sentences(neighbours: Sequence[Neighbour]) -> list[Neighbour]:
    return [each for each in neighbours if not each.distance]


class Passage:
    def __init__(self, neighbours: Sequence[Neighbour], words: Mapping[str, Words]) -> None:
        self._parts = [(each, words[each.text]) for each in neighbours]
        self.spans: list[Span] = [
            (each.offset + start, each.offset + end)
            for each, own in self._parts
            for start, end in own.spans
        ]
        self.distances = [each.distance for each, own in self._parts for _ in own.spans]

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def roles(self) -> list[int]:
        return [int(role) for _, own in self._parts for role in own.roles]

    def states(self) -> Tensor:
        """Joined anew each time, since neighbouring claims share most of their sentences."""
        return torch.cat([own.states for _, own in self._parts]).float()

    def words_left_in_sentence(self, word: int) -> int:
        return bisect_right(self.distances, self.distances[word]) - word

    def words_in(self, span: Span | None) -> list[int]:
        if span is None:
            return []
        return [n for n, (start, end) in enumerate(self.spans) if start < span[1] and span[0] < end]
