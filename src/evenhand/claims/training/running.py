"""Train a detector on coded articles."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path

import torch
from torch import Tensor

from evenhand.claims.codebooks import read_codebook
from evenhand.claims.corpora.corpus import Corpus, describe
from evenhand.claims.corpora.reference import (
    CodedArticle,
    all_claims,
    coded_articles,
    fingerprint,
    has_both_classes,
    require_both_classes,
)
from evenhand.claims.detector import Detector
from evenhand.claims.evaluation.bands import count_actors
from evenhand.claims.methods import Method
from evenhand.claims.model.encoder import Encoder, load_encoder
from evenhand.claims.model.info import BUNDLED, ModelInfo, text_digest
from evenhand.claims.model.recipe import Recipe
from evenhand.claims.model.storage import (
    HEADS,
    load_model,
    part_of,
    save_model,
    weights_fingerprint,
    with_part,
)
from evenhand.claims.review.standing import for_training
from evenhand.claims.statements.embeddings import Embedder
from evenhand.claims.statements.syllabus import syllabus_of
from evenhand.claims.statements.teaching import teach_statements
from evenhand.claims.text.language import Language
from evenhand.claims.text.language_check import main_language, warn_of_other_languages
from evenhand.claims.training.trainer import Trainer
from evenhand.device import pick_device
from evenhand.runs import resumable

log = logging.getLogger(__name__)


def train(
    corpus: Corpus,
    *,
    method: str = "mask-name-pron",
    codebook: str | PathLike[str] | None = None,
    encoder: str | PathLike[str] | None = None,
    embedder: str | PathLike[str] | None = None,
    tagger: str | PathLike[str] | None = None,
    language: Language | None = None,
    full: bool = False,
    layers: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    coder: str | None = None,
    seed: int = 0,
    device: str | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Detector:
    """A detector trained by one of the paper's five methods.

    It also learns the actors, polarity and categories that the claims are coded with.

    With `out` it is saved there, and a run that was interrupted resumes. The other arguments are
    the flags of `evenhand claims train`.
    """
    articles, place = coded_articles(for_training(corpus), coder), describe(corpus)
    syllabus = syllabus_of(articles, read_codebook(codebook) if codebook else None, place)
    language = language or main_language(articles)
    # Claims alone can't teach what is no claim, but German ones can teach the rest.
    keeps_detector = bool(syllabus) and language == "de" and not has_both_classes(articles)
    if keeps_detector:
        log.warning(
            f"{place} has only one class: it holds claims but no non-claims. The bundled detector "
            "will find the claims; only their actors, polarity and categories are learned."
        )
    else:
        require_both_classes(articles, place)
    recipe = Recipe.with_defaults(
        language,
        method=Method(method),
        encoder=encoder,
        tagger=tagger,
        full=full,
        layers=layers,
        epochs=epochs,
        learning_rate=learning_rate,
        seed=seed,
    )
    warn_of_other_languages(articles, recipe.language)
    target, folder = pick_device(device), None if out is None else Path(out)
    manifest = {"job": "claims train", "corpus": fingerprint(articles), **recipe.model_dump()}
    with resumable(folder, manifest, force) as work:
        embeddings = Embedder(embedder, device) if syllabus.categories else None
        if keeps_detector:
            info, weights, pretrained = _bundled_for(articles, recipe, target)
        else:
            info, weights, pretrained = _fitted(articles, recipe, work, target)
        info, weights = teach_statements(info, weights, pretrained, syllabus, embeddings, work)
        if folder:
            save_model(folder, info, weights)
    return Detector(info, weights, device)


def _fitted(
    articles: Sequence[CodedArticle], recipe: Recipe, work: Path, device: torch.device
) -> tuple[ModelInfo, dict[str, Tensor], Encoder]:
    with closing(Trainer(recipe, work, device, for_heads=True)) as trainer:
        threshold = trainer.train(articles, work / "checkpoint.safetensors", "Training steps")
    info, weights = package(trainer, articles, threshold)
    bundled, its_weights = load_model(BUNDLED)
    if bundled.encoder_fingerprint == info.encoder_fingerprint and recipe.language == "de":
        # A few hundred claims are too few to learn actors from nothing.
        info = info.model_copy(update={"builds_on": bundled.coder})
        weights = with_part(weights, HEADS, part_of(its_weights, HEADS))
    return info, weights, trainer.classifier.encoder


def _bundled_for(
    articles: Sequence[CodedArticle], recipe: Recipe, device: torch.device
) -> tuple[ModelInfo, dict[str, Tensor], Encoder]:
    """The pretrained encoder serves as it is: the heads read a layer below the adapter."""
    info, weights = load_model(BUNDLED)
    digests = {text_digest(article.text) for article in articles}
    chosen = recipe.model_dump(include={"encoder", "tagger", "seed"})
    changes = {
        "recipe": info.recipe.model_copy(update=chosen),
        "builds_on": info.coder,
        "training_articles": sorted(digests.union(info.training_articles)),
        "actor_counts": dict(count_actors(all_claims(articles)) | Counter(info.actor_counts)),
    }
    return info.model_copy(update=changes), weights, load_encoder(info, recipe.encoder).to(device)


def package(
    trainer: Trainer,
    articles: Sequence[CodedArticle],
    threshold: float,
    exits: Mapping[int, float] | None = None,
) -> tuple[ModelInfo, dict[str, Tensor]]:
    """What there is to store of a finished training."""
    weights = trainer.classifier.trained_weights()
    info = ModelInfo(
        recipe=trainer.recipe,
        threshold=threshold,
        exits=dict(exits or {}),
        encoder_fingerprint=trainer.encoder_fingerprint,
        weights_fingerprint=weights_fingerprint(weights),
        training_articles=sorted(text_digest(article.text) for article in articles),
        actor_counts=dict(count_actors(all_claims(articles)).most_common()),
    )
    return info, weights
