"""Prune a full-size model with random weights: python -m benchmarks.full_size sd15 --speedup 1.25

It shows that the code runs at 512 px and what that costs. It shows nothing about quality.
"""

import argparse
import gc
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from diffusers import DiffusionPipeline
from PIL import Image

from benchmarks.real_configs import real_pipeline
from evenhand.diffusion import models
from evenhand.diffusion.dataset import Example
from evenhand.diffusion.profiles import Profile, Sampler
from evenhand.diffusion.pruning.budgets import parse_budget
from evenhand.diffusion.pruning.config import PruningConfig
from evenhand.diffusion.pruning.job import Choice, PruningJob
from evenhand.diffusion.pruning.result import apply_plan, without

SIDE = 512


@contextmanager
def timed(task: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    seconds = f"{time.perf_counter() - wall:.0f} s ({time.process_time() - cpu:.0f} s of CPU)"
    print(f"{task}: {seconds}, {peak:.1f} GB at most so far", flush=True)


def one_step(pipe: models.Pipeline) -> torch.Tensor:
    noise = torch.Generator().manual_seed(0)
    settings = {"num_inference_steps": 1, "guidance_scale": 1, "output_type": "latent"}
    pipe.set_progress_bar_config(disable=True)
    return pipe("a nurse", SIDE, SIDE, generator=noise, **settings).images.cpu()


def prune_and_export(arguments: argparse.Namespace, work: Path) -> torch.Tensor:
    base = models.load(real_pipeline(arguments.config), device=arguments.device)
    sampler = Sampler(width=SIDE, height=SIDE, guidance=1)
    profile = Profile(prompts={"all": ["a nurse"]}, keep_prompts=[], sampler=sampler)
    Image.effect_mandelbrot((SIDE, SIDE), (-2, -1.5, 1, 1.5), 50).save(image := work / "image.png")
    steps = {"gate_steps": arguments.steps, "repair_steps": 1}
    config = PruningConfig(method="fairprune", train_batch_size=1, **steps)
    spec = parse_budget(None if arguments.speedup else "5%", None, arguments.speedup)
    examples = [Example(image, "a nurse", profile.cells[0])]
    job = PruningJob(base, arguments.config, profile, config, work, spec, examples)

    with timed("Measuring the blocks and encoding an image"):
        budget, _ = job.budget, job.data
    with timed(f"{arguments.steps} steps of gate fitting, with all four losses"):
        gates = job.fit()
    print(f"  the gates moved by up to {(gates.history[-1] - config.gate_start).abs().max():.3f}")
    removed = budget.choose(gates.least_useful_first())
    with timed("The noise key, a drawing and a step of repair"):
        lora = job.repair(without(base, removed))
    print(f"  the repair is {sum(each.nbytes for each in lora.values()) / 1e6:.0f} MB")

    pruned = apply_plan(base, job.plan(gates, Choice(removed)), lora)
    networks = [models.denoiser(each) for each in (base, pruned)]
    before, after = (models.count_flops(each, job.original.latent_size).total for each in networks)
    print(f"{len(removed)} blocks removed, {1 - after / before:.1%} of the FLOPs")
    if arguments.speedup:
        before, after = models.step_seconds(networks, job.original.latent_size)
        print(f"A step, side by side: {before:.2f} s and {after:.2f} s, {before / after:.3f} times")
    with timed("Both exports"):
        models.export(pruned, work)
    return one_step(pruned)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", help="sd15, sd21-base, sd21-768-v or sdxl-base")
    parser.add_argument("--speedup", type=float, help="in place of removing 5%% of the blocks")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        expected = prune_and_export(arguments, Path(folder))
        gc.collect()
        with timed("Reloading in stock diffusers, and a denoising step"):
            small = Path(folder) / "model"
            pipe = DiffusionPipeline.from_pretrained(
                small, trust_remote_code=True, dtype=expected.dtype
            )
            difference = (one_step(pipe.to(arguments.device)) - expected).abs().max()
        print(f"  it differs from the pruned model's by at most {difference:.2g}")


if __name__ == "__main__":
    main()
