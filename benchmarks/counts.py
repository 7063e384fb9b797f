"""How often the intervals of corrected counts cover the truth, and how wide they are.

    python -m benchmarks.counts DETECTED

DETECTED is what `evenhand claims detect` wrote for coded articles. Only those of the test split are
used, since they neither trained the detector nor chose anything.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evenhand import claims
from evenhand.audit.corrected import Stratum, corrected_total
from evenhand.claims.checked import Sample
from evenhand.claims.counts.estimates import Cells, Count
from evenhand.claims.counts.tally import count_cells, month_of, tally
from evenhand.claims.gold import coded_articles
from evenhand.claims.schema import Article
from evenhand.report import Cell, Report, Table
from training.splits import split_of

DESIGNS = [(66, 20), (66, 30)]  # the population's size and the sample's


def simulate(
    pool: Sequence[Article], size: int, checked: int, rounds: int
) -> tuple[list[Cell], dict[str, list[bool]]]:
    """Each round draws a population from the pool, and a sample from the population."""
    coded = {article.id: article for article in coded_articles(pool)}
    truths = {a.id: count_cells(coded[a.id].claims, month_of(a)) for a in pool}
    generator, results, covered = random.Random(0), [], defaultdict(list)
    for _ in range(rounds):
        population = generator.sample(pool, size)
        sample = Sample({a.id: coded[a.id] for a in generator.sample(population, checked)})
        truth = Counter(cell for a in population for cell in truths[a.id].elements())
        found = tally(population, sample)
        cells = Cells(sample, found, [*found.models.values()][-1])
        total, right = cells.total(), truth["total", None]
        counts = [len(article.claims) for article in sample.articles.values()]
        alone = corrected_total(0, [Stratum(size, checked, counts)], sum(counts))
        width, width_alone = total.high - total.low, alone.high - alone.low
        shares = (each / right for each in (total.predicted, total.estimate, width, width_alone))
        results.append([covers(total, right), *shares, width <= right / 2, width < width_alone])
        for variable in ("actor", "month"):
            for count in cells.by(variable):
                if count.corrected and count.name:
                    kind = f"By {variable}, {count.warning or 'no warning'}"
                    covered[kind].append(covers(count, truth[variable, count.name]))
    return np.mean(results, axis=0).tolist(), covered


def covers(count: Count, truth: int) -> bool:
    return count.low <= truth <= count.high


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detected", type=Path)
    parser.add_argument("--rounds", type=int, default=2000)
    arguments = parser.parse_args()
    articles, totals, cells = list(claims.read(arguments.detected)), [], []
    pool = [each for each in articles if split_of(each.group or each.id) == "test"]
    for size, checked in (each for each in DESIGNS if each[0] <= len(pool)):
        design = f"{checked} of {size} (from {len(pool)})"
        means, covered = simulate(pool, size, checked, arguments.rounds)
        totals.append([design, *means])
        cells += [[design, k, len(hits), float(np.mean(hits))] for k, hits in covered.items()]
    columns = ["Coverage", "Raw", "Corrected", "Width", "Width alone", "≤ half", "Narrower"]
    note = "Counts and widths are means, as shares of the true total. Alone: without the model."
    tables = [
        Table("Totals", ["Design", *columns], totals, note),
        Table("Cells", ["Design", "Cells", "Intervals", "Coverage"], sorted(cells)),
    ]
    print(Report("Corrected counts", [], tables, {}))


if __name__ == "__main__":
    main()
