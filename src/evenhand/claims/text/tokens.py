"""From sentences to the token ids that the classifier reads, in training and prediction alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.text.masker import Masker, replace_spans
from evenhand.claims.text.normalisation import normalise
from evenhand.claims.text.sentences import Span
from evenhand.claims.text.vocabulary import Vocabulary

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


@dataclass(frozen=True)
class Tokenizer:
    vocabulary: Vocabulary
    masker: Masker

    def windows(self, sentences: Sequence[str]) -> list[list[Window]]:
        """Each sentence masked and tokenised: one window, or as many as it takes."""
        encode, overlap = self.vocabulary.encode, self.vocabulary.window // 3
        masked = self.masker.mask(sentences, self.vocabulary.placeholder) if sentences else []
        return [[tuple(each.ids) for each in encode(_as_read(text)[0], overlap)] for text in masked]

    def align(self, sentences: Sequence[str]) -> list[Aligned]:
        """The same tokens as `windows` gives, except that a long sentence's don't overlap."""
        hidden = self.masker.spans(sentences)
        return [self._align(*each) for each in zip(sentences, hidden, strict=True)]

    def _align(self, sentence: str, hidden: list[Span]) -> Aligned:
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
                if word != latest:
                    spans.append(in_sentence[in_masked[start][0]])
                spans[-1], latest = (spans[-1][0], in_sentence[in_masked[end - 1][1] - 1][1]), word
                words.append(len(spans) - 1)
            windows.append((tuple(encoded.ids), words))
        return Aligned(windows, spans, hidden)


def _as_read(masked: str) -> tuple[str, list[Span]]:
    """The text that is tokenised, and for each of its characters the span that it stands for."""
    text, origins = normalise(masked)
    kept = [each for letter, each in zip(text, origins, strict=True) if letter not in _QUOTES]
    return text.translate(_TYPOGRAPHY), kept


def batches_by_length(windows: Sequence[Window], tokens: int = 1024) -> Iterator[list[Window]]:
    """The distinct windows, batched so that little is padding."""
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
    """A sentence scores as its best window. Equal windows are scored once, so exactly alike."""
    scores: dict[Window, float] = {}
    for batch in batches_by_length([window for sentence in sentences for window in sentence]):
        scores.update(zip(batch, score_batch(batch), strict=True))
    return np.array([max(scores[window] for window in sentence) for sentence in sentences])
