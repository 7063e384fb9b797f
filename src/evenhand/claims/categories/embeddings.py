"""Sentence embeddings: texts that mean the same get vectors that point the same way."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from evenhand.claims.sentences import normalise
from evenhand.claims.tokenizer import Window, batches_by_length, pad
from evenhand.device import pick_device
from evenhand.hub import load_pretrained
from evenhand.progress import progress
from evenhand.runs import absolute_if_folder

# Multilingual, so that an English codebook sorts German claims.
DEFAULT_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_MOST_TOKENS = 128  # the default model was trained on no more


class Embedder:
    def __init__(self, name: str | PathLike[str] | None, device: str | None) -> None:
        self.name = absolute_if_folder(str(name or DEFAULT_EMBEDDER))
        self._model = load_pretrained(AutoModel, self.name, dtype=torch.float32)
        self._model.to(pick_device(device)).eval()
        self._tokenizer = load_pretrained(AutoTokenizer, self.name)
        self.hidden_size: int = self._model.config.hidden_size

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return a row of length 1 for each text: the mean of its tokens' final states."""
        if not texts:
            return np.zeros((0, self.hidden_size), np.float32)
        most = min(_MOST_TOKENS, self._model.config.max_position_embeddings - 2)
        cleaned = [normalise(text)[0] for text in texts]
        encoded = self._tokenizer(cleaned, truncation=True, max_length=most)
        windows = list(map(tuple, encoded["input_ids"]))
        vectors: dict[Window, NDArray[np.float32]] = {}
        with progress("Embedding claims", len(set(windows))) as advance:
            for batch in batches_by_length(windows):
                rows = [torch.tensor(window) for window in batch]
                ids, mask = pad(rows, self._model.device, self._tokenizer.pad_token_id or 0)
                states = self._model(input_ids=ids, attention_mask=mask.long()).last_hidden_state
                sums = (states * mask[..., None]).sum(1)
                unit = torch.nn.functional.normalize(sums).cpu().numpy()
                vectors.update(zip(batch, unit, strict=True))
                advance(len(batch))
        return np.stack([vectors[window] for window in windows])
