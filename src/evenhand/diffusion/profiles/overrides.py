"""Change a profile by settings as users type them: 768x512, 5%, gender=Male:40%,Female:60%."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evenhand.diffusion.profiles.profile import Profile, Sampler, Tolerances
from evenhand.diffusion.profiles.prompts import NO_CATEGORY, read_prompts
from evenhand.errors import EvenhandError, describe_invalid
from evenhand.numerals import read_number


def overridden(profile: Profile, overrides: Mapping[str, Any]) -> Profile:
    settings = profile.model_dump()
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
