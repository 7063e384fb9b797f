"""Defines `evenhand diffusion blocks`, `balance`, `prune` and `repair`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from evenhand.cli.diffusion.options import GUARD_FLAGS, Flags, Model, Settings, profile_flags
from evenhand.cli.options import Device, Force, Json, OutFolder, Seed
from evenhand.cli.output import finish_guarded, show
from evenhand.runs import check_output_folder

log = logging.getLogger(__name__)
app = typer.Typer()

_BALANCE: Flags = {
    "Balanced set": {
        "images_per_cell": (int, "N", "For each prompt and combination of attributes. Default: 2.")
    }
}
_GATES: Flags = {
    "Gates (docs/diffusion/paper.md has the defaults)": {
        "gate_steps": (int, "N", "Steps of fitting the gates."),
        "gate_learning_rate": (float, "RATE", "Their learning rate."),
        "gate_start": (float, "VALUE", "Where each gate starts, from 0 to 1."),
        "sparsity_weight": (float, "WEIGHT", "Of Eq. 2, which drives gates to 0 or 1."),
        "denoising_weight": (float, "WEIGHT", "Of Eq. 4, the denoising loss."),
        "semantic_weight": (float, "WEIGHT", "Of Eq. 5, which keeps the images' meaning."),
        "count_weight": (float, "WEIGHT", "Of Eq. 6, which enforces the budget."),
        "penalty_ramp": (float, "POWER", "Eq. 2 and 6 grow as (step/steps) to this power."),
        "image_encoder": (str, "NAME", "The encoder for Eq. 5: a hub name or folder."),
    }
}
_REPAIR: Flags = {
    "Training (docs/diffusion/repair.md has the defaults)": {
        "train_batch_size": (int, "N", "Images in a step, on each GPU."),
        "repair_steps": (int, "N", "Steps of the repair."),
        "repair_learning_rate": (float, "RATE", "Its highest learning rate."),
        "repair_rank": (int, "N", "The rank of its LoRA."),
    }
}


@app.command()
def blocks(model: Model, as_json: Json = False) -> None:
    """List each attention block's parameters and FLOPs. Needs only the configuration files."""
    from evenhand.diffusion.models.block_report import list_blocks

    show(list_blocks(model), as_json, None)


@app.command()
@profile_flags(without=(*GUARD_FLAGS, "images_per_prompt", "shares", "clip"), also=_BALANCE)
def balance(
    model: Model,
    out: OutFolder,
    seed: Seed = 0,
    device: Device = None,
    as_json: Json = False,
    force: Force = False,
    *,
    settings: Settings,
) -> None:
    """Draw an image set that is even in gender and race, with neutral captions."""
    check_output_folder(out, force)
    from evenhand.diffusion import distributed
    from evenhand.diffusion.pruning.prune import balance

    cells = balance(model, out, seed=seed, device=device, force=force, **settings)
    if distributed.is_main():
        counts = "".join(f"\n  {cell}: {count:,}" for cell, count in cells.items())
        text = f"{out} holds {sum(cells.values()):,} images, labelled by a classifier:{counts}"
        print(json.dumps({"images": sum(cells.values()), "cells": cells}) if as_json else text)


@app.command()
@profile_flags(also=_REPAIR)
def repair(
    model: Model,
    out: OutFolder,
    seed: Seed = 0,
    device: Device = None,
    as_json: Json = False,
    force: Force = False,
    *,
    settings: Settings,
) -> None:
    """Make a LoRA that evens out whom a model draws, and audit it. Exits as prune does."""
    from evenhand.diffusion.evaluation.reruns import check_output

    check_output(out, force)
    from evenhand.diffusion import distributed
    from evenhand.diffusion.pruning.prune import run_repair
    from evenhand.diffusion.pruning.result import ORDINARY_LORA

    result = run_repair(model, out, seed=seed, device=device, force=force, **settings)
    if distributed.is_main():
        show(result.report, as_json, out)
        log.info("The LoRA is %s", out / ORDINARY_LORA)
        finish_guarded(result.guard, 0)


@app.command()
@profile_flags(also=_BALANCE | _GATES | _REPAIR)
def prune(
    model: Model,
    out: OutFolder,
    remove: Annotated[
        str | None, Option(metavar="5%|N", help="Remove this many of the attention blocks.")
    ] = None,
    save_flops: Annotated[
        str | None, Option(metavar="15%", help="Remove blocks worth this share of the FLOPs.")
    ] = None,
    speedup: Annotated[
        str | None, Option(metavar="1.25", help="Make a step this much faster on this device.")
    ] = None,
    image_speedup: Annotated[
        str | None,
        Option(metavar="2", help="Make whole images this much faster, also by caching steps."),
    ] = None,
    method: Annotated[
        str | None,
        Option(
            metavar="guarded|fairprune",
            help="guarded, the default, also repairs and audits. fairprune is the paper's method.",
        ),
    ] = None,
    data: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Images for the gates. Default: the model draws them."),
    ] = None,
    plan: Annotated[
        Path | None, Option(metavar="FILE", help="Apply this plan.json in place of making one.")
    ] = None,
    single_file: Annotated[
        bool, Option("--single-file", help="Also write model.safetensors, for ComfyUI and A1111.")
    ] = False,
    only: Annotated[
        list[str] | None,
        Option(metavar="COPY,...", help="Write just these of: model, compatible, single-file."),
    ] = None,
    seed: Seed = 0,
    device: Device = None,
    as_json: Json = False,
    force: Force = False,
    *,
    settings: Settings,
) -> None:
    """Make a model smaller and faster. Exits with 3 if the guard fails, 4 if it can't decide."""
    from evenhand.diffusion.evaluation.reruns import check_output

    check_output(out, force)
    from evenhand.diffusion import distributed
    from evenhand.diffusion.pruning.prune import run_pruning

    settings |= {"remove": remove, "save_flops": save_flops, "speedup": speedup}
    settings |= {"image_speedup": image_speedup, "only": only}
    settings |= {"method": method, "seed": seed, "device": device, "force": force}
    result = run_pruning(model, data, out=out, plan=plan, single_file=single_file, **settings)
    if not distributed.is_main():
        return
    show(result.report, as_json, out)
    finish_guarded(result.guard, len(result.unreadable))
