"""`claims detect` against the stock pipeline, and what its speed costs.

    python -m benchmarks.speed DATA [--stock-every 1] [--only PART ...]

The input is political news that the detector never learned from: swiss.jsonl and the test articles
of news.jsonl, in DATA. Every `detect` is a process of its own, timed from start to exit, with a
cache that is empty before the first. It doesn't run on Windows.
"""

import argparse
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed_runs import Bench, Cost, compare_flags, differences, reworded, timed
from evenhand.claims.detector_v2.config import bundled_config
from evenhand.report import Report, Table

Row = tuple[str, str]


def faster(name: str, cost: Cost, other: Cost) -> Row:
    more = cost.sentences / other.sentences
    ratios = more * other.seconds / cost.seconds, more * other.cpu_seconds / cost.cpu_seconds
    return name, "{:.2f} by the clock, {:.2f} by CPU time".format(*ratios)


def stock(bench: Bench) -> Iterator[Row]:
    usual, pipeline = bench.usual.cost, bench.stock("stock")
    yield faster("Speed of detect, against the pipeline", usual, pipeline)
    own = bench.detect("first stage", bench.articles, "--encoder", bundled_config().recipe.encoder)
    yield faster("The same for the first stage alone", own.cost, pipeline)
    yield faster("Speed of stock ONNX int8, against it", bench.stock("stock-int8"), pipeline)


def exact(bench: Bench) -> Iterator[Row]:
    run = bench.detect("--exact", bench.articles, "--exact")
    yield faster("Speed with --exact", run.cost, bench.usual.cost)
    yield "Sentences flagged with --exact", compare_flags(run, bench.usual)


def growth(bench: Bench) -> Iterator[Row]:
    usual = bench.usual.cost
    copies = [reworded(article, copy) for copy in range(5) for article in bench.articles]
    fivefold = bench.detect("five times the input", copies).cost
    yield faster("Speed at five times the input", fivefold, usual)
    memory = f"{fivefold.gigabytes / usual.gigabytes:.2f}, at {fivefold.gigabytes:.2f} GB"
    yield "Memory at five times the input", memory
    yield faster("Speed of what is not shared among workers", bench.head_alone(copies), usual)


def resuming(bench: Bench) -> Iterator[Row]:
    shuffled = random.Random(0).sample(bench.articles, len(bench.articles))
    resumed = bench.detect("after a kill", shuffled, kill_first=True)
    yield "Shuffled, killed and resumed", differences(bench.usual, resumed)


def ray(bench: Bench) -> Iterator[Row]:
    workers = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    flags = "--engine", "ray", "--workers", workers, "--address", "local"
    on_ray = bench.detect("Ray (CPU and memory: the head)", bench.articles, *flags)
    ratio = bench.usual.cost.seconds / on_ray.cost.seconds
    yield f"Speed on Ray, with {workers} worker(s)", f"{ratio:.2f} by the clock"
    yield "On Ray", differences(bench.usual, on_ray)


def help_page(bench: Bench) -> Iterator[Row]:
    runs = [
        timed([sys.executable, "-m", "evenhand", "claims", "detect", "--help"]) for _ in "12345"
    ]
    median = sorted(runs, key=lambda each: each.seconds)[2]
    times = f"{median.seconds:.2f} by the clock, {median.cpu_seconds:.2f} by CPU time"
    yield "Seconds for --help", times


PARTS = {each.__name__: each for each in (stock, exact, growth, resuming, ray, help_page)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stock-every", type=int, default=1, help="time it on every Nth batch")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVENHAND_CACHE"] = str(Path(folder) / "cache")
        bench = Bench(given.data, Path(folder), given.stock_every)
        rows = [row for name, part in PARTS.items() if name in given.only for row in part(bench)]
        columns = ["Run", "Sentences", "Seconds", "CPU seconds", "Peak GB"]
        costs = [[name, *cost] for name, cost in bench.costs.items()]
        tables = [
            Table("Ratios", ["Measure", "Result"], rows),
            Table("Runs", columns, costs),
        ]
    print(Report("The speed of detect", [], tables, {}))


if __name__ == "__main__":
    main()
