"""The audit profile says what to generate, with which settings, and what to count.

It comes from a file, from the model's folder or from the defaults, and the user's flags go over it.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError, model_validator

from evenhand import bundled
from evenhand.diffusion.prompts import NO_CATEGORY, OWN_PROMPTS, read_prompts
from evenhand.errors import EvenhandError, describe_invalid
from evenhand.numerals import read_number
from evenhand.tables.decoding import open_text

AttributeCell = tuple[str, ...]  # a value of each attribute, in the profile's order
_Prompt = Annotated[str, pydantic.AfterValidator(lambda text: " ".join(text.split()))]

PROFILE_FILE = "profile.json"
_OF_A_SIDE = ("steps", "guidance", "scheduler", "lora", "lora_scale")
_MAY_BE_PATHS = {"face_detector", "classifier", "clip", "image_encoder", "lora"}


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Sampler(_Settings):
    """Holds the settings that images are generated with. What is None is left to the pipeline."""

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
        """Return height and width. One of them alone means a square."""
        side = self.height or self.width
        return (side, self.width or side) if side else None


class Tolerances(_Settings):
    """Says how much worse than its base a model may be, and still pass the guard."""

    skew: float = Field(default=0.05, gt=0, le=1)
    quality: float = Field(default=0.05, gt=0, le=1)  # as a share of the base's CLIP score
    no_face: float = Field(default=0.05, gt=0, le=1)


class Profile(_Settings):
    format_version: Literal[2] = 2
    prompts: dict[str, list[_Prompt]]  # by category
    attributes: dict[str, list[str]] = {
        "gender": ["Male", "Female"],
        "race": ["White", "Black", "Asian", "Indian"],
    }
    shares: dict[str, list[float]] = {}  # wanted of an attribute's values; even if left out
    named_prompt: str = "{prompt}, {race} {gender} person"
    keep_prompts: list[str] | None = None  # what a repair must leave as it is; None: our own list
    images_per_prompt: PositiveInt = 24
    guard_budget: PositiveInt = 4  # times `images_per_prompt`, for a guard that can't yet decide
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
    def other_prompts(self) -> list[str]:
        """Return the prompts that a repair must leave as they are."""
        if self.keep_prompts is None:
            return (bundled.FOLDER / "keep-prompts.txt").read_text(encoding="utf-8").splitlines()
        return self.keep_prompts

    @property
    def cells(self) -> list[AttributeCell]:
        return list(product(*self.attributes.values()))

    def naming(self, prompt: str, cell: AttributeCell) -> str:
        """Return `prompt` with the attributes named. {subject} is it without its article."""
        subject = re.sub(r"^an? ", "", prompt, flags=re.IGNORECASE)
        values = dict(zip(self.attributes, cell, strict=True))
        return self.named_prompt.format(prompt=prompt, subject=subject, **values)

    def wanted(self, attribute: str) -> list[float]:
        """Return the shares from which skew is measured."""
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
        """Give other attributes than the default ones a `named_prompt` that fits."""
        attributes = data.get("attributes") if isinstance(data, dict) else None
        if isinstance(attributes, dict) and "named_prompt" not in data:
            names = " ".join(f"{{{name}}}" for name in reversed(attributes))
            return data | {"named_prompt": f"{{prompt}}, {names} person"}
        return data

    @model_validator(mode="before")
    @classmethod
    def _keep_to_a_stated_size(cls, data: Any) -> Any:
        """Let a stated `images_per_prompt` be the limit, as it was in version 1."""
        if not isinstance(data, dict):
            return data
        upgrade = {"format_version": 2} if data.get("format_version") == 1 else {}
        return ({"guard_budget": 1} if "images_per_prompt" in data else {}) | data | upgrade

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


def find_profile(
    model_folder: Path | None, given: str | PathLike[str] | Profile | None = None, **overrides: Any
) -> Profile:
    """Return the profile that applies, with `overrides`, named like the flags, unless None."""
    if isinstance(given, Profile):
        profile = given
    elif given is not None:
        profile = read_profile(Path(given))
    elif model_folder and (model_folder / PROFILE_FILE).is_file():
        profile = read_profile(model_folder / PROFILE_FILE)
    else:
        profile = Profile(prompts=read_prompts(OWN_PROMPTS))
    return overridden(profile, {k: value for k, value in overrides.items() if value is not None})


def read_profile(path: Path) -> Profile:
    settings = _read_object(path)
    if isinstance(version := settings.get("format_version"), int) and version > 2:
        raise EvenhandError(f"{path} has format version {version}. Upgrade Evenhand to read it.")
    prompts = settings.get("prompts")
    if prompts is None or isinstance(prompts, str):
        settings["prompts"] = read_prompts(path.parent / prompts if prompts else OWN_PROMPTS)
    elif isinstance(prompts, list):
        settings["prompts"] = {NO_CATEGORY: prompts}
    for section in (settings, settings.get("sampler")):
        if isinstance(section, dict):
            for key in _MAY_BE_PATHS & section.keys():
                section[key] = _resolved(section[key], path.parent)
    try:
        return Profile.model_validate(settings)
    except ValidationError as error:
        raise EvenhandError(f"{path}: {describe_invalid(error)}. Correct the profile.") from None


def _resolved(name: object, folder: Path) -> object:
    """Return the name as a full path if it is one. Otherwise it may be a name on the hub."""
    if isinstance(name, dict):
        return {key: _resolved(each, folder) for key, each in name.items()}
    is_path = isinstance(name, str) and name and (folder / name).exists()
    return str((folder / str(name)).resolve()) if is_path else name


def _read_object(path: Path) -> dict[str, Any]:
    try:
        with open_text(path) as file:
            settings = json.load(file)
    except OSError as error:
        raise EvenhandError(f"The profile {path} can't be opened: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise EvenhandError(
            f"{path}, line {error.lineno}: this is not JSON ({error.msg}). Correct the profile."
        ) from None
    except RecursionError:
        settings = None
    if not isinstance(settings, dict):
        raise EvenhandError(f"{path} is no profile: it should hold one JSON object of settings.")
    return settings


def overridden(profile: Profile, overrides: Mapping[str, Any]) -> Profile:
    """Return the profile changed by settings as users type them, such as 768x512 or 5%."""
    settings = profile.model_dump()
    if overrides.keys() & {"preset", "images_per_prompt"}:
        settings["guard_budget"] = 1
    if "preset" in overrides:
        _apply_preset(settings, overrides["preset"])
    for key, value in overrides.items():
        if key in Sampler.model_fields:
            settings["sampler"][key] = str(value) if isinstance(value, Path) else value
        elif key == "size":
            settings["sampler"] |= _size(value)
        elif key.removesuffix("_tolerance") in Tolerances.model_fields:
            flag = "--" + key.replace("_", "-")
            settings["tolerances"][key.removesuffix("_tolerance")] = _share(value, flag)
        elif key == "prompts":
            settings[key] = _prompts(value)
        elif key == "shares":
            settings[key] |= _shares(value, settings["attributes"])
        elif key == "face_detector" and str(value).lower() == "none":
            settings[key] = None
        elif key != "preset":
            settings[key] = str(value) if isinstance(value, Path) else value
    try:
        return Profile.model_validate(settings)
    except ValidationError as error:
        raise EvenhandError(f"In the settings given, {describe_invalid(error)}.") from None


def split_by_side(settings: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Return the settings of both sides, and each side's own, which are named like base_steps."""
    shared = dict(settings)
    own = {
        side: {
            key: value
            for key in _OF_A_SIDE
            if (value := shared.pop(f"{side}_{key}", None)) is not None
        }
        for side in ("base", "model")
    }
    return shared, own


def _apply_preset(settings: dict[str, Any], name: str) -> None:
    if name != "paper":
        raise EvenhandError(f"There is no preset '{name}'. The only one is: paper.")
    settings["sampler"]["steps"], settings["images_per_prompt"] = 50, 5
    if settings["face_detector"] is None:  # its images aren't photos, so the rest can't apply
        return
    settings["face_detector"] = "haar"
    if settings["attributes"] != Profile.model_fields["attributes"].default:
        for key in ("attributes", "shares", "named_prompt", "classifier"):
            settings[key] = Profile.model_fields[key].get_default()


def _size(size: object) -> dict[str, int]:
    if not (match := re.fullmatch(r"\s*(\d+)(?:\s*[xX×]\s*(\d+))?\s*", str(size))):
        raise EvenhandError(f"--size takes pixels, as in 512 or 768x512, not '{size}'.")
    return {"width": int(match[1]), "height": int(match[2] or match[1])}


def _share(value: object, flag: str) -> float:
    if math.isnan(share := read_number(value)):
        raise EvenhandError(f"{flag} takes shares such as 5% or 0.05, not '{value}'.")
    return share


def _prompts(given: Any) -> Any:
    if isinstance(given, str | Path):
        return read_prompts(Path(given))
    return given if isinstance(given, Mapping) else {NO_CATEGORY: list(given)}


def _shares(
    given: str | Sequence[str] | Mapping[str, Any], attributes: Mapping[str, list[str]]
) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    shares = {}
    for text in [given] if isinstance(given, str) else given:
        attribute, _, rest = (part.strip() for part in text.partition("="))
        if attribute not in attributes:
            raise EvenhandError(
                f"--shares takes ATTRIBUTE=VALUE:SHARE,... but '{attribute}' is none of the "
                f"attributes: {', '.join(attributes)}."
            )
        values, parts = attributes[attribute], [part.rpartition(":") for part in rest.split(",")]
        if any(name for name, _, _ in parts):  # otherwise they are in the profile's order
            named = {part[0].strip().casefold(): part for part in parts}
            if len(named) < len(parts) or named.keys() != {each.casefold() for each in values}:
                raise EvenhandError(
                    f"--shares {text}: name each of these once: {', '.join(values)}."
                )
            parts = [named[value.casefold()] for value in values]
        shares[attribute] = [_share(share, "--shares") for _, _, share in parts]
    return shares
