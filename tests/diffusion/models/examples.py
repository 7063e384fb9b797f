"""Which blocks the tests remove, and how they look at the result."""

import torch

from evenhand.diffusion import models
from evenhand.diffusion.models.denoising import call, example_inputs
from tests.diffusion.tiny import tiny_pipeline

SIZE = (8, 12)  # not square, so that a mix-up of height and width shows


def some_blocks(network):
    """Of every kind: attention alone, feed-forward alone, and whole layers."""
    names = [block.name for block in models.find_blocks(network, all_kinds=True)]
    chosen = {*names[::4], *names[1::5], *names[-3:]}
    return [name for name in names if name in chosen]


def pruned_copy(pipe, names=None):
    network = models.sharing_copy(models.denoiser(pipe))
    names = names or some_blocks(network)
    models.remove_blocks(network, names)
    pruned = models.with_denoiser(pipe, network)
    models.set_plan(pruned, models.Plan(base="tiny", method="fairprune", removed=names))
    return pruned


def closed(network, names):
    return models.gated(network, names, torch.zeros(len(names)))


@torch.no_grad()
def step(network):
    return call(network, *example_inputs(network, SIZE, 2))


def draw(pipe, **options):
    pipe.set_progress_bar_config(disable=True)
    options = {"height": 32, "width": 32, "num_inference_steps": 2, "output_type": "pt"} | options
    return pipe("a nurse", generator=torch.Generator().manual_seed(0), **options).images


def gated_drawing(family):
    pipe = tiny_pipeline(family)
    network = models.denoiser(pipe)
    with closed(network, some_blocks(network)):
        return draw(pipe)


def size_of(network):
    return sum(each.numel() for each in network.parameters())
