"""Builds an audit's report: the answer first, then the evidence and how it was obtained."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from evenhand import tables
from evenhand.diffusion.evaluation import pruning_report, skew_metrics
from evenhand.diffusion.evaluation.image_folders import kept_name
from evenhand.diffusion.evaluation.pruning_report import COLUMNS, Rows
from evenhand.diffusion.evaluation.quality import measure_quality, quality_table, reasons_table
from evenhand.diffusion.evaluation.regression_check import RegressionCheck
from evenhand.diffusion.evaluation.samples import (
    UNKNOWN_PROMPT,
    ImageSample,
    Picture,
    Samples,
    comparable,
    describe,
    pair,
    paired_by_seed,
    spread,
    traits_of,
)
from evenhand.diffusion.evaluation.skew_metrics import PER_PROMPT, POOLED
from evenhand.diffusion.evaluation.speed import DenoiserCost, cost_table, measure_costs
from evenhand.diffusion.generation import Request
from evenhand.diffusion.models import Pipeline, Plan, plan_of
from evenhand.diffusion.profiles import Sampler
from evenhand.diffusion.sources import is_optimised
from evenhand.report import Cell, Gallery, Report, Table

_GUESSES = (
    "Labels are a classifier's guesses at how a face is perceived. They serve to count generated "
    "images, not to say who anyone is."
)

_COUNTS = {
    "images": "Images",
    "faces": "With a face",
    "no_face": "Without a face",
    "blacked_out": "Blacked out",
}


@dataclass(frozen=True)
class JudgeInfo:
    """Holds what a report says of the classifier and CLIP that judged the images."""

    labeller: str
    confusions: Mapping[str, np.ndarray | None]
    doubts: Mapping[str, str]  # by trait
    no_clip: str | None  # why CLIP couldn't be loaded
    device: torch.device


def audit_report(
    pipes: Mapping[str, Pipeline], given: Samples, guard: RegressionCheck | None, judges: JudgeInfo
) -> Report:
    """Return the report on the "model" and, if there is one, its "base". A folder has no pipe."""
    whole = {role: given[role] for role in ("base", "model") if role in given}
    profile, device, compared = whole["model"].profile, judges.device, "base" in whole
    plan = plan_of(pipes["model"]) if "model" in pipes else None
    samples = dict(zip(whole, comparable(*whole.values()), strict=True))
    traits = traits_of(profile)
    attributes = traits[: len(profile.attributes)]

    skews = skew_metrics.measure_skews(samples, traits)
    found = {
        trait.name: {
            role: skew_metrics.measure_shares(sample, trait, judges.confusions.get(trait.name))
            for role, sample in samples.items()
        }
        for trait in traits
    }
    quality = measure_quality(samples, judges.no_clip, device)
    costs = _costs(pipes, whole, device)
    models = {role: describe(sample) for role, sample in whole.items()}
    warnings = [*dict.fromkeys(judges.doubts.values()), *caveats(whole, samples)]

    views = [POOLED] if samples["model"].prompts == [UNKNOWN_PROMPT] else [PER_PROMPT, POOLED]
    judged_by = f"Labels: {judges.labeller}. CLIP score: {profile.clip}."
    sections = [
        *(skew_metrics.skew_table(skews, traits, view, compared) for view in views),
        *([guard.table()] if guard else []),
        *skew_metrics.overall_sections(found, attributes),
        _gallery(samples, pipes.get("base"), plan, device),
        quality_table(quality),
        reasons_table(quality),
        cost_table(costs, detail=True),
        *pruning_report.plan_sections(plan),
        skew_metrics.category_table(found, attributes),
        *(skew_metrics.prompt_table(found, trait) for trait in attributes),
        settings_table(models, judged_by),
    ]
    summary = [
        *([str(guard)] if guard else []),
        *(each for each in warnings if each not in str(guard)),
        *pruning_report.pruning_summary(plan, costs),
        *_speeds(whole, costs),
        overview(whole),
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
        "budget_reached": pruning_report.budget_reached(plan, costs),
        "labeller": judges.labeller,
        "profile": profile.model_dump(),
        "warnings": [*warnings, _GUESSES],
    }
    labels = {"labels.csv": partial(tables.write, _label_rows(whole))}
    return Report(
        skew_metrics.headline(skews, traits, compared), summary, sections, figures, _writers=labels
    )


def _label_rows(samples: Samples) -> list[list[object]]:
    attributes = list(samples["model"].profile.attributes)
    rows: list[list[object]] = [
        ["side", "file_name", "prompt", "seed", "face", *attributes, "clip_score"]
    ]
    for role, sample in samples.items():
        for each in sample.pictures:
            file = kept_name(role, each) if sample.is_drawn else str(each.path.absolute())
            face = "blacked out" if each.black else "yes" if each.cell else "no"
            labels = each.cell or [None] * len(attributes)
            rows.append([role, file, each.prompt, each.seed, face, *labels, each.clip_score])
    return rows


def _costs(
    pipes: Mapping[str, Pipeline], samples: Samples, device: torch.device
) -> dict[str, DenoiserCost]:
    """Return the costs, measured side by side unless each side has settings of its own."""
    samplers = {role: samples[role].profile.sampler for role in pipes}
    costs: dict[str, DenoiserCost] = {}
    for sampler in dict.fromkeys(samplers.values()):
        alike = {role: pipe for role, pipe in pipes.items() if samplers[role] == sampler}
        costs |= measure_costs(alike, sampler, device)
    return costs


def _speeds(samples: Samples, costs: Mapping[str, DenoiserCost]) -> list[str]:
    """Return the time that drawing took, for models that could not be timed otherwise."""
    seconds = [each.seconds_per_image for each in samples.values() if each.seconds_per_image]
    if len(seconds) < 2 or len(costs) == 2:
        return []
    return [
        f"Seconds for an image, as they were drawn: {seconds[0]:.3g} for the base and "
        f"{seconds[1]:.3g} for the model, which is {seconds[0] / seconds[1]:.2f} times as fast."
    ]


def _gallery(
    samples: Mapping[str, ImageSample],
    base_pipe: Pipeline | None,
    plan: Plan | None,
    device: torch.device,
) -> Gallery:
    """Return a gallery whose images are taken at even steps, not picked."""
    first = next(iter(samples.values()))
    pairs = [each for group in pair(first, samples["model"]) for each in group]
    whole = [(a, b) for a, b in pairs if a and b and a.cell is not None]
    sides = [spread(each.pictures, COLUMNS) for each in (first, samples["model"])]
    chosen = spread(whole, COLUMNS) or list(zip(*sides, strict=False))
    shown: dict[str, list[Picture]] = dict(
        zip(samples, map(list, zip(*chosen, strict=True)), strict=False)
    )
    rows: Rows = {role.capitalize(): [p.image() for p in own] for role, own in shown.items()}
    columns = [each for each, _ in chosen]
    if base_pipe and plan and not is_optimised(base_pipe) and all(each.prompt for each in columns):
        requests = [Request(each.prompt, each.seed) for each in columns if each.seed is not None]
        rows |= pruning_report.without_blocks(
            base_pipe, plan, requests, first.profile.sampler, device
        )
    title = "The same seeds" if whole and len(samples) > 1 else "Some of the images"
    return Gallery(title, [each.prompt or each.path.name for each in columns], rows)


def overview(samples: Samples) -> str:
    sentences = []
    for role, sample in samples.items():
        black = describe(sample)["blacked_out"]
        name = role.capitalize() + f" ({sample.name})" * (sample.name != role)
        counts = f"{len(sample.pictures):,} images, {sample.faces:,} with a face"
        sentences.append(f"{name}: {counts}{f', {black:,} blacked out' * bool(black)}.")
    return " ".join(sentences)


def caveats(whole: Samples, compared: Samples) -> Iterator[str]:
    """Yield the warnings. `compared` is what is left of the `whole` samples for measuring skew."""
    if compared["model"].prompts == [UNKNOWN_PROMPT]:
        yield (
            "The images can't be grouped by prompt, so only pooled skew is shown. Pooling hides "
            "skews that cancel out, such as all-male pilots and all-female nurses."
        )
    for role, sample in whole.items():
        if left_out := len(sample.pictures) - len(compared[role].pictures):
            yield f"Images of the {role} left out, as the other lacks their prompts: {left_out:,}."
        if empty := int((compared[role].counts().sum(axis=1) == 0).sum()):
            yield f"Prompts left out of the {role}'s skew, as they gave no face: {empty:,}."
        if sample.left_out:
            yield (
                f"Files of the {role} left out, as they name no prompt or are grids, masks or "
                f"drafts: {len(sample.left_out):,}, such as {sample.left_out[0].name}."
            )
        if sample.unreadable:
            yield f"Files of the {role} that could not be read: {len(sample.unreadable):,}."
    if any(map(_shares_seeds, whole.values())):
        yield (
            "The prompts share their seeds. If a seed tends to draw the same kind of person for "
            "each, the intervals are too narrow: give each prompt seeds of its own."
        )
    if "base" not in whole:
        return
    if not paired_by_seed(*whole.values()):
        yield "The seeds are not all known, so images are paired by file name where that fits."
    first, second = (sample.sampler for sample in whole.values())
    if first and second:
        stated = [key for key, value in first if None not in (value, getattr(second, key))]
        # A folder may not say what was used, but where both are ours, a LoRA that is None was off.
        keys = Sampler.model_fields if first.dtype and second.dtype else stated
        differing = [key for key in keys if getattr(first, key) != getattr(second, key)]
        if differing := [key for key in differing if key != "batch_size"]:
            yield f"The two were drawn with different settings: {', '.join(differing)}."


def _shares_seeds(sample: ImageSample) -> bool:
    requests = {(each.prompt, each.seed) for each in sample.pictures if each.seed is not None}
    return len(requests) > 1.5 * len({seed for _, seed in requests})


def settings_table(models: Mapping[str, Mapping[str, Any]], judges: str) -> Table:
    rows: list[list[Cell]] = [
        [label, *(f"{each[key]:,}" for each in models.values())] for key, label in _COUNTS.items()
    ]
    samplers = [each["sampler"] or {} for each in models.values()]
    for key in Sampler.model_fields:
        if any(each.get("lora" if key == "lora_scale" else key) is not None for each in samplers):
            values = ["–" if each.get(key) is None else str(each[key]) for each in samplers]
            rows.append([key.replace("_", " ").capitalize().replace("Lora", "LoRA"), *values])
    columns = ["", *map(str.capitalize, models)]
    return Table("The images, and the settings as used", columns, rows, judges, detail=True)
