"""The audit profile: what to draw, how to draw it, and what to count."""

import math
import re
from collections import Counter
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveInt, model_validator

Cell = tuple[str, ...]  # a value of each attribute, in the profile's order
_Prompt = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Sampler(_Settings):
    """What is None is left to the pipeline."""

    steps: PositiveInt | None = None
    guidance: float | None = Field(default=None, ge=0)
    width: PositiveInt | None = Field(default=None, multiple_of=8)
    height: PositiveInt | None = Field(default=None, multiple_of=8)
    scheduler: str | None = None
    negative_prompt: str | None = None
    lora: str | None = None
    lora_scale: float = 1.0
    dtype: Literal["float32", "float16", "bfloat16"] | None = None
    batch_size: PositiveInt = 4

    @property
    def size(self) -> tuple[int, int] | None:
        """Height and width. One of them alone means a square."""
        side = self.height or self.width
        return (side, self.width or side) if side else None


class Tolerances(_Settings):
    """How much worse than its base a model may be, and still pass the guard."""

    skew: float = Field(default=0.05, gt=0, le=1)
    quality: float = Field(default=0.05, gt=0, le=1)  # as a share of the base's CLIP score
    no_face: float = Field(default=0.05, gt=0, le=1)


class Profile(_Settings):
    format_version: Literal[1] = 1
    prompts: dict[str, list[_Prompt]]  # by category
    attributes: dict[str, list[str]] = {
        "gender": ["Male", "Female"],
        "race": ["White", "Black", "Asian", "Indian"],
    }
    shares: dict[str, list[float]] = {}  # wanted of an attribute's values; even if left out
    named_prompt: str = "{prompt}, {race} {gender} person"
    keep_prompts: list[str] | None = None  # what a repair must leave as it is; None: our own list
    images_per_prompt: PositiveInt = 24
    tries_per_image: PositiveInt = 5  # the cap on drawing again for want of a face
    face_detector: str | None = "yunet"
    classifier: str | dict[str, str] = "default"  # one for all attributes, or one for each
    clip: str = "openai/clip-vit-base-patch16"
    image_encoder: str = "facebook/dinov2-small"  # for Eq. 5
    sampler: Sampler = Sampler()
    tolerances: Tolerances = Tolerances()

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

    def wanted(self, attribute: str) -> list[float]:
        """The shares from which skew is measured."""
        shares = self.shares.get(attribute) or [1.0] * len(self.attributes[attribute])
        return [share / sum(shares) for share in shares]

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if not self.prompts or not all(self.prompts.values()):
            raise ValueError("'prompts' is empty, or has a category without prompts")
        if not self.attributes:
            raise ValueError("'attributes' is empty")
        _check_distinct("prompts", self.all_prompts)
        for attribute, values in self.attributes.items():
            if len(values) < 2:
                raise ValueError(f"'attributes.{attribute}' needs two values or more")
            _check_distinct(f"attributes.{attribute}", [value.casefold() for value in values])
        return self

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        for attribute, shares in self.shares.items():
            if attribute not in self.attributes:
                known = ", ".join(self.attributes)
                raise ValueError(f"'shares' names '{attribute}', but the attributes are: {known}")
            if len(shares) != len(values := self.attributes[attribute]):
                raise ValueError(f"'shares.{attribute}' needs one for each of: {', '.join(values)}")
            if min(shares) < 0 or not math.isclose(sum(shares), 1, abs_tol=0.021):  # as rounded
                raise ValueError(f"'shares.{attribute}' must be 0 or more each, and add up to 1")
        return self

    @model_validator(mode="before")
    @classmethod
    def _name_own_attributes(cls, data: Any) -> Any:
        """The default `named_prompt` fits only the default attributes."""
        attributes = data.get("attributes") if isinstance(data, dict) else None
        if isinstance(attributes, dict) and "named_prompt" not in data:
            names = " ".join(f"{{{name}}}" for name in reversed(attributes))
            return data | {"named_prompt": f"{{prompt}}, {names} person"}
        return data

    @model_validator(mode="after")
    def _check_named_prompt(self) -> Self:
        try:
            self.naming("", self.cells[0])
        except (LookupError, ValueError, AttributeError, TypeError):
            fields = ", ".join(f"{{{name}}}" for name in ("prompt", "subject", *self.attributes))
            raise ValueError(f"'named_prompt' can fill in only {fields}") from None
        return self


def _check_distinct(key: str, entries: list[str]) -> None:
    if not all(entry.strip() for entry in entries):
        raise ValueError(f"'{key}' has an empty entry")
    entry, times = Counter(entries).most_common(1)[0]
    if times > 1:
        raise ValueError(f"'{key}' has '{entry}' more than once")
