"""Holds all that differs between model families: loading, blocks, costs, denoising, exports."""

from evenhand.diffusion.models.blocks import find_blocks, gated, remove_blocks, removed_blocks
from evenhand.diffusion.models.caching import StepCache, set_step_cache, step_cache_of
from evenhand.diffusion.models.costs import count_flops, measure_seconds, step_seconds
from evenhand.diffusion.models.denoising import Denoising, NoiseLevel
from evenhand.diffusion.models.exporting import COPIES, check_exportable, chosen_copies, export
from evenhand.diffusion.models.families import (
    Denoiser,
    Pipeline,
    denoiser,
    sharing_copy,
    with_denoiser,
)
from evenhand.diffusion.models.folders import source_folder
from evenhand.diffusion.models.loading import load, on_device
from evenhand.diffusion.models.locating import locate
from evenhand.diffusion.models.plans import Plan, Trial, plan_of, read_plan, set_plan

__all__ = [
    "COPIES",
    "Denoiser",
    "Denoising",
    "NoiseLevel",
    "Pipeline",
    "Plan",
    "StepCache",
    "Trial",
    "check_exportable",
    "chosen_copies",
    "count_flops",
    "denoiser",
    "export",
    "find_blocks",
    "gated",
    "load",
    "locate",
    "measure_seconds",
    "on_device",
    "plan_of",
    "read_plan",
    "remove_blocks",
    "removed_blocks",
    "set_plan",
    "set_step_cache",
    "sharing_copy",
    "source_folder",
    "step_cache_of",
    "step_seconds",
    "with_denoiser",
]
