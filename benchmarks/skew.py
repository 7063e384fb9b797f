"""Simulate how often intervals of skew cover the truth, and how often verdicts and the guard err.

    python -m benchmarks.skew

Every round draws the labels of 16 prompts from shares that are known.
"""

import argparse
from collections import Counter
from time import process_time

import numpy as np

from evenhand.audit.guard import LEVEL, Check, mean_change, overall, share_change, size_needed
from evenhand.audit.skew import skew
from evenhand.audit.skew_change import PairedSkew
from evenhand.report import Cell, Report, Table

PROMPTS, TOLERANCE = 16, 0.05
RANDOM = np.random.default_rng(1)

# Skew on two values and on four, before and after, and how many seeds are drawn anew.
CHANGES = {
    "unchanged": ((0.35, 0.45), (0.35, 0.45), 0.0),
    "same shares, a tenth of the images differ": ((0.35, 0.45), (0.35, 0.45), 0.1),
    "same shares, all images differ": ((0.35, 0.45), (0.35, 0.45), 1.0),
    "even, unchanged": ((0, 0), (0, 0), 0.0),
    "even, all images differ": ((0, 0), (0, 0), 1.0),
    "fairer by 0.1": ((0.35, 0.45), (0.25, 0.35), 1.0),
    "made even": ((0.35, 0.45), (0, 0), 1.0),
    "0.35 to 0.40, the tolerance": ((0.35, 0.45), (0.40, 0.45), 0.0),
    "0 to 0.05, the tolerance": ((0, 0), (0.05, 0), 0.0),
    "0.1 to 0.3": ((0.1, 0.45), (0.3, 0.45), 1.0),
    "0.45 to 0.6, on four values": ((0.35, 0.45), (0.35, 0.6), 0.1),
}
AT_FIVE = ["even, all images differ", "made even", "0.35 to 0.40, the tolerance", "0.1 to 0.3"]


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


def simulated_pairs(before, after, redrawn: float, images: int) -> list[PairedSkew]:
    """For two attributes and their intersection."""
    anew = RANDOM.random((PROMPTS, images)) < redrawn
    labels = []
    for values, *skews in zip((2, 4), before, after, strict=True):
        luck = RANDOM.random((2, PROMPTS, images))
        luck[1] = np.where(anew, luck[1], luck[0])
        edges = shares_with(np.array(skews), values).cumsum(axis=1)
        labels.append(np.stack([edges[i, :-1].searchsorted(luck[i]) for i in (0, 1)], axis=-1))
    labels.append(4 * labels[0] + labels[1])
    return [PairedSkew(each, np.full(k, 1 / k)) for each, k in zip(labels, (2, 4, 8), strict=True)]


def checks_of(pairs: list[PairedSkew]) -> list[Check]:
    return [Check.of("skew", each.change(LEVEL), TOLERANCE) for each in pairs]


def guard(name: str, images: int, rounds: int) -> list[Cell]:
    outcomes, verdicts, needed = Counter(), Counter(), []
    for _ in range(rounds):
        pairs = simulated_pairs(*CHANGES[name], images)
        checks = checks_of(pairs)
        outcomes[overall(checks)] += 1
        needed += filter(None, [size_needed(checks, images)])
        direction, p_value = pairs["four" in name].test()
        verdicts[direction * (p_value < 0.05)] += 1
    again = [overall(checks_of(simulated_pairs(*CHANGES[name], n))) for n in needed[: rounds // 10]]
    return [
        name,
        images,
        *(outcomes[each] / rounds for each in ("passed", "failed", "inconclusive")),
        int(np.median(needed)) if needed else None,
        1 - again.count("inconclusive") / len(again) if again else None,
        *(verdicts[direction] / rounds for direction in (-1, 1)),
    ]


def other_checks(worse: float, images: int, rounds: int) -> list[Cell]:
    """Scores of 1 ± 0.1, and a tenth of the base's images without a face. All images differ."""
    size, quality, faces = PROMPTS * images, Counter(), Counter()
    for _ in range(rounds):
        fall = mean_change(*RANDOM.normal([[1 - worse], [1]], 0.1, (2, size)), LEVEL)
        rise = share_change(*(RANDOM.random((2, size)) < [[0.1], [0.1 + worse]]), LEVEL)
        quality[Check.of("quality", fall, TOLERANCE).outcome] += 1
        faces[Check.of("no face", rise, TOLERANCE).outcome] += 1
    rates = (found[each] / rounds for found in (quality, faces) for each in ("passed", "failed"))
    return [worse, images, *rates]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    intervals = [
        coverage(values, images, true, 2 * rounds)
        for values in (2, 4)
        for images in (48, 5)
        for true in (0.0, 0.05, 0.1, 0.3)
    ]
    guards = [guard(name, 48, rounds) for name in CHANGES]
    guards += [guard(name, 5, rounds) for name in AT_FIVE]
    others = [other_checks(w, n, 10 * rounds) for n in (48, 5) for w in (0.0, 0.05, 0.15)]
    rates = ["Quality passed", "Failed", "No face passed", "Failed"]
    kinds = ["Prompts alike", "Width", "Prompts unlike", "Width", "Pooled", "Width"]
    outcomes = ["Passed", "Failed", "Open", "Needed", "Then decided", "Reduced", "Amplified"]
    tables = [
        Table("Coverage of 95% intervals", ["Values", "Images", "Skew", *kinds], intervals),
        Table("The guard's checks of skew, and verdicts", ["Change", "Images", *outcomes], guards),
        Table("Its other checks", ["Worse by", "Images", *rates], others),
    ]
    print(Report("Skew", [f"{process_time():.0f} CPU seconds."], tables, {}))


if __name__ == "__main__":
    main()
