"""Sentence embeddings: texts that mean the same get vectors that point the same way."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModel

from evenhand.claims.sentences import normalise
from evenhand.claims.tokenizer import Vocabulary, Window, batches_by_length, pad
from evenhand.device import claims_device, exclusive
from evenhand.hub import load_pretrained
from evenhand.progress import progress
from evenhand.runs import absolute_if_folder

# Multilingual, so that an English codebook sorts German claims.
DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Embedder(nn.Module):
    """A text's embedding is the mean of its tokens' final states, at length 1."""

    def __init__(self, name: str | PathLike[str] | None, device: str | None) -> None:
        super().__init__()
        self.name = absolute_if_folder(str(name or DEFAULT_EMBEDDER))
        where = "--embedder FOLDER"
        self.model = load_pretrained(AutoModel, self.name, dtype=torch.float32, where=where)
        with exclusive(target := claims_device(device)):
            self.model.to(target).requires_grad_(False).eval()
        self.vocabulary = Vocabulary.of(self.name)
        self.hidden_size: int = self.model.config.hidden_size

    def windows(self, texts: Sequence[str]) -> list[Window]:
        """Return the tokens of each text's beginning, which is all that is read."""
        return [tuple(self.vocabulary.encode(normalise(text)[0])[0].ids) for text in texts]

    def forward(self, batch: Sequence[Window]) -> Tensor:
        rows = [torch.tensor(window) for window in batch]
        ids, mask = pad(rows, self.model.device, self.model.config.pad_token_id or 0)
        states = self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
        return nn.functional.normalize((states.float() * mask[..., None]).sum(1))

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a row for each text."""
        if not texts:
            return np.zeros((0, self.hidden_size), np.float32)
        windows = self.windows(texts)
        vectors: dict[Window, NDArray[np.float32]] = {}
        with progress("Embedding claims", len(set(windows))) as advance:
            for batch in batches_by_length(windows):
                with exclusive(self.model.device):
                    vectors.update(zip(batch, self(batch).cpu().numpy(), strict=True))
                advance(len(batch))
        return np.stack([vectors[window] for window in windows])
