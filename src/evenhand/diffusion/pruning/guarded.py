"""Guarded pruning removes blocks, repairs, and audits on seeds that no earlier step has used."""

import gc
import logging
from dataclasses import dataclass
from functools import partial
from itertools import islice

from safetensors.torch import load_file, save_file

from evenhand.diffusion import distributed, models
from evenhand.diffusion.evaluation.audit_report import audit_report
from evenhand.diffusion.evaluation.image_folders import take_up_images
from evenhand.diffusion.evaluation.regression_check import RegressionCheck
from evenhand.diffusion.evaluation.reruns import Rerun
from evenhand.diffusion.evaluation.sample_generator import SampleGenerator
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.pruning.gates import Gates
from evenhand.diffusion.pruning.job import Choice, PruningJob
from evenhand.diffusion.pruning.repair import Lora, Repair, merged
from evenhand.diffusion.pruning.result import (
    REPAIR,
    PruningResult,
    apply_plan,
    read_plan_and_repair,
    without,
)
from evenhand.diffusion.pruning.training_set import reweighted
from evenhand.runs import replacing_file

log = logging.getLogger(__name__)

_REWEIGHT_AT = (0.15, 0.3, 0.5)  # shares of the repair's steps
_CANDIDATES = 2


@dataclass(frozen=True)
class Candidate:
    choice: Choice
    lora: Lora
    pipe: Pipeline
    generator: SampleGenerator


def prune_guarded(job: PruningJob, rerun: Rerun) -> PruningResult:
    """Return the model and its verdict. After an undecided run, that run's model is audited on."""
    auditor = job.auditor  # a judge that can't be loaded should show before any work
    base = auditor.generator(job.base, "base")
    if rerun.out and rerun.earlier:
        plan, lora = read_plan_and_repair(rerun.out / "plan.json")
        pipe = apply_plan(job.base, plan, lora)
        model = auditor.generator(pipe, "model", "rerun")
        for role, generator in ("base", base), ("model", model):
            take_up_images(generator, role, rerun.out)
    else:
        gates = job.fit()
        best = _best_candidate(job, gates)
        plan, lora, pipe, model = job.plan(gates, best.choice), best.lora, best.pipe, best.generator
    # The best of several looks better than it is, so the verdict comes from fresh seeds.
    budgets = rerun.budgets(auditor.budget)
    samples, guard = auditor.compare(base, model, job.config.seed, "verdict", budgets)
    models.set_plan(pipe, plan.model_copy(update={"repair": REPAIR, "guard": guard.outcome}))
    report = partial(
        audit_report, {"base": job.base, "model": pipe}, samples, guard, auditor.judges
    )
    return PruningResult(pipe, lora, report, guard.outcome, samples=samples)


def _best_candidate(job: PruningJob, gates: Gates) -> Candidate:
    """Return the first candidate that doesn't fail, or else the one that fails least."""
    tried: list[tuple[float, Choice]] = []
    for choice in islice(job.choices(gates), _CANDIDATES):
        candidate = repaired(job, choice)
        guard = _screen(job, candidate)
        log.info("Candidate %d. %s", len(tried) + 1, guard)
        if guard.outcome != "failed":
            return candidate
        tried.append((_worst_excess(guard), choice))
        del candidate  # its merged weights take as much memory as the base's
    return repaired(job, min(tried, key=lambda each: each[0])[1])  # from its checkpoint


def _worst_excess(guard: RegressionCheck) -> float:
    return max(check.change / check.tolerance for check in guard.checks if check.change is not None)


def _screen(job: PruningJob, candidate: Candidate) -> RegressionCheck:
    """Return the guard on few images, since only a clear failure matters here."""
    base, budgets = job.auditor.generator(job.base, "base"), [job.profile.images_per_prompt]
    return job.auditor.compare(base, candidate.generator, job.config.seed, "candidates", budgets)[1]


def repaired(job: PruningJob, choice: Choice) -> Candidate:
    """Return the base as chosen and repaired, with audits that reweight on the way."""
    config, pruned = job.config, without(job.base, choice.removed, choice.cache)
    key = choice.removed, config.for_repair(), job.profile.classifier
    file = job.checkpoint("repair", *key, *filter(None, [choice.cache]))
    repair = Repair(job.original, pruned, job.data, config, file)

    def train(until: int) -> Candidate:
        gc.collect()  # a pruned network refers to itself, so its memory is not freed sooner
        lora = repair.train(until, weights)
        pipe = models.with_denoiser(job.base, merged(pruned, lora))
        generator = job.auditor.generator(pipe, "model", f"{file.name}-{until}")
        return Candidate(choice, lora, pipe, generator)

    weights = job.data.weights
    for step in (round(share * config.repair_steps) for share in _REWEIGHT_AT):
        stored = job.work / f"{file.name}-weights-{step}"
        if not distributed.from_main(stored.exists()):
            sample = train(step).generator.sample(config.seed, f"step {step}", part=0.5)
            if distributed.is_main():
                with replacing_file(stored) as staged:
                    save_file({"weights": reweighted(weights, job.data, sample)}, staged)
            distributed.wait()
        weights = load_file(stored)["weights"].clone()
    return train(config.repair_steps)
