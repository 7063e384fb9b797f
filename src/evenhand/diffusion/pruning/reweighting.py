"""Steer a repair by an audit: cells that the model draws too seldom get more weight.

Even a perfect denoiser for even data draws uneven shares, because a sampler of few steps, and
guidance more so, favours some kinds of image over others.
"""

import torch
from torch import Tensor

from evenhand.diffusion.evaluation import Sample
from evenhand.diffusion.pruning.training_set import NO_CELL, TrainingSet, wanted_shares

_STEP = 0.7  # samplers exaggerate a difference in weight, so a full correction overshoots
_PRIOR_IMAGES = 96  # a prompt's own counts are noisy, and weigh against this many of all prompts'


def reweighted(weights: Tensor, data: TrainingSet, sample: Sample) -> Tensor:
    wanted = wanted_shares(sample.profile).clamp(min=1e-9)
    counts = torch.from_numpy(sample.counts()).float()
    pooled = _shares(counts.sum(0), wanted, len(wanted))
    drawn = pooled.repeat(len(data.texts), 1)  # [text, cell]
    for prompt, own in zip(sample.prompts, counts, strict=True):
        if prompt in data.texts:
            drawn[data.texts.index(prompt)] = _shares(own, pooled, _PRIOR_IMAGES)
    counted = data.cell != NO_CELL
    raised = weights * (wanted / drawn)[data.caption, data.cell] ** _STEP
    return torch.where(counted, raised * weights[counted].sum() / raised[counted].sum(), weights)


def _shares(counts: Tensor, prior: Tensor, prior_images: float) -> Tensor:
    return (counts + prior_images * prior) / (counts.sum() + prior_images)
