"""One sequence of tokens for a passage and all the concepts that it is judged against.

Each concept attends to the passage and to itself, and the passage attends to no concept. So the
passage is read once, and a concept's verdict doesn't depend on which others stand beside it.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from evenhand.claims.stance.passages import Passage

CONTEXT_TOKENS, PASSAGE_TOKENS, CONCEPT_TOKENS = 32, 160, 64
LONGEST_DISTANCE = CONTEXT_TOKENS + PASSAGE_TOKENS + CONCEPT_TOKENS + 3


class Role(IntEnum):
    TEXT, CONTEXT, ACTOR, CONCEPT = range(4)


class Packed(NamedTuple):
    ids: NDArray[np.int64]
    roles: NDArray[np.int64]
    positions: NDArray[np.int64]
    groups: NDArray[np.int64]  # 0 for the passage, and n for the nth concept

    @property
    def verdicts(self) -> NDArray[np.int64]:
        """The index of each concept's [CLS]."""
        return np.flatnonzero((self.positions == 0) & (self.groups > 0))

    def distances(self) -> tuple[NDArray[np.int64], slice]:
        """Return each pair of tokens' distance, as an index into a slice of all distances."""
        longest = int(self.positions.max())
        reach = slice(LONGEST_DISTANCE - longest, LONGEST_DISTANCE + longest + 1)
        return self.positions[:, None] - self.positions[None] + longest, reach

    def bias(self) -> NDArray[np.float32]:
        """Return what hides tokens from each other. A concept's [CLS] replaces the passage's."""
        shared = (self.groups == 0) & (self.positions > 0)
        visible = (self.groups[:, None] == self.groups[None]) | shared[None]
        return np.where(visible, 0, -1e4).astype(np.float32)


def pack(tokenizer: Tokenizer, passage: Passage, concepts: Sequence[str]) -> Packed:
    """Return the tokens. Each concept has the positions of the second text of a pair."""
    first, last = tokenizer.encode("").ids
    context = tokenizer.encode(passage.context, add_special_tokens=False).ids[-CONTEXT_TOKENS:]
    text = tokenizer.encode(passage.text, add_special_tokens=False)
    start, end = passage.actor or (0, 0)
    own = [Role.ACTOR if a < end and start < b else Role.TEXT for a, b in text.offsets]
    ids = [first, *context, *text.ids[:PASSAGE_TOKENS], last]
    roles = [Role.TEXT, *[Role.CONTEXT] * len(context), *own[:PASSAGE_TOKENS], Role.TEXT]
    length = len(ids)
    positions, groups = list(range(length)), [0] * length
    for group, concept in enumerate(concepts, 1):
        words = tokenizer.encode(concept, add_special_tokens=False).ids[:CONCEPT_TOKENS]
        ids += [first, *words, last]
        roles += [Role.CONCEPT] * (len(words) + 2)
        positions += [0, *range(length, length + len(words) + 1)]
        groups += [group] * (len(words) + 2)
    return Packed(*(np.array(each, np.int64) for each in (ids, roles, positions, groups)))
