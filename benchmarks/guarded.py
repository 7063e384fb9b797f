"""Which part of guarded pruning does the work? python -m benchmarks.guarded

Each run's figures are kept in --work, so this resumes, and several seeds can run side by side.
"""

import argparse
import json
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.twemoji import judge
from evenhand.diffusion import models
from evenhand.diffusion.evaluation import Auditor
from evenhand.diffusion.profiles import find_profile
from evenhand.diffusion.pruning.applying import without
from evenhand.diffusion.pruning.budgets import Wish
from evenhand.diffusion.pruning.guarded import prune_guarded, repaired
from evenhand.diffusion.pruning.job import Job
from evenhand.diffusion.pruning.recipe import Recipe
from training.miniature import emoji

BUDGETS = {
    "25% of blocks": Wish("share_of_blocks", 0.25),
    "15% of FLOPs": Wish("share_of_flops", 0.15),
}
KEPT_OUT = emoji.PROFESSIONS[::4]

Figures = dict[str, float]


def make_job(work: Path, seed: int, wish: Wish, **settings: object) -> Job:
    work.mkdir(parents=True, exist_ok=True)
    profile = find_profile(models.locate("miniature"), **settings)
    base = models.load("miniature", device="cpu")
    return Job(base, "miniature", profile, Recipe(seed=seed), wish, None, work)


def by_chance(job: Job) -> list[str]:
    names = list(job.budget.costs)
    return job.budget.choose(random.Random(job.recipe.seed).sample(names, len(names)))


def cut(job: Job, removed: list[str]) -> models.Pipeline:
    return models.with_denoiser(job.base, without(job.base, removed))


def mended(job: Job, removed: list[str]) -> models.Pipeline:
    return repaired(job, Auditor(job.profile, job.device, job.work / "audits"), removed).pipe


METHODS: dict[str, Callable[[Job], models.Pipeline]] = {
    "guarded": lambda job: prune_guarded(job).pipe,
    "fairprune": lambda job: cut(job, job.budget.choose(job.fit().least_useful_first())),
    "random": lambda job: cut(job, by_chance(job)),
    "random with repair": lambda job: mended(job, by_chance(job)),
}


def measure(job: Job, make: Callable[[Job], models.Pipeline], **how: object) -> Figures:
    started = time.process_time()
    pipe = make(job)
    seconds = time.process_time() - started
    flops = [models.count_flops(models.denoiser(each)).total for each in (job.base, pipe)]
    figures = {"flops_saved": 1 - flops[1] / flops[0], "cpu_seconds": seconds}
    if (plan := models.plan_of(pipe)) and plan.guard:
        figures["guard_passed"] = plan.guard == "passed"
    return figures | judge(pipe, job.recipe.seed, **how)


def runs(work: Path, seed: int) -> dict[tuple[str, str], Callable[[], Figures]]:
    """By method and setting."""
    jobs = {name: make_job(work / f"seed-{seed}", seed, wish) for name, wish in BUDGETS.items()}
    first, job = next(iter(jobs.items()))
    unpruned, guarded = (lambda job: job.base), METHODS["guarded"]
    found = {
        ("unpruned", "nothing removed"): partial(measure, job, unpruned),
        ("guarded", first): partial(measure, job, guarded),
        ("repair alone", "nothing removed"): partial(measure, job, partial(mended, removed=[])),
    }
    for budget in jobs:
        found |= {(name, budget): partial(measure, jobs[budget], m) for name, m in METHODS.items()}
    if seed == 0:
        found["unpruned", "guidance 3"] = partial(measure, job, unpruned, guidance=3)
        found["guarded", "guidance 3"] = partial(measure, job, guarded, guidance=3)
        seen = [emoji.neutral_prompt(each) for each in emoji.PROFESSIONS if each not in KEPT_OUT]
        narrow = make_job(work / "kept-out", seed, job.wish, prompts=seen)
        found["unpruned", "kept out"] = partial(measure, job, unpruned, professions=KEPT_OUT)
        found["guarded", "kept out"] = partial(measure, narrow, guarded, professions=KEPT_OUT)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--work", type=Path, default=Path("runs/guarded"))
    parser.add_argument("--plot", type=Path, help="an SVG file to write")
    arguments = parser.parse_args()
    results: dict[tuple[str, str], list[Figures]] = {}
    for seed in arguments.seeds:
        for key, run in runs(arguments.work, seed).items():
            file = arguments.work / f"{', '.join(key)}, seed {seed}.json"
            if not file.exists():
                file.write_text(json.dumps(run()))
            results.setdefault(key, []).append(json.loads(file.read_text()))
    for key, rows in results.items():
        print(f"\n{', '.join(key)}: mean (lowest to highest) of {len(rows)}")
        for name in rows[0]:
            values = np.array([row[name] for row in rows], dtype=float)
            print(f"  {name:18}{values.mean():9.4f}  ({values.min():.4f} to {values.max():.4f})")
    if arguments.plot:
        arguments.plot.write_text(plot(results), encoding="utf-8")


if __name__ == "__main__":
    main()
