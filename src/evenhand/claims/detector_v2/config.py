"""A detector's model.json: all that is known of it without loading torch."""

import hashlib
import math
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from evenhand import bundled
from evenhand.claims import model_folder
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.coder import CoderInfo
from evenhand.claims.languages import RULES, Language, guess_language
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.model_folder import CategoryConfig

FORMAT_VERSION = 3  # which is format 2 with `second_stage` and `bundled`
BUNDLED = bundled.FOLDER / "detector"
# Whoever gives one encoder as a folder may be unable to download the other.
WITHOUT_SECOND_STAGE = (
    "With --encoder but no --stance-encoder, the detector has only its first stage, which is twice "
    "as fast and finds fewer claims."
)


def _since_format_3(default: Any) -> Any:
    """Return a field that is not written while it is unused, so that older digests still hold."""
    return Field(default, exclude_if=lambda value: value is default)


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
    second_encoder: str | None = _since_format_3(None)

    @classmethod
    def of_paper(cls, config: TrainingConfig) -> Self:
        fields = config.model_dump(include=set(cls.model_fields))
        return cls(
            in_context=False, afresh=True, languages=(config.language,), depth=None, **fields
        )

    def of_first_stage(self) -> Self:
        return self.model_copy(update={"second_encoder": None})

    def for_paper(self) -> TrainingConfig:
        shared = self.model_dump(include=set(TrainingConfig.model_fields))
        return TrainingConfig.with_defaults(self.languages[0], **shared)

    def options(self) -> dict[str, Any]:
        """Return the arguments of `train` that give this recipe."""
        shared = {"method", "encoder", "tagger", "full", "layers", "epochs", "learning_rate"}
        only = self.languages[0] if len(self.languages) == 1 else None
        afresh = self.afresh and self.in_context
        own = {"language": only, "afresh": afresh, "stance_encoder": self.second_encoder}
        return self.model_dump(include=shared) | own

    def masker_for(self, text: str) -> Masker:
        language = guess_language(text, self.languages)
        language = language if language in self.languages else self.languages[0]
        return Masker(self.method, language, self.tagger or RULES[language].tagger)


class SecondStage(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    encoder_fingerprint: str
    depth: int = Field(ge=1)
    doubtful: tuple[float, float]  # it reads what has the first stage's log odds between these
    share: float = Field(gt=0, le=1)  # of its own log odds in theirs
    offset: float = 0.0  # added to its own
    threshold_without: float = Field(default=0.5, ge=0, le=1)  # of the first stage alone

    def doubts(self, log_odds: float) -> bool:
        return self.doubtful[0] < log_odds < self.doubtful[1]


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
    second_stage: SecondStage | None = _since_format_3(None)
    bundled: bool = _since_format_3(False)  # with this release or another

    @model_validator(mode="after")
    def _second_stage_is_whole(self) -> Self:
        if bool(self.second_stage) != bool(self.recipe.second_encoder):
            raise ValueError("second_stage and the recipe's second_encoder go together")
        return self

    @property
    def coder(self) -> str:
        return f"evenhand-{self.recipe.method}-{self.weights_fingerprint[:8]}"

    def with_threshold(self, threshold: float) -> Self:
        """Return it with its scores moved, so that it decides the same at another threshold."""
        old, new = (math.log(each / (1 - each)) for each in (self.threshold, threshold))
        return self.model_copy(update={"threshold": threshold, "offset": self.offset + (new - old)})

    def info(self) -> CoderInfo:
        named = {"method", "encoder", "second_encoder", "tagger"}
        settings = self.recipe.model_dump(mode="json", include=named)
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


FORMATS = dict.fromkeys((2, FORMAT_VERSION), ModelConfig)


def bundled_config() -> ModelConfig:
    return model_folder.read_config(BUNDLED, FORMATS)
