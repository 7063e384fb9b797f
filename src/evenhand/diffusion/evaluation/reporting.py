"""An audit's report: the answer first, and then the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

from evenhand.diffusion.evaluation import likeness, provenance, shares
from evenhand.diffusion.evaluation.costs import cost_table, measure_costs
from evenhand.diffusion.evaluation.gallery import COLUMNS, Rows, without_blocks
from evenhand.diffusion.evaluation.guarding import Guard
from evenhand.diffusion.evaluation.pairing import comparable, pair, traits_of
from evenhand.diffusion.evaluation.pruning import budget_reached, plan_sections, pruning_summary
from evenhand.diffusion.evaluation.samples import UNKNOWN_PROMPT, Picture, Sample
from evenhand.diffusion.evaluation.skews import (
    PER_PROMPT,
    POOLED,
    headline,
    measure_skews,
    skew_table,
)
from evenhand.diffusion.generation.drawing import Request
from evenhand.diffusion.models import Pipeline, Plan, plan_of
from evenhand.report import Gallery, Report

_GUESSES = (
    "Labels are a classifier's guesses at how a face is perceived. They serve to count generated "
    "images, not to say who anyone is."
)


@dataclass(frozen=True)
class Judges:
    labeller: str
    confusions: Mapping[str, np.ndarray | None]
    doubts: Mapping[str, str]  # by trait
    no_clip: str | None  # why CLIP couldn't be loaded
    device: torch.device


def audit_report(
    pipe: Pipeline | None,
    base_pipe: Pipeline | None,
    after: Sample,
    before: Sample | None,
    guard: Guard | None,
    judges: Judges,
) -> Report:
    profile, device, plan = after.profile, judges.device, pipe and plan_of(pipe)
    whole = {"base": before, "model": after} if before else {"model": after}
    pipes = {role: each for role, each in (("base", base_pipe), ("model", pipe)) if each}
    samples = dict(zip(whole, comparable(*whole.values()), strict=True))
    traits = traits_of(profile)
    attributes = traits[: len(profile.attributes)]

    skews = measure_skews(samples, traits)
    found = {
        trait.name: {
            role: shares.measure_shares(sample, trait, judges.confusions.get(trait.name))
            for role, sample in samples.items()
        }
        for trait in traits
    }
    quality = likeness.measure_quality(samples, judges.no_clip, device)
    costs = measure_costs(pipes, profile.sampler, device)
    models = {role: provenance.describe(sample) for role, sample in whole.items()}
    warnings = [*dict.fromkeys(judges.doubts.values()), *provenance.caveats(whole, samples)]

    views = [POOLED] if samples["model"].prompts == [UNKNOWN_PROMPT] else [PER_PROMPT, POOLED]
    judged_by = f"Labels: {judges.labeller}. CLIP score: {profile.clip}."
    sections = [
        *(skew_table(skews, traits, view, bool(before)) for view in views),
        *([guard.table()] if guard else []),
        *shares.overall_sections(found, attributes),
        _gallery(samples, base_pipe, plan, device),
        likeness.quality_table(quality),
        likeness.reasons_table(quality),
        cost_table(costs, detail=True),
        *plan_sections(plan),
        shares.category_table(found, attributes),
        *(shares.prompt_table(found, trait) for trait in attributes),
        provenance.settings_table(models, judged_by),
    ]
    summary = [
        *([str(guard)] if guard else []),
        *(each for each in warnings if each not in str(guard)),
        *pruning_summary(plan, costs),
        provenance.overview(whole),
        _GUESSES,
    ]
    figures = {
        "verdicts": {name: each[PER_PROMPT].verdict for name, each in skews.items()},
        "guard": guard,
        "skew": skews,
        "shares": found,
        "quality": quality,
        "costs": costs,
        "models": models,
        "plan": plan and plan.model_dump(),
        "budget_reached": budget_reached(plan, costs),
        "labeller": judges.labeller,
        "profile": profile.model_dump(),
        "warnings": [*warnings, _GUESSES],
    }
    return Report(headline(skews, traits, bool(before)), summary, sections, figures)


def _gallery(
    samples: Mapping[str, Sample],
    base_pipe: Pipeline | None,
    plan: Plan | None,
    device: torch.device,
) -> Gallery:
    """Images are taken at even steps, not picked."""
    first = next(iter(samples.values()))
    pairs = [each for group in pair(first, samples["model"]) for each in group]
    whole = [(a, b) for a, b in pairs if a and b and a.cell is not None]
    sides = [likeness.spread(each.pictures, COLUMNS) for each in (first, samples["model"])]
    chosen = likeness.spread(whole, COLUMNS) or list(zip(*sides, strict=False))
    shown: dict[str, list[Picture]] = dict(
        zip(samples, map(list, zip(*chosen, strict=True)), strict=False)
    )
    rows: Rows = {role.capitalize(): [p.image() for p in own] for role, own in shown.items()}
    columns = [each for each, _ in chosen]
    if base_pipe and plan and all(each.prompt for each in columns):
        requests = [Request(each.prompt, each.seed) for each in columns if each.seed is not None]
        rows |= without_blocks(base_pipe, plan, requests, first.profile.sampler, device)
    title = "The same seeds" if whole and len(samples) > 1 else "Some of the images"
    return Gallery(title, [each.prompt or each.path.name for each in columns], rows)
