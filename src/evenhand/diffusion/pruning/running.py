"""`prune` and `balance`, from start to end."""

import logging
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from evenhand.diffusion import models, processes
from evenhand.diffusion.evaluation import pruning_report
from evenhand.diffusion.faces import load_labeller
from evenhand.diffusion.images.datasets import read_examples
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles.profile import Profile
from evenhand.diffusion.pruning.applying import apply_plan, read_plan_and_repair
from evenhand.diffusion.pruning.balancing import draw_balanced, write_set
from evenhand.diffusion.pruning.budgets import Amount, read_wish
from evenhand.diffusion.pruning.guarded import prune_guarded
from evenhand.diffusion.pruning.inputs import (
    Place,
    checked_destination,
    identity_of,
    load_base,
    name_of,
    read_settings,
)
from evenhand.diffusion.pruning.job import Job
from evenhand.diffusion.pruning.lora import Lora
from evenhand.diffusion.pruning.outcome import Outcome
from evenhand.diffusion.sources import Source, located
from evenhand.errors import EvenhandError
from evenhand.runs import replacing_folder

log = logging.getLogger(__name__)


def prune(
    model: Source,
    data: Place | Sequence[Place] | None = None,
    *,
    remove: Amount | None = None,
    save_flops: Amount | None = None,
    speedup: Amount | None = None,
    method: str | None = None,
    profile: Place | None = None,
    out: Place | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    force: bool = False,
    **settings: Any,
) -> Pipeline:
    """A pipeline with fewer blocks. The one that is given stays as it was.

    `data` is a folder of images, or several; without it, the model draws a balanced set itself.
    `settings` are the command's other flags, such as `single_file=True` or `steps=20`. With
    `out`, the exports and the report are written there, and an interrupted run resumes.
    """
    settings |= {"remove": remove, "save_flops": save_flops, "speedup": speedup}
    settings |= {"method": method, "profile": profile, "seed": seed}
    return run_pruning(model, data, out=out, device=device, force=force, **settings).pipe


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
    name, model = name_of(model), located(model)
    folder = checked_destination(out, force, model)
    recipe, profile = read_settings(model, settings)
    stored = read_plan_and_repair(Path(plan)) if plan is not None else None
    folders = [data] if isinstance(data, str | PathLike) else data
    given = read_examples(folders, profile) if folders else None
    base = load_base(model, profile, device)
    if folder:
        models.check_exportable(base, single_file)

    with processes.shared_work(folder, identity_of(base, profile, recipe), force) as work:
        if stored:
            # Its verdict was on the weights that it was made for, and these may be others.
            own = stored[0].model_copy(update={"base": name, "guard": None})
            outcome = _unaudited(apply_plan(base, own, stored[1]), base, profile, stored[1])
        else:
            assert wish is not None
            job = Job(base, name, profile, recipe, wish, given, work)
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
    source = located(model)
    checked_destination(out, force, source)
    recipe, profile = read_settings(source, settings)
    labeller = load_labeller(profile, processes.own_device(device))
    pipe = load_base(source, profile, device)
    identity = identity_of(pipe, profile, recipe) | {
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
                write_set(examples, profile, staged)
    return {" ".join(cell): sum(e.cell == cell for e in examples) for cell in profile.cells}
