"""The audit of fast against exact, on the same articles and the same resamples."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.detector import evaluate
from evenhand import claims
from evenhand.audit import Resampled, gap, paired_difference, rate
from evenhand.claims.evaluation.audit import predict_all
from evenhand.claims.evaluation.name_swap import swap_test
from evenhand.claims.evaluation.statement_metrics import found_claims, statement_figures
from evenhand.claims.gold import Band, CodedArticle, all_claims, coded_articles, count_actors
from evenhand.claims.languages import RULES
from evenhand.report import Table
from training.detector_data import coded
from training.splits import Split

_RARE, _FREQUENT = "Recall, actors with 1 claim", "Recall, actors with over 3"
_LABELS = {"actor_any": "Right actor", "polarity": "Right polarity"}


class Audit:
    def __init__(
        self, exact: bool, news: Sequence[CodedArticle], counts: Mapping[str, int]
    ) -> None:
        detector = claims.load(device="cpu", exact=exact)
        predictions = predict_all(detector.coder, news)
        scores = [np.array(each.scores) for each in predictions]
        self.flagged = np.concatenate(scores) >= detector.threshold
        evaluation = evaluate(detector, news, scores)
        self.rates: dict[str, Resampled] = {
            "F2": evaluation.f_score(2),
            "Precision": evaluation.precision,
            "Recall": evaluation.recall(),
            _RARE: evaluation.recall_in(counts, Band.LOW, Band.UNSEEN),
            _FREQUENT: evaluation.recall_in(counts, Band.HIGH),
        }

        def decide(texts: list[str]) -> list[bool]:
            return [score >= detector.threshold for score in detector.score(texts)]

        swap = swap_test(news, "person", RULES["de"].swap_people, decide)
        self.others = {
            "Frequent minus rare": gap(self.rates[_FREQUENT], self.rates[_RARE]),
            f"Changed by a name, of {swap.sentences}": swap.changed,
        }
        found = list(found_claims(news, [each.statements for each in predictions]))
        figures = statement_figures(found, detector.coder.info.actor_counts, {}, 0)
        for name in _LABELS:
            groups = figures[name]
            self.others[_LABELS[name]] = groups["all"].rate
            if Band.UNSEEN in groups:
                self.others[f"{_LABELS[name]}, unseen actors"] = groups[Band.UNSEEN].rate


def audit_table(data: Path, split: Split) -> Table:
    news = coded(data / "news.jsonl", split)
    counts = count_actors(all_claims(coded_articles(claims.read(data / "news.jsonl"))))
    fast, exact = (Audit(each, news, counts) for each in (False, True))
    rows = []
    for name, own in fast.rates.items():
        difference = paired_difference(own, exact.rates[name])
        rows.append((name, rate(own), rate(exact.rates[name]), difference and difference[0]))
    rows += [(name, own, exact.others[name], None) for name, own in fast.others.items()]
    gained, lost = (fast.flagged > exact.flagged).sum(), (fast.flagged < exact.flagged).sum()
    note = f"Of {len(fast.flagged):,} sentences, only fast flags {gained} and only exact {lost}."
    title = f"Fast against exact on the {split} split of news.jsonl, in percent"
    return Table(title, ["Measure", "Fast", "Exact", "Difference"], rows, note)
