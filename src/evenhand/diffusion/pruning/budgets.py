"""A budget says how much to remove, in blocks, FLOPs or time, and chooses blocks that meet it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from evenhand.diffusion import distributed, models
from evenhand.errors import EvenhandError
from evenhand.numerals import read_number

BudgetValue = str | int | float
# Beyond this share of what attention costs, too little of it would be left to read the prompt.
_MOST_FROM_ATTENTION = 2 / 3
_OVERSHOOT = 1.05


@dataclass(frozen=True)
class BudgetSpec:
    """Holds a budget as the user gave it."""

    unit: Literal["blocks", "share_of_blocks", "share_of_flops", "speedup", "image_speedup"]
    amount: float


@dataclass(frozen=True)
class Budget:
    """Holds a budget in one network's costs."""

    # Counts must stay whole when they are read back, since checkpoints are named after them.
    costs: dict[str, int | float]  # what removing each block saves
    needed: int | float

    def choose(self, least_useful_first: Sequence[str]) -> list[str]:
        """Return blocks that meet the budget with little to spare, in the order given."""
        names = list(least_useful_first)
        chosen: list[str] = []
        for index, name in enumerate(names):
            if self.saved(chosen) >= self.needed:
                break
            overshoots = self.saved([*chosen, name]) > _OVERSHOOT * self.needed
            if not overshoots or self.saved(chosen + names[index + 1 :]) < self.needed:
                chosen.append(name)
        for name in chosen[::-1]:
            if self.saved(chosen) - self.costs[name] >= self.needed:
                chosen.remove(name)
        return chosen

    def saved(self, names: Sequence[str]) -> float:
        return sum(self.costs[name] for name in names)


def parse_budget(
    remove: BudgetValue | None,
    save_flops: BudgetValue | None,
    speedup: BudgetValue | None,
    image_speedup: BudgetValue | None = None,
) -> BudgetSpec:
    if sum(each is not None for each in (remove, save_flops, speedup, image_speedup)) != 1:
        raise EvenhandError(
            "Give one budget: --image-speedup 2, --remove 5%, --save-flops 15% or --speedup 1.25."
        )
    if image_speedup is not None:
        return BudgetSpec("image_speedup", _factor(image_speedup, "--image-speedup", 2))
    if speedup is not None:
        return BudgetSpec("speedup", _factor(speedup, "--speedup", 1.25))
    if save_flops is not None:
        if not 0 < (share := read_number(save_flops)) < 1:
            raise EvenhandError(
                f"--save-flops takes a share between 0% and 100%, as in 15%, not '{save_flops}'."
            )
        return BudgetSpec("share_of_flops", share)
    if 0 < (amount := read_number(remove)) < 1:
        return BudgetSpec("share_of_blocks", amount)
    if amount >= 1 and amount.is_integer() and "%" not in str(remove):
        return BudgetSpec("blocks", amount)
    raise EvenhandError(
        "--remove takes a number of blocks, as in 3, or a share of them above 0% and below 100%, "
        f"as in 5%, not '{remove}'."
    )


def _factor(value: BudgetValue, flag: str, example: float) -> float:
    if not 1 < (factor := read_number(str(value).rstrip("xX×"))) < math.inf:
        raise EvenhandError(f"{flag} takes a factor above 1, as in {example}, not '{value}'.")
    return factor


def resolve_budget(
    spec: BudgetSpec, network: models.Denoiser, size: tuple[int, int], batch: int
) -> Budget:
    """Return the budget in this network's costs, at the latent size and batch that it uses."""
    attention = [block.name for block in models.find_blocks(network)]
    if spec.unit in ("blocks", "share_of_blocks"):
        return Budget(dict.fromkeys(attention, 1), _count(spec, len(attention)))
    if spec.unit == "speedup":
        costs = distributed.from_main(models.measure_seconds(network, size, batch))
        needed = costs.total * (1 - 1 / spec.amount)
    else:
        costs = models.count_flops(network, size)
        needed = costs.total * spec.amount
    if needed >= (most := sum(costs.blocks.values())):
        raise EvenhandError(
            f"That budget would remove every block. All attention and feed-forward blocks together "
            f"are {most / costs.total:.0%} of a step, which is a speedup of "
            f"{costs.total / (costs.total - most):.2f}. Ask for well below that."
        )
    return budget_of(network, costs.blocks, needed)


def budget_of(network: models.Denoiser, costs: dict[str, float], needed: float) -> Budget:
    """Return a budget in attention blocks, or in blocks of all kinds if it is large."""
    attention = {block.name: costs[block.name] for block in models.find_blocks(network)}
    large = needed > _MOST_FROM_ATTENTION * sum(attention.values())
    return Budget(costs if large else attention, needed)


def _count(spec: BudgetSpec, present: int) -> int:
    count = math.floor(spec.amount * (1 if spec.unit == "blocks" else present) + 0.5 + 1e-9)
    if not 0 < count < present:
        outcome = "none" if count == 0 else "all" if count == present else "more than all"
        raise EvenhandError(
            f"That budget would remove {outcome} of this model's {present} attention blocks. "
            f"Give --remove a number from 1 to {present - 1}."
        )
    return count
