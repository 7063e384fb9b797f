"""Fit a detector's early exits on the states of its frozen layers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.frozen_states import FrozenStates
from evenhand.claims.classifier.losses import Example
from evenhand.claims.classifier.trainer import plan_batches
from evenhand.claims.detector_v1.torch_backend import EarlyExit
from evenhand.claims.tokenizer import Window, score_sentences


def fit_exit(
    hidden_size: int, examples: Sequence[Example], frozen: FrozenStates, recipe: TrainingConfig
) -> EarlyExit:
    torch.manual_seed(recipe.seed)
    head = EarlyExit(hidden_size)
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
