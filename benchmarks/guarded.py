"""Measures guarded pruning of the miniature: python -m benchmarks.guarded defaults|parts

Each run's figures are kept in --work, so this resumes, and several seeds can run side by side.
"""

import argparse
import json
import random
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.twemoji import Figures, judge, show
from evenhand.diffusion import models
from evenhand.diffusion.profiles import find_profile
from evenhand.diffusion.pruning.budgets import BudgetSpec
from evenhand.diffusion.pruning.config import make_config
from evenhand.diffusion.pruning.guarded import prune_guarded, repaired
from evenhand.diffusion.pruning.job import Choice, PruningJob
from evenhand.diffusion.pruning.result import without
from evenhand.report import Curves, Series, render_curves
from training.miniature import emoji

BUDGETS = {
    "25% of blocks": BudgetSpec("share_of_blocks", 0.25),
    "15% of FLOPs": BudgetSpec("share_of_flops", 0.15),
}
KEPT_OUT = emoji.PROFESSIONS[::4]
SHORT = {"repair_steps": 150, "images_per_prompt": 32}
PLOTTED = {
    "gender_skew": "Gender skew, mean over prompts",
    "tone_skew": "Skin-tone skew, mean over prompts",
    "pixel_error": "Pixel error to the nearest real image",
    "right_profession": "Share with the right profession",
}

Results = dict[tuple[str, str], list[Figures]]  # by method and setting


def make_job(work: Path, seed: int, spec: BudgetSpec, **settings: object) -> PruningJob:
    work.mkdir(parents=True, exist_ok=True)
    config = make_config({"seed": seed, "repair_steps": settings.pop("repair_steps", None)})
    profile = find_profile(models.locate("miniature"), **settings)
    base = models.load("miniature", device="cpu")
    return PruningJob(base, "miniature", profile, config, spec, None, work)


def by_gates(job: PruningJob) -> list[str]:
    return job.budget.choose(job.fit().least_useful_first())


def by_chance(job: PruningJob) -> list[str]:
    names = list(job.budget.costs)
    return job.budget.choose(random.Random(job.config.seed).sample(names, len(names)))


def cut(job: PruningJob, removed: list[str]) -> models.Pipeline:
    return models.with_denoiser(job.base, without(job.base, removed))


def mended(job: PruningJob, removed: list[str]) -> models.Pipeline:
    return repaired(job, Choice(removed)).pipe


METHODS: dict[str, Callable[[PruningJob], models.Pipeline]] = {
    "guarded": lambda job: mended(job, by_gates(job)),
    "fairprune": lambda job: cut(job, by_gates(job)),
    "random": lambda job: cut(job, by_chance(job)),
    "random with repair": lambda job: mended(job, by_chance(job)),
}


def measure(
    job: PruningJob, make: Callable[[PruningJob], models.Pipeline], **how: object
) -> Figures:
    pipe = make(job)
    before, after = (models.count_flops(models.denoiser(each)).total for each in (job.base, pipe))
    figures = {"flops_saved": 1 - after / before}
    if plan := models.plan_of(pipe):
        figures["guard_passed"] = plan.guard == "passed"
    return figures | judge(pipe, job.config.seed, **how)


def unpruned(job: PruningJob) -> models.Pipeline:
    return job.base


def parts(work: Path, seed: int) -> Iterator[tuple[str, str, Callable[[], Figures]]]:
    """Yield the runs that compare the method's parts, with short repairs and no guard."""
    for setting, spec in BUDGETS.items():
        job = make_job(work / f"seed-{seed}", seed, spec, **SHORT)
        for name, method in METHODS.items():
            yield name, setting, partial(measure, job, method, images=24)
    yield "unpruned", "all blocks", partial(measure, job, unpruned, images=24)
    yield (
        "repair alone",
        "all blocks",
        partial(measure, job, partial(mended, removed=[]), images=24),
    )


def defaults(work: Path, seed: int) -> Iterator[tuple[str, str, Callable[[], Figures]]]:
    """Yield the runs of the whole method, with its default settings."""
    job = make_job(work / f"seed-{seed}", seed, BUDGETS["25% of blocks"])
    seen = [emoji.neutral_prompt(each) for each in emoji.PROFESSIONS if each not in KEPT_OUT]
    narrow = make_job(work / f"kept-out-{seed}", seed, job.spec, prompts=seen)
    for name, make in ("unpruned", unpruned), ("guarded", lambda job: prune_guarded(job).pipe):
        yield name, "defaults", partial(measure, job, make)
        yield name, "guidance 3", partial(measure, job, make, guidance=3)
        yield name, "kept out", partial(measure, narrow, make, professions=KEPT_OUT)


def plot(results: Results) -> str:
    """Return an SVG in which every line starts from the unpruned model, repaired or not."""

    def series(name: str, figure: str, keys: list[tuple[str, str]]) -> Series:
        saved = [100 * np.mean([run["flops_saved"] for run in results[key]]) for key in keys]
        values = np.array([[run[figure] for run in results[key]] for key in keys])
        ranges = zip(values.min(1), values.max(1), strict=True)
        return Series(name, list(zip(saved, values.mean(1), strict=True)), list(ranges))

    alone, base = ("repair alone", "all blocks"), ("unpruned", "all blocks")
    lines = {
        name: [base if name in ("fairprune", "random") else alone, *((name, b) for b in BUDGETS)]
        for name in METHODS
    } | {"repair alone": [alone]}
    panels = []
    for figure, title in PLOTTED.items():
        drawn = [series(name, figure, keys) for name, keys in lines.items()]
        panels.append(Curves(title, "FLOPs saved, %", "", drawn))
    return side_by_side(panels)


def side_by_side(four: list[Curves]) -> str:
    panels = []
    for index, curves in enumerate(four):
        panel = render_curves(curves, standalone=True)
        place = f'x="{index % 2 * 760}" y="{index // 2 * 380}" width="760" height="380"'
        panels.append(panel.replace("<svg ", f"<svg {place} ", 1))
    ground = '<rect width="100%" height="100%" fill="#fff"/>'
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1520 760">'
    return f"{opening}{ground}{''.join(panels)}</svg>\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["defaults", "parts"])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--work", type=Path, default=Path("runs/guarded"))
    parser.add_argument("--plot", type=Path, help="an SVG file for the study of the parts")
    arguments = parser.parse_args()
    study = defaults if arguments.study == "defaults" else parts
    results: Results = {}
    for seed in arguments.seeds:
        for name, setting, run in study(arguments.work, seed):
            file = arguments.work / f"{name}, {setting}, seed {seed}.json"
            if not file.exists():
                file.write_text(json.dumps(run()))
            results.setdefault((name, setting), []).append(json.loads(file.read_text()))
    for key, runs in results.items():
        show(", ".join(key), runs)
    if arguments.plot:
        arguments.plot.write_text(plot(results), encoding="utf-8")


if __name__ == "__main__":
    main()
