"""Runs `prune`, `repair` and `balance` from start to end, checking their input before any work."""

import logging
from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from evenhand.diffusion import distributed, models, sources
from evenhand.diffusion.dataset import read_examples
from evenhand.diffusion.evaluation.pruning_report import pruning_report
from evenhand.diffusion.evaluation.reruns import Rerun, check_output
from evenhand.diffusion.faces.labeller import load_labeller
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.profiles import Profile, find_profile
from evenhand.diffusion.pruning import forecast
from evenhand.diffusion.pruning.balanced_set import generate_balanced, write_set
from evenhand.diffusion.pruning.budgets import BudgetValue, parse_budget
from evenhand.diffusion.pruning.config import PruningConfig, make_config
from evenhand.diffusion.pruning.guarded import prune_guarded, repair_guarded
from evenhand.diffusion.pruning.job import Job, PruningJob
from evenhand.diffusion.pruning.result import (
    PruningResult,
    RepairResult,
    apply_plan,
    read_plan_and_repair,
)
from evenhand.diffusion.sources import ModelSource
from evenhand.errors import EvenhandError
from evenhand.runs import replacing_folder

log = logging.getLogger(__name__)

StrPath = str | PathLike[str]
_TRAINED_WITH = {"shares", "named_prompt", "keep_prompts", "classifier", "image_encoder"}
_BUDGETS = "remove", "save_flops", "speedup", "image_speedup"


def prune(
    model: ModelSource,
    data: StrPath | Sequence[StrPath] | None = None,
    *,
    remove: BudgetValue | None = None,
    save_flops: BudgetValue | None = None,
    speedup: BudgetValue | None = None,
    image_speedup: BudgetValue | None = None,
    method: str | None = None,
    profile: StrPath | None = None,
    out: StrPath | None = None,
    seed: int = 0,
    device: str | torch.device | None = None,
    force: bool = False,
    **settings: Any,
) -> Pipeline:
    """Return a smaller or faster pipeline, made to one of four budgets or by a saved plan.

    Args:
        model: A diffusers pipeline, which stays as it was, or anything else that `load` takes.
        data: One or more folders of images for the gates. By default the model generates them.
        remove: A budget in attention blocks: a number, as in 3, or a share, as in "5%".
        save_flops: A budget as a share of the denoiser's FLOPs, as in "15%".
        speedup: A budget as the factor by which a step is to be faster here, as in 1.25.
        image_speedup: A budget as the factor by which whole images are to be faster here, as in
            2. It is met by reusing work across steps, and by removing blocks.
        method: "guarded", the default, also repairs and audits. "fairprune" only removes.
        profile: A profile's JSON file. The default is the model's, or else Evenhand's own.
        out: A folder for the exports, plan and report. With it, an interrupted run resumes.
        seed: The seed of all images and training steps.
        device: "cuda", "mps" or "cpu". The default is the best there is.
        force: Whether to write to an `out` that is not empty, and discard a different
            unfinished run.
        **settings: The other flags of `evenhand diffusion prune`: all settings of `audit`;
            `plan`, a plan.json to apply in place of a budget; `single_file`, to write
            model.safetensors too; `only`, a list of the copies to write, of "model", "compatible"
            and "single-file"; `images_per_cell` and `train_batch_size`. For the gates:
            `gate_steps`, `gate_learning_rate`, `gate_start`, `sparsity_weight`, `count_weight`,
            `denoising_weight`, `semantic_weight`, `penalty_ramp` and `image_encoder`. For the
            repair: `repair_steps`, `repair_learning_rate` and `repair_rank`.
    """
    settings |= {"remove": remove, "save_flops": save_flops, "speedup": speedup}
    settings |= {"image_speedup": image_speedup, "method": method, "profile": profile, "seed": seed}
    return run_pruning(model, data, out=out, device=device, force=force, **settings).pipe


def run_pruning(
    model: ModelSource,
    data: StrPath | Sequence[StrPath] | None,
    *,
    out: StrPath | None = None,
    plan: StrPath | None = None,
    single_file: bool = False,
    only: str | Sequence[str] | None = None,
    device: str | torch.device | None = None,
    force: bool = False,
    **settings: Any,
) -> PruningResult:
    """Do what `prune` does, and return the report and the guard's outcome with the pipeline."""
    budget = [settings.pop(key, None) for key in _BUDGETS]
    copies = models.chosen_copies(only, single_file)
    if plan is not None and (data or any(each is not None for each in budget)):
        raise EvenhandError("A plan says which blocks go. Give it no budget and no --data.")
    spec = parse_budget(*budget) if plan is None else None
    name, model = sources.name_of(model), sources.located(model)
    folder = checked_destination(out, force, model)
    config, profile = read_settings(model, settings)
    stored = read_plan_and_repair(Path(plan)) if plan is not None else None
    folders = [data] if isinstance(data, str | PathLike) else data
    given, unreadable = read_examples(folders, profile) if folders else (None, [])
    base = sources.load_for_run(model, profile, distributed.own_device(device))
    if folder:
        models.check_exportable(base, copies)

    identity = identity_of(base, profile, config)
    digest = given and sources.digest_of(each.path for each in given)
    pruned_by = identity | {"budget": spec, "data": digest}
    rerun = _find_rerun(folder, pruned_by, base, profile, config, force)

    with distributed.shared_work(folder, identity, force or bool(rerun.earlier)) as work:
        if stored:
            # Its verdict was on the weights that it was made for, and these may be others.
            own = stored[0].model_copy(update={"base": name, "guard": None})
            pipe = apply_plan(base, own, stored[1])
            report = partial(pruning_report, pipe, base, profile, gates=False)
            result = PruningResult(pipe, stored[1], report)
        else:
            assert spec is not None
            job = PruningJob(base, name, profile, config, work, spec, given)
            if not rerun.earlier:
                forecast.begin(job)
            result = prune_guarded(job, rerun) if config.method == "guarded" else _fairprune(job)
        result.unreadable = unreadable
        if folder and distributed.is_main():
            rerun.forget()
            result.save(folder, copies, export_first=stored is not None)
            if result.guard:
                rerun.record(result.guard, job.auditor.budget)
    if result.guard in ("failed", "inconclusive"):
        log.warning("The guard did not pass this model. It is marked as %s.", result.guard)
    return result


def _find_rerun(
    out: Path | None,
    identity: dict[str, object],
    base: Pipeline,
    profile: Profile,
    config: PruningConfig,
    force: bool,
) -> Rerun:
    """Return any undecided run. Its model is kept, so all that trained it must be the same."""
    trained_by = config.model_dump() | profile.model_dump(include=_TRAINED_WITH)
    return Rerun.find(out, identity | trained_by | {"dtype": models.denoiser(base).dtype}, force)


def _fairprune(job: PruningJob) -> PruningResult:
    gates = job.fit()
    plan = job.plan(gates, next(job.choices(gates)))
    pipe = apply_plan(job.base, plan)
    return PruningResult(pipe, None, partial(pruning_report, pipe, job.base, job.profile))


def run_repair(
    model: str, out: Path, *, device: str | None = None, force: bool = False, **settings: Any
) -> RepairResult:
    """Repair a model without pruning it, audit it, and write the LoRA with the report."""
    name, source = sources.name_of(model), sources.located(model)
    checked_destination(out, force, source)
    config, profile = read_settings(source, settings | {"method": "guarded"})  # over any preset
    base = sources.load_for_run(source, profile, distributed.own_device(device))
    identity = identity_of(base, profile, config)
    rerun = _find_rerun(out, identity, base, profile, config, force)
    with distributed.shared_work(out, identity, force or bool(rerun.earlier)) as work:
        job = Job(base, name, profile, config, work)
        if not rerun.earlier:
            forecast.begin(job)
        result = repair_guarded(job, rerun)
        if distributed.is_main():
            rerun.forget()
            result.save(out)
            rerun.record(result.guard, job.auditor.budget)
    if result.guard != "passed":
        log.warning("The guard did not pass this LoRA: it is %s.", result.guard)
    return result


def balance(
    model: str, out: Path, *, device: str | None = None, force: bool = False, **settings: Any
) -> dict[str, int]:
    """Write a balanced set, and return how many images each cell got."""
    source = sources.located(model)
    checked_destination(out, force, source)
    config, profile = read_settings(source, settings)
    labeller = load_labeller(profile, place := distributed.own_device(device))
    pipe = sources.load_for_run(source, profile, place)
    identity = identity_of(pipe, profile, config) | {
        "images_per_cell": config.images_per_cell,
        **profile.model_dump(include={"named_prompt", "classifier"}),
    }
    with distributed.shared_work(out, identity, force) as work:
        examples = generate_balanced(
            pipe, profile, labeller, config.images_per_cell, config.seed, work / "balanced"
        )
        distributed.wait()
        if distributed.is_main():
            with replacing_folder(out) as staged:
                write_set(examples, profile, staged)
    return {" ".join(cell): sum(e.cell == cell for e in examples) for cell in profile.cells}


def checked_destination(out: StrPath | None, force: bool, model: ModelSource) -> Path | None:
    if out is None:
        return None
    check_output(folder := Path(out), force)
    if (home := sources.home_of(model)) and home.resolve().is_relative_to(folder.resolve()):
        raise EvenhandError(f"{folder} holds the model itself. Give --out another name.")
    return folder


def read_settings(model: ModelSource, settings: dict[str, Any]) -> tuple[PruningConfig, Profile]:
    others = {k: v for k, v in settings.items() if k not in PruningConfig.model_fields}
    profile = find_profile(sources.home_of(model), others.pop("profile", None), **others)
    return make_config(settings), profile


def identity_of(base: Pipeline, profile: Profile, config: PruningConfig) -> dict[str, object]:
    """Return the run's manifest, without the dtype, so that after a NaN float32 can go on."""
    drawn = sources.manifest(profile, config.seed, {"model": base})
    return drawn | {"dtype": None, "attributes": profile.attributes}
