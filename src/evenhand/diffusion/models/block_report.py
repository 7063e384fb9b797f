"""Lists a model's blocks with their parameters and FLOPs, from its configuration alone."""

from os import PathLike
from pathlib import Path

import torch

from evenhand.diffusion.models.blocks import find_blocks, remove_blocks, removed_blocks
from evenhand.diffusion.models.costs import count_flops
from evenhand.diffusion.models.denoising import latent_size
from evenhand.diffusion.models.families import Denoiser
from evenhand.diffusion.models.folders import LOADING_ERRORS, quietly, read_index, read_json
from evenhand.diffusion.models.locating import locate
from evenhand.diffusion.models.plans import read_plan
from evenhand.diffusion.models.single_file import config_folder
from evenhand.errors import EvenhandError, first_line
from evenhand.report import Report
from evenhand.report.content import Table

_PAGE = 40
_LONGEST_TEXT = 10_000  # tokens; a tokenizer with no limit states an enormous one


def outline(path: Path) -> Denoiser:
    """Return the denoiser of a folder or single file on the meta device, taking no memory."""
    folder = path if path.is_dir() else config_folder(path)
    family, _ = read_index(folder)
    file = folder / family.part / "config.json"
    config = read_json(file)
    if (kind := config.get("_class_name", family.network.__name__)) != family.network.__name__:
        raise EvenhandError(f"{file} describes a {kind}, not a {family.network.__name__}.")
    try:
        with quietly(), torch.device("meta"):
            network = family.network.stock.from_config(config)
    except (*LOADING_ERRORS, ArithmeticError, AttributeError, IndexError) as error:
        raise EvenhandError(
            f"{file} describes no usable model ({first_line(error)}). Copy it again."
        ) from error
    plan = read_plan(path) if path.is_file() else None
    remove_blocks(network, plan.removed if plan else [])
    tokenizer = folder / "tokenizer" / "tokenizer_config.json"
    length = read_json(tokenizer).get("model_max_length") if tokenizer.is_file() else None
    if isinstance(length, int) and length < _LONGEST_TEXT:
        network.clip_length = length
    return network


def list_blocks(model: str | PathLike[str]) -> Report:
    path = locate(model, weights=False)
    network = outline(path)
    costs, found = count_flops(network), find_blocks(network)
    parameters = sum(each.numel() for each in network.parameters())
    blocks = [
        {"name": each.name, "parameters": each.parameters, "flops": costs.blocks[each.name]}
        for each in found
    ]
    unit, scale = ("GFLOPs", 1e9) if costs.total > 1e10 else ("MFLOPs", 1e6)
    flops = [costs.blocks[each.name] for each in found]
    rows = [
        (block.name, block.parameters, cost / scale, f"{cost / costs.total:6.2%}")
        for block, cost in zip(found, flops, strict=True)
    ]
    height, width = latent_size(network)
    summary = [
        f"The denoiser has {parameters:,} parameters. A pass for one image, at latents of "
        f"{height}×{width}, takes {costs.total / scale:,.1f} {unit}.",
        f"Its {len(found)} attention blocks hold "
        f"{sum(each.parameters for each in found) / parameters:.1%} of the parameters and "
        f"{sum(flops) / costs.total:.1%} of the FLOPs.",
    ]
    if removed := removed_blocks(network):
        summary.append(f"Removed already, and not counted: {', '.join(removed)}.")
    columns = ["block", "parameters", unit, "of all FLOPs"]
    # The terminal cuts a longer table short.
    pages = [rows[start : start + _PAGE] for start in range(0, len(rows), _PAGE)]
    tables = [
        Table(f"Blocks {number * _PAGE + 1} to {number * _PAGE + len(page)}", columns, page)
        for number, page in enumerate(pages)
    ]
    figures = {"path": str(path), "parameters": parameters, "flops": costs.total, "blocks": blocks}
    return Report(str(path), summary, tables, figures)
