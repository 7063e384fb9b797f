"""Our own person taggers: small BiLSTMs over word pieces and spelling.

They run before masking, on every sentence, so they have to cost a small fraction of the encoder,
and need only NumPy. training/tagger_network.py has the same network in torch, to train it.
"""

import re
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers.models import WordPiece

from evenhand.claims.sentences import Span

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

WORD = re.compile(r"\w+|[^\w\s]")
LABELS = ("O", "PER", "ORG", "LOC", "OTH")  # knowing the other kinds helps to tell people apart
SPELLING_BUCKETS = 8192

# Below one half, because a missed name costs more than a masked noun.
THRESHOLD = 0.3
_BATCH = 128  # sentences


def spelling_features(word: str) -> list[int]:
    """Return a word's hashed shape and affixes, which are all that a new name has to go by."""
    shape = "".join(
        "A" if letter.isupper() else "a" if letter.isalpha() else "0" if letter.isdigit() else "."
        for letter in word[:2] + word[-1]
    )
    lower = word.lower()
    features = [shape, f"{shape}{min(len(word), 12)}", f"{shape}{max(lower) > 'ü'}"]
    features += [f"<{lower[:size]}" for size in (2, 3)]
    features += [f"{lower[-size:]}>" for size in (1, 2, 3, 4)]
    return [zlib.crc32(feature.encode()) % SPELLING_BUCKETS for feature in features]


class WordFeatures:
    """Each word's pieces and spelling."""

    def __init__(self, vocabulary: Path) -> None:
        self._splitter = WordPiece.from_file(str(vocabulary), unk_token="[UNK]")
        self.of = lru_cache(maxsize=100_000)(self._compute)

    def _compute(self, word: str) -> tuple[list[int], list[int]]:
        return [piece.id for piece in self._splitter.tokenize(word)], spelling_features(word)


class BiLSTM:
    """torch's bidirectional LSTM, from its weights."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        def both(name: str) -> Floats:
            """Stack the directions, with the gates in the order input, forget, output, cell."""
            stacked = np.stack([weights[f"lstm.{name}_l0{way}"].T for way in ("", "_reverse")])
            entry, forget, cell, out = np.split(stacked, 4, axis=-1)
            # With halves, one tanh serves all four: sigmoid(x) = (tanh(x / 2) + 1) / 2.
            joined = np.concatenate([entry / 2, forget / 2, out / 2, cell], axis=-1)
            return np.ascontiguousarray(joined, np.float32)

        self._input, self._recurrent = both("weight_ih"), both("weight_hh")
        self._bias = (both("bias_ih") + both("bias_hh"))[:, None]

    def __call__(self, vectors: Floats, words: Indices, lengths: Indices) -> Floats:
        """Return the states of `words`: rows of `vectors`, in sentences from the longest down."""
        size = self._recurrent.shape[1]
        inputs = vectors @ self._input + self._bias
        ends, ways = np.cumsum(lengths), np.arange(2)[:, None]
        places, steps = np.stack([ends - lengths, ends - 1]), np.array([[1], [-1]])
        states = np.empty((len(words), 2, size), np.float32)
        hidden: NDArray[np.floating] = np.zeros((2, len(lengths), size), np.float32)
        cell = hidden.copy()
        for count in np.searchsorted(-lengths, -np.arange(lengths[0])).tolist():
            places, cell = places[:, :count], cell[:, :count]  # the others have ended
            gates = hidden[:, :count] @ self._recurrent
            gates += inputs[ways, words[places]]
            np.tanh(gates, out=gates)
            opened = gates[..., : 3 * size] * 0.5 + 0.5
            cell = opened[..., size : 2 * size] * cell + opened[..., :size] * gates[..., 3 * size :]
            hidden = opened[..., 2 * size :] * np.tanh(cell)
            states[places, ways] = hidden
            places = places + steps
        return states.reshape(len(words), -1)


class BundledTagger:
    def __init__(self, folder: Path, never_first: Collection[str] = ()) -> None:
        """Load the tagger. No name begins with one of the words in `never_first`."""
        self._never_first = never_first
        stored = load_file(folder / "weights.safetensors")
        self._weights = {name: each.astype(np.float32) for name, each in stored.items()}
        self._lstm = BiLSTM(self._weights)
        self._features = WordFeatures(folder / "vocab.txt")

    def __call__(self, texts: Sequence[str]) -> list[list[Span]]:
        probabilities = self.probabilities([WORD.findall(text) for text in texts])
        return [list(self._names(*pair)) for pair in zip(texts, probabilities, strict=True)]

    def probabilities(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """Return each word's probability of being part of a person's name."""
        found: list[list[float]] = [[] for _ in sentences]
        order = sorted(
            (n for n, own in enumerate(sentences) if own), key=lambda n: -len(sentences[n])
        )
        for first in range(0, len(order), _BATCH):
            batch = order[first : first + _BATCH]
            values, start = self._probabilities([sentences[n] for n in batch]).tolist(), 0
            for number in batch:
                found[number] = values[start : start + len(sentences[number])]
                start += len(sentences[number])
        return found

    def _probabilities(self, sentences: Sequence[Sequence[str]]) -> Floats:
        weights, index = self._weights, dict[str, int]()
        words = np.array([index.setdefault(word, len(index)) for row in sentences for word in row])
        vectors = self._vectors(list(index))
        states = self._lstm(vectors, words, np.array(list(map(len, sentences))))
        hidden = np.hstack([states, vectors[words]]) @ weights["head.0.weight"].T
        hidden = np.maximum(hidden + weights["head.0.bias"], 0)
        logits = hidden @ weights["head.2.weight"].T + weights["head.2.bias"]
        odds = np.exp(logits - logits.max(1, keepdims=True))
        person: Floats = odds[:, LABELS.index("PER")] / odds.sum(1)
        return person

    def _vectors(self, words: Sequence[str]) -> Floats:
        """Return each word's first, mean and last piece, and its mean spelling feature."""
        pieces, spellings = zip(*map(self._features.of, words), strict=True)
        counts = np.array(list(map(len, pieces)))
        ends = np.cumsum(counts)
        vectors = self._weights["pieces.weight"][list(chain.from_iterable(pieces))]
        means = np.add.reduceat(vectors, ends - counts) / counts[:, None].astype(np.float32)
        spelling = self._weights["spelling.weight"][np.array(spellings).T].mean(0)
        return np.hstack([vectors[ends - counts], means, vectors[ends - 1], spelling])

    def _names(self, text: str, probabilities: list[float]) -> Iterator[Span]:
        """Yield each word of a name. The masker joins them."""
        if max(probabilities, default=0) < THRESHOLD:
            return
        in_name = False
        for word, probability in zip(WORD.finditer(text), probabilities, strict=True):
            is_possible = word[0][0].isalpha() and (in_name or word[0] not in self._never_first)
            if in_name := is_possible and probability >= THRESHOLD:
                yield word.span()
