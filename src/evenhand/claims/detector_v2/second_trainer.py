"""Fit the second stage, on the claims and on the sentences that the first stage takes for such."""

import random
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.claims.classifier import trainer as paper
from evenhand.claims.detector_v2.backend import vocabulary_for
from evenhand.claims.detector_v2.config import Recipe, SecondStage
from evenhand.claims.detector_v2.examples import Example, Variation
from evenhand.claims.detector_v2.second_stage import respelt
from evenhand.claims.metrics import Scores
from evenhand.claims.stance import trainer
from evenhand.claims.stance.adapters import adapter_weights, add_adapter
from evenhand.claims.stance.backends import require_encoder
from evenhand.claims.stance.cross_encoder import SentenceClassifier
from evenhand.progress import progress

_DEPTH = 9  # its states tell claims apart best; those above are specialised for inference
# A wider band gains 0.01 of F2 for half as much time again.
_DOUBTFUL, _SHARE = (-3.5, 1.5), 0.6
_SENTENCES_IN_A_BATCH, _OF_THE_LEARNING_RATE = 16, 0.5


def plan_batches(
    variation: Variation, scores: Scores, epochs: int, seed: int
) -> list[Sequence[Example]]:
    generator, size = random.Random(seed), _SENTENCES_IN_A_BATCH
    drawn = [each for _ in range(epochs) for each in variation.hardest(generator, scores)]
    return [drawn[start : start + size] for start in range(0, len(drawn), size)]


def fit(
    recipe: Recipe,
    stage: SecondStage | None,
    start: Mapping[str, Tensor],
    batches: Sequence[Sequence[Example]],
    device: torch.device,
    work: Path,
) -> tuple[SecondStage, dict[str, Tensor]]:
    """Return its settings and its adapter. Given a `stage`, it goes on from the adapter `start`."""
    name, first_vocabulary = str(recipe.second_encoder), vocabulary_for(recipe, recipe.encoder)
    model = SentenceClassifier(name, stage.depth if stage else _DEPTH).to(device)
    if stage:
        require_encoder(model, name, stage.encoder_fingerprint)
    else:
        stage = SecondStage(
            encoder_fingerprint=model.fingerprint, depth=_DEPTH, doubtful=_DOUBTFUL, share=_SHARE
        )

    def loss_of(batch: Sequence[Example]) -> Tensor:
        logits = model([respelt(e.ids, first_vocabulary, model.vocabulary) for e in batch])
        labels = logits.new_tensor([bool(each.is_claim) for each in batch])
        weights = logits.new_tensor([each.weight for each in batch])
        return binary_cross_entropy_with_logits(logits[:, 0], labels, weights)

    torch.manual_seed(recipe.seed)
    add_adapter(model, start)
    optimiser = trainer.optimiser_for(model, _OF_THE_LEARNING_RATE * recipe.learning_rate, "head.")
    checkpoint, saved_at = work / "second-stage.safetensors", time.monotonic()
    first_step = restore_checkpoint(checkpoint, optimiser)
    with progress("Second stage's steps", len(batches), first_step) as advance:
        losses = trainer.fit(model, optimiser, batches, loss_of, first_step)
        for step, _ in enumerate(losses, first_step + 1):
            if time.monotonic() - saved_at >= paper.SECONDS_BETWEEN_CHECKPOINTS:
                save_checkpoint(checkpoint, optimiser, step)
                saved_at = time.monotonic()
            advance(1)
    save_checkpoint(checkpoint, optimiser, len(batches))
    return stage, adapter_weights(model)
