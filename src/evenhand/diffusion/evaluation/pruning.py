"""What pruning did: the part of a report that needs no classifier."""

from collections.abc import Mapping

import torch

from evenhand.diffusion.evaluation.costs import cost_table, measure_costs, savings
from evenhand.diffusion.evaluation.gallery import COLUMNS, Rows, least_first, without_blocks
from evenhand.diffusion.evaluation.likeness import spread
from evenhand.diffusion.evaluation.sampling import on_device
from evenhand.diffusion.generation import Request, draw, seed_for
from evenhand.diffusion.models import Pipeline, Plan, denoiser, plan_of
from evenhand.diffusion.profile import Profile
from evenhand.report import Curves, Gallery, Report, Section, Series, Table


def pruning_report(
    pipe: Pipeline, base_pipe: Pipeline, profile: Profile, device: torch.device | None = None
) -> Report:
    """By default it draws and measures on the device that `pipe` is on."""
    device, plan = device or denoiser(pipe).device, plan_of(pipe)
    pipes, prompts = {"base": base_pipe, "model": pipe}, spread(profile.all_prompts, COLUMNS)
    requests = [Request(prompt, seed_for(0, "gallery", prompt)) for prompt in prompts]
    rows: Rows = {}
    for role, each in pipes.items():
        with on_device(each, device):
            rows[role.capitalize()] = list(draw(each, requests, profile.sampler))
    if plan:
        rows |= without_blocks(base_pipe, plan, requests, profile.sampler, device)
    costs = measure_costs(pipes, profile.sampler, device)
    advice = "Skew has not been measured: `evenhand diffusion audit --against` does that."
    return Report(
        f"Blocks removed: {len(plan.removed)}" if plan else "The model beside its base",
        [*plan_summary(plan), *savings(costs), advice],
        [
            cost_table(costs, detail=False),
            Gallery("The same seeds", prompts, rows),
            *plan_sections(plan),
        ],
        {"costs": costs, "plan": plan and plan.model_dump()},
    )


def plan_summary(plan: Plan | None) -> list[str]:
    if plan is None:
        return []
    repaired = ", then repaired" * bool(plan.repair)
    text = f"Pruned by the method {plan.method}{repaired}. Blocks removed: {len(plan.removed)}."
    if plan.budget:
        text += f" Budget: {_spelled(plan.budget)}."
    if not plan.decided:
        text += " The gates ended undecided, so the blocks with the lowest were removed."
    return [text]


def _spelled(value: object) -> str:
    match value:
        case Mapping():
            return ", ".join(f"{k.replace('_', ' ')} {_spelled(each)}" for k, each in value.items())
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4g}"
    return str(value)


def plan_sections(plan: Plan | None) -> list[Section]:
    if plan is None:
        return []
    series = [
        Series(
            name, list(zip(plan.curve_steps, gates, strict=False)), muted=name not in plan.removed
        )
        for name, gates in plan.curves.items()
    ]
    note = "Coloured lines are the blocks that were removed, and grey ones those that were kept."
    ranking = [
        [rank, name, plan.ranking.get(name), "removed" if name in plan.removed else "kept"]
        for rank, name in enumerate(least_first(plan.ranking) or plan.removed, 1)
    ]
    title = "Blocks by their summed gates, the least significant first"
    columns = ["", "Block", "Summed gate", "Outcome"]
    return [
        *[Curves("The gates while they were fitted", "Step", "Gate", series, note)] * bool(series),
        Table(title if plan.ranking else "Blocks", columns, ranking, detail=True),
    ]
