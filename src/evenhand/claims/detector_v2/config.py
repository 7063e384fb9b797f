"""A detector's model.json: all that is known of it without loading torch."""

import hashlib
import math
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from evenhand import bundled
from evenhand.claims import model_folder
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.coder import CoderInfo
from evenhand.claims.languages import RULES, Language, guess_language
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.model_folder import CategoryConfig

FORMAT_VERSION = 2
BUNDLED = bundled.FOLDER / "detector"


class Recipe(BaseModel):
    """Every choice that a training run depends on."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    in_context: bool  # else the score is that of the paper's classifier, for the sentence alone
    afresh: bool  # from the pretrained encoder, and not from the bundled detector
    method: Method
    languages: tuple[Language, ...] = Field(min_length=1)
    encoder: str
    depth: int | None = Field(ge=1)  # how many of its layers are used, if not all
    tagger: str | None  # none: each language's own
    full: bool
    layers: int = Field(ge=1)  # how many of the top layers are trained, with LoRA
    rank: int = Field(ge=1)
    epochs: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    seed: int = Field(ge=0)

    @classmethod
    def of_paper(cls, config: TrainingConfig) -> Self:
        fields = config.model_dump(include=set(cls.model_fields))
        return cls(
            in_context=False, afresh=True, languages=(config.language,), depth=None, **fields
        )

    def for_paper(self) -> TrainingConfig:
        shared = self.model_dump(include=set(TrainingConfig.model_fields))
        return TrainingConfig.with_defaults(self.languages[0], **shared)

    def options(self) -> dict[str, Any]:
        """Return the arguments of `train` that give this recipe."""
        shared = {"method", "encoder", "tagger", "full", "layers", "epochs", "learning_rate"}
        only = self.languages[0] if len(self.languages) == 1 else None
        afresh = self.afresh and self.in_context
        return self.model_dump(include=shared) | {"language": only, "afresh": afresh}

    def masker_for(self, text: str) -> Masker:
        language = guess_language(text, self.languages)
        language = language if language in self.languages else self.languages[0]
        return Masker(self.method, language, self.tagger or RULES[language].tagger)


class ModelConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: int = FORMAT_VERSION
    recipe: Recipe
    threshold: float = Field(ge=0, le=1)
    offset: float = 0.0  # added to the log odds, since training leaves out most non-claims
    polarity_rules: bool = True  # whether plain wording, such as "rejects", overrules the head
    encoder_fingerprint: str
    weights_fingerprint: str
    training_articles: list[str]  # digests of their texts, to notice an audit on training data
    actor_counts: dict[str, int]
    builds_on: str | None = None  # the bundled detector that it started from
    categories: CategoryConfig | None = None

    @property
    def coder(self) -> str:
        return f"evenhand-{self.recipe.method}-{self.weights_fingerprint[:8]}"

    def with_threshold(self, threshold: float) -> Self:
        """Return it with its scores moved, so that it decides the same at another threshold."""
        old, new = (math.log(each / (1 - each)) for each in (self.threshold, threshold))
        return self.model_copy(update={"threshold": threshold, "offset": self.offset + (new - old)})

    def info(self) -> CoderInfo:
        settings = self.recipe.model_dump(mode="json", include={"method", "encoder", "tagger"})
        about = {"threshold": self.threshold, "in_context": self.recipe.in_context}
        return CoderInfo(
            name=self.coder,
            settings=settings | about | {"builds_on": self.builds_on},
            manifest={"model": hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]},
            languages=self.recipe.languages,
            tagger=self.recipe.tagger,
            threshold=self.threshold,
            categories=self.categories.majors() if self.categories else {},
            actor_counts=self.actor_counts,
            training_articles=frozenset(self.training_articles),
            inherited_articles=frozenset(
                bundled_config().training_articles if self.builds_on else ()
            ),
        )


def bundled_config() -> ModelConfig:
    return model_folder.read_config(BUNDLED, {FORMAT_VERSION: ModelConfig})
