"""Measures `--image-speedup` beside DeepCache and fewer steps.

python -m benchmarks.image_speedup miniature DIR    what `prune miniature` wrote at 25 steps
python -m benchmarks.image_speedup sd15             speed alone, with random weights
"""

import argparse
import copy
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from DeepCache import DeepCacheSDHelper
from diffusers import DiffusionPipeline

from benchmarks.real_configs import real_pipeline
from benchmarks.twemoji import nearest, of_neutral, pictures
from evenhand.diffusion import models
from evenhand.diffusion.evaluation.speed import time_batch
from evenhand.diffusion.models.costs import typical
from evenhand.diffusion.profiles import Sampler
from evenhand.diffusion.pruning.result import without
from evenhand.diffusion.pruning.search import MARGIN
from evenhand.diffusion.pruning.timing import Timing
from evenhand.report import Curves, Series, render_curves
from training.miniature import emoji

STEPS, OURS = 25, "--image-speedup 2"
IMAGES, COMPARED = 48, 12  # for each prompt: of our model, and of all ways
PLOTTED = {
    "pixel_error": "Pixel error to the nearest real image",
    "changed": "Share of images that show another emoji than the base's",
    "gender_skew": "Gender skew, mean over prompts",
    "tone_skew": "Skin-tone skew, mean over prompts",
}
Way = tuple[str, str, models.Pipeline, int]  # a method, its setting, its pipeline and its steps


def with_deepcache(base: models.Pipeline, interval: int) -> models.Pipeline:
    pipe = models.with_denoiser(base, models.sharing_copy(base.unet))
    pipe.scheduler = copy.deepcopy(base.scheduler)
    helper = DeepCacheSDHelper(pipe)
    helper.set_params(cache_interval=interval, cache_branch_id=0)
    helper.enable()
    return pipe


def with_cache(base: models.Pipeline, cache: models.StepCache) -> models.Pipeline:
    return models.with_denoiser(base, without(base, [], cache))


def seconds_each(ways: list[Way], sampler: Sampler, rounds: int) -> list[float]:
    """Return the seconds for an image. The ways take turns, and each step's best time counts."""
    samplers = [sampler.model_copy(update={"steps": steps}) for *_, steps in ways]
    spans = [
        [time_batch(way[2], own)[0] for way, own in zip(ways, samplers, strict=True)]
        for _ in range(rounds)
    ]
    return [sum(typical(own)) / sampler.batch_size for own in zip(*spans, strict=True)]


def rivals(base: models.Pipeline) -> Iterator[Way]:
    yield "unpruned", f"{STEPS} steps", base, STEPS
    for steps in 10, 7:
        yield "fewer steps", f"{steps} steps", base, steps
    for interval in 3, 5:
        yield "DeepCache", f"interval {interval}", with_deepcache(base, interval), STEPS
    for interval in 4, 6:
        cached = with_cache(base, models.StepCache(interval))
        yield "our cache alone", f"interval {interval}", cached, STEPS


def exports(folder: Path) -> Iterator[Way]:
    load = partial(DiffusionPipeline.from_pretrained, trust_remote_code=True, dtype=torch.float32)
    yield OURS, "model/", load(folder / "model"), STEPS
    yield "its repair, fewer steps", "compatible/, 10 steps", load(folder / "compatible"), 10


def judged(way: Way, work: Path, each: int) -> dict:
    """Return the figures on the seeds that all ways share, and under "all" on `each` a prompt."""
    method, setting, pipe, steps = way
    file = work / f"{method}, {setting}.json".replace("/", "")
    if not file.exists():
        prompts = [emoji.neutral_prompt(each) for each in emoji.PROFESSIONS]
        images = pictures(pipe, prompts, each, seed=0, steps=steps)
        first = [image for index, image in enumerate(images) if index % each < COMPARED]
        figures = of_neutral(first, emoji.PROFESSIONS) | {"shown": nearest(first)[0].tolist()}
        file.write_text(json.dumps(figures | {"all": of_neutral(images, emoji.PROFESSIONS)}))
    return json.loads(file.read_text())


def side_by_side(four: list[Curves]) -> str:
    panels = []
    for index, curves in enumerate(four):
        panel = render_curves(curves, standalone=True)
        place = f'x="{index % 2 * 760}" y="{index // 2 * 380}" width="760" height="380"'
        panels.append(panel.replace("<svg ", f"<svg {place} ", 1))
    ground = '<rect width="100%" height="100%" fill="#fff"/>'
    opening = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1520 760">'
    return f"{opening}{ground}{''.join(panels)}</svg>\n"


def miniature(arguments: argparse.Namespace) -> None:
    arguments.work.mkdir(parents=True, exist_ok=True)
    ways = [*rivals(models.load("miniature", device="cpu")), *exports(arguments.folder)]
    ours = next(way for way in ways if way[0] == OURS)
    print(f"On {IMAGES} images a prompt:", judged(ours, arguments.work, IMAGES)["all"], flush=True)
    rows = [judged(way, arguments.work, COMPARED) for way in ways]
    seconds = seconds_each(ways, Sampler(guidance=1, batch_size=96), arguments.rounds)
    for way, row, own in zip(ways, rows, seconds, strict=True):
        changed = float(np.mean(np.array(row["shown"]) != rows[0]["shown"]))
        row |= {"seconds": own, "speedup": seconds[0] / own, "changed": changed}
        shown = ["seconds", "speedup", *PLOTTED, "right_profession"]
        print(*way[:2], *(f"{name} {row[name]:.4f}" for name in shown), sep=" | ")
    if arguments.plot:
        lines: dict[str, list[dict]] = {}
        for (method, *_), row in zip(ways[1:], rows[1:], strict=True):
            lines.setdefault(method, [] if "repair" in method or "--" in method else [rows[0]])
            lines[method].append(row)
        panels = [
            Curves(
                title,
                "Times as fast, for whole images",
                "",
                [Series(m, [(r["speedup"], r[name]) for r in own]) for m, own in lines.items()],
            )
            for name, title in PLOTTED.items()
        ]
        arguments.plot.write_text(side_by_side(panels), encoding="utf-8")


def sd15(arguments: argparse.Namespace) -> None:
    """Random weights can't show harm, so the cache is the one that the search starts from."""
    base, steps = models.load(real_pipeline("sd15"), device=arguments.device), arguments.steps
    sampler = Sampler(steps=steps, width=arguments.size, batch_size=1)
    timing = Timing.measure(base, sampler, (arguments.size // 8,) * 2)
    cache = timing.fitted([], models.StepCache(), MARGIN * 2)
    print(f"{cache} is predicted to give {timing.speedup([], cache):.2f}", flush=True)
    ways = [
        ("unpruned", f"{steps} steps", base, steps),
        (OURS, f"interval {cache.interval}", with_cache(base, cache), steps),
        ("DeepCache", "interval 3", with_deepcache(base, 3), steps),
        ("fewer steps", f"{round(0.45 * steps)} steps", base, round(0.45 * steps)),
    ]
    seconds = seconds_each(ways, sampler, arguments.rounds)
    for way, own in zip(ways, seconds, strict=True):
        print(*way[:2], f"{own:.1f} s", f"{seconds[0] / own:.2f} times", sep=" | ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    studies = parser.add_subparsers(required=True)
    small, large = (studies.add_parser(each.__name__) for each in (miniature, sd15))
    for each, study in (small, miniature), (large, sd15):
        each.set_defaults(study=study)
        each.add_argument("--rounds", type=int, default=3)
    small.add_argument("folder", type=Path)
    small.add_argument("--work", type=Path, default=Path("runs/image-speedup"))
    small.add_argument("--plot", type=Path, help="an SVG file")
    large.add_argument("--size", type=int, default=512)
    large.add_argument("--steps", type=int, default=STEPS)
    large.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    arguments.study(arguments)


if __name__ == "__main__":
    main()
