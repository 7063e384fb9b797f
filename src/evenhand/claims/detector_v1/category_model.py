"""Categories learned from coded claims, by kernel ridge regression.

It has a closed form, so it takes seconds, and its leave-one-out predictions come free to choose the
threshold on. The kernel adds what claims share in spelling to how near they are in meaning.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from torch import Tensor

from evenhand.claims.categories.embeddings import Embedder
from evenhand.claims.detector_v1.config import CategoryConfig
from evenhand.claims.detector_v1.heads import Words
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.errors import EvenhandError

Matrix = NDArray[np.float32]

_RIDGE = 1.0
_IDF = "rarity"  # its key in the stored weights
_SHARES = {"embedding": 0.65, "context": 0.35}  # of the similarity in meaning
_N_GRAMS = HashingVectorizer(
    analyzer="char_wb", ngram_range=(4, 7), n_features=2**15, alternate_sign=False, norm=None
)


@dataclass(frozen=True)
class Features:
    texts: Sequence[str]
    embedding: Matrix  # from the sentence embedder
    context: Matrix  # the mean of the encoder's word states


class CategoryModel:
    def __init__(self, config: CategoryConfig, weights: Mapping[str, Tensor]) -> None:
        self.config = config
        self._arrays = {name: weight.float().numpy() for name, weight in weights.items()}

    def assign(self, features: Features) -> list[list[str]]:
        """Return each claim's major categories, each followed by its likeliest subcategory."""
        spelling, meaning = _vectors(features, self._arrays)
        scores = spelling @ self._arrays["n_grams"]
        scores += _similarity(meaning, self._arrays["examples"]) @ self._arrays["duals"]
        majors, major_scores, details = _by_major(scores, self.config.codes, self.config.parents)
        return [
            list(dict.fromkeys(code for n in np.flatnonzero(row) for code in (majors[n], best[n])))
            for row, best in zip(_chosen(major_scores, self.config.threshold), details, strict=True)
        ]


def fit_categories(
    features: Features, coded: Sequence[Collection[str]], parents: Mapping[str, str], embedder: str
) -> tuple[CategoryConfig, dict[str, Tensor]]:
    codes = sorted({code for each in coded for code in each})
    parents = {code: parent for code, parent in parents.items() if code in codes}
    truth = np.array([[code in each for code in codes] for each in coded], np.float32)
    claims_with = np.asarray((_N_GRAMS.transform(features.texts) > 0).sum(0))[0]
    arrays = {name: getattr(features, name).mean(0) for name in _SHARES}
    arrays[_IDF] = 1 + np.log((1 + len(coded)) / (1 + claims_with))
    spelling, meaning = _vectors(features, arrays)

    kernel = _similarity(meaning, meaning) + _RIDGE * np.eye(len(coded), dtype=np.float32)
    for start in range(0, len(coded), 500):  # the sparse product of all rows would be huge
        kernel[start : start + 500] += (spelling[start : start + 500] @ spelling.T).toarray()
    inverse = linalg.inv(kernel, overwrite_a=True)
    duals = inverse @ truth
    majors, major_scores, _ = _by_major(truth - duals / inverse.diagonal()[:, None], codes, parents)
    wanted = truth[:, [codes.index(major) for major in majors]]

    def micro_f1(threshold: float) -> float:
        chosen = _chosen(major_scores, threshold)
        return float(2 * (chosen * wanted).sum() / (chosen.sum() + wanted.sum()))

    threshold = max((step / 50 for step in range(30, 7, -1)), key=micro_f1)
    arrays |= {"n_grams": spelling.T @ duals, "examples": meaning, "duals": duals}
    return (
        CategoryConfig(embedder=embedder, codes=codes, parents=parents, threshold=threshold),
        {name: torch.tensor(array).half().contiguous() for name, array in arrays.items()},
    )


def _vectors(features: Features, arrays: Mapping[str, Matrix]) -> tuple[sparse.csr_matrix, Matrix]:
    counts = _N_GRAMS.transform(features.texts).astype(np.float32)
    counts.data = (1 + np.log(counts.data)) * arrays[_IDF][counts.indices].astype(np.float32)
    meaning = [
        normalize(getattr(features, name) - arrays[name]) * share**0.5
        for name, share in _SHARES.items()
    ]
    return normalize(counts), np.hstack(meaning)


def _similarity(claims: Matrix, examples: Matrix) -> Matrix:
    """Return a Gaussian kernel, since the rows have length 1."""
    similarity: Matrix = np.exp(claims @ examples.T - 1)
    return similarity


def _by_major(
    scores: Matrix, codes: Sequence[str], parents: Mapping[str, str]
) -> tuple[list[str], Matrix, list[tuple[str, ...]]]:
    """Return the major categories, each claim's score for them, and its best code under each."""
    majors = [code for code in codes if code not in parents]
    major_scores, details = [], []
    for major in majors:
        own = codes.index(major)
        under = np.array([n for n, code in enumerate(codes) if parents.get(code) == major] or [own])
        # One subcategory that fits well says more than many that fit a little.
        major_scores.append((scores[:, own] + scores[:, under].max(1)) / 2)
        details.append([codes[n] for n in under[scores[:, under].argmax(1)]])
    return majors, np.stack(major_scores, 1), list(zip(*details, strict=True))


def _chosen(major_scores: Matrix, threshold: float) -> NDArray[np.bool_]:
    chosen = major_scores >= threshold
    chosen[np.arange(len(major_scores)), major_scores.argmax(1)] = True
    return chosen


def category_features(
    texts: Sequence[str], words: Mapping[str, Words], masker: Masker, embedder: Embedder
) -> Features:
    """Return features with names hidden, or a frequent actor would always get one topic."""
    masked = Masker(Method.MASK_NAME, masker.language, masker.tagger).mask(texts, "X")
    states = [words[text].states.float() for text in texts]
    context = torch.stack([each.sum(0) / max(1, len(each)) for each in states])
    return Features(masked, embedder.embed(masked), context.numpy())


class Categoriser:
    def __init__(
        self,
        config: CategoryConfig,
        weights: Mapping[str, Tensor],
        masker: Masker,
        embedder: Embedder,
    ) -> None:
        if embedder.hidden_size != len(weights["embedding"]):
            raise EvenhandError(
                f"'{embedder.name}' is not the embedder that these categories were learned with. "
                f"Give --embedder a folder that holds '{config.embedder}'."
            )
        self._model, self._masker, self._embedder = CategoryModel(config, weights), masker, embedder

    def assign(self, texts: Sequence[str], words: Mapping[str, Words]) -> list[list[str]]:
        if not texts:
            return []
        return self._model.assign(category_features(texts, words, self._masker, self._embedder))
