"""The training loop."""

import logging
import math
import random
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import nn

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.claims.model.classifier import LORA_SCALE, Classifier
from evenhand.claims.model.encoder import Encoder
from evenhand.claims.model.recipe import Recipe
from evenhand.claims.training.frozen import FrozenStates
from evenhand.claims.training.objectives import INITIAL_SPREAD, Example, Objective
from evenhand.device import mixed_precision
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKPOINTS = 30
_WARM_UP = 0.1


def frozen_layers(encoder: Encoder, recipe: Recipe) -> int:
    return max(0, encoder.depth - recipe.layers) if encoder.sliceable and not recipe.full else 0


def trainable_classifier(encoder: Encoder, recipe: Recipe) -> Classifier:
    torch.manual_seed(recipe.seed)
    classifier = Classifier(encoder)
    nn.init.normal_(classifier.head.weight, std=INITIAL_SPREAD)
    if not recipe.full:
        linear = [name for name, each in encoder.model.named_modules() if type(each) is nn.Linear]
        top = [name for name in linear if _layer_of(name) >= max(0, encoder.depth - recipe.layers)]
        alpha = int(LORA_SCALE * recipe.rank)
        config = LoraConfig(r=recipe.rank, lora_alpha=alpha, target_modules=top or linear)
        inject_adapter_in_model(config, encoder.model)
    return classifier


def _layer_of(module_name: str) -> int:
    return next((int(part) for part in module_name.split(".") if part.isdigit()), -1)


def plan_batches(examples: Sequence[Example], recipe: Recipe) -> tuple[list[list[Example]], float]:
    """The batches of all epochs, and the share of the non-claims that an epoch includes."""
    generator = random.Random(recipe.seed)
    claims = [example for example in examples if example.is_claim]
    others = [example for example in examples if not example.is_claim]
    generator.shuffle(others)
    wanted = len(others) if recipe.full else math.ceil(recipe.negatives * len(claims))
    per_epoch, rotation = min(wanted, len(others)), cycle(others)
    batches = []
    for _ in range(recipe.epochs):
        epoch = claims + list(islice(rotation, per_epoch))
        # Roughly by length, which saves padding and still mixes the batches anew.
        epoch.sort(key=lambda example: len(example.window) * generator.uniform(0.9, 1.1))
        starts = list(range(0, len(epoch), recipe.batch_size))
        generator.shuffle(starts)
        batches += [epoch[start : start + recipe.batch_size] for start in starts]
    return batches, per_epoch / len(others)


def fit(
    classifier: Classifier,
    examples: Sequence[Example],
    recipe: Recipe,
    frozen: FrozenStates,
    checkpoint: Path,
    task: str = "Training",
) -> None:
    batches, share_of_non_claims = plan_batches(examples, recipe)
    frozen.prepare([example.window for batch in batches for example in batch])
    device = classifier.head.weight.device
    torch.manual_seed(recipe.seed)
    objective = Objective(recipe.method, classifier.encoder.width).to(device)
    weights = [each for each in classifier.parameters() if each.requires_grad]
    weights += objective.parameters()
    optimiser = torch.optim.AdamW(weights)
    if first_step := restore_checkpoint(checkpoint, optimiser):
        log.info("Resuming from step %d of %d.", first_step, len(batches))
    saved_at = time.monotonic()
    classifier.train(recipe.full)  # LoRA's rank restrains it enough, and dropout is slow on a CPU
    with progress(task, len(batches), first_step) as advance:
        for step in range(first_step, len(batches)):
            torch.manual_seed(recipe.seed + step)  # so that a resumed run draws the same dropout
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * _ramp(step, len(batches))
            with mixed_precision(device):
                states, mask = frozen.batch([example.window for example in batches[step]])
                features = classifier.encoder.summarise(states, mask, frozen.layer)
                loss = objective(classifier.head(features), features, batches[step])
            if not loss.isfinite():
                raise EvenhandError(
                    f"Training diverged at step {step + 1}. Lower --learning-rate, and add --force."
                )
            loss.backward()
            nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            if time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                save_checkpoint(checkpoint, optimiser, step + 1)
                saved_at = time.monotonic()
            advance(1)
    save_checkpoint(checkpoint, optimiser, len(batches))
    classifier.eval()
    # Leaving non-claims out raised the odds of a claim by a known factor.
    classifier.head.bias.data[1] += math.log(share_of_non_claims)


def _ramp(step: int, steps: int) -> float:
    """Up in a line, then down in a line."""
    return min(1.0, (step + 1) / (_WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps))
