"""The bundled taggers' network in torch, and its training. masking/bilstm_tagger.py runs it."""

import random
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence, Sized
from itertools import accumulate
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from evenhand.claims.masking.bilstm_tagger import LABELS, SPELLING_BUCKETS, THRESHOLD, WordFeatures

OUTSIDE, PERSON = LABELS.index("O"), LABELS.index("PER")
NOT_PERSON, UNKNOWN = -1, -2  # any label but PER; any label
SPELLING_WIDTH = 24

Sentence = list[tuple[str, int]]


def piece_vectors(encoder: str) -> Tensor:
    with safe_open(hf_hub_download(encoder, "model.safetensors"), "pt") as weights:
        table: Tensor = weights.get_tensor("bert.embeddings.word_embeddings.weight")
    return table


class TaggerNetwork(nn.Module):
    """An encoder's word pieces, projected down, bring in what the labelled sentences can't."""

    def __init__(self, table: Tensor, vocabulary: Path, piece_width: int, hidden: int) -> None:
        super().__init__()
        self.vocabulary, self._features = vocabulary, WordFeatures(vocabulary)
        self.pieces = nn.Sequential(
            nn.Embedding.from_pretrained((table - table.mean(0)) / table.std()),
            nn.Dropout(0.15),
            nn.Linear(table.shape[1], piece_width),
        )
        self.spelling = nn.EmbeddingBag(SPELLING_BUCKETS, SPELLING_WIDTH)
        self.dropout = nn.Dropout(0.25)
        width = 3 * piece_width + SPELLING_WIDTH
        self.lstm = nn.LSTM(width, hidden, batch_first=True, bidirectional=True)
        self.head = nn.Sequential(
            nn.Linear(2 * hidden + width, hidden), nn.ReLU(), nn.Linear(hidden, len(LABELS))
        )

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Return label logits for sentences that all have the same number of words."""
        index: dict[str, int] = {}
        words = [[index.setdefault(word, len(index)) for word in row] for row in sentences]
        pieces, spellings = zip(*map(self._features.of, index), strict=True)
        vectors = self.pieces(torch.tensor([piece for word in pieces for piece in word]))
        bounds = torch.tensor([0, *accumulate(map(len, pieces))])
        means = embedding_bag(torch.arange(len(vectors)), vectors, bounds[:-1])
        first, last = vectors[bounds[:-1]], vectors[bounds[1:] - 1]
        inputs = torch.cat([first, means, last, self.spelling(torch.tensor(spellings))], 1)
        inputs = self.dropout(inputs[torch.tensor(words)])
        context = self.dropout(self.lstm(inputs)[0])
        logits: Tensor = self.head(torch.cat([context, inputs], -1))
        return logits

    @torch.inference_mode()
    def probabilities(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """Return each word's probability of being part of a person's name."""
        found: list[list[float]] = [[] for _ in sentences]
        for batch in equal_length_batches(sentences, 256):
            rows = self([sentences[index] for index in batch]).softmax(-1)
            for index, row in zip(batch, rows[..., PERSON].tolist(), strict=True):
                found[index] = row
        return found

    @torch.no_grad()
    def save(self, folder: Path) -> None:
        weights = {k: v for k, v in self.state_dict().items() if not k.startswith("pieces.")}
        weights["pieces.weight"] = self.pieces[-1](self.pieces[0].weight)
        folder.mkdir(parents=True, exist_ok=True)
        halved = {name: tensor.half() for name, tensor in weights.items()}
        save_file(halved, folder / "weights.safetensors", {"format_version": "1"})
        shutil.copyfile(self.vocabulary, folder / "vocab.txt")


def equal_length_batches(sentences: Sequence[Sized], size: int) -> Iterator[list[int]]:
    """Yield batches of indices that need no padding, which would reach the backward LSTM."""
    by_length: dict[int, list[int]] = {}
    for index, sentence in enumerate(sentences):
        if sentence:
            by_length.setdefault(len(sentence), []).append(index)
    for indices in by_length.values():
        for start in range(0, len(indices), size):
            yield indices[start : start + size]


def train_epoch(
    network: TaggerNetwork, optimiser: torch.optim.Optimizer, sentences: list[Sentence]
) -> None:
    random.shuffle(sentences)
    batches = list(equal_length_batches(sentences, 32))
    random.shuffle(batches)
    network.train()
    for batch in batches:
        _loss(network, [sentences[index] for index in batch]).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
    network.eval()


def _loss(network: TaggerNetwork, batch: list[Sentence]) -> Tensor:
    labels = torch.tensor([[label for _, label in sentence] for sentence in batch])
    logits = network([[word for word, _ in sentence] for sentence in batch])
    allowed = labels[..., None] == torch.arange(len(LABELS))
    allowed |= (labels == NOT_PERSON)[..., None] & (torch.arange(len(LABELS)) != PERSON)
    allowed |= (labels == UNKNOWN)[..., None]
    return -logits.log_softmax(-1).masked_fill(~allowed, -1e4).logsumexp(-1).sum() / 600


def word_scores(network: TaggerNetwork, sentences: list[Sentence]) -> str:
    rows = network.probabilities([[word for word, _ in sentence] for sentence in sentences])
    counts = Counter(
        (label == PERSON, probability >= THRESHOLD)
        for sentence, row in zip(sentences, rows, strict=True)
        for (_, label), probability in zip(sentence, row, strict=True)
        if label != UNKNOWN
    )
    hits, misses, extra = counts[True, True], counts[True, False], counts[False, True]
    return f"recall {hits / (hits + misses):.3f}, precision {hits / max(1, hits + extra):.3f}"
