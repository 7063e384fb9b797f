"""Bundles a plan for the demo, with its repair cut down: python -m training.demo_plan DIR

DIR is what `evenhand diffusion prune miniature --image-speedup 2 --steps 25` wrote.
"""

import argparse
from collections import Counter
from pathlib import Path

import torch
from safetensors.torch import save_file

from evenhand import bundled
from evenhand.diffusion.models.plans import write_plan
from evenhand.diffusion.pruning.lora import DOWN, UP, Lora
from evenhand.diffusion.pruning.result import REPAIR, read_plan_and_repair

NUMBERS = 460_000  # in float16 and with their names, under 1 MB


def truncated(lora: Lora, numbers: int) -> Lora:
    """Return the LoRA with only those singular directions that do most for their size."""
    factors, directions = {}, []
    for layer in (key.removesuffix(DOWN) for key in lora if key.endswith(DOWN)):
        up, down = (lora[layer + part].float().flatten(1) for part in (UP, DOWN))
        factors[layer] = _, values, _ = torch.linalg.svd(up @ down, full_matrices=False)
        size = len(up) + down.shape[1]
        directions += [(float(value) ** 2 / size, size, layer) for value in values[: len(down)]]
    ranks: Counter[str] = Counter()
    for _, size, layer in sorted(directions, reverse=True):
        if (numbers := numbers - size) < 0:
            break
        ranks[layer] += 1
    small = {}
    for layer, rank in ranks.items():
        left, values, right = factors[layer]
        scale = values[:rank].sqrt()
        small[layer + UP] = left[:, :rank] * scale
        down = scale[:, None] * right[:rank]
        small[layer + DOWN] = down.reshape(rank, *lora[layer + DOWN].shape[1:])
    return {key: each.half().contiguous() for key, each in small.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    plan, lora = read_plan_and_repair(parser.parse_args().folder)
    target = bundled.FOLDER / "demo-plan"
    target.mkdir(exist_ok=True)
    unused = {"guard": None, "trials": [], "ranking": {}, "curves": {}, "curve_steps": []}
    write_plan(plan.model_copy(update=unused), target)
    save_file(truncated(lora, NUMBERS), target / REPAIR)


if __name__ == "__main__":
    main()
