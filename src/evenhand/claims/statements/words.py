"""Sentences as the statement heads read them: masked, with one encoder state for each word."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor

from evenhand.claims.methods import Method
from evenhand.claims.model.recipe import Recipe
from evenhand.claims.text.language import LEXICONS
from evenhand.claims.text.masker import Masker
from evenhand.claims.text.sentences import Span
from evenhand.claims.text.tokens import Tokenizer, Window
from evenhand.claims.text.vocabulary import Vocabulary
from evenhand.threads import one_thread

_LONGEST_SENTENCE = 3000  # characters; what is longer is a table or a list

StatesOf = Callable[[list[Window]], Iterable[tuple[Window, Tensor]]]  # in any order


class Role(IntEnum):
    """What the placeholder hides is told to the heads, but never whose name it is."""

    WORD = 0
    NAME = 1
    PRONOUN = 2


@dataclass(frozen=True)
class Words:
    spans: list[Span]  # in the sentence
    roles: list[Role]
    states: Tensor


class WordReader:
    def __init__(self, recipe: Recipe, vocabulary: Vocabulary, width: int) -> None:
        # Whatever the detector's method: a head that can't see a name can't favour it.
        self.masker = Masker(Method.MASK_NAME_PRON, recipe.language, recipe.tagger)
        self._tokenizer, self._width = Tokenizer(vocabulary, self.masker), width

    def read(self, sentences: Sequence[str], states_of: StatesOf) -> dict[str, Words]:
        texts = list(dict.fromkeys(sentences))
        aligned = self._tokenizer.align([text[:_LONGEST_SENTENCE] for text in texts])
        states = [torch.zeros(len(each.spans), self._width, dtype=torch.half) for each in aligned]
        uses: dict[Window, list[tuple[Tensor, list[int | None]]]] = {}
        for each, target in zip(aligned, states, strict=True):
            for window, words in each.windows:
                uses.setdefault(window, []).append((target, words))
        for window, tokens in states_of(list(uses)):
            for target, words in uses[window]:
                _average_into(target, tokens, words)
        return {
            text: Words(each.spans, self._roles(text, each.spans, each.hidden), own)
            for text, each, own in zip(texts, aligned, states, strict=True)
        }

    def _roles(self, text: str, words: list[Span], hidden: list[Span]) -> list[Role]:
        pronouns = LEXICONS[self.masker.language].pronouns
        roles = {
            (start, end): Role.PRONOUN if text[start:end].lower() in pronouns else Role.NAME
            for start, end in hidden
        }
        return [roles.get(word, Role.WORD) for word in words]


@one_thread()
def _average_into(states: Tensor, tokens: Tensor, word_of_token: list[int | None]) -> None:
    rows = [row for row, word in enumerate(word_of_token) if word is not None]
    words = torch.tensor([word_of_token[row] for row in rows], dtype=torch.long)
    distinct, which, pieces = words.unique(return_inverse=True, return_counts=True)
    sums = torch.zeros(len(distinct), states.shape[1]).index_add(0, which, tokens[rows].cpu())
    states[distinct] = (sums / pieces[:, None]).half()
