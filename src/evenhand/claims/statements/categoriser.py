"""Sort claims into the categories that a detector was taught."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from evenhand.claims.methods import Method
from evenhand.claims.model.info import CategoryInfo
from evenhand.claims.statements.category_model import CategoryModel, Features
from evenhand.claims.statements.embeddings import Embedder
from evenhand.claims.statements.words import Words
from evenhand.claims.text.masker import Masker
from evenhand.errors import EvenhandError


def category_features(
    texts: Sequence[str], words: Mapping[str, Words], masker: Masker, embedder: Embedder
) -> Features:
    """With names hidden, or a frequent actor's claims would all get that actor's usual topic."""
    masked = Masker(Method.MASK_NAME, masker.language, masker.tagger).mask(texts, "X")
    states = [words[text].states.float() for text in texts]
    context = torch.stack([each.sum(0) / max(1, len(each)) for each in states])
    return Features(masked, embedder.embed(masked), context.numpy())


class Categoriser:
    def __init__(
        self, info: CategoryInfo, weights: Mapping[str, Tensor], masker: Masker, embedder: Embedder
    ) -> None:
        if embedder.width != len(weights["embedding"]):
            raise EvenhandError(
                f"'{embedder.name}' is not the embedder that these categories were learned with. "
                f"Give --embedder a folder that holds '{info.embedder}'."
            )
        self._model, self._masker, self._embedder = CategoryModel(info, weights), masker, embedder

    def assign(self, texts: Sequence[str], words: Mapping[str, Words]) -> list[list[str]]:
        if not texts:
            return []
        return self._model.assign(category_features(texts, words, self._masker, self._embedder))
