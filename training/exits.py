"""Fit a detector's early exits on the states of its frozen layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from evenhand.claims.model.classifier import EarlyExit
from evenhand.claims.model.recipe import Recipe
from evenhand.claims.text.tokens import Window, score_sentences
from evenhand.claims.training.fitting import plan_batches
from evenhand.claims.training.frozen import FrozenStates
from evenhand.claims.training.objectives import Example


def fit_exit(
    width: int, examples: Sequence[Example], frozen: FrozenStates, recipe: Recipe
) -> EarlyExit:
    torch.manual_seed(recipe.seed)
    head = EarlyExit(width)
    settings = {"epochs": 5, "negatives": 2.0, "batch_size": 32}
    batches, _ = plan_batches(examples, recipe.model_copy(update=settings))
    frozen.prepare([example.window for example in examples])
    optimiser = torch.optim.AdamW(head.parameters())
    for step, batch in enumerate(batches):
        optimiser.param_groups[0]["lr"] = 1e-3 * (1 - step / len(batches))
        logits = head(*frozen.batch([example.window for example in batch]))
        labels = torch.tensor([float(example.is_claim) for example in batch])
        binary_cross_entropy_with_logits(logits, labels).backward()
        optimiser.step()
        optimiser.zero_grad()
    return head.eval()


@torch.no_grad()
def exit_scores(
    head: EarlyExit, frozen: FrozenStates, sentences: Sequence[Sequence[Window]]
) -> np.ndarray:
    frozen.prepare([window for sentence in sentences for window in sentence])
    return score_sentences(sentences, lambda batch: head(*frozen.batch(batch)).sigmoid().tolist())
