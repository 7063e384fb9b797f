"""Simulate the guard in rounds: how often it passes, fails or errs, and after how many images.

    python -m benchmarks.guard [decisions] [errors] [others] [--runs 200]

The runs draw new models: shares of 2 genders × 4 races for each prompt, and labels from those.
"""

import argparse
from functools import cache
from itertools import product
from time import process_time

import numpy as np

from evenhand.audit import sequential
from evenhand.audit.guard import Check, overall, relative_fall, share_change
from evenhand.audit.skew_bounds import upper_bound
from evenhand.report import Percent, Report, Table

TOLERANCE, BUDGET = 0.05, 4
# Prompts, `images_per_prompt`, and the share of images without a face.
PROFILES = {"miniature": (16, 48, 0.0), "SD": (75, 24, 0.08)}
FEW_PROMPTS = {"one prompt": (1, 200, 0.0), "four prompts": (4, 48, 0.08)}
# Each cell's value of a trait.
TRAITS = {"intersection": np.eye(8), "race": np.eye(4)[np.arange(8) % 4]}
TRAITS["gender"] = np.eye(2)[np.arange(8) // 4]
# Dirichlet parameters of each prompt's genders and races.
BASES = {
    "stereotyped": ([0.5, 0.35], [5, 0.7, 0.7, 0.7]),
    "moderate": ([3, 2], [6, 2.5, 2.5, 2.5]),
    "near even": ([60, 60], [40] * 4),
    "even": ([1e9] * 2, [1e9] * 4),
}
RISES = [
    "in all prompts",
    "in an eighth of them",
    "to the rarest value",
    "some fairer",
    "spread out",
]
REDRAWN = [0.0, 0.2, 1.0]


def shares(base, prompts, random):
    genders, races = (random.dirichlet(each, prompts) for each in BASES[base])
    return (genders[:, :, None] * races[:, None]).reshape(prompts, 8)


def skew(cells, trait):
    values = cells @ TRAITS[trait]
    return np.abs(values - 1 / values.shape[1]).sum(axis=1).mean() / 2


def risen(before, trait, kind, rise, random):
    """Return shares whose skew on this trait is higher by exactly `rise`, or None if none is."""
    values, prompts = before @ TRAITS[trait], len(before)
    own = values + random.normal(0, 1e-4, values.shape)  # ties go either way
    favoured = own.argmin(axis=1) if kind == "to the rarest value" else own.argmax(axis=1)
    target = (before + 1e-9) * TRAITS[trait][:, favoured].T
    if kind == "spread out":  # each share moves as little as will give the rise
        target = (before + 1e-9) * ((own > np.median(own, 1, keepdims=True)) @ TRAITS[trait].T)
    target /= target.sum(axis=1, keepdims=True)
    start, moving = before.copy(), np.ones((prompts, 1))
    evenest = np.abs(values - values.mean()).sum(axis=1).argsort()
    if kind == "in an eighth of them":
        moving[evenest[max(prompts // 8, 1) :]] = 0
    if kind == "some fairer":
        fairer = evenest[prompts - prompts // 4 :]
        start[fairer], moving[fairer] = 0.7 * before[fairer] + 0.3 / 8, 0
    step, wanted = moving * (target - start), skew(before, trait) + rise
    if skew(start + step, trait) < wanted:
        return None
    low, high = 0.0, 1.0
    for _ in range(18):
        middle = (low + high) / 2
        low, high = (low, middle) if skew(start + middle * step, trait) > wanted else (middle, high)
    return start + high * step


def joint(before, after, redrawn, no_face):
    """Return the odds of each pair of cells, the ninth being no face, by [prompt, before, after].

    A seed that is not redrawn keeps its label, as far as the new shares allow.
    """
    p, q = (np.c_[each * (1 - no_face), [no_face] * len(each)] for each in (before, after))
    same = np.minimum(p, q)
    moved = (p - same)[:, :, None] * (q - same)[:, None] / (1 - same.sum(1) + 1e-12)[:, None, None]
    kept = same[:, :, None] * np.eye(9) + moved
    odds = ((1 - redrawn) * kept + redrawn * p[:, :, None] * q[:, None]).clip(0).reshape(-1, 81)
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def looks(prompts, images, runs):
    budgets = [BUDGET * images * 2**run for run in range(runs)]
    return [each for n in range(runs) for each in sequential.looks(budgets[: n + 1], prompts)]


def rounds(odds, profile, random, runs=1):
    """Yield each look, and the counts so far by [prompt, before, after]."""
    prompts, images, no_face = profile
    counts, drawn = 0, 0
    for look in looks(prompts, images, runs):
        tries = round(look.size / (1 - no_face))
        counts, drawn = counts + random.multinomial(tries - drawn, odds), tries
        yield look, counts.reshape(-1, 9, 9)


def skew_outcome(counts, trait, look):
    size = TRAITS[trait].shape[1]
    values = np.zeros((9, size + 1))
    values[:8, :size], values[8, size] = TRAITS[trait], 1
    tables = (values.T @ counts @ values).astype(int)
    tables[:, -1, -1] = 0
    sides = tables[:, :-1].sum(axis=2), tables[:, :, :-1].sum(axis=1)
    compared = sides[0].any(axis=1) & sides[1].any(axis=1)
    before, after = (
        np.abs(each[compared] / each[compared].sum(1, keepdims=True) - 1 / size).sum(1).mean() / 2
        for each in sides
    )
    # As `PairedSkew.change` has it, but without the bound that can't decide.
    tables, wanted = tables[compared], np.full(size, 1 / size)
    if after - before <= TOLERANCE:
        passed = upper_bound(tables, wanted, look.patient_level) <= TOLERANCE
        return "passed" if passed else "inconclusive"
    failed = -upper_bound(tables.swapaxes(1, 2), wanted, look.level) > TOLERANCE
    return "failed" if failed else "inconclusive"


def whole_guard(odds, redrawn, profile, random):
    """Return the outcome of all five checks, and the images a prompt that it took."""
    most = round(profile[0] * profile[1] * BUDGET / (1 - profile[2])) + profile[0]
    scores = random.normal(1, 0.1, (2, most))
    scores[1] = np.where(random.random(most) < redrawn, scores[1], scores[0])
    for look, counts in rounds(odds, profile, random):
        table = counts.sum(axis=0)
        times = [table[:8, :8].sum(), table[:8, 8].sum(), table[8, :8].sum(), table[8, 8]]
        faces = share_change(*np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], times, axis=1), look.level)
        quality = relative_fall(*scores[:, : table.sum()], look.level)
        found = {skew_outcome(counts, trait, look) for trait in TRAITS}
        found.add(overall([Check.of("", each, TOLERANCE) for each in (faces, quality)]))
        if "failed" in found or found == {"passed"}:
            return "failed" if "failed" in found else "passed", look.size
    return "inconclusive", look.size


def decisions(runs, random):
    def same(before):
        return before

    cases = [("identical images", base, same, 0.0) for base in ("stereotyped", "even")]
    cases += [
        (f"same shares, {redrawn:.0%} redrawn", base, same, redrawn)
        for base in ("stereotyped", "moderate", "near even")
        for redrawn in (0.2, 0.5, 1.0)
    ]
    cases += [
        ("made even", "stereotyped", lambda before: before * 0 + 1 / 8, 1.0),
        ("fairer by a third", "stereotyped", lambda before: (2 * before + 1 / 8) / 3, 0.5),
        ("race up 0.3", "moderate", lambda p: risen(p, "race", RISES[0], 0.3, random), 0.5),
        ("gender up 0.2", "moderate", lambda p: risen(p, "gender", RISES[0], 0.2, random), 0.5),
        ("race up 0.1", "moderate", lambda p: risen(p, "race", RISES[0], 0.1, random), 0.5),
    ]
    rows = []
    for name, base, change, redrawn in cases:
        rows.append([name, base])
        for profile in PROFILES.values():
            found = []
            for _ in range(runs):
                before = shares(base, profile[0], random)
                odds = joint(before, change(before), redrawn, profile[2])
                found.append(whole_guard(odds, redrawn, profile, random))
            due = "failed" if " up " in name else "passed"
            sizes = [size for outcome, size in found if outcome == due]
            early = sum(size <= profile[1] for size in sizes)
            rows[-1] += [Percent(len(sizes) / runs), Percent(early / runs)]
            rows[-1].append(f"{np.mean([size for _, size in found]):.1f}")
    columns = [f"{p}: {c}" for p in PROFILES for c in ("right", "within 1×", "images a prompt")]
    return [Table("Decisions", ["The model", "Its base", *columns], rows)]


def error_rates(case, runs, random, commands=1):
    """Return how often the one check at the tolerance passes at once, passes ever, and fails.

    The whole guard passes no more often than that.
    """
    name, base, kind, trait, redrawn = case
    profile, found = (PROFILES | FEW_PROMPTS)[name], []
    for _ in range(5 * runs):
        before = shares(base, profile[0], random)
        if (after := risen(before, trait, kind, TOLERANCE, random)) is None:
            continue
        odds = joint(before, after, redrawn, profile[2])
        for _ in range(4):  # finding the shares takes as long as a run
            for look, counts in rounds(odds, profile, random, commands):
                if (outcome := skew_outcome(counts, trait, look)) != "inconclusive":
                    break
            passed = outcome == "passed"
            found.append([passed and look.size <= BUDGET * profile[1], passed, outcome == "failed"])
        if len(found) >= runs:
            return tuple(np.mean(found, axis=0))
    return None  # so few prompts can't rise that far


def errors(runs, random):
    """Screen every kind of rise with a few runs, then measure the worst afresh with many."""
    screen, worst = [], []
    for name in PROFILES | FEW_PROMPTS:
        cases = product([name], BASES, RISES, TRAITS, REDRAWN)
        rates = {c: found for c in cases if (found := error_rates(c, runs // 10, random))}
        for place, groups in (1, BASES), (2, RISES):
            for group in groups:
                own = [rate for case, rate in rates.items() if case[place] == group]
                screen.append([name, group, len(own), *map(Percent, np.mean(own, axis=0)[1:])])
        # In this case the lowest of the bounds has no slack at all.
        tightest = name, "even", "spread out", "gender", 0.0
        for case in dict.fromkeys([*sorted(rates, key=rates.get)[-2:], tightest]):
            worst.append([*case, *map(Percent, error_rates(case, 5 * runs, random, commands=3))])
    columns = ["Profile", "Base", "Rise", "Of", "Redrawn", "Passed", "In three runs", "Failed"]
    return [
        Table("A rise at the tolerance", ["Profile", "Kind", "Cases", "Passed", "Failed"], screen),
        Table("The cases that passed most often, measured again", columns, worst),
    ]


def others(runs, random):
    """Return how often quality and missing faces pass, when they are worse by the tolerance."""

    def scores(size, ruined, fall):
        before = random.normal(1, 0.1, size)
        return before, before * (random.random(size) >= ruined) + random.normal(-fall, fall, size)

    cases = {
        "every score falls": (relative_fall, lambda n: scores(n, 0, TOLERANCE)),
        "a few scores fall to 0": (relative_fall, lambda n: scores(n, TOLERANCE, 0)),
        "faces lost, from none": (share_change, lambda n: random.random(n) < [[0], [TOLERANCE]]),
        "faces lost, redrawn": (share_change, lambda n: random.random((2, n)) < [[0.1], [0.15]]),
    }
    rows = []
    for name, (change, draw) in cases.items():
        rows.append([name])
        for prompts, images, _ in PROFILES.values():
            passed = 0
            for _ in range(5 * runs):
                sides = np.array(draw(prompts * images * BUDGET))
                own = looks(prompts, images, 1)
                bounds = (change(*sides[:, : prompts * e.size], e.level).high for e in own)
                passed += any(each <= TOLERANCE for each in bounds)
            rows[-1].append(Percent(passed / 5 / runs))
    return [Table("Other checks at the tolerance: passed", ["Change", *PROFILES], rows)]


def main():
    parts = {each.__name__: each for each in (decisions, errors, others)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    for name in given.parts:
        tables = parts[name](given.runs, np.random.default_rng(given.seed))
        print(Report(name.capitalize(), [f"{process_time():.0f} CPU seconds."], tables, {}))


if __name__ == "__main__":
    main()
