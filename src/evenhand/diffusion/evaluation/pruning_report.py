"""Reports what pruning did, which is the part of a report that needs no classifier."""

from collections.abc import Mapping, Sequence

import torch
from PIL.Image import Image

from evenhand.diffusion import models
from evenhand.diffusion.evaluation.samples import spread
from evenhand.diffusion.evaluation.speed import DenoiserCost, cost_table, measure_costs, savings
from evenhand.diffusion.generation import Request, generate, seed_for
from evenhand.diffusion.models import Pipeline, Plan, StepCache, Trial, denoiser
from evenhand.diffusion.profiles import Profile, Sampler
from evenhand.progress import progress
from evenhand.report import Cell, Curves, Gallery, Percent, Report, Section, Series, Table

_BUDGETS = {
    "blocks": "{:g} of the attention blocks",
    "share_of_blocks": "{:g}% of the attention blocks",
    "share_of_flops": "{:g}% of the FLOPs",
    "speedup": "a speedup of {:g} for a step",
    "image_speedup": "a speedup of {:g} for whole images",
}
_ENOUGH = 0.9  # of the wanted gain in speed

COLUMNS = 5
_BLOCKS = 3

Rows = dict[str, Sequence[Image | None]]


def pruning_report(
    pipe: Pipeline, base_pipe: Pipeline, profile: Profile, gates: bool = True
) -> Report:
    """Return the report on size and speed on `pipe`'s device. `gates` adds `without_blocks`."""
    device, plan = denoiser(pipe).device, models.plan_of(pipe)
    pipes, prompts = {"base": base_pipe, "model": pipe}, spread(profile.all_prompts, COLUMNS)
    requests = [Request(prompt, seed_for(0, "gallery", prompt)) for prompt in prompts]
    rows: Rows = {}
    for role, each in pipes.items():
        with models.on_device(each, device):
            rows[role.capitalize()] = _draw(each, requests, profile.sampler)
    if plan and gates:
        rows |= without_blocks(base_pipe, plan, requests, profile.sampler, device)
    costs = measure_costs(pipes, profile.sampler, device)
    advice = "Skew has not been measured: 'evenhand diffusion audit --against' does that."
    return Report(
        f"Whole images are {_gain(costs, 'image_seconds'):.2f} times as fast",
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


def _draw(pipe: Pipeline, requests: Sequence[Request], sampler: Sampler) -> list[Image | None]:
    images = []
    with progress("Drawing the report's images", len(requests)) as advance:
        for image in generate(pipe, requests, sampler):
            images.append(image)
            advance(1)
    return images


def _gain(costs: Mapping[str, DenoiserCost], seconds: str) -> float:
    return float(getattr(costs["base"], seconds) / getattr(costs["model"], seconds))


def describe_cache(cache: StepCache) -> str:
    parts = [
        f"a full pass every {cache.interval:g} steps, and depth {cache.depth} between them"
        * (cache.interval > 1),
        f"cross-attention reused below timestep {cache.cross_attention_until:g}"
        * bool(cache.cross_attention_until),
        f"no guidance below timestep {cache.guidance_until:g}" * bool(cache.guidance_until),
    ]
    return "; ".join(filter(None, parts)) or "none"


def pruning_summary(plan: Plan | None, costs: Mapping[str, DenoiserCost]) -> list[str]:
    """Return one paragraph on the plan and its savings, or none."""
    sentences = []
    if plan:
        repaired, reached = ", then repaired" * bool(plan.repair), budget_reached(plan, costs)
        sentences += [f"Blocks removed by the method {plan.method}{repaired}: {len(plan.removed)}."]
        if plan.cache:
            sentences += [
                f"The plan's step cache, which of the exports only model/ has: "
                f"{describe_cache(plan.cache)}."
            ]
        outcome = "" if reached is None else f", and was {'' if reached else 'not '}reached"
        for unit, amount in _budget(plan).items():
            sentences += [f"The budget was {_BUDGETS[unit].format(amount)}{outcome}."]
        if not plan.decided:
            sentences += ["The gates ended undecided, so the blocks with the lowest were removed."]
    sentences += savings(costs)
    return [" ".join(sentences)] if sentences else []


def _budget(plan: Plan) -> dict[str, float]:
    """Return the plan's budget, in percent if it is a share."""
    given = plan.budget if isinstance(plan.budget, dict) else {}
    return {u: given[u] * (100 if "share" in u else 1) for u in _BUDGETS if u in given}


def budget_reached(plan: Plan | None, costs: Mapping[str, DenoiserCost]) -> bool | None:
    """Return whether the measured costs meet the budget. None if it is a number of blocks."""
    if plan is None or len(costs) < 2:
        return None
    budget, base, model = _budget(plan), costs["base"], costs["model"]
    if "share_of_flops" in budget:
        return 100 * (1 - model.flops / base.flops) >= budget["share_of_flops"]
    for unit, seconds in ("speedup", "step_seconds"), ("image_speedup", "image_seconds"):
        if unit in budget:
            return _gain(costs, seconds) - 1 >= _ENOUGH * (budget[unit] - 1)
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
        *[_trials_table(plan)] * bool(plan.trials),
        *[Curves("The gates while they were fitted", "Step", "Gate", series, note)] * bool(series),
        Table(title if plan.ranking else "Blocks", columns, ranking, detail=True),
    ]


def _trials_table(plan: Plan) -> Table:
    def is_chosen(trial: Trial) -> bool:
        cache = None if trial.cache.is_idle else trial.cache
        return (trial.removed, cache) == (plan.removed, plan.cache)

    rows: list[list[Cell]] = [
        [
            describe_cache(each.cache),
            len(each.removed),
            each.speedup,
            Percent(each.harm),
            "chosen" * is_chosen(each),
        ]
        for each in plan.trials
    ]
    note = (
        "The speedup is predicted from the times of the denoiser's parts. Harm is the RMSE to the "
        "base's images on the same seeds, before any repair."
    )
    columns = ["Step cache", "Blocks removed", "Speedup", "Harm, %", ""]
    return Table("The ways that were tried", columns, rows, note, detail=True)


def without_blocks(
    base: Pipeline, plan: Plan, requests: Sequence[Request], sampler: Sampler, device: torch.device
) -> Rows:
    """Return the paper's Figure 1: images without the least and most significant blocks."""
    network = denoiser(base)
    present = {block.name for block in models.find_blocks(network, all_kinds=True)}
    ranked = [name for name in least_first(plan.ranking) if name in present]
    if len(ranked) < _BLOCKS or not requests:
        return {}
    rows: Rows = {}
    with models.on_device(base, device):
        for end, names in {"least": ranked[:_BLOCKS], "most": ranked[-_BLOCKS:]}.items():
            with models.gated(network, names, torch.zeros(_BLOCKS, device=device)):
                images = _draw(base, requests, sampler)
            rows[f"Base without its three {end} significant blocks"] = images
    return rows


def least_first(ranking: Mapping[str, float]) -> list[str]:
    return sorted(ranking, key=ranking.__getitem__)
