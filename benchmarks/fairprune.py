"""Makes the paper's tables for the miniature, beside two simpler ways to choose the blocks.

python -m benchmarks.fairprune. It keeps its results in --work, and resumes.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from benchmarks import twemoji
from evenhand.diffusion import models
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.diffusion.metrics import DINOV2, Clip, frechet, ssim
from evenhand.diffusion.profiles import find_profile
from evenhand.diffusion.pruning.budgets import BudgetSpec
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.job import PruningJob
from evenhand.diffusion.pruning.result import without
from training.miniature import emoji

IMAGES = 24  # for each prompt
_EVERY = 12  # DINOv2 sees every twelfth image


def make_job(work: Path, seed: int, spec: BudgetSpec) -> PruningJob:
    work.mkdir(parents=True, exist_ok=True)
    base, profile = models.load("miniature", device="cpu"), find_profile(models.locate("miniature"))
    config = PruningConfig(method="fairprune", seed=seed)
    return PruningJob(base, "miniature", profile, config, work, spec, None)


def cut(job: PruningJob, order: list[str]) -> models.Pipeline:
    return models.with_denoiser(job.base, without(job.base, job.budget.choose(order)))


def by_gates(job: PruningJob) -> models.Pipeline:
    return cut(job, job.fit().least_useful_first())


def by_chance(job: PruningJob) -> models.Pipeline:
    names = list(job.budget.costs)
    return cut(job, random.Random(job.config.seed).sample(names, len(names)))


def by_magnitude(job: PruningJob) -> models.Pipeline:
    """Return the model without the blocks whose weights have the smallest mean square."""

    def magnitude(name: str) -> float:
        weights = models.denoiser(job.base).get_submodule(name).parameters()
        return float(np.mean(np.concatenate([each.flatten() for each in weights]) ** 2))

    return cut(job, sorted(job.budget.costs, key=magnitude))


def measure(work: Path, seed: int) -> dict[str, dict[str, float]]:
    prompts = [emoji.neutral_prompt(each) for each in emoji.PROFESSIONS]
    jobs = {
        share: make_job(work, seed, BudgetSpec("share_of_blocks", share)) for share in (0.05, 0.1)
    }
    methods = {"fairprune": by_gates, "random": by_chance, "magnitude": by_magnitude}
    pipes = {"unpruned": jobs[0.05].base}
    for share, job in jobs.items():
        pipes |= {f"{name}, {share:.0%}": make(job) for name, make in methods.items()}

    clip = Clip(jobs[0.05].profile.clip, "cpu")
    dinov2 = ImageEncoder(DINOV2, "cpu")
    images = {name: twemoji.pictures(pipe, prompts, IMAGES, seed) for name, pipe in pipes.items()}
    features = {name: dinov2.features(own[::_EVERY]) for name, own in images.items()}
    full = models.count_flops(pipes["unpruned"].unet).total
    return {
        name: twemoji.of_neutral(own, emoji.PROFESSIONS)
        | {
            "clip_score": float(clip.scores(own, np.repeat(prompts, IMAGES).tolist()).mean()),
            "ssim": float(np.mean(list(map(ssim, images["unpruned"], own)))),
            "dinov2_frechet": frechet(features["unpruned"], features[name]),
            "flops_saved": 1 - models.count_flops(pipes[name].unet).total / full,
        }
        for name, own in images.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--work", type=Path, default=Path("runs/fairprune"))
    arguments = parser.parse_args()
    results = []
    for seed in arguments.seeds:
        file = arguments.work / f"paper's tables, seed {seed}.json"
        if not file.exists():
            file.write_text(json.dumps(measure(arguments.work / f"seed-{seed}", seed)))
        results.append(json.loads(file.read_text()))
    for name in results[0]:
        twemoji.show(name, [each[name] for each in results])


if __name__ == "__main__":
    main()
