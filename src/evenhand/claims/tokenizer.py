"""From sentences to batches of token ids, in training and prediction alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol, Self

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding
from tokenizers import Tokenizer as FastTokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from evenhand.claims.sentences import Span, normalise, replace_spans
from evenhand.errors import EvenhandError

# Longer sentences are read in windows. Using all 512 positions would drown a claim in far more text
# than any training sentence had.
_WINDOW = 128


@dataclass(frozen=True)
class Vocabulary:
    """An encoder's word pieces. Once they are saved, using them doesn't need transformers."""

    definition: str  # as in a tokenizer.json
    placeholder: str
    window: int  # in tokens, with [CLS] and [SEP]

    @classmethod
    def of(cls, encoder: str) -> Self:
        from transformers import AutoConfig, AutoTokenizer

        from evenhand.hub import lacks_words, load_pretrained

        tokenizer = load_pretrained(AutoTokenizer, encoder)
        if lacks_words(tokenizer):
            raise EvenhandError(f"'{encoder}' has no vocabulary. Save its tokenizer beside it.")
        positions = getattr(load_pretrained(AutoConfig, encoder), "max_position_embeddings", 512)
        return cls(
            tokenizer.backend_tokenizer.to_str(),
            tokenizer.mask_token or tokenizer.unk_token,  # a special token is never split
            min(_WINDOW, tokenizer.model_max_length, positions - 2),  # RoBERTa counts two more
        )

    @cached_property
    def tokenizer(self) -> FastTokenizer:
        return _loaded(self.definition)

    def encode(self, text: str, overlap: int = 0) -> list[Encoding]:
        """Encode a text as one window, or as many as it takes."""
        whole = self.tokenizer.encode(text, add_special_tokens=False)
        whole.truncate(self.window - self.tokenizer.num_special_tokens_to_add(False), overlap)
        first = self.tokenizer.post_process(whole)
        return [first, *first.overflowing]


@lru_cache(maxsize=4)
def _loaded(definition: str) -> FastTokenizer:
    """Networks over one encoder share it, as a multilingual one takes 300 MB."""
    tokenizer = FastTokenizer.from_str(definition)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


Window = tuple[int, ...]

# Archives differ in their quotation marks, and some strip them: a model would learn the source.
_QUOTES = '"„“”‟«»‹›‚‘'
_TYPOGRAPHY = str.maketrans("’–—", "'--", _QUOTES)


@dataclass(frozen=True)
class Aligned:
    """A masked sentence's tokens, with the way back to its words."""

    windows: list[tuple[Window, list[int | None]]]  # each with the number of each token's word
    spans: list[Span]  # of the words, in the unmasked sentence
    hidden: list[Span]


class Masks(Protocol):
    def spans(self, sentences: Sequence[str]) -> list[list[Span]]: ...
    def mask(self, sentences: Sequence[str], placeholder: str) -> list[str]: ...


@dataclass(frozen=True)
class Tokenizer:
    vocabulary: Vocabulary
    masker: Masks

    def windows(self, sentences: Sequence[str]) -> list[list[Window]]:
        """Return each sentence masked and tokenised: one window, or as many as it takes."""
        encode, overlap = self.vocabulary.encode, self.vocabulary.window // 3
        masked = self.masker.mask(sentences, self.vocabulary.placeholder) if sentences else []
        return [[tuple(each.ids) for each in encode(_as_read(text)[0], overlap)] for text in masked]

    def align(self, sentences: Sequence[str], by_token: bool = False) -> list[Aligned]:
        """Return the tokens of `windows` with their words. A long sentence's don't overlap.

        With `by_token`, each token counts as a word.
        """
        hidden = self.masker.spans(sentences)
        return [self._align(*each, by_token) for each in zip(sentences, hidden, strict=True)]

    def _align(self, sentence: str, hidden: list[Span], by_token: bool) -> Aligned:
        placeholder = self.vocabulary.placeholder
        text, in_masked = _as_read(replace_spans(sentence, hidden, placeholder))
        in_sentence = [(n, n + 1) for n in range(len(sentence))]
        for span in reversed(hidden):
            in_sentence[slice(*span)] = [span] * len(placeholder)
        windows, spans, latest = [], [], None
        for encoded in self.vocabulary.encode(text):
            words: list[int | None] = []
            for word, (start, end) in zip(encoded.word_ids, encoded.offsets, strict=True):
                # Some tokenizers count the space before a word as part of it.
                start = end - len(text[start:end].lstrip())
                if word is None or start >= end:
                    words.append(None)
                    continue
                if by_token or word != latest:
                    spans.append(in_sentence[in_masked[start][0]])
                spans[-1], latest = (spans[-1][0], in_sentence[in_masked[end - 1][1] - 1][1]), word
                words.append(len(spans) - 1)
            windows.append((tuple(encoded.ids), words))
        return Aligned(windows, spans, hidden)


def _as_read(masked: str) -> tuple[str, list[Span]]:
    """Return the text that is tokenised, and the span that each of its characters stands for."""
    text, origins = normalise(masked)
    kept = [each for letter, each in zip(text, origins, strict=True) if letter not in _QUOTES]
    return text.translate(_TYPOGRAPHY), kept


def batches_by_length(windows: Sequence[Window], tokens: int = 1024) -> Iterator[list[Window]]:
    """Yield the distinct windows, batched so that little is padding."""
    batch: list[Window] = []
    for window in sorted(set(windows), key=lambda window: (len(window), window)):
        if batch and (len(batch) + 1) * len(window) > tokens:
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


def score_sentences(
    sentences: Sequence[Sequence[Window]], score_batch: Callable[[list[Window]], list[float]]
) -> NDArray[np.float64]:
    """Score each sentence as its best window. Equal windows are scored once, so exactly alike."""
    scores: dict[Window, float] = {}
    for batch in batches_by_length([window for sentence in sentences for window in sentence]):
        scores.update(zip(batch, score_batch(batch), strict=True))
    return np.array([max(scores[window] for window in sentence) for sentence in sentences])


def pad(rows: Sequence[Tensor], device: torch.device, fill: int = 0) -> tuple[Tensor, Tensor]:
    """Return rows of any length as one batch, and the mask that is true on its real positions."""
    lengths = torch.tensor([len(row) for row in rows])
    batch = pad_sequence(list(rows), batch_first=True, padding_value=fill)
    return batch.to(device), (torch.arange(batch.shape[1]) < lengths[:, None]).to(device)
