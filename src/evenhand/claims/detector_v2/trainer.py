"""Fit the encoder's adapter and the heads together, on passages."""

import logging
import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.claims.classifier import trainer as paper
from evenhand.claims.classifier.frozen_states import FrozenStates
from evenhand.claims.classifier.model import Encoder
from evenhand.claims.detector_v2.examples import Example, Variation
from evenhand.claims.detector_v2.heads import AFTER, BEFORE, Passage, Pointed
from evenhand.claims.detector_v2.model import Heads, middle_layer, packed
from evenhand.device import mixed_precision
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

Batch = Sequence[Sequence[Example]]  # of passages

_SENTENCES_IN_A_BATCH = 20
_PACKED_WIDTH = 96  # tokens
_ACTOR_SHARE, _POLARITY_SHARE = 0.4, 0.6  # of a claim's loss, beside its score's


def plan_batches(variation: Variation, epochs: int, seed: int, with_scores: bool) -> list[Batch]:
    generator, batches = random.Random(seed), list[list[Sequence[Example]]]()
    for _ in range(epochs):
        for passage in variation.epoch(generator, with_scores):
            if not batches or sum(map(len, batches[-1])) >= _SENTENCES_IN_A_BATCH:
                batches.append([])
            batches[-1].append(passage)
    return list(batches)


@dataclass
class Fitting:
    """The parameters that require a gradient are trained. `frozen` is at most at the middle."""

    encoder: Encoder
    heads: Heads
    frozen: FrozenStates
    reads_top: bool  # else the encoder is the paper's classifier, and polarity reads the middle
    learns_scores: bool

    def fit(
        self, batches: Sequence[Batch], learning_rate: float, seed: int, checkpoint: Path, task: str
    ) -> None:
        examples = [each for batch in batches for passage in batch for each in passage]
        self.frozen.prepare([each.ids for each in examples])
        sides = Counter(stance.polarity for each in examples for stance in each.stances)
        # The rarer side counts as much as the other.
        balance = {each: (sides[1] + sides[-1]) / (2 * sides[each] or 1) for each in (1, -1)}
        everything = [*self.encoder.parameters(), *self.heads.parameters()]
        weights = [each for each in everything if each.requires_grad]
        optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.99), fused=True)
        if first_step := restore_checkpoint(checkpoint, optimiser):
            log.info("Resuming from step %d of %d.", first_step, len(batches))
        saved_at = time.monotonic()
        self.heads.train()
        with progress(task, len(batches), first_step) as advance:
            for step in range(first_step, len(batches)):
                torch.manual_seed(seed + step)  # so that a resumed run draws the same dropout
                optimiser.param_groups[0]["lr"] = learning_rate * paper.ramp(step, len(batches))
                loss = self._loss(batches[step], balance)
                if not loss.isfinite():
                    raise EvenhandError(
                        f"Training diverged at step {step + 1}. Lower --learning-rate, and add "
                        "--force."
                    )
                if loss.requires_grad:
                    loss.backward()
                    nn.utils.clip_grad_norm_(weights, 1.0)
                    optimiser.step()
                    optimiser.zero_grad()
                if time.monotonic() - saved_at >= paper.SECONDS_BETWEEN_CHECKPOINTS:
                    save_checkpoint(checkpoint, optimiser, step + 1)
                    saved_at = time.monotonic()
                advance(1)
        save_checkpoint(checkpoint, optimiser, len(batches))
        self.heads.eval()

    def passages(self, batch: Batch) -> list[Passage]:
        encoder, device = self.encoder, self.encoder.model.device
        windows = [each.ids for passage in batch for each in passage]
        rows = [self.frozen.of(each).to(device) for each in windows]
        states, mask, places = packed(rows, _PACKED_WIDTH)
        middle = middle_layer(encoder.num_layers)
        reached = []
        for start, stop in (self.frozen.layer, middle), (middle, encoder.num_layers):
            if self.reads_top or start < middle:
                with mixed_precision(device):
                    states = encoder.advance(states, mask, start, stop)
            reached.append(iter([states[place].float() for place in places]))
        return [
            Passage(
                torch.cat(list(islice(reached[0], len(passage)))),
                torch.cat(list(islice(reached[1], len(passage)))),
                torch.tensor([t.role for each in passage for t in each.tokens], device=device),
                [len(each.tokens) for each in passage],
            )
            for passage in batch
        ]

    def _loss(self, batch: Batch, balance: dict[int, float]) -> Tensor:
        heads, total = self.heads, torch.zeros((), device=self.encoder.model.device)
        for examples, passage in zip(batch, self.passages(batch), strict=True):
            if heads.score and self.learns_scores:
                labels = total.new_tensor([bool(each.is_claim) for each in examples])
                weights = total.new_tensor([e.weight * (e.is_claim is not None) for e in examples])
                total += binary_cross_entropy_with_logits(
                    heads.score(passage), labels, weights, reduction="sum"
                )
            if heads.actors and (actors := _actors(examples)):
                total += _ACTOR_SHARE * heads.actors.loss(passage, actors)
            for example, own in zip(
                examples, passage.top.split(list(passage.lengths)), strict=True
            ):
                for mention, _, side in example.stances:
                    if heads.polarity and side:
                        against = heads.polarity(own, example.tokens_of(mention))
                        total += _POLARITY_SHARE * balance[side] * softplus(side * against)
        return total / _SENTENCES_IN_A_BATCH


def _actors(passage: Sequence[Example]) -> dict[int, list[Pointed]]:
    """Return the actors of the claims whose mentions are within the head's reach."""
    offsets = [0, *accumulate(len(each.tokens) for each in passage)]
    found: dict[int, list[Pointed]] = {}
    for number, example in enumerate(passage):
        for mention, kind, _ in example.stances:
            for near in range(max(0, number - BEFORE), min(len(passage), number + AFTER + 1)):
                if tokens := passage[near].tokens_of(mention):
                    first, last = offsets[near] + tokens[0], offsets[near] + tokens[-1]
                    found.setdefault(number, []).append(Pointed(first, last, kind))
    return found
