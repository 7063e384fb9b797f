"""A detector's model.json: all that is known of it without loading torch."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evenhand import bundled
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.coder import CoderInfo
from evenhand.errors import EvenhandError, describe_invalid

_USUAL_SENTENCES = 2  # imagined beside every article's own, so that a short one counts as usual


class Blend(BaseModel):
    """What a detector adds to the paper's score: its last exit's opinion, and context.

    The defaults add nothing.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    exit_share: float = Field(default=0.0, ge=0, lt=1)  # of the log odds
    exit_offset: float = Field(default=0.0, le=0)  # what the skipped layers usually add
    context_weight: float = Field(default=0.0, ge=0)
    usual_score: float = Field(default=0.3, gt=0, lt=1)

    def in_context(self, scores: Sequence[float] | NDArray[np.float64]) -> NDArray[np.float64]:
        """Return an article's scores, each moved towards the others: claims come in company.

        A sentence that stands alone keeps its score.
        """
        alone = np.asarray(scores, dtype=float)
        if not self.context_weight:
            return alone
        total = alone.sum() - alone + _USUAL_SENTENCES * self.usual_score
        others = total / (len(alone) - 1 + _USUAL_SENTENCES)
        odds = alone * (others / self.usual_score) ** self.context_weight
        together: NDArray[np.float64] = odds / (odds + 1 - alone)
        return together


FORMAT_VERSION = 1
BUNDLED = bundled.FOLDER / "detector-de"


class CategoryConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    embedder: str
    codes: list[str]
    parents: dict[str, str]  # a subcategory's major category
    threshold: float


class ModelConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: int = FORMAT_VERSION
    recipe: TrainingConfig
    threshold: float = Field(ge=0, le=1)
    exits: dict[int, float] = {}  # after so many layers, a sentence leaves below this score
    # In int8, it also leaves if its score in context is below this share of the threshold.
    shortcuts: dict[int, float] = {}
    blend: Blend = Blend()
    encoder_fingerprint: str
    weights_fingerprint: str
    training_articles: list[str]  # digests of their texts, to notice an audit on training data
    actor_counts: dict[str, int]
    builds_on: str | None = None  # the bundled detector from which its heads started
    categories: CategoryConfig | None = None

    @property
    def coder(self) -> str:
        return f"evenhand-{self.recipe.method}-{self.weights_fingerprint[:8]}"

    def info(self) -> CoderInfo:
        settings = self.recipe.model_dump(mode="json", include={"method", "encoder", "tagger"})
        learned = self.categories
        return CoderInfo(
            name=self.coder,
            settings=settings | {"threshold": self.threshold},
            manifest={"model": hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]},
            languages=(self.recipe.language,),
            tagger=self.recipe.tagger,
            threshold=self.threshold,
            categories={c: learned.parents.get(c, c) for c in learned.codes} if learned else {},
            actor_counts=self.actor_counts,
            training_articles=frozenset(self.training_articles),
            inherited_articles=frozenset(
                read_config(BUNDLED).training_articles if self.builds_on else ()
            ),
        )


def read_config(folder: Path) -> ModelConfig:
    record = folder / "model.json"
    if not record.is_file():
        raise EvenhandError(
            f"{folder} is not a detector: it has no model.json. Give --model the folder that "
            "`evenhand claims train` wrote, or leave it out for the bundled German one."
        )
    try:
        fields = json.loads(record.read_text(encoding="utf-8"))
        if fields["format_version"] != FORMAT_VERSION:
            raise EvenhandError(
                f"{record} has format_version {fields['format_version']!r}, and this release "
                f"reads {FORMAT_VERSION}. Upgrade Evenhand."
            )
        return ModelConfig.model_validate(fields)
    except ValidationError as error:
        raise EvenhandError(
            f"{record}: {describe_invalid(error)}. Undo the change, or upgrade Evenhand if a newer "
            "release wrote it."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise EvenhandError(f"{record} is damaged. Copy the model again, or retrain it.") from None
