"""From embeddings to how likely each concept is the one that a passage takes a side on."""

import torch
from torch import Tensor, nn

_SHARPNESS, _TRAIT_SCALE = 20.0, 20.0
_FAR = 0.4  # the similarity from which a pretrained embedder's concept is likelier than none


class Matcher(nn.Module):
    """Untrained, it ranks by cosine similarity, so it serves any sentence embedder."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        # Of the passage: how much it leans on its context, and how unlike a statement it is.
        self.traits = nn.Linear(hidden_size, 2)
        nn.init.zeros_(self.traits.weight)
        nn.init.zeros_(self.traits.bias)

    def forward(self, texts: Tensor, contexts: Tensor, concepts: Tensor) -> Tensor:
        """Return a row of logits for each passage, with a last column for none of the concepts."""
        with torch.autocast(texts.device.type, enabled=False):
            leaning, none = (_TRAIT_SCALE * self.traits(texts)).split(1, -1)
            read = nn.functional.normalize(texts + (leaning - 1).sigmoid() * contexts)
            return torch.cat([_SHARPNESS * read @ concepts.T, none + _SHARPNESS * _FAR], -1)


def centres(vectors: Tensor, sizes: list[int]) -> Tensor:
    """Return each concept's vector: the mean of those of its label, description and examples."""
    return nn.functional.normalize(torch.stack([own.sum(0) for own in vectors.split(sizes)]))
