"""Predicts the time of an image under any removal and step cache, from its parts' times."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from evenhand.diffusion import models
from evenhand.diffusion.evaluation.speed import time_images
from evenhand.diffusion.generation import step_batch
from evenhand.diffusion.models import Pipeline, StepCache, caching
from evenhand.diffusion.models.costs import module_seconds
from evenhand.diffusion.models.denoising import Size
from evenhand.diffusion.profiles import Sampler

LONGEST_INTERVAL = 8


@dataclass(frozen=True)
class Timing:
    """Holds what was measured of a base model, at the profile's batch."""

    timesteps: list[float]
    outside: float  # the share of an image's time that is not the denoiser's
    seconds: dict[str, float]  # of a pass, under "", and of its modules
    unguided_seconds: dict[str, float] | None  # the same for half the rows, if there is guidance
    deep_layers: dict[str, list[str]]  # by depth
    cross_attention: list[str]
    whole_intervals: bool  # diffusers' hooks take no others

    @classmethod
    def measure(cls, pipe: Pipeline, sampler: Sampler, size: Size) -> Self:
        network = models.denoiser(pipe)
        (image,) = time_images([pipe], sampler, network.device)
        deep = {
            str(depth): [name for part in caching.deep_layers(network, depth) for name in part]
            for depth in caching.depths(network)
        }
        names = [block.name for block in models.find_blocks(network, all_kinds=True)]
        names += [name for each in deep.values() for name in each]
        guided = step_batch(pipe, sampler) == 2
        single = module_seconds(network, names, size, sampler.batch_size)
        return cls(
            image.timesteps,
            1 - image.denoising / image.seconds,
            module_seconds(network, names, size, 2 * sampler.batch_size) if guided else single,
            single if guided else None,
            deep,
            [name for name in caching.cross_attention(network) if name in names],
            not caching.is_unet(network),
        )

    def speedup(self, removed: Sequence[str], cache: StepCache) -> float:
        total, reused = 0.0, False
        for step, timestep in enumerate(self.timesteps):
            idle = list(removed)
            if not cache.is_full(step, timestep, self.timesteps[step - 1]):
                idle += self.deep_layers[str(cache.depth)]
            idle += self.cross_attention * reused
            reused = timestep < cache.cross_attention_until
            late = step > 0 and timestep < cache.guidance_until
            total += _without((late and self.unguided_seconds) or self.seconds, idle)
        share = total / (len(self.timesteps) * self.seconds[""])
        return 1 / (self.outside + (1 - self.outside) * share)

    def fitted(self, removed: Sequence[str], cache: StepCache, wanted: float) -> StepCache:
        """Return the cache with the shortest interval that gives this speedup, or the fastest."""
        parts = 1 if self.whole_intervals else 4
        caches = [
            replace(cache, interval=n / parts) for n in range(parts, parts * LONGEST_INTERVAL + 1)
        ]
        return max(caches, key=lambda each: min(self.speedup(removed, each), wanted))

    def late(self, share: float) -> float:
        """Return the timestep below which that share of the steps lies."""
        count = round(share * len(self.timesteps))
        if not 0 < count < len(self.timesteps):
            return 0
        return round((self.timesteps[-count - 1] + self.timesteps[-count]) / 2, 1)


def _without(seconds: dict[str, float], idle: list[str]) -> float:
    """Return a pass's time without these modules, of which some may lie inside others."""
    inside = tuple(f"{name}." for name in idle)
    return seconds[""] - sum(seconds[name] for name in set(idle) if not name.startswith(inside))
