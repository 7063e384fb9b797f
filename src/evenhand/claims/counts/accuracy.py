"""How well the model did on the checked articles."""

from dataclasses import dataclass

import numpy as np

from evenhand.audit import Estimate, rate
from evenhand.claims.corpora.reference import all_claims
from evenhand.claims.counts.choice import Choice
from evenhand.claims.counts.sample import Sample
from evenhand.claims.evaluation.audit_report import GroupRecall
from evenhand.claims.evaluation.bands import SEEN_BANDS, Band, count_actors
from evenhand.claims.evaluation.rates import Evaluation


@dataclass(frozen=True)
class Accuracy:
    precision: Estimate | None
    recall: Estimate | None
    bands: dict[Band, GroupRecall]
    bands_counted_in: str


def measure_accuracy(sample: Sample, choice: Choice) -> Accuracy:
    articles = list(sample.articles.values())
    flagged = []
    for article in articles:
        claims = choice.predictions.in_sample[article.id]
        overlaps = [any(a < c.end and c.start < b for c in claims) for a, b in article.sentences]
        flagged.append(np.array(overlaps, dtype=bool))
    evaluation = Evaluation(articles, flagged)
    counts = choice.info.actor_counts if choice.info else count_actors(all_claims(articles))
    return Accuracy(
        rate(evaluation.precision),
        rate(evaluation.recall()),
        {
            band: GroupRecall.of(evaluation.recall_in(counts, band))
            for band in (Band if choice.info else SEEN_BANDS)
        },
        "training data" if choice.info else "checked articles",
    )
