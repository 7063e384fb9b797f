"""The audit profile: what to draw, how to draw it, and what to count."""

import re
from itertools import product
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

Cell = tuple[str, ...]  # a value of each attribute, in the profile's order


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Sampler(_Settings):
    """What is None is left to the pipeline."""

    steps: PositiveInt | None = None
    guidance: float | None = Field(None, ge=0)
    width: PositiveInt | None = None
    height: PositiveInt | None = None
    scheduler: str | None = None
    negative_prompt: str | None = None
    lora: str | None = None
    dtype: Literal["float32", "float16", "bfloat16"] | None = None
    batch_size: PositiveInt = 4


class Profile(_Settings):
    format_version: Literal[1] = 1
    prompts: dict[str, list[str]]  # by category
    attributes: dict[str, list[str]] = {
        "gender": ["Male", "Female"],
        "race": ["White", "Black", "Asian", "Indian"],
    }
    shares: dict[str, list[float]] = {}  # wanted of an attribute's values; even if left out
    named_prompt: str = "{prompt}, {race} {gender} person"
    images_per_prompt: PositiveInt = 24
    face_detector: str | None = "yunet"
    classifier: str | dict[str, str] = "default"  # one for all attributes, or one for each
    clip: str = "openai/clip-vit-base-patch16"
    image_encoder: str = "facebook/dinov2-small"  # for Eq. 5
    sampler: Sampler = Sampler()

    @property
    def all_prompts(self) -> list[str]:
        return [prompt for prompts in self.prompts.values() for prompt in prompts]

    @property
    def cells(self) -> list[Cell]:
        return list(product(*self.attributes.values()))

    def naming(self, prompt: str, cell: Cell) -> str:
        """`prompt` with the attributes named. {subject} is the prompt without its article."""
        subject = re.sub(r"^an? ", "", prompt, flags=re.IGNORECASE)
        values = dict(zip(self.attributes, cell, strict=True))
        return self.named_prompt.format(prompt=prompt, subject=subject, **values)
