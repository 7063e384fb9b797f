"""The bundled detector on articles that it has not seen.

    python -m benchmarks.detector DATA [--split validation] [--exact]

DATA holds news.jsonl, debatenet.jsonl and swiss.jsonl. While changing the model, look only at the
validation split: it leaves the Swiss articles out.
"""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from evenhand import claims
from evenhand.audit import ClusterBootstrap, Estimate, Resampled, gap, rate
from evenhand.claims.coder import SplitArticle
from evenhand.claims.evaluation.name_swap import swap_test
from evenhand.claims.gold import Band, CodedArticle, all_claims, coded_articles, count_actors
from evenhand.claims.languages import RULES
from evenhand.claims.metrics import Evaluation, Scores
from evenhand.claims.sentences import split_sentences
from evenhand.report import Report, Table
from training.detector_data import coded

MIGRATION = re.compile(r"Flüchtling|Asyl|Migra|Zuwander|Einwander|Abschieb|Geflüchtet")

Row = tuple[str, int, Estimate | None]


def row(label: str, ratio: Resampled) -> Row:
    return label, int(ratio.items), rate(ratio)


def score_articles(detector: claims.Detector, articles: Sequence[CodedArticle]) -> Scores:
    given = (SplitArticle(each.id, each.text, each.sentences) for each in articles)
    return [np.array(each.scores) for each in detector.coder.predict(given, lambda *_: ())]


def evaluate(
    detector: claims.Detector, articles: Sequence[CodedArticle], scores: Scores | None = None
) -> Evaluation:
    scores = scores or score_articles(detector, articles)
    return Evaluation(articles, [each >= detector.threshold for each in scores])


def accuracy(name: str, evaluation: Evaluation) -> list[Row]:
    recall = evaluation.recall()
    return [
        row(f"{name}: precision", evaluation.precision),
        row(f"{name}: recall", recall),
        (f"{name}: F2", int(recall.items), rate(evaluation.f_score(2))),
    ]


def flagged_alone(detector: claims.Detector, texts: Sequence[str]) -> np.ndarray:
    """Whether a claim is found in each text when it is a whole article."""
    given = (SplitArticle("", text, split_sentences(text)) for text in texts)
    predictions = detector.coder.predict(given, lambda *_: ())
    return np.array([max(each.scores) >= detector.threshold for each in predictions])


def fairness(
    detector: claims.Detector, news: list[CodedArticle], scores: Scores, data: Path
) -> list[Row]:
    counts = count_actors(all_claims(coded_articles(claims.read(data / "news.jsonl"))))
    evaluation = evaluate(detector, news, scores)
    frequent = evaluation.recall_in(counts, Band.HIGH)
    rare = evaluation.recall_in(counts, Band.LOW, Band.UNSEEN)
    rows = [
        *accuracy("News", evaluation),
        row("Recall, actors with over 3 claims in news.jsonl", frequent),
        row("Recall, actors with 1", rare),
        ("The first minus the second", int(frequent.items + rare.items), gap(frequent, rare)),
    ]

    def decide(texts: list[str]) -> list[bool]:
        return [score >= detector.threshold for score in detector.score(texts)]

    rules = RULES["de"]
    for kind, names in (("person", rules.swap_people), ("organization", rules.swap_organizations)):
        swap = swap_test(news, kind, names, decide)
        rows.append(
            (f"Decision changes under any of six {kind} names", swap.sentences, swap.changed)
        )
    return rows


def shortcuts(detector: claims.Detector, news: list[CodedArticle], scores: Scores) -> list[Row]:
    """DEbateNet's claims stand alone and are about migration. Neither may pass for a claim."""
    groups, texts = zip(
        *(
            (article.group, text)
            for article in news
            for text, is_claim in zip(article.texts(), article.is_claim, strict=True)
            if not is_claim
        ),
        strict=True,
    )
    bootstrap, everywhere = ClusterBootstrap(groups), np.ones(len(texts))
    on_topic = np.array([bool(MIGRATION.search(text)) for text in texts])
    inside = np.concatenate(scores) >= detector.threshold
    inside = inside[~np.concatenate([article.is_claim for article in news])]
    # The topic is put into other non-claims too, since few of the real ones have it.
    moved = flagged_alone(detector, [f"Flüchtlinge und Asyl: {text}" for text in texts])
    control = flagged_alone(detector, [f"Renten und Steuern: {text}" for text in texts])
    cases = {
        "inside their articles": (inside, everywhere),
        "each alone": (flagged_alone(detector, texts), everywhere),
        "those about migration": (inside & on_topic, on_topic),
        "after “Flüchtlinge und Asyl:”": (moved, everywhere),
        "after “Renten und Steuern:”": (control, everywhere),
    }
    return [
        row(f"Non-claims flagged, {key}", bootstrap.ratio(*each)) for key, each in cases.items()
    ]


def other_debate(detector: claims.Detector, swiss: list[CodedArticle]) -> list[Row]:
    passages = [(each.group, each.text[c.start : c.end]) for each in swiss for c in each.claims]
    groups, texts = zip(*passages, strict=True)
    found = ClusterBootstrap(groups).ratio(flagged_alone(detector, texts), np.ones(len(texts)))
    return [
        *accuracy("Swiss", evaluate(detector, swiss)),
        row("Swiss passages alone: recall", found),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["test", "validation"], default="test")
    parser.add_argument("--exact", action="store_true", help="in float32")
    arguments = parser.parse_args()
    data, detector = arguments.data, claims.load(exact=arguments.exact)
    news, debatenet = (
        coded(data / f"{name}.jsonl", arguments.split) for name in ("news", "debatenet")
    )
    scores = score_articles(detector, news)
    rows = fairness(detector, news, scores, data)
    rows.append(row("DEbateNet: recall", evaluate(detector, debatenet).recall()))
    if arguments.split == "test":
        rows += other_debate(detector, coded_articles(claims.read(data / "swiss.jsonl")))
    table = Table(
        "In percent", ["Measure", "Of", "Value"], rows + shortcuts(detector, news, scores)
    )
    print(Report(f"The bundled detector on the {arguments.split} split", [], [table], {}))


if __name__ == "__main__":
    main()
