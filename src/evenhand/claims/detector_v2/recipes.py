"""From the arguments of `train` to a recipe: which kind of detector, and its defaults."""

import logging
from collections.abc import Sequence
from typing import Any

from evenhand.claims.categories.embeddings import DEFAULT_EMBEDDER
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.classifier.model import Encoder
from evenhand.claims.detector_v2.config import WITHOUT_SECOND_STAGE, Recipe, bundled_config
from evenhand.claims.gold import CodedArticle, all_claims, has_both_classes, require_both_classes
from evenhand.claims.languages import RULES, Language, guess_language, main_language
from evenhand.claims.methods import Method
from evenhand.errors import EvenhandError

log = logging.getLogger(__name__)

_AFRESH = {"depth": 8, "layers": 7, "rank": 32, "learning_rate": 1e-3}
_SECOND_ENCODER = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
_FURTHER = {"layers": 2, "learning_rate": 3e-4}


def recipe_for(
    articles: Sequence[CodedArticle],
    place: str,
    language: Language | None,
    afresh: bool,
    second_encoder: str | None,
    **chosen: Any,
) -> Recipe:
    """Return the recipe. A choice that is None gets its default."""
    paper = TrainingConfig.with_defaults(language or main_language(articles), **chosen)
    given = paper.model_dump(include={key for key, value in chosen.items() if value is not None})
    needs_paper = paper.full or not paper.method.masks_names
    if afresh and needs_paper:
        raise EvenhandError(
            "--afresh is for the methods that mask names, without --full. The others always start "
            "from the pretrained encoder, so leave it out."
        )
    says_more = any(each.actor or each.polarity or each.categories for each in all_claims(articles))
    if afresh or not says_more:
        require_both_classes(articles, place)
    is_other = not afresh and "encoder" in given and not _is_bundled_encoder(paper.encoder)
    if afresh:
        found = {guess_language(each.text) for each in articles}
        languages = [each for each in RULES if each in found]
        defaults = _AFRESH | {"encoder": DEFAULT_EMBEDDER, "languages": languages}
        usual_second: str | None = _SECOND_ENCODER
    elif has_both_classes(articles) and (is_other or needs_paper):
        return Recipe.of_paper(paper)
    else:
        base = bundled_config().recipe
        defaults = base.model_dump(include={"encoder", "languages", "depth", "rank"}) | _FURTHER
        usual_second = base.second_encoder
    if not has_both_classes(articles):
        log.warning(
            f"{place} has only one class: it holds claims but no non-claims. The bundled "
            "detector will find the claims, with its own encoder and masking; only "
            "their actors, polarity and categories are learned."
        )
        given |= {"method": Method.MASK_NAME_PRON, "full": False}
        given |= {"encoder": defaults["encoder"]} if is_other else {}
    given |= {"languages": [language]} if language else {}
    if usual_second and ("encoder" not in given or is_other or second_encoder):
        given["second_encoder"] = second_encoder or usual_second
    elif usual_second:
        log.warning(WITHOUT_SECOND_STAGE)
    common = {"in_context": True, "afresh": afresh, "tagger": None, "epochs": paper.epochs}
    return Recipe.model_validate(common | defaults | given)


def _is_bundled_encoder(name: str) -> bool:
    """Where nothing can be downloaded, the bundled detector's encoder comes as a folder."""
    return Encoder(name).fingerprint() == bundled_config().encoder_fingerprint
