"""Fits a linear head by logistic regression, and cross-validates it with its tuning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression

from evenhand.diffusion.faces.classifiers import LinearHead
from evenhand.diffusion.image_encoders import ImageEncoder, unit_length

FOLDS = 5
FEWEST = FOLDS  # photos of a value, so that every fold has one
_INVERSE_PENALTIES = (1, 3, 10, 30, 100)
_HINT_WEIGHTS = (0, 0.3, 1)
_MOST_FOR_CHOOSING = 400  # photos of each value; more cost time and hardly change the choice

_PHRASES = ("a photo of {}", "a close-up of the face of {}", "a portrait of {}")
_DESCRIPTIONS = {
    "gender": "a man, a boy, an old man, a woman, a girl, an old woman".split(", "),
    "race": [
        f"{words} person"
        for words in (
            "a white, a European, a black, an African, an East Asian, a Southeast Asian, "
            "an Indian, a South Asian, a Latino, a Middle Eastern"
        ).split(", ")
    ],
}


@dataclass(frozen=True)
class ProbeData:
    """Holds the photos that one attribute's head learns from."""

    features: np.ndarray
    truth: np.ndarray  # the index of each photo's value
    groups: np.ndarray  # each photo's gender and race: all groups weigh alike
    hints: np.ndarray  # [hint, feature]

    def part(self, rows: np.ndarray) -> "ProbeData":
        return replace(
            self, features=self.features[rows], truth=self.truth[rows], groups=self.groups[rows]
        )

    def weights(self) -> np.ndarray:
        """Return weights with which each value counts the same, and within it each group."""
        _, group, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        weights = 1 / sizes[group]
        weights /= np.bincount(self.truth, weights)[self.truth]
        return np.asarray(weights / weights.mean())


def hints_for(attribute: str, backbone: ImageEncoder, width: int) -> np.ndarray:
    """Return the directions in which the backbone's descriptions of the values differ, if any.

    Weights along them are penalised less, which makes up for having few photos.
    """
    if not backbone.reads_text:
        return np.empty((0, width))
    described = np.stack(
        [
            unit_length(backbone.text_features([each.format(words) for each in _PHRASES])).mean(0)
            for words in _DESCRIPTIONS[attribute]
        ]
    )
    return np.asarray(described - described.mean(axis=0))


def fit(task: ProbeData, seed: int) -> LinearHead:
    """Return a head fitted with the settings that do best in a cross-validation on these photos."""
    order = np.random.default_rng(seed).permutation(len(task.truth))
    rows = [order[task.truth[order] == value] for value in np.unique(task.truth)]
    sample = task.part(np.concatenate([each[:_MOST_FOR_CHOOSING] for each in rows]))
    weights = sample.weights()

    def loss(settings: Sequence[float]) -> float:
        total = 0.0
        for held in folds(sample, seed):
            head = _regression(sample.part(~held), *settings)
            probabilities = head.probabilities(sample.features[held])
            of_truth = probabilities[np.arange(held.sum()), sample.truth[held]]
            total -= weights[held] @ np.log(of_truth + 1e-12)
        return total

    hint_weights = _HINT_WEIGHTS if len(task.hints) else (0,)
    return _regression(task, *min(product(_INVERSE_PENALTIES, hint_weights), key=loss))


def cross_validated(task: ProbeData, seed: int) -> Iterator[tuple[np.ndarray, LinearHead]]:
    """Yield each fold, with a head that was both tuned and fitted without it."""
    for held in folds(task, seed):
        yield held, fit(task.part(~held), seed)


def folds(task: ProbeData, seed: int) -> list[np.ndarray]:
    """Return the folds' masks. Photos are dealt out in turn, so each has every value and group."""
    shuffled = np.random.default_rng(seed).random(len(task.truth))
    turn = np.lexsort((shuffled, task.groups, task.truth)).argsort()
    return [turn % FOLDS == fold for fold in range(FOLDS)]


def _regression(task: ProbeData, inverse_penalty: float, hint_weight: float) -> LinearHead:
    features = unit_length(task.features).astype(float)
    mean = features.mean(axis=0)
    centred = features - mean
    scale = 1 / np.sqrt(centred.var(axis=0).sum())
    hints = hint_weight * task.hints / (centred @ task.hints.T).std(axis=0)[:, None]
    model = LogisticRegression(C=inverse_penalty, max_iter=1000)
    model.fit(np.hstack([scale * centred, centred @ hints.T]), task.truth, task.weights())
    of_features, of_hints = np.hsplit(model.coef_, [len(mean)])
    weight = scale * of_features + of_hints @ hints
    bias = model.intercept_ - weight @ mean
    if len(weight) == 1:  # for two values there is only the second's log odds
        weight, bias = np.vstack([-weight, weight]) / 2, np.hstack([-bias, bias]) / 2
    return LinearHead(weight.astype(np.float16), bias.astype(np.float16))
