"""Corrected counts, the model's accuracy, and the figures whose names are the JSON keys."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.audit import Estimate, rate
from evenhand.audit.corrected import Stratum, corrected_total
from evenhand.claims.checked import CERTAIN, Sample
from evenhand.claims.counts.tally import (
    TOTAL,
    Cell,
    Choice,
    Predictions,
    Tally,
    count_cells,
    weigh_cells,
)
from evenhand.claims.gold import SEEN_BANDS, Band, all_claims, count_actors
from evenhand.claims.metrics import Evaluation, GroupRecall

# A corrected count for the total, and for each actor, category and month.

FEWEST_ARTICLES = 10  # with a cell's claims, under which its interval is not to be trusted


@dataclass(frozen=True)
class Count:
    """The field names are JSON keys."""

    name: str | None
    predicted: int
    estimate: float | None
    low: float | None
    high: float | None
    corrected: bool
    coded_in_sample: int
    articles_in_sample: int  # checked articles in which the model or people found such a claim
    warning: str | None


class Cells:
    def __init__(self, sample: Sample, found: Tally, model: Predictions) -> None:
        self._found, self._predicted, self._weights = found, model.cells, model.weights
        self.checked = Counter(map(sample.stratum_of, sample.articles))
        self.is_census = self.checked == found.populations
        self._coded: Counter[Cell] = Counter()
        self._errors: defaultdict[Cell, list[tuple[int | None, float]]] = defaultdict(list)
        for name, article in sample.articles.items():
            month = found.sample_months[name]
            coded = count_cells(article.claims, month)
            predicted = weigh_cells(model.in_sample.get(name, []), month, model.is_weighted)
            self._coded.update(coded)
            for cell in {*coded, *predicted}:
                self._errors[cell].append(
                    (sample.stratum_of(name), coded[cell] - predicted.get(cell, 0))
                )

    def strata(self, cell: Cell = TOTAL) -> list[Stratum]:
        errors = self._errors.get(cell, [])
        return [
            Stratum(size, self.checked[number], [e for where, e in errors if where == number])
            for number, size in sorted(self._found.populations.items())
        ]

    def total(self) -> Count:
        return self._count(TOTAL, can_correct=True)

    def by(self, variable: str) -> list[Count]:
        """Months in order, and others from the largest down. Empty if no claim has a value."""
        names = {name for kind, name in self._predicted | self._coded if kind == variable}
        if variable == "month":
            months = sorted(self._found.months, key=lambda name: (name is None, name))
            sampled = set(self._found.sample_months.values())
            counts = [self._count((variable, name), name in sampled) for name in months]
            return counts if any(months) else []
        # People who left a variable uncoded have not shown every prediction of it to be wrong.
        is_coded = not self._coded or any(kind == variable and name for kind, name in self._coded)
        counts = [
            self._count((variable, name), is_coded and (variable, name) in self._errors)
            for name in names
        ]
        return sorted(counts, key=_largest_first) if any(names) else []

    def _count(self, cell: Cell, can_correct: bool) -> Count:
        predicted, coded = self._predicted[cell], self._coded[cell]
        articles = len(self._errors.get(cell, []))
        if not can_correct:
            cause = "not coded in the sample" if articles else "absent from the sample"
            warning = f"not corrected: {cause}"
            return Count(cell[1], predicted, None, None, None, False, coded, articles, warning)
        total = corrected_total(self._weights.get(cell, 0), self.strata(cell), at_least=coded)
        drawn = sum(stratum != CERTAIN for stratum, _ in self._errors.get(cell, []))
        is_thin = drawn < FEWEST_ARTICLES and not self.is_census
        total = Estimate(coded, coded, coded) if self.is_census else total
        figures = total.value, total.low, total.high
        doubt = "too little data" if is_thin else None
        return Count(cell[1], predicted, *figures, True, coded, articles, doubt)


def _largest_first(count: Count) -> tuple[bool, float, str]:
    size = count.predicted if count.estimate is None else count.estimate
    return count.name is None, -size, count.name or ""


# How well the model did on the checked articles.


@dataclass(frozen=True)
class Accuracy:
    precision: Estimate | None
    recall: Estimate | None
    bands: dict[Band, GroupRecall]
    bands_counted_in: str


def measure_accuracy(sample: Sample, choice: Choice) -> Accuracy:
    model = choice.predictions
    untrained = model.in_sample.keys() - model.trained_on
    articles = [a for name, a in (sample.drawn or sample.articles).items() if name in untrained]
    if not articles:
        return Accuracy(None, None, {}, "checked articles")
    flagged = []
    for article in articles:
        claims = model.in_sample[article.id]
        overlaps = [any(a < c.end and c.start < b for c in claims) for a, b in article.sentences]
        flagged.append(np.array(overlaps, dtype=bool))
    evaluation = Evaluation(articles, flagged)
    trained = choice.info.actor_counts if choice.info else None
    counts = count_actors(all_claims(articles)) if trained is None else trained
    return Accuracy(
        rate(evaluation.precision),
        rate(evaluation.recall()),
        {
            band: GroupRecall.of(evaluation.recall_in(counts, band))
            for band in (SEEN_BANDS if trained is None else Band)
        },
        "checked articles" if trained is None else "training data",
    )


# A count's figures. The field names are its JSON keys.


@dataclass(frozen=True)
class StratumSize:
    stratum: int
    population: int
    checked: int
    probability: float


@dataclass(frozen=True)
class Precision:
    """Half an interval's width, as a share of the total."""

    reached: float | None
    wanted: float
    more_articles: int | None


@dataclass(frozen=True)
class CountFigures:
    total: Count
    by: dict[str, list[Count]]
    articles: int
    checked: int
    outside_sample: int  # of those, so many stand only for themselves
    exact: bool  # every article is checked
    too_little_data: bool
    saw_suggestions: int | None
    left_out: int
    strata: list[StratumSize]
    precision: Precision
    model: dict[str, Any]
    accuracy: Accuracy
    sources: list[str]
    months: list[str]  # empty unless every article has a date
    warnings: list[str]
