"""A detector's model.json: all that is known of it without loading torch."""

import hashlib
import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evenhand import bundled
from evenhand.claims.model.blending import Blend
from evenhand.claims.model.recipe import Recipe
from evenhand.errors import EvenhandError, describe_invalid

FORMAT_VERSION = 1
BUNDLED = bundled.FOLDER / "detector-de"


class CategoryInfo(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    embedder: str
    codes: list[str]
    parents: dict[str, str]  # a subcategory's major category
    threshold: float


class ModelInfo(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: int = FORMAT_VERSION
    recipe: Recipe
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
    categories: CategoryInfo | None = None

    @property
    def coder(self) -> str:
        return f"evenhand-{self.recipe.method}-{self.weights_fingerprint[:8]}"


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def read_info(folder: Path) -> ModelInfo:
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
        return ModelInfo.model_validate(fields)
    except ValidationError as error:
        raise EvenhandError(
            f"{record}: {describe_invalid(error)}. Undo the change, or upgrade Evenhand if a newer "
            "release wrote it."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise EvenhandError(f"{record} is damaged. Copy the model again, or retrain it.") from None
