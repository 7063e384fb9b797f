"""Fit a classifier to coded articles and choose its threshold, for `train` and `compare`."""

import logging
import math
import random
import time
from collections.abc import Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import nn

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.frozen_states import FrozenStates
from evenhand.claims.classifier.losses import INITIAL_SPREAD, Example, Objective
from evenhand.claims.classifier.model import LORA_SCALE, Classifier, Encoder
from evenhand.claims.gold import (
    Band,
    CodedArticle,
    all_claims,
    assign_folds,
    count_actors,
    has_both_classes,
    hold_out,
)
from evenhand.claims.metrics import Scores, best_threshold, by_article
from evenhand.claims.tokenizer import Tokenizer, Vocabulary, Window, score_sentences
from evenhand.device import mixed_precision
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKPOINTS = 30
_WARM_UP = 0.1


def frozen_layers(encoder: Encoder, recipe: TrainingConfig) -> int:
    return (
        max(0, encoder.num_layers - recipe.layers) if encoder.sliceable and not recipe.full else 0
    )


def trainable_classifier(encoder: Encoder, recipe: TrainingConfig) -> Classifier:
    torch.manual_seed(recipe.seed)
    classifier = Classifier(encoder)
    nn.init.normal_(classifier.head.weight, std=INITIAL_SPREAD)
    if not recipe.full:
        linear = [name for name, each in encoder.model.named_modules() if type(each) is nn.Linear]
        top = [
            name for name in linear if _layer_of(name) >= max(0, encoder.num_layers - recipe.layers)
        ]
        alpha = int(LORA_SCALE * recipe.rank)
        config = LoraConfig(r=recipe.rank, lora_alpha=alpha, target_modules=top or linear)
        inject_adapter_in_model(config, encoder.model)
    return classifier


def _layer_of(module_name: str) -> int:
    return next((int(part) for part in module_name.split(".") if part.isdigit()), -1)


def plan_batches(
    examples: Sequence[Example], recipe: TrainingConfig
) -> tuple[list[list[Example]], float]:
    """Return the batches of all epochs, and the share of the non-claims that an epoch includes."""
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
    recipe: TrainingConfig,
    frozen: FrozenStates,
    checkpoint: Path,
    task: str = "Training",
) -> None:
    batches, share_of_non_claims = plan_batches(examples, recipe)
    frozen.prepare([example.window for batch in batches for example in batch])
    device = classifier.head.weight.device
    torch.manual_seed(recipe.seed)
    objective = Objective(recipe.method, classifier.encoder.hidden_size).to(device)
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
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * ramp(step, len(batches))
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


def ramp(step: int, steps: int) -> float:
    """Return the learning rate's factor, which rises linearly and then falls linearly."""
    return min(1.0, (step + 1) / (_WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps))


_THRESHOLD_FOLDS = 7  # one of them chooses the threshold
_FEWEST_THRESHOLD_CLAIMS = 10


class Trainer:
    """One classifier in the making. Close it to release the files in `work`."""

    def __init__(self, recipe: TrainingConfig, work: Path, device: torch.device) -> None:
        self.recipe = recipe
        encoder = Encoder(recipe.encoder)
        self.encoder_fingerprint = encoder.fingerprint()
        self.tokenizer = Tokenizer(Vocabulary.of(recipe.encoder), recipe.masker())
        self.tokenizer.windows(["A tagger that can't be loaded fails here, before any work."])
        self.classifier = trainable_classifier(encoder, recipe).to(device)
        self.frozen = FrozenStates(encoder, frozen_layers(encoder, recipe), work)

    def close(self) -> None:
        self.frozen.close()

    def train(self, articles: Sequence[CodedArticle], checkpoint: Path, task: str) -> float:
        """Fit the classifier, and return a threshold from articles that it was not fitted on."""
        fitted, held_out = set_aside_for_threshold(articles, self.recipe.seed)
        examples = self.examples(fitted, count_actors(all_claims(articles)))
        fit(self.classifier, examples, self.recipe, self.frozen, checkpoint, task)
        return best_threshold(held_out, self.score(held_out)) if held_out else 0.5

    def examples(
        self, articles: Sequence[CodedArticle], counts: Mapping[str, int]
    ) -> list[Example]:
        labels = [label for article in articles for label in sentence_labels(article, counts)]
        return [
            Example(window, *label)
            for windows, label in zip(self._windows(articles), labels, strict=True)
            if label
            for window in windows
        ]

    @torch.no_grad()
    def score(self, articles: Sequence[CodedArticle]) -> Scores:
        sentences = self._windows(articles)
        windows = list({window for sentence in sentences for window in sentence})
        self.frozen.prepare(windows)
        with progress("Scoring sentences", len(windows)) as advance:

            def score_batch(batch: list[Window]) -> list[float]:
                with mixed_precision(self.classifier.head.weight.device):
                    scores = self.classifier.finish(*self.frozen.batch(batch), self.frozen.layer)
                advance(len(batch))
                return scores.tolist()

            return by_article(articles, score_sentences(sentences, score_batch))

    def _windows(self, articles: Sequence[CodedArticle]) -> list[list[Window]]:
        return self.tokenizer.windows([text for article in articles for text in article.texts()])


def sentence_labels(
    article: CodedArticle, counts: Mapping[str, int]
) -> list[tuple[bool, Band | None] | None]:
    """Return whether each sentence is a claim and its rarest actor's band, or None if unknown."""
    frequencies: list[list[int]] = [[] for _ in article.sentences]
    for claim, indices in zip(article.claims, article.sentences_of_claims, strict=True):
        if claim.actor:
            for index in indices:
                frequencies[index].append(counts[claim.actor])
    return [
        (is_claim, Band.of(min(found)) if found else None) if is_claim or article.complete else None
        for is_claim, found in zip(article.is_claim.tolist(), frequencies, strict=True)
    ]


def set_aside_for_threshold(
    articles: Sequence[CodedArticle], seed: int
) -> tuple[Sequence[CodedArticle], Sequence[CodedArticle]]:
    # A source of claims alone, or a partial coding, would flatter precision.
    whole_sources = {article.source for article in articles if article.non_claims}
    unfit = {a.group for a in articles if not a.complete or a.source not in whole_sources}
    candidates = [article for article in articles if article.group not in unfit]
    rest, held_out = hold_out(candidates, assign_folds(candidates, _THRESHOLD_FOLDS, seed), 0)
    rest += [article for article in articles if article.group in unfit]
    enough = len(all_claims(held_out)) >= _FEWEST_THRESHOLD_CLAIMS
    if enough and has_both_classes(held_out) and has_both_classes(rest):
        return rest, held_out
    log.warning("Too few completely coded articles to choose a threshold on; it stays as it is.")
    return articles, []
