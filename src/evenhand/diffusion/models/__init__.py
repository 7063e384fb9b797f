"""Pipelines of every supported family: loading, blocks, costs, denoising and exports."""

from evenhand.diffusion.models.blocks import (
    Block,
    find_blocks,
    gated,
    remove_blocks,
    removed_blocks,
)
from evenhand.diffusion.models.costs import count_flops
from evenhand.diffusion.models.denoising import Denoising, Level
from evenhand.diffusion.models.exporting import check_exportable, export
from evenhand.diffusion.models.families import (
    Network,
    Pipeline,
    denoiser,
    sharing_copy,
    with_denoiser,
)
from evenhand.diffusion.models.loading import load
from evenhand.diffusion.models.locating import locate, source_folder
from evenhand.diffusion.models.plans import Plan, plan_of, read_plan, set_plan
from evenhand.diffusion.models.timing import measure_seconds, step_seconds

__all__ = [
    "Block",
    "Denoising",
    "Level",
    "Network",
    "Pipeline",
    "Plan",
    "check_exportable",
    "count_flops",
    "denoiser",
    "export",
    "find_blocks",
    "gated",
    "load",
    "locate",
    "measure_seconds",
    "plan_of",
    "read_plan",
    "remove_blocks",
    "removed_blocks",
    "set_plan",
    "sharing_copy",
    "source_folder",
    "step_seconds",
    "with_denoiser",
]
