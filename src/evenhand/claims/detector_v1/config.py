"""A detector's model.json: all that is known of it without loading torch."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from evenhand import bundled
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.coder import CoderInfo
from evenhand.claims.model_folder import CategoryConfig, read_config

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


def exit_part(layer: int) -> str:
    """Return how the names of an exit's weights begin."""
    return f"exits.{layer}."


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
        return CoderInfo(
            name=self.coder,
            settings=settings | {"threshold": self.threshold},
            manifest={"model": hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]},
            languages=(self.recipe.language,),
            tagger=self.recipe.tagger,
            threshold=self.threshold,
            categories=self.categories.majors() if self.categories else {},
            actor_counts=self.actor_counts,
            training_articles=frozenset(self.training_articles),
            inherited_articles=frozenset(
                read_config(BUNDLED, {FORMAT_VERSION: ModelConfig}).training_articles
                if self.builds_on
                else ()
            ),
        )
