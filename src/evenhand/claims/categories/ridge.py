"""Categories learned from coded claims, by kernel ridge regression.

It has a closed form, so it takes seconds, and its leave-one-out predictions come free to choose the
threshold on. The kernel adds what claims share in spelling to how near they are in meaning.
"""

import logging
import random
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
from evenhand.claims.codebook import Codebook
from evenhand.claims.gold import CodedArticle, some
from evenhand.claims.model_folder import CategoryConfig
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

Matrix = NDArray[np.float32]

_RIDGE = 1.0
_MOST_CATEGORISED = 10_000  # their kernel matrix takes 400 MB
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


class Categoriser:
    def __init__(
        self, config: CategoryConfig, weights: Mapping[str, Tensor], embedder: Embedder
    ) -> None:
        if embedder.hidden_size != len(weights["embedding"]):
            raise EvenhandError(
                f"'{embedder.name}' is not the embedder that these categories were learned with. "
                f"Give --embedder a folder that holds '{config.embedder}'."
            )
        self.config, self.embedder = config, embedder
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


def coded_categories(
    articles: Sequence[CodedArticle], codebook: Codebook | None, place: str
) -> dict[str, set[str]]:
    """Return the texts to learn from, each with its categories."""
    categories = _categories_by_text(articles)
    return _under_codebook(categories, codebook, place) if codebook else categories


def _categories_by_text(articles: Sequence[CodedArticle]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for article in articles:
        for claim, indices in zip(article.claims, article.sentences_of_claims, strict=True):
            if claim.categories and len(indices):  # whole sentences, as `detect` will see them
                start, end = article.sentences[indices[0]][0], article.sentences[indices[-1]][1]
                found.setdefault(article.text[start:end], set()).update(claim.categories)
    if len(found) > _MOST_CATEGORISED:
        log.warning(f"Categories are learned from {_MOST_CATEGORISED:,} of {len(found):,} claims.")
        return dict(random.Random(0).sample(list(found.items()), _MOST_CATEGORISED))
    return found


def _under_codebook(
    categories: Mapping[str, set[str]], codebook: Codebook, place: str
) -> dict[str, set[str]]:
    if not categories:
        raise EvenhandError(
            f"{place}: no claim has categories, so there is nothing to learn the codebook from. "
            "Train without --codebook, and give it to `evenhand claims detect` or `label`, which "
            "go by its descriptions."
        )
    # A claim may give a category by its label.
    code_of = {label: code for code, label in codebook.labels.items()}
    code_of |= {code: code for code in codebook.labels}
    used = {code for each in categories.values() for code in each}
    unknown = sorted(code for code in used if code.strip() not in code_of)
    if len(unknown) == len(used):
        raise EvenhandError(
            f"{place}: none of its categories ({some(unknown, 5)}) is in the codebook. "
            "Give --codebook the one that it was coded by, or leave the flag out."
        )
    if unknown:
        log.warning("Not in the codebook, and learned all the same: %s", some(unknown))
    # Each description is an example too, and the only one of a category that nobody has used.
    described: dict[str, set[str]] = {}
    for code, texts in codebook.texts.items():
        for text in texts:
            described.setdefault(text, set()).add(code)
    return {
        text: set(codebook.with_parents(code_of.get(code.strip(), code) for code in codes))
        for text, codes in {**described, **categories}.items()
    }
