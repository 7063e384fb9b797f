"""Guarded runs repair a model, pruned or not, and audit it on seeds that no training has used."""

import gc
import logging
from dataclasses import dataclass
from functools import partial
from itertools import islice

from evenhand.diffusion import models
from evenhand.diffusion.evaluation.audit_report import audit_report
from evenhand.diffusion.evaluation.image_folders import take_up_images
from evenhand.diffusion.evaluation.regression_check import RegressionCheck
from evenhand.diffusion.evaluation.reruns import Rerun
from evenhand.diffusion.evaluation.samples import Samples
from evenhand.diffusion.models import Pipeline, Plan
from evenhand.diffusion.pruning.job import Job, PruningJob
from evenhand.diffusion.pruning.lora import Lora, merged
from evenhand.diffusion.pruning.result import (
    REPAIR,
    PruningResult,
    RepairResult,
    apply_plan,
    read_ordinary_lora,
    read_plan_and_repair,
    without,
)

log = logging.getLogger(__name__)

_CANDIDATES = 2


@dataclass(frozen=True)
class _Candidate:
    """A candidate holds no pipeline, since merged weights take as much memory as the base's."""

    plan: Plan
    lora: Lora
    samples: Samples
    guard: RegressionCheck

    @property
    def worst_excess(self) -> float:
        checks = self.guard.checks
        return max(each.change / each.tolerance for each in checks if each.change is not None)


def repair_guarded(job: Job, rerun: Rerun) -> RepairResult:
    """Return the repair and its verdict. After an undecided run, that run's is audited on."""
    network = models.denoiser(job.base)
    if rerun.out and rerun.earlier:
        lora, version = read_ordinary_lora(rerun.out, network), "rerun"
    else:
        lora, version = job.repair(network), job.repair_file().name
    pipe = models.with_denoiser(job.base, merged(network, lora))
    models.set_plan(pipe, None)  # a pruned base's own would pass for this run's
    samples, guard = _verdict(job, pipe, version, rerun)
    pipes = {"base": job.base, "model": pipe}
    report = partial(audit_report, pipes, samples, guard, job.auditor.judges)
    return RepairResult(pipe, lora, report, guard.outcome, samples=samples)


def prune_guarded(job: PruningJob, rerun: Rerun) -> PruningResult:
    """Return the model and its verdict. After an undecided run, that run's model is audited on."""
    if rerun.out and rerun.earlier:
        plan, lora = read_plan_and_repair(rerun.out / "plan.json")
        samples, guard = _verdict(job, apply_plan(job.base, plan, lora), "rerun", rerun)
    else:
        best = _best_candidate(job, rerun)
        plan, lora, samples, guard = best.plan, best.lora, best.samples, best.guard
    plan = plan.model_copy(update={"repair": REPAIR, "guard": guard.outcome})
    pipe = apply_plan(job.base, plan, lora)
    pipes = {"base": job.base, "model": pipe}
    report = partial(audit_report, pipes, samples, guard, job.auditor.judges)
    return PruningResult(pipe, lora, report, guard.outcome, samples=samples)


def _best_candidate(job: PruningJob, rerun: Rerun) -> _Candidate:
    """Return the first candidate that doesn't fail, or else the one that fails least.

    Only a clear failure earns a second try, so that hardly adds to the chance of a wrong pass.
    """
    gates, tried = job.fit(), list[_Candidate]()
    for choice in islice(job.choices(gates), _CANDIDATES):
        gc.collect()  # frees the last one's weights before more training
        plan, made_by = job.plan(gates, choice), (choice.removed, choice.cache)
        lora = job.repair(without(job.base, *made_by), *made_by)
        version = job.repair_file(*made_by).name
        samples, guard = _verdict(job, apply_plan(job.base, plan, lora), version, rerun)
        tried.append(_Candidate(plan, lora, samples, guard))
        log.info("Candidate %d. %s", len(tried), guard)
        if guard.outcome != "failed":
            return tried[-1]
    return min(tried, key=lambda each: each.worst_excess)


def _verdict(
    job: Job, pipe: Pipeline, version: str, rerun: Rerun
) -> tuple[Samples, RegressionCheck]:
    auditor = job.auditor
    base, model = auditor.generator(job.base, "base"), auditor.generator(pipe, "model", version)
    if rerun.out and rerun.earlier:
        for role, generator in ("base", base), ("model", model):
            take_up_images(generator, role, rerun.out)
    return auditor.compare(base, model, job.config.seed, "verdict", rerun.budgets(auditor.budget))
