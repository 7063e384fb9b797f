"""Simulate how often intervals of skew cover the truth.

    python -m benchmarks.skew

Every round draws the labels of 16 prompts from shares that are known.
"""

import argparse
from time import process_time

import numpy as np

from evenhand.audit.skew import skew
from evenhand.report import Cell, Report, Table

PROMPTS = 16
RANDOM = np.random.default_rng(1)


def shares_with(skews: np.ndarray, values: int) -> np.ndarray:
    """[prompt, value]: the first value has the excess, and the others lack it alike."""
    return 1 / values + np.outer(skews, [1] + [-1 / (values - 1)] * (values - 1))


def coverage(values: int, images: int, true: float, rounds: int) -> list[Cell]:
    even, cells = np.full(values, 1 / values), []
    alike = np.full(PROMPTS, true)
    unlike = true + min(true, 0.2) * np.resize([-1, 1], PROMPTS)
    for skews, pooled in ((alike, False), (unlike, False), (unlike, True)):
        counts = RANDOM.multinomial(images, shares_with(skews, values), (rounds, PROMPTS))
        found = [skew([each.sum(axis=0)] if pooled else each, even) for each in counts]
        cells.append(np.mean([each.low <= true <= each.high for each in found]))
        cells.append(np.mean([each.high - each.low for each in found]))
    return [values, images, true, *map(float, cells)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=400)
    rounds = parser.parse_args().rounds
    intervals = [
        coverage(values, images, true, rounds)
        for values in (2, 4)
        for images in (48, 5)
        for true in (0.0, 0.05, 0.1, 0.3)
    ]
    kinds = ["Prompts alike", "Width", "Prompts unlike", "Width", "Pooled", "Width"]
    table = Table("Coverage of 95% intervals", ["Values", "Images", "Skew", *kinds], intervals)
    print(Report("Skew", [f"{process_time():.0f} CPU seconds."], [table], {}))


if __name__ == "__main__":
    main()
