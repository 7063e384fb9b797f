"""From the arguments of `train` to a recipe: which kind of detector, and its defaults."""

from collections.abc import Sequence
from typing import Any

from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.detector_v2.config import Recipe, bundled_config
from evenhand.claims.gold import CodedArticle, has_both_classes
from evenhand.claims.languages import RULES, Language, guess_language, main_language
from evenhand.claims.methods import Method
from evenhand.errors import EvenhandError

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_AFRESH = {"depth": 8, "layers": 7, "rank": 32, "learning_rate": 1e-3}
_FURTHER = {"layers": 2, "learning_rate": 3e-4}


def recipe_for(
    articles: Sequence[CodedArticle], language: Language | None, afresh: bool, **chosen: Any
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
    if afresh:
        found = {guess_language(each.text) for each in articles}
        defaults = _AFRESH | {
            "encoder": ENCODER,
            "languages": [each for each in RULES if each in found],
        }
    elif ("encoder" in given and not _is_bundled_encoder(paper.encoder)) or (
        needs_paper and has_both_classes(articles)
    ):
        return Recipe.of_paper(paper)
    else:
        kept = bundled_config().recipe.model_dump(include={"encoder", "languages", "depth", "rank"})
        defaults = kept | _FURTHER
        if not has_both_classes(articles):  # the bundled detector is to score as it does
            given |= {"method": Method.MASK_NAME_PRON, "full": False}
    given |= {"languages": [language]} if language else {}
    common = {"in_context": True, "afresh": afresh, "tagger": None, "epochs": paper.epochs}
    return Recipe.model_validate(common | defaults | given)


def _is_bundled_encoder(name: str) -> bool:
    """Where nothing can be downloaded, the bundled detector's encoder comes as a folder."""
    from evenhand.claims.classifier.model import Encoder

    return Encoder(name).fingerprint() == bundled_config().encoder_fingerprint
