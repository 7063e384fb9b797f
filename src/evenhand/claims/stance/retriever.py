"""The bi-encoder that shortlists a passage's concepts, so that few pairs need to be judged."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from evenhand.claims.categories.embeddings import Embedder
from evenhand.claims.classifier.model import fingerprint_of
from evenhand.claims.stance.adapters import Adaptable, upper_linears
from evenhand.claims.stance.matcher import Matcher
from evenhand.claims.tokenizer import Window, batches_by_length
from evenhand.device import exclusive


class Retriever(Embedder, Adaptable):
    def __init__(self, name: str | None, device: str | None) -> None:
        super().__init__(name, device)
        with exclusive(self.model.device):
            self.matcher = Matcher(self.hidden_size).to(self.model.device).requires_grad_(False)
            self.fingerprint = fingerprint_of(self.model.get_input_embeddings())

    def trainable(self) -> tuple[list[str], list[nn.Module]]:
        return upper_linears(self.model.encoder.layer, "model.encoder.layer"), [self.matcher]

    def vectors(self, texts: Sequence[str]) -> Tensor:
        """Return a row for each text, with its gradient. An empty text gets zeros."""
        windows, rows = self.windows(texts), dict[Window, Tensor]()
        with sdpa_kernel(SDPBackend.MATH):  # a CPU's fused kernel has a slow backward in bfloat16
            for batch in batches_by_length(windows, 320):
                rows.update(zip(batch, self(batch), strict=True))
        return torch.stack([rows[w] * bool(text) for w, text in zip(windows, texts, strict=True)])
