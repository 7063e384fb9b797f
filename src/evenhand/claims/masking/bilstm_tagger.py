"""Our own German person tagger: a small BiLSTM over word pieces and spelling.

It runs before masking, on every sentence, so it has to cost a small fraction of the encoder.
training/tagger.py makes its weights.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

import torch
from safetensors.torch import load_file
from tokenizers.models import WordPiece
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from evenhand import bundled
from evenhand.claims.sentences import Span
from evenhand.threads import one_thread

FOLDER = bundled.FOLDER / "tagger-de"
WORD = re.compile(r"\w+|[^\w\s]")
LABELS = ("O", "PER", "ORG", "LOC", "OTH")  # knowing the other kinds helps to tell people apart
PIECE_WIDTH, SPELLING_WIDTH, SPELLING_BUCKETS, HIDDEN = 48, 24, 8192, 112

# Below one half, because a missed name costs more than a masked noun.
THRESHOLD = 0.3
_BATCH = 256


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


class TaggerNetwork(nn.Module):
    def __init__(self, pieces: nn.Module) -> None:
        """Build the network. `pieces` maps a word piece's id to a vector."""
        super().__init__()
        self.pieces = pieces
        self.spelling = nn.EmbeddingBag(SPELLING_BUCKETS, SPELLING_WIDTH)
        self.dropout = nn.Dropout(0.25)
        width = 3 * PIECE_WIDTH + SPELLING_WIDTH
        self.lstm = nn.LSTM(width, HIDDEN, batch_first=True, bidirectional=True)
        self.head = nn.Sequential(
            nn.Linear(2 * HIDDEN + width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, len(LABELS))
        )

    def forward(self, pieces: list[list[int]], spellings: Tensor, words: Tensor) -> Tensor:
        """Return logits for `words`: sentences of one length, as indices into the other two."""
        vectors = self.pieces(torch.tensor([piece for word in pieces for piece in word]))
        bounds = torch.tensor([0, *accumulate(map(len, pieces))])
        means = embedding_bag(torch.arange(len(vectors)), vectors, bounds[:-1])
        first, last = vectors[bounds[:-1]], vectors[bounds[1:] - 1]
        inputs = self.dropout(torch.cat([first, means, last, self.spelling(spellings)], 1)[words])
        context = self.dropout(self.lstm(inputs)[0])
        logits: Tensor = self.head(torch.cat([context, inputs], -1))
        return logits


class BundledTagger:
    def __init__(self, network: TaggerNetwork, vocabulary: Path) -> None:
        self.network = network
        self._splitter = WordPiece.from_file(str(vocabulary), unk_token="[UNK]")
        self._features = lru_cache(maxsize=100_000)(self._compute_features)

    @classmethod
    def load(cls, folder: Path = FOLDER) -> "BundledTagger":
        weights = load_file(folder / "weights.safetensors")
        with torch.random.fork_rng(devices=[]):  # a seeded run mustn't depend on when this loads
            network = TaggerNetwork(nn.Embedding(*weights["pieces.weight"].shape))
        network.load_state_dict(weights)
        return cls(network.eval(), folder / "vocab.txt")

    def _compute_features(self, word: str) -> tuple[list[int], list[int]]:
        return [piece.id for piece in self._splitter.tokenize(word)], spelling_features(word)

    def logits(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Return label logits for sentences that all have the same number of words."""
        index: dict[str, int] = {}
        words = [[index.setdefault(word, len(index)) for word in row] for row in sentences]
        pieces, spellings = zip(*map(self._features, index), strict=True)
        logits: Tensor = self.network(list(pieces), torch.tensor(spellings), torch.tensor(words))
        return logits

    @torch.inference_mode()
    @one_thread()
    def probabilities(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """Return each word's probability of being part of a person's name."""
        found: list[list[float]] = [[] for _ in sentences]
        for batch in equal_length_batches(sentences, _BATCH):
            rows = self.logits([sentences[index] for index in batch]).softmax(-1)
            for index, row in zip(batch, rows[..., LABELS.index("PER")].tolist(), strict=True):
                found[index] = row
        return found

    def __call__(self, texts: Sequence[str]) -> list[list[Span]]:
        matches = [list(WORD.finditer(text)) for text in texts]
        probabilities = self.probabilities([[word[0] for word in row] for row in matches])
        return [list(_names(*pair)) for pair in zip(matches, probabilities, strict=True)]


def equal_length_batches(sentences: Sequence[Sequence[str]], size: int) -> Iterator[list[int]]:
    """Yield batches of indices that need no padding, which would reach the backward LSTM."""
    by_length: dict[int, list[int]] = {}
    for index, sentence in enumerate(sentences):
        if sentence:
            by_length.setdefault(len(sentence), []).append(index)
    for indices in by_length.values():
        for start in range(0, len(indices), size):
            yield indices[start : start + size]


def _names(words: list[re.Match[str]], probabilities: list[float]) -> Iterator[Span]:
    """Yield each word of a name. The masker joins them."""
    for word, probability in zip(words, probabilities, strict=True):
        if probability >= THRESHOLD and word[0][0].isalpha():
            yield word.span()
