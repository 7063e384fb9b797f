"""Guarded pruning: remove, repair, and audit on seeds that no earlier step has used."""

import logging
from dataclasses import dataclass

from safetensors.torch import load_file, save_file

from evenhand.diffusion import models, processes
from evenhand.diffusion.evaluation import Guard, Sample
from evenhand.diffusion.models import Pipeline
from evenhand.diffusion.pruning.applying import REPAIR, without
from evenhand.diffusion.pruning.gates import Gates
from evenhand.diffusion.pruning.job import Job
from evenhand.diffusion.pruning.lora import Lora, merged
from evenhand.diffusion.pruning.outcome import Outcome
from evenhand.diffusion.pruning.repair import Repair
from evenhand.diffusion.pruning.reweighting import reweighted
from evenhand.runs import replacing_file

log = logging.getLogger(__name__)

_REWEIGHT_AT = (0.15, 0.3, 0.5)  # shares of the repair's steps
_CANDIDATES = 2


@dataclass(frozen=True)
class Candidate:
    version: str
    removed: list[str]
    lora: Lora
    pipe: Pipeline


def prune_guarded(job: Job) -> Outcome:
    auditor = job.auditor  # a judge that can't be loaded should show before any work
    gates = job.fit()
    best = _best_candidate(job, gates)
    # The best of several looks better than it is, so the verdict comes from fresh seeds.
    before, after = _audit(job, best, "verdict")
    verdict = auditor.guard(before, after).outcome
    plan = job.plan(gates, best.removed).model_copy(update={"repair": REPAIR, "guard": verdict})
    pipe = best.pipe
    models.set_plan(pipe, plan)
    return Outcome(pipe, best.lora, lambda: auditor.report(pipe, job.base, after, before), verdict)


def _best_candidate(job: Job, gates: Gates) -> Candidate:
    """If one fails, the next spares the most significant block that it had removed."""
    order = gates.least_useful_first()
    tried: list[tuple[float, Candidate]] = []
    while len(tried) < _CANDIDATES:
        candidate = repaired(job, job.budget.choose(order))
        guard = job.auditor.guard(*_audit(job, candidate, "candidates"))
        log.info("Candidate %d. %s", len(tried) + 1, guard)
        if guard.outcome != "failed":
            return candidate
        tried.append((_worst_excess(guard), candidate))
        order.remove(candidate.removed[-1])
        if job.budget.saved(order) < job.budget.needed:
            break
    return min(tried, key=lambda each: each[0])[1]


def _worst_excess(guard: Guard) -> float:
    return max(check.change / check.tolerance for check in guard.checks if check.change is not None)


def _audit(job: Job, candidate: Candidate, purpose: str) -> tuple[Sample, Sample]:
    before = job.auditor.sample(job.base, "base", seed=job.recipe.seed, purpose=purpose)
    return before, job.auditor.sample_like(candidate.pipe, "model", before, candidate.version)


def repaired(job: Job, removed: list[str]) -> Candidate:
    recipe, pruned = job.recipe, without(job.base, removed)
    file = job.checkpoint("repair", removed, recipe.for_repair(), job.profile.classifier)
    repair = Repair(job.original, pruned, job.data, recipe, file)

    def train(until: int) -> Candidate:
        lora = repair.train(until, weights)
        pipe = models.with_denoiser(job.base, merged(pruned, lora))
        return Candidate(f"{file.name}-{until}", removed, lora, pipe)

    weights = job.data.weights
    for step in (round(share * recipe.repair_steps) for share in _REWEIGHT_AT):
        stored = job.work / f"{file.name}-weights-{step}"
        if not processes.from_main(stored.exists()):
            early = train(step)
            sample = job.auditor.sample(
                early.pipe,
                "model",
                version=early.version,
                seed=recipe.seed,
                purpose=f"step {step}",
                part=0.5,
            )
            if processes.is_main():
                with replacing_file(stored) as staged:
                    save_file({"weights": reweighted(weights, job.data, sample)}, staged)
            processes.wait()
        weights = load_file(stored)["weights"].clone()
    return train(recipe.repair_steps)
