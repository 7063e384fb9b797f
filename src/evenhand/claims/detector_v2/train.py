"""Train a detector: settle its recipe, fit it, and choose its threshold and its categories."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from evenhand.checkpoints import in_half, trainable_weights
from evenhand.claims.actors.resolver import Mention
from evenhand.claims.categories.embeddings import Embedder
from evenhand.claims.categories.ridge import coded_categories, fit_categories
from evenhand.claims.classifier import trainer as paper
from evenhand.claims.classifier.frozen_states import FrozenStates
from evenhand.claims.classifier.model import Encoder, load_encoder
from evenhand.claims.codebook import Codebook
from evenhand.claims.coder import SplitArticle
from evenhand.claims.detector_v2 import config as stored
from evenhand.claims.detector_v2 import second_trainer
from evenhand.claims.detector_v2.backend import vocabulary_for
from evenhand.claims.detector_v2.calibration import calibrated, scores_of, second_calibrated
from evenhand.claims.detector_v2.config import ModelConfig, Recipe
from evenhand.claims.detector_v2.examples import Labelled, Variation, labelled_articles, topics
from evenhand.claims.detector_v2.model import Heads, middle_layer
from evenhand.claims.detector_v2.predict import CoderV2
from evenhand.claims.detector_v2.second_stage import SECOND_STAGE
from evenhand.claims.detector_v2.trainer import Fitting, plan_batches
from evenhand.claims.gold import (
    CodedArticle,
    all_claims,
    count_actors,
    has_both_classes,
)
from evenhand.claims.languages import warn_of_other_languages
from evenhand.claims.model_folder import (
    CATEGORIES,
    HEADS,
    load_weights,
    part_of,
    weights_fingerprint,
    with_part,
    without_parts,
)
from evenhand.claims.schema import text_digest
from evenhand.device import claims_device, exclusive
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

FEWEST_ACTORS, FEWEST_OF_A_POLARITY = 20, 5
_HEAD_STEPS, _HEAD_RATE = 300, 2e-3  # for heads that start from nothing, on a fixed encoder
_ARTICLES_FOR_RULES, _LEAST_AGREEMENT = 300, 0.85


def train_coder(
    articles: Sequence[CodedArticle],
    place: str,
    recipe: Recipe,
    codebook: Codebook | None,
    embedder: str | PathLike[str] | None,
    device: str | None,
    work: Path,
) -> CoderV2:
    categories = coded_categories(articles, codebook, place)
    warn_of_other_languages(articles, recipe.languages)
    embeddings, target = Embedder(embedder, device) if categories else None, claims_device(device)
    held_out: Sequence[CodedArticle] = []
    with exclusive(target):
        if recipe.in_context:
            fitted = articles
            if has_both_classes(articles):
                fitted, held_out = paper.set_aside_for_threshold(articles, recipe.seed)
            labelled, variation = _read(fitted, recipe)
            weights, about = _in_context(fitted, labelled, variation, recipe, target, work)
        else:
            weights, about = _as_in_the_paper(articles, recipe, target, work)
    counts = count_actors(all_claims(articles)) + Counter(about.pop("actor_counts", {}))
    config = ModelConfig(
        recipe=recipe.of_first_stage(),
        weights_fingerprint=weights_fingerprint(weights),
        training_articles=sorted(text_digest(article.text) for article in articles),
        actor_counts=dict(counts.most_common()),
        polarity_rules=_follows_wording(articles, recipe),
        **about,
    )
    coder = calibrated(CoderV2(config, weights, device), held_out)
    if recipe.second_encoder:
        coder = _with_second_stage(coder, fitted, variation, recipe, work)
        coder = second_calibrated(coder, held_out)
    if embeddings:
        features = coder.category_features(list(categories), embeddings)
        coded, parents = list(categories.values()), codebook.parents if codebook else {}
        learned, own = fit_categories(features, coded, parents, embeddings.name)
        coder = coder.changed(with_part(coder.weights, CATEGORIES, own), categories=learned)
    return coder


def _in_context(
    articles: Sequence[CodedArticle],
    labelled: Sequence[Labelled],
    variation: Variation,
    recipe: Recipe,
    device: torch.device,
    work: Path,
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Return the first stage's weights, and what there is to store about them."""
    learns_scores = has_both_classes(articles)
    if recipe.afresh:
        encoder, adapted = Encoder(recipe.encoder, recipe.depth), recipe.layers
        about: dict[str, Any] = {"encoder_fingerprint": encoder.fingerprint(), "threshold": 0.5}
    else:
        base = stored.bundled_config()
        encoder = load_encoder(
            recipe.encoder, base.recipe.encoder, base.encoder_fingerprint, base.recipe.depth
        )
        adapted = max(recipe.layers, base.recipe.layers)
        inherited = {"encoder_fingerprint", "threshold", "offset", "actor_counts"}
        about = base.model_dump(include=inherited) | {"builds_on": base.coder}
    if not encoder.sliceable:
        raise EvenhandError(
            f"'{recipe.encoder}' is not built like BERT or RoBERTa, as --afresh needs. Without "
            "that flag it trains the paper's classifier."
        )
    lora = recipe.for_paper().model_copy(update={"layers": adapted})
    classifier = paper.trainable_classifier(encoder, lora)
    adapter = without_parts(trainable_weights(classifier), "head.")
    if recipe.afresh:
        heads = _new_heads(encoder, labelled, score=True)
    else:
        start = load_weights(stored.BUNDLED, base.weights_fingerprint)
        heads = Heads.of(encoder.hidden_size, part_of(start, HEADS))
        for name in adapter.keys() & start.keys():
            adapter[name].data.copy_(start[name])
    fixed = max(0, encoder.num_layers - recipe.layers) if learns_scores else encoder.num_layers
    for layer in list(encoder.model.encoder.layer)[:fixed]:
        layer.requires_grad_(False)
    classifier.to(device).eval()  # LoRA's rank restrains it enough, and dropout is slow on a CPU
    batches = plan_batches(variation, recipe.epochs, recipe.seed, learns_scores)
    lowest = min(fixed, middle_layer(encoder.num_layers))
    with closing(FrozenStates(encoder, lowest, work)) as frozen:
        fitting = Fitting(encoder, heads.to(device), frozen, True, learns_scores)
        checkpoint = work / "checkpoint.safetensors"
        fitting.fit(batches, recipe.learning_rate, recipe.seed, checkpoint, "Training steps")
    return with_part(in_half(adapter), HEADS, in_half(heads.state_dict())), about


def _with_second_stage(
    first: CoderV2,
    articles: Sequence[CodedArticle],
    variation: Variation,
    recipe: Recipe,
    work: Path,
) -> CoderV2:
    """Return the detector with a second stage that has learned where the first one errs."""
    stage, adapter = None, dict[str, Tensor]()
    if not recipe.afresh:
        base = stored.bundled_config()
        weights = load_weights(stored.BUNDLED, base.weights_fingerprint)
        stage, adapter = base.second_stage, part_of(weights, SECOND_STAGE)
    if has_both_classes(articles):
        scores = scores_of(first, articles, "Finding the hard sentences")
        batches = second_trainer.plan_batches(variation, scores, recipe.epochs, recipe.seed)
        with exclusive(device := claims_device(first.device)):
            stage, adapter = second_trainer.fit(recipe, stage, adapter, batches, device, work)
    weights = with_part(first.weights, SECOND_STAGE, adapter)
    return first.changed(weights, recipe=recipe, second_stage=stage)


def _as_in_the_paper(
    articles: Sequence[CodedArticle], recipe: Recipe, device: torch.device, work: Path
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with closing(paper.Trainer(recipe.for_paper(), work, device)) as trainer:
        threshold = trainer.train(articles, work / "checkpoint.safetensors", "Training steps")
    weights, encoder = trainer.classifier.trained_weights(), trainer.classifier.encoder
    labelled, variation = _read([each for each in articles if each.claims], recipe)
    torch.manual_seed(recipe.seed)
    heads = _new_heads(encoder.requires_grad_(False), labelled, score=False)
    if heads.actors or heads.polarity:
        batches = plan_batches(variation, 2, recipe.seed, with_scores=False)
        batches *= min(8, max(3, _HEAD_STEPS // len(batches)))
        (own := work / "heads").mkdir(exist_ok=True)
        with closing(FrozenStates(encoder, middle_layer(encoder.num_layers), own)) as frozen:
            fitting = Fitting(encoder, heads.to(device), frozen, False, False)
            task = "Learning actors and polarity"
            fitting.fit(batches, _HEAD_RATE, recipe.seed, own / "checkpoint.safetensors", task)
    about = {"encoder_fingerprint": trainer.encoder_fingerprint, "threshold": threshold}
    return with_part(weights, HEADS, in_half(heads.state_dict())), about


def _read(articles: Sequence[CodedArticle], recipe: Recipe) -> tuple[list[Labelled], Variation]:
    vocabulary, labelled = vocabulary_for(recipe, recipe.encoder), []
    with progress("Masking articles", len(articles)) as advance:
        for each in labelled_articles(articles, vocabulary, recipe.masker_for):
            labelled.append(each)
            advance(1)
    headings = topics(articles, [each.language for each in labelled], vocabulary)
    return labelled, Variation(labelled, headings, vocabulary.window)


def _new_heads(encoder: Encoder, articles: Sequence[Labelled], score: bool) -> Heads:
    stances = [each for article in articles for own in article.examples for each in own.stances]
    sides = Counter(each.polarity for each in stances)
    has_actors = sum(bool(each.mention) for each in stances) >= FEWEST_ACTORS
    has_polarity = min(sides[1], sides[-1]) >= FEWEST_OF_A_POLARITY
    if not has_actors:
        log.info(
            "This detector will name only the actors that rules find. To learn others, it needs "
            f"{FEWEST_ACTORS} claims whose actor is named nearby."
        )
    if not has_polarity:
        log.info(
            "This detector will give a polarity only where the wording is plain. To learn it, it "
            f"needs {FEWEST_OF_A_POLARITY} claims for and {FEWEST_OF_A_POLARITY} against."
        )
    return Heads(encoder.hidden_size, score, has_actors, has_polarity)


def _follows_wording(articles: Sequence[CodedArticle], recipe: Recipe) -> bool:
    """Tell whether to demand is to be for. Many codings give the side on a concept instead."""
    agreeing = []
    for article in [each for each in articles if each.claims][:_ARTICLES_FOR_RULES]:
        given = SplitArticle(article.id, article.text, article.sentences)
        resolver = given.resolver(recipe.tagger, recipe.languages)
        for claim, numbers in zip(article.claims, article.sentences_of_claims, strict=True):
            if claim.polarity and len(numbers):
                pointed = [Mention(claim.actor_span, claim.actor_kind)] if claim.actor_span else []
                sides = {each.side for each in resolver.claimants(int(numbers[0]), pointed)}
                agreeing += [claim.polarity in sides] * bool(sides - {None})
    return len(agreeing) < FEWEST_ACTORS or sum(agreeing) >= _LEAST_AGREEMENT * len(agreeing)
