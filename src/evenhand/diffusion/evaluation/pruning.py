"""What pruning did: the part of a report that needs no classifier."""

from collections.abc import Mapping

import torch

from evenhand.diffusion.evaluation.costs import Cost, cost_table, measure_costs, savings
from evenhand.diffusion.evaluation.gallery import COLUMNS, Rows, least_first, without_blocks
from evenhand.diffusion.evaluation.likeness import spread
from evenhand.diffusion.evaluation.sampling import on_device
from evenhand.diffusion.generation.drawing import Request, draw, seed_for
from evenhand.diffusion.models import Pipeline, Plan, denoiser, plan_of
from evenhand.diffusion.profiles.profile import Profile
from evenhand.report import Curves, Gallery, Report, Section, Series, Table

_BUDGETS = {
    "blocks": "{:g} of the attention blocks",
    "share_of_blocks": "{:g}% of the attention blocks",
    "share_of_flops": "{:g}% of the FLOPs",
    "speedup": "a speedup of {:g}, give or take 10%",
}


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
    advice = "Skew has not been measured: 'evenhand diffusion audit --against' does that."
    return Report(
        f"Blocks removed: {len(plan.removed)}" if plan else "The model beside its base",
        [*pruning_summary(plan, costs), advice],
        [
            cost_table(costs, detail=False),
            Gallery("The same seeds", prompts, rows),
            *plan_sections(plan),
        ],
        {
            "costs": costs,
            "plan": plan and plan.model_dump(),
            "budget_reached": budget_reached(plan, costs),
        },
    )


def pruning_summary(plan: Plan | None, costs: Mapping[str, Cost]) -> list[str]:
    """One paragraph, or none."""
    sentences = []
    if plan:
        repaired, reached = ", then repaired" * bool(plan.repair), budget_reached(plan, costs)
        sentences += [f"Blocks removed by the method {plan.method}{repaired}: {len(plan.removed)}."]
        outcome = "" if reached is None else f", and was {'' if reached else 'not '}reached"
        for unit, amount in _budget(plan).items():
            sentences += [f"The budget was {_BUDGETS[unit].format(amount)}{outcome}."]
        if not plan.decided:
            sentences += ["The gates ended undecided, so the blocks with the lowest were removed."]
    sentences += savings(costs)
    return [" ".join(sentences)] if sentences else []


def _budget(plan: Plan) -> dict[str, float]:
    """In percent, if it is a share."""
    given = plan.budget if isinstance(plan.budget, dict) else {}
    return {u: given[u] * (100 if "share" in u else 1) for u in _BUDGETS if u in given}


def budget_reached(plan: Plan | None, costs: Mapping[str, Cost]) -> bool | None:
    """By what was measured here. None for a budget in blocks, which is always met exactly."""
    if plan is None or len(costs) < 2:
        return None
    budget, base, model = _budget(plan), costs["base"], costs["model"]
    if "share_of_flops" in budget:
        return 100 * (1 - model.flops / base.flops) >= budget["share_of_flops"]
    if "speedup" in budget:
        return base.step_seconds / model.step_seconds >= max(0.9 * budget["speedup"], 1)
    return None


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
