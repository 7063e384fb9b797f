"""Meets a budget for whole images with the removal and step cache that change them least.

Each way is given the shortest interval at which it is fast enough, so ways compare by harm alone.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice, product
from typing import Any

import numpy as np
from PIL.Image import Image

from evenhand.diffusion import models
from evenhand.diffusion.evaluation.samples import spread
from evenhand.diffusion.evaluation.speed import time_images
from evenhand.diffusion.generation import Request, generate, seed_for
from evenhand.diffusion.models import Pipeline, StepCache, Trial
from evenhand.diffusion.profiles import Profile
from evenhand.diffusion.pruning.budgets import Budget, budget_of
from evenhand.diffusion.pruning.result import without
from evenhand.diffusion.pruning.timing import Timing
from evenhand.errors import EvenhandError
from evenhand.progress import progress

log = logging.getLogger(__name__)

MARGIN = 1.03  # for the hooks' own time, and for the next measurement's luck
_CORRECTIONS = 2
_FEWEST_IMAGES, _MOST_IMAGES = 8, 48  # on which harm is measured
_UNGUIDED_SHARES = (0, 0.2, 0.4, 0.6)  # of the steps
_REUSING_SHARES = (0, 0.3, 0.6)
_REMOVED_SHARES = (1 / 3, 2 / 3, 1)  # of what the gates were asked for
_LEAST_OF_A_STEP, _MOST_OF_ALL_BLOCKS = 0.1, 0.75


def blocks_on_offer(network: models.Denoiser, timing: Timing, wanted: float) -> Budget:
    """Return the gates' budget: a tenth of a step, or more where no cache would be enough."""
    if wanted * timing.outside >= 1:
        raise EvenhandError(
            f"No denoiser can make these images {wanted:g} times as fast: {timing.outside:.0%} of "
            "their time is outside it, mostly in the text encoder and the VAE. Give "
            f"--image-speedup a factor well below {1 / timing.outside:.1f}."
        )
    boldest = StepCache(**{name: values[-1] for name, values in _settings(timing).items()})
    fastest = timing.speedup([], timing.fitted([], boldest, wanted))
    lacking = 1 - (1 / wanted - timing.outside) / (1 / fastest - timing.outside)
    costs = {b.name: timing.seconds[b.name] for b in models.find_blocks(network, all_kinds=True)}
    needed = max(_LEAST_OF_A_STEP, 1.5 * lacking) * timing.seconds[""]
    if needed > (most := _MOST_OF_ALL_BLOCKS * sum(costs.values())) and lacking > 0:
        message = "In %d steps, a cache gives a speedup of at most %.2f. Many blocks must go too."
        log.warning(message, len(timing.timesteps), fastest)
    return budget_of(network, costs, min(needed, most))


def _settings(timing: Timing) -> dict[str, list[Any]]:
    """Return the values to try for each setting of the cache, the fastest last."""
    unguided = _UNGUIDED_SHARES if timing.unguided_seconds else [0]
    reusing = _REUSING_SHARES if timing.cross_attention else [0]
    return {
        "guidance_until": [timing.late(share) for share in unguided],
        "depth": sorted(map(int, timing.deep_layers), reverse=True),
        "cross_attention_until": [timing.late(share) for share in reusing],
    }


@dataclass
class Search:
    base: Pipeline
    profile: Profile
    timing: Timing
    wanted: float
    seed: int

    def trials(self, budget: Budget, least_useful_first: Sequence[str]) -> list[Trial]:
        """Return all that was tried, the best first. One setting at a time is varied."""
        timing = self.timing
        removals = [
            replace(budget, needed=share * budget.needed).choose(least_useful_first)
            for share in _REMOVED_SHARES
        ]
        settings = _settings(timing)
        tried: dict[tuple[tuple[str, ...], StepCache], Trial] = {}
        total = 1 + sum(map(len, settings.values())) + 2 * len(removals)
        with progress("Trying ways to save time", total) as advance:

            def attempt(removed: list[str], cache: StepCache) -> Trial:
                cache = timing.fitted(removed, cache, MARGIN * self.wanted)
                if (key := (tuple(removed), cache)) not in tried:
                    tried[key] = self._trial(removed, cache)
                advance(1)
                return min(tried.values(), key=self._rank)

            best = attempt([], StepCache(depth=settings["depth"][-1]))
            for name, values in settings.items():
                start = best
                for value in values:
                    best = attempt(start.removed, replace(start.cache, **{name: value}))
            for removed, cache in product(
                removals, [best.cache, StepCache(depth=best.cache.depth)]
            ):
                attempt(removed, cache)
        return sorted(tried.values(), key=self._rank)

    def _rank(self, trial: Trial) -> tuple[float, float]:
        return -min(trial.speedup, self.wanted), trial.harm

    def confirmed(self, trial: Trial) -> Trial:
        """Return the trial, with a longer interval if whole images turn out too slow."""
        cache, sampler = trial.cache, self.profile.sampler
        for _ in range(_CORRECTIONS):
            pipes = [self.base, self._pipe(trial.removed, cache)]
            before, after = time_images(pipes, sampler, models.denoiser(self.base).device)
            shortfall = self.wanted * after.seconds / before.seconds
            log.info("Whole images are %.2f times as fast.", self.wanted / shortfall)
            aim = MARGIN * shortfall * self.timing.speedup(trial.removed, cache)
            longer = self.timing.fitted(trial.removed, cache, aim)
            if shortfall <= 1 or longer.interval <= cache.interval:
                break
            cache = longer
        return trial if cache == trial.cache else self._trial(trial.removed, cache)

    def _pipe(self, removed: list[str], cache: StepCache) -> Pipeline:
        return models.with_denoiser(self.base, without(self.base, removed, cache))

    def _trial(self, removed: list[str], cache: StepCache) -> Trial:
        pairs = zip(self._reference, self._draw(self._pipe(removed, cache)), strict=True)
        harm = float(np.mean([_distance(*pair) for pair in pairs]))
        speedup = self.timing.speedup(removed, cache)
        return Trial(removed=removed, cache=cache, speedup=round(speedup, 3), harm=round(harm, 5))

    @cached_property
    def _reference(self) -> list[Image | None]:
        return self._draw(self.base)

    def _draw(self, pipe: Pipeline) -> list[Image | None]:
        count = min(max(self.profile.sampler.batch_size, _FEWEST_IMAGES), _MOST_IMAGES)
        prompts = islice(cycle(spread(self.profile.all_prompts, count)), count)
        requests = [Request(p, seed_for(self.seed, "harm", n)) for n, p in enumerate(prompts)]
        return list(generate(pipe, requests, self.profile.sampler))


def _distance(one: Image | None, other: Image | None) -> float:
    """Return the RMSE. An image that the safety checker withheld counts as black."""
    first, second = (np.asarray(each or 0) / 255 for each in (one, other))
    return float(np.sqrt(np.mean(np.square(first - second))))
