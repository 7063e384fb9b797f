"""Train a detector of format 1: the classifier, then its heads and its categories."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn

from evenhand.checkpoints import restore_checkpoint, save_checkpoint
from evenhand.claims.categories.embeddings import Embedder
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.frozen_states import FrozenStates
from evenhand.claims.classifier.model import Encoder
from evenhand.claims.classifier.trainer import Trainer
from evenhand.claims.codebook import Codebook
from evenhand.claims.detector_v1.config import BUNDLED, ModelConfig
from evenhand.claims.detector_v1.dataset import (
    FEWEST_ACTORS,
    FEWEST_OF_A_POLARITY,
    ActorAnnotation,
    PolarityAnnotation,
    StatementDataset,
    pointer_examples,
    polarity_examples,
    statement_dataset,
)
from evenhand.claims.detector_v1.heads import ActorPointer, Heads, PolarityHead, WordReader, Words
from evenhand.claims.detector_v1.predict import CoderV1
from evenhand.claims.detector_v1.storage import (
    CATEGORIES,
    HEADS,
    load_model,
    part_of,
    weights_fingerprint,
    with_part,
)
from evenhand.claims.detector_v1.torch_backend import load_encoder
from evenhand.claims.gold import (
    CodedArticle,
    all_claims,
    count_actors,
    has_both_classes,
    require_both_classes,
)
from evenhand.claims.languages import warn_of_other_languages
from evenhand.claims.schema import text_digest
from evenhand.claims.tokenizer import Vocabulary
from evenhand.device import claims_device
from evenhand.progress import progress

log = logging.getLogger(__name__)


def train_coder(
    articles: Sequence[CodedArticle],
    place: str,
    recipe: TrainingConfig,
    codebook: Codebook | None,
    embedder: str | PathLike[str] | None,
    device: str | None,
    work: Path,
) -> CoderV1:
    dataset = statement_dataset(articles, codebook, place)
    # Claims alone can't teach what is no claim, but German ones can teach the rest.
    keeps_detector = bool(dataset) and recipe.language == "de" and not has_both_classes(articles)
    if keeps_detector:
        log.warning(
            f"{place} has only one class: it holds claims but no non-claims. The bundled detector "
            "will find the claims; only their actors, polarity and categories are learned."
        )
    else:
        require_both_classes(articles, place)
    warn_of_other_languages(articles, [recipe.language])
    target = claims_device(device)
    embeddings = Embedder(embedder, device) if dataset.categories else None
    if keeps_detector:
        config, weights, encoder = _bundled_for(articles, recipe, target)
    else:
        config, weights, encoder = _fitted(articles, recipe, work, target)
    config, weights = train_statements(config, weights, encoder, dataset, embeddings, work)
    return CoderV1(config, weights, device)


def _fitted(
    articles: Sequence[CodedArticle], recipe: TrainingConfig, work: Path, device: torch.device
) -> tuple[ModelConfig, dict[str, Tensor], Encoder]:
    with closing(Trainer(recipe, work, device, for_heads=True)) as trainer:
        threshold = trainer.train(articles, work / "checkpoint.safetensors", "Training steps")
    config, weights = package(trainer, articles, threshold)
    bundled, its_weights = load_model(BUNDLED)
    if bundled.encoder_fingerprint == config.encoder_fingerprint and recipe.language == "de":
        # A few hundred claims are too few to learn actors from nothing.
        config = config.model_copy(update={"builds_on": bundled.coder})
        weights = with_part(weights, HEADS, part_of(its_weights, HEADS))
    return config, weights, trainer.classifier.encoder


def _bundled_for(
    articles: Sequence[CodedArticle], recipe: TrainingConfig, device: torch.device
) -> tuple[ModelConfig, dict[str, Tensor], Encoder]:
    """Return the bundled detector and its plain encoder: the heads read below the adapter."""
    config, weights = load_model(BUNDLED)
    digests = {text_digest(article.text) for article in articles}
    chosen = recipe.model_dump(include={"encoder", "tagger", "seed"})
    changes = {
        "recipe": config.recipe.model_copy(update=chosen),
        "builds_on": config.coder,
        "training_articles": sorted(digests.union(config.training_articles)),
        "actor_counts": dict(count_actors(all_claims(articles)) | Counter(config.actor_counts)),
    }
    return (
        config.model_copy(update=changes),
        weights,
        load_encoder(config, recipe.encoder).to(device),
    )


def package(
    trainer: Trainer,
    articles: Sequence[CodedArticle],
    threshold: float,
    exits: Mapping[int, float] | None = None,
) -> tuple[ModelConfig, dict[str, Tensor]]:
    """Return what there is to store of a finished training."""
    weights = trainer.classifier.trained_weights()
    config = ModelConfig(
        recipe=trainer.recipe,
        threshold=threshold,
        exits=dict(exits or {}),
        encoder_fingerprint=trainer.encoder_fingerprint,
        weights_fingerprint=weights_fingerprint(weights),
        training_articles=sorted(text_digest(article.text) for article in articles),
        actor_counts=dict(count_actors(all_claims(articles)).most_common()),
    )
    return config, weights


def train_statements(
    config: ModelConfig,
    weights: Mapping[str, Tensor],
    encoder: Encoder,
    dataset: StatementDataset,
    embedder: Embedder | None,
    work: Path,
) -> tuple[ModelConfig, dict[str, Tensor]]:
    """Train the heads and the categories. Heads that `weights` holds are trained further."""
    heads, seed = Heads(encoder.hidden_size, part_of(weights, HEADS)), config.recipe.seed
    reader = WordReader(config.recipe, Vocabulary.of(config.recipe.encoder), encoder.hidden_size)
    with closing(FrozenStates(encoder, encoder.middle_layer, work)) as frozen:
        words = reader.read(dataset.texts(), frozen.token_states)
    if dataset.actors:
        _train_actors(heads, dataset.actors, words, work, seed)
    if dataset.polarity:
        _train_polarity(heads, dataset.polarity, words, work, seed)
    _say_what_is_missing(heads)
    weights, categories = with_part(weights, HEADS, heads.weights()), None
    if embedder:
        from evenhand.claims.detector_v1.category_model import category_features, fit_categories

        features = category_features(list(dataset.categories), words, reader.masker, embedder)
        coded = list(dataset.categories.values())
        categories, learned = fit_categories(features, coded, dataset.parents, embedder.name)
        weights = with_part(weights, CATEGORIES, learned)
    changes = {"categories": categories, "weights_fingerprint": weights_fingerprint(weights)}
    return config.model_copy(update=changes), weights


def _say_what_is_missing(heads: Heads) -> None:
    if not heads.actors:
        log.info(
            "This detector will name only the speakers of interviews and debates. To learn other "
            f"actors, it needs {FEWEST_ACTORS} claims whose actor is named nearby."
        )
    if not heads.polarity:
        log.info(
            "This detector will leave polarity empty. To learn it, it needs "
            f"{FEWEST_OF_A_POLARITY} claims for and {FEWEST_OF_A_POLARITY} against."
        )


# Epochs and learning rate, from random weights and from those of an earlier head.
_AFRESH = {"actors": (12, 2e-3), "polarity": (8, 1e-3)}
_FURTHER = (2, 3e-4)
_FEWEST_POLARITY_EXAMPLES = 8000  # over all epochs, so a small corpus is repeated more often


AnyExample = TypeVar("AnyExample")

_BATCH_SIZE = 16


def fit_head(
    head: nn.Module,
    loss: Callable[[list[AnyExample]], Tensor],
    examples: Sequence[AnyExample],
    length: Callable[[AnyExample], int],
    *,
    epochs: int,
    learning_rate: float,
    seed: int,
    checkpoint: Path,
    task: str,
) -> None:
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, foreach=True)
    first_epoch = restore_checkpoint(checkpoint, optimiser)
    head.train()
    with progress(task, epochs * len(examples), first_epoch * len(examples)) as advance:
        for epoch in range(first_epoch, epochs):
            torch.manual_seed(seed + epoch)
            generator = random.Random(seed + epoch)
            ordered = sorted(examples, key=lambda each: length(each) * generator.uniform(0.8, 1.2))
            batches = [ordered[n : n + _BATCH_SIZE] for n in range(0, len(ordered), _BATCH_SIZE)]
            generator.shuffle(batches)
            for step, batch in enumerate(batches):
                left = 1 - (epoch + step / len(batches)) / epochs
                optimiser.param_groups[0]["lr"] = learning_rate * left
                loss(batch).backward()
                nn.utils.clip_grad_norm_(head.parameters(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
                advance(len(batch))
            save_checkpoint(checkpoint, optimiser, epoch + 1)
    head.eval()


def _train_actors(
    heads: Heads,
    annotations: Sequence[ActorAnnotation],
    words: Mapping[str, Words],
    work: Path,
    seed: int,
) -> None:
    epochs, rate = _FURTHER if heads.actors else _AFRESH["actors"]
    torch.manual_seed(seed)
    heads.actors = heads.actors or ActorPointer(heads.hidden_size)
    fit_head(
        heads.actors,
        heads.actors.loss,
        pointer_examples(annotations, words),
        lambda example: len(example[0]),
        epochs=epochs,
        learning_rate=rate,
        seed=seed,
        checkpoint=work / "actors.safetensors",
        task="Learning actors",
    )


def _train_polarity(
    heads: Heads,
    annotations: Sequence[PolarityAnnotation],
    words: Mapping[str, Words],
    work: Path,
    seed: int,
) -> None:
    epochs, rate = _FURTHER if heads.polarity else _AFRESH["polarity"]
    if not heads.polarity:
        epochs = max(epochs, min(40, _FEWEST_POLARITY_EXAMPLES // len(annotations)))
    torch.manual_seed(seed)
    heads.polarity = heads.polarity or PolarityHead(heads.hidden_size)
    fit_head(
        heads.polarity,
        heads.polarity.loss,
        polarity_examples(annotations, words),
        lambda example: len(example.stance.passage),
        epochs=epochs,
        learning_rate=rate,
        seed=seed,
        checkpoint=work / "polarity.safetensors",
        task="Learning polarity",
    )
