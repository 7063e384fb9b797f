"""Which profile applies: a file's, a model's own or the default, and then the user's flags."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evenhand.diffusion.profiles.overrides import overridden
from evenhand.diffusion.profiles.profile import Profile
from evenhand.diffusion.profiles.prompts import NO_CATEGORY, OWN_PROMPTS, read_prompts
from evenhand.errors import EvenhandError, describe_invalid
from evenhand.tables.decoding import open_text

PROFILE_FILE = "profile.json"
_MAY_BE_PATHS = {"face_detector", "classifier", "clip", "image_encoder", "lora"}


def find_profile(
    model_folder: Path | None, given: str | PathLike[str] | Profile | None = None, **overrides: Any
) -> Profile:
    """`overrides` are named like the flags; those that are None change nothing."""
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
    if isinstance(version := settings.get("format_version"), int) and version > 1:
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
    """What is no file or folder may be a name on the hub."""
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
