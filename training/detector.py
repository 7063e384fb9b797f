"""Train the bundled German detector's adapter and early exits.

    python -m training.detector DATA --work runs/detector --out src/evenhand/bundled/detector-de

DATA holds news.jsonl, debatenet.jsonl and unlabelled.jsonl. The test split is never scored here.
A stopped run resumes from WORK. Its card lists the steps that follow.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch

from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.frozen_states import FrozenStates
from evenhand.claims.classifier.losses import Example
from evenhand.claims.classifier.trainer import Trainer, fit
from evenhand.claims.detector_v1.torch_backend import EarlyExit
from evenhand.claims.detector_v1.train import package
from evenhand.claims.gold import all_claims, count_actors
from training.bundling import parse_arguments, save_without_card
from training.detector_data import (
    articles_without_actors,
    coded,
    debatenet_for_training,
    disguise,
    extra_articles,
)
from training.exits import exit_scores, fit_exit

RECIPE = TrainingConfig.with_defaults(
    "de", method="mask-name-pron", layers=6, rank=8, epochs=2, negatives=1.3, learning_rate=6e-4
)
FIRST_EXIT = 2  # the second is above the last frozen layer
EASY_SHARES = 0.55, 0.25  # of the non-claims that reach each exit
PASSAGES = 900  # of DEbateNet


def without_most_easy_non_claims(
    examples: Sequence[Example], early: EarlyExit, frozen: FrozenStates, easy_share: float
) -> list[Example]:
    """The layers above an exit seldom see what leaves there, so their time goes to the rest."""
    generator = random.Random(0)
    scores = exit_scores(early, frozen, [[each.window] for each in examples])
    easy = np.quantile(scores[[not example.is_claim for example in examples]], easy_share)
    pairs = zip(examples, scores, strict=True)
    return [e for e, score in pairs if e.is_claim or score > easy or generator.random() < 0.15]


def main() -> None:
    data, work, out = parse_arguments(__doc__)
    whole = coded(data / "news.jsonl", "train") + extra_articles(data, "train")
    whole += articles_without_actors(data)
    passages = random.Random(0).sample(debatenet_for_training(data), PASSAGES)
    validation = coded(data / "news.jsonl", "validation") + extra_articles(data, "validation")

    trainer = Trainer(RECIPE, work, torch.device("cpu"))
    encoder = trainer.classifier.encoder
    exits = trainer.classifier.exits = torch.nn.ModuleDict()  # stored with its other weights
    articles = whole + [disguise(passage) for passage in passages]
    examples = trainer.examples(articles, count_actors(all_claims(articles)))
    first = FrozenStates(encoder, FIRST_EXIT, work)
    trainer.frozen = FrozenStates(encoder, trainer.frozen.layer, work, below=first)
    for frozen, easy_share in zip((first, trainer.frozen), EASY_SHARES, strict=True):
        early = exits[str(frozen.layer)] = fit_exit(encoder.hidden_size, examples, frozen, RECIPE)
        examples = without_most_easy_non_claims(examples, early, frozen, easy_share)
    fit(trainer.classifier, examples, RECIPE, trainer.frozen, work / "checkpoint.safetensors")

    cutoffs = dict.fromkeys(map(int, exits), 0.0)
    uncalibrated = package(trainer, whole + passages + validation, 0.5, cutoffs)
    save_without_card(out, work, *uncalibrated)


if __name__ == "__main__":
    main()
