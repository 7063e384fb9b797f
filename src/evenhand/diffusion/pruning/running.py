"""`prune` and `balance`: check what the user gave, then do the work."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from evenhand.diffusion import models, processes
from evenhand.diffusion.datasets import read_examples
from evenhand.diffusion.evaluation import pruning_report
from evenhand.diffusion.evaluation.auditing import home_of
from evenhand.diffusion.evaluation.auditor import own_device
from evenhand.diffusion.evaluation.jobs import Source, load_aside, manifest
from evenhand.diffusion.faces import load_labeller
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profile import Profile
from evenhand.diffusion.profiles import find_profile
from evenhand.diffusion.pruning.applying import apply_plan, read_plan_and_repair
from evenhand.diffusion.pruning.balancing import draw_balanced, write_metadata
from evenhand.diffusion.pruning.budgets import Amount, read_wish
from evenhand.diffusion.pruning.guarded import prune_guarded
from evenhand.diffusion.pruning.job import Job
from evenhand.diffusion.pruning.lora import Lora
from evenhand.diffusion.pruning.outcome import Outcome
from evenhand.diffusion.pruning.recipe import Recipe, make_recipe
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_folder, replacing_folder

log = logging.getLogger(__name__)

Place = str | PathLike[str]


def prune(
    model: Source,
    data: Place | Sequence[Place] | None = None,
    *,
    remove: Amount | None = None,
    save_flops: Amount | None = None,
    speedup: Amount | None = None,
    out: Place | None = None,
    **settings: Any,
) -> Pipeline:
    """A pipeline with fewer blocks. The one that is given stays as it was.

    `data` is a folder of images, or several; without it, the model draws a balanced set itself.
    `settings` are the command's other flags, such as `method="fairprune"` or `steps=20`. With
    `out`, the exports and the report are written there, and an interrupted run resumes.
    """
    settings |= {"remove": remove, "save_flops": save_flops, "speedup": speedup}
    return run_pruning(model, data, out=out, **settings).pipe


def run_pruning(
    model: Source,
    data: Place | Sequence[Place] | None,
    *,
    out: Place | None = None,
    plan: Place | None = None,
    single_file: bool = False,
    device: str | torch.device | None = None,
    force: bool = False,
    **settings: Any,
) -> Outcome:
    budget = [settings.pop(key, None) for key in ("remove", "save_flops", "speedup")]
    if plan is not None and (data or any(each is not None for each in budget)):
        raise EvenhandError("A plan says which blocks go. Give it no budget and no --data.")
    wish = read_wish(*budget) if plan is None else None
    folder = _destination(out, force, model)
    recipe, profile = _read_settings(model, settings)
    stored = read_plan_and_repair(Path(plan)) if plan is not None else None
    given = (
        read_examples([data] if isinstance(data, str | PathLike) else data, profile)
        if data
        else None
    )
    base = _load(model, profile, device)
    if folder:
        models.check_exportable(base, single_file)

    with processes.shared_work(folder, _manifest(base, profile, recipe), force) as work:
        if stored:
            outcome = _unaudited(apply_plan(base, *stored), base, profile, stored[1])
        else:
            assert wish is not None
            job = Job(base, _name(model), profile, recipe, wish, given, work)
            outcome = prune_guarded(job) if recipe.method == "guarded" else _fairprune(job)
        outcome.unreadable = given.unreadable if given else ()
        if folder and processes.is_main():
            outcome.save(folder, single_file)
    if outcome.guard in ("failed", "inconclusive"):
        log.warning("The guard did not pass this model. It is marked as %s.", outcome.guard)
    return outcome


def _fairprune(job: Job) -> Outcome:
    gates = job.fit()
    plan = job.plan(gates, job.budget.choose(gates.least_useful_first()))
    return _unaudited(apply_plan(job.base, plan), job.base, job.profile)


def _unaudited(
    pipe: Pipeline, base: Pipeline, profile: Profile, lora: Lora | None = None
) -> Outcome:
    return Outcome(pipe, lora, lambda: pruning_report(pipe, base, profile))


def balance(
    model: str, out: Path, *, device: str | None = None, force: bool = False, **settings: Any
) -> dict[str, int]:
    """How many images each cell got."""
    _destination(out, force, model)
    recipe, profile = _read_settings(model, settings)
    labeller = load_labeller(profile, own_device(device))
    pipe = _load(model, profile, device)
    identity = _manifest(pipe, profile, recipe) | {
        "images_per_cell": recipe.images_per_cell,
        **profile.model_dump(include={"named_prompt", "classifier"}),
    }
    with processes.shared_work(out, identity, force) as work:
        examples = draw_balanced(
            pipe, profile, labeller, recipe.images_per_cell, recipe.seed, work / "balanced"
        )
        processes.wait()
        if processes.is_main():
            with replacing_folder(out) as staged:
                write_metadata(examples, profile, staged)
                for each in examples:
                    each.path.rename(staged / each.path.name)
    return {" ".join(cell): sum(e.cell == cell for e in examples) for cell in profile.cells}


def _destination(out: Place | None, force: bool, model: Source) -> Path | None:
    if out is None:
        return None
    check_output_folder(folder := Path(out), force)
    if (home := home_of(model)) and home.resolve().is_relative_to(folder.resolve()):
        raise EvenhandError(f"{folder} holds the model itself. Give --out another name.")
    return folder


def _read_settings(model: Source, settings: dict[str, Any]) -> tuple[Recipe, Profile]:
    others = {key: value for key, value in settings.items() if key not in Recipe.model_fields}
    return make_recipe(settings), find_profile(
        home_of(model), others.pop("profile", None), **others
    )


def _load(model: Source, profile: Profile, device: str | torch.device | None) -> Pipeline:
    place = own_device(device)
    return models.load(load_aside(model, profile, place), device=place)


def _manifest(base: Pipeline, profile: Profile, recipe: Recipe) -> dict[str, object]:
    """Without the precision, so that a run that met a NaN can go on in float32."""
    drawn = manifest(profile, recipe.seed, {"model": base})
    return drawn | {"dtype": None, "attributes": profile.attributes}


def _name(model: Source) -> str:
    """A hub name as it is; of a path only the end, since plans are passed on."""
    name = str(model if isinstance(model, str | PathLike) else model.name_or_path or "unknown")
    return Path(name).resolve().name if Path(name).exists() else name
