"""A classifier cut where sentences may leave it, and where the statement heads read it."""

from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from evenhand.claims.text.tokens import Window
from evenhand.claims.text.vocabulary import Vocabulary

Array = NDArray[Any]
Rows = Sequence[Array]  # for each window, its token ids or its states

IDS, TOP = -1, 1000  # as if they were layers: before the embeddings, and after the last


class Stages(Protocol):
    vocabulary: Vocabulary
    arithmetic: str  # float32, float16 or int8
    device: str
    threads: int  # how many batches are best run at once
    width: int
    middle: int  # the layer that the statement heads read
    pauses: list[int]  # the layers, in order, from which a window can go on

    def batches(self, windows: Sequence[Window]) -> Iterator[list[Window]]:
        """The distinct windows."""

    def advance(self, rows: Rows, start: int, stop: int) -> tuple[Rows, Array | None]:
        """To the next pause: the states there, and the log odds if it has an exit."""

    def finish(self, rows: Rows, start: int) -> Array:
        """From the last pause to the log odds of a claim."""
