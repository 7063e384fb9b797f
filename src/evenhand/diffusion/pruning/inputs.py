"""What `prune` and `balance` are given, read and checked before any work starts."""

from os import PathLike
from pathlib import Path
from typing import Any

import torch

from evenhand.diffusion import models, processes
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles.finding import find_profile
from evenhand.diffusion.profiles.profile import Profile
from evenhand.diffusion.pruning.recipe import Recipe, make_recipe
from evenhand.diffusion.sources import Source, home_of, load_aside, manifest
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_folder

Place = str | PathLike[str]


def checked_destination(out: Place | None, force: bool, model: Source) -> Path | None:
    if out is None:
        return None
    check_output_folder(folder := Path(out), force)
    if (home := home_of(model)) and home.resolve().is_relative_to(folder.resolve()):
        raise EvenhandError(f"{folder} holds the model itself. Give --out another name.")
    return folder


def read_settings(model: Source, settings: dict[str, Any]) -> tuple[Recipe, Profile]:
    others = {key: value for key, value in settings.items() if key not in Recipe.model_fields}
    profile = find_profile(home_of(model), others.pop("profile", None), **others)
    return make_recipe(settings), profile


def load_base(model: Source, profile: Profile, device: str | torch.device | None) -> Pipeline:
    place = processes.own_device(device)
    return models.load(load_aside(model, profile, place), device=place)


def identity_of(base: Pipeline, profile: Profile, recipe: Recipe) -> dict[str, object]:
    """Without the precision, so that a run that met a NaN can go on in float32."""
    drawn = manifest(profile, recipe.seed, {"model": base})
    return drawn | {"dtype": None, "attributes": profile.attributes}


def name_of(model: Source) -> str:
    """A hub name as it is; of a path only the end, since plans are passed on."""
    name = str(model if isinstance(model, str | PathLike) else model.name_or_path or "unknown")
    return Path(name).resolve().name if Path(name).exists() else name
