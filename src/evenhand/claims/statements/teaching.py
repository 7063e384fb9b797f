"""Add the statement parts to a detector that is trained."""

import logging
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from torch import Tensor

from evenhand.claims.model.encoder import Encoder
from evenhand.claims.model.info import ModelInfo
from evenhand.claims.model.storage import CATEGORIES, HEADS, part_of, weights_fingerprint, with_part
from evenhand.claims.statements.embeddings import Embedder
from evenhand.claims.statements.heads import Heads, head_layer
from evenhand.claims.statements.syllabus import FEWEST_ACTORS, FEWEST_OF_A_POLARITY, Syllabus
from evenhand.claims.statements.words import WordReader
from evenhand.claims.text.vocabulary import Vocabulary
from evenhand.claims.training.frozen import FrozenStates

log = logging.getLogger(__name__)


def teach_statements(
    info: ModelInfo,
    weights: Mapping[str, Tensor],
    encoder: Encoder,
    syllabus: Syllabus,
    embedder: Embedder | None,
    work: Path,
) -> tuple[ModelInfo, dict[str, Tensor]]:
    """Heads that `weights` already holds are trained further, or kept if nothing teaches them."""
    heads, seed = Heads(encoder.width, part_of(weights, HEADS)), info.recipe.seed
    reader = WordReader(info.recipe, Vocabulary.of(info.recipe.encoder), encoder.width)
    with closing(FrozenStates(encoder, head_layer(encoder.depth), work)) as frozen:
        words = reader.read(syllabus.texts(), frozen.token_states)
    if syllabus.actors:
        heads.learn_actors(syllabus.actors, words, work, seed)
    if syllabus.polarity:
        heads.learn_polarity(syllabus.polarity, words, work, seed)
    _say_what_is_missing(heads)
    weights, categories = with_part(weights, HEADS, heads.weights()), None
    if embedder:
        from evenhand.claims.statements.categoriser import category_features
        from evenhand.claims.statements.category_model import fit_categories

        features = category_features(list(syllabus.categories), words, reader.masker, embedder)
        coded = list(syllabus.categories.values())
        categories, learned = fit_categories(features, coded, syllabus.parents, embedder.name)
        weights = with_part(weights, CATEGORIES, learned)
    changes = {"categories": categories, "weights_fingerprint": weights_fingerprint(weights)}
    return info.model_copy(update=changes), weights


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
