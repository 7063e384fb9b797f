"""The same seeds before and after, and without the least and most significant blocks."""

from collections.abc import Mapping, Sequence

import torch
from PIL.Image import Image

from evenhand.diffusion.evaluation.sampling import on_device
from evenhand.diffusion.generation.drawing import Request, draw
from evenhand.diffusion.models import Pipeline, Plan, denoiser, find_blocks, gated
from evenhand.diffusion.profiles.profile import Sampler

COLUMNS = 5
_BLOCKS = 3

Rows = dict[str, Sequence[Image | None]]


def without_blocks(
    base: Pipeline, plan: Plan, requests: Sequence[Request], sampler: Sampler, device: torch.device
) -> Rows:
    """The paper's Figure 1."""
    network = denoiser(base)
    present = {block.name for block in find_blocks(network, feed_forward=True)}
    ranked = [name for name in least_first(plan.ranking) if name in present]
    if len(ranked) < _BLOCKS or not requests:
        return {}
    rows: Rows = {}
    with on_device(base, device):
        for end, names in {"least": ranked[:_BLOCKS], "most": ranked[-_BLOCKS:]}.items():
            with gated(network, names, torch.zeros(_BLOCKS, device=device)):
                images = list(draw(base, requests, sampler))
            rows[f"Base without its three {end} significant blocks"] = images
    return rows


def least_first(ranking: Mapping[str, float]) -> list[str]:
    return sorted(ranking, key=ranking.__getitem__)
