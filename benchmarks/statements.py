"""Actors, polarity and categories, on articles not seen in training.

    python -m benchmarks.statements DATA [--split validation]

DATA holds news.jsonl, debatenet.jsonl and debatenet-codebook-de.csv. Categories are learned here,
from DEbateNet without the split that is scored.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evenhand import claims
from evenhand.claims.evaluation.audit import predict_all
from evenhand.claims.evaluation.audit_report import statement_table
from evenhand.claims.evaluation.statement_metrics import Found, found_claims, statement_figures
from evenhand.claims.gold import CodedArticle, coded_articles
from evenhand.report import Report, Table
from training.detector_data import coded
from training.splits import split_of


def found_by(detector: claims.Detector, articles: Sequence[CodedArticle]) -> list[Found]:
    return list(
        found_claims(articles, [each.statements for each in predict_all(detector.coder, articles)])
    )


def table(title: str, detector: claims.Detector, found: Sequence[Found]) -> Table:
    info = detector.coder.info
    figures = statement_figures(found, info.actor_counts, info.categories, 0)
    return replace(statement_table(figures), title=title, note="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["test", "validation"], default="test")
    arguments = parser.parse_args()
    data, split, bundled = arguments.data, arguments.split, claims.load(exact=True)
    codebook = data / "debatenet-codebook-de.csv"
    tables = [table("News", bundled, found_by(bundled, coded(data / "news.jsonl", split)))]

    passages = list(claims.read(data / "debatenet.jsonl"))
    scored = [each for each in passages if split_of(each.group or each.id) == split]
    rest = [each for each in passages if split_of(each.group or each.id) not in (split, "test")]
    trained = claims.train(claims.Corpus(rest.__iter__, len(rest)), codebook=codebook)
    trained = claims.Detector(replace(trained.coder, exact=True))
    found = found_by(trained, coded_articles(scored))
    tables.append(table("DEbateNet, after `claims train --codebook`", trained, found))
    print(Report(f"Statements on the {split} split", [], tables, {}))


if __name__ == "__main__":
    main()
