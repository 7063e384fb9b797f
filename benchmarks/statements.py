"""Actors, polarity and categories, on articles not seen in training.

    python -m benchmarks.statements DATA [--split validation]

DATA holds news.jsonl, debatenet.jsonl and debatenet-codebook-de.csv. Categories are learned here,
from DEbateNet without the split that is scored.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evenhand import claims
from evenhand.claims.codebook import read_codebook
from evenhand.claims.evaluation.audit import predict_all
from evenhand.claims.evaluation.audit_report import statement_table
from evenhand.claims.evaluation.statement_metrics import Found, found_claims, statement_figures
from evenhand.claims.gold import CodedArticle, coded_articles
from evenhand.claims.labelling import by_descriptions
from evenhand.claims.schema import Article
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


def sorted_by_descriptions(
    found: Sequence[Found], passages: Sequence[Article], codebook: Path
) -> Iterator[Found]:
    article_of = {id(claim): each for each in passages for claim in each.claims or []}
    classifier = by_descriptions(read_codebook(codebook), None, None)
    assigned = classifier.assign([(article_of[id(each.claim)], each.claim) for each in found])
    for each, categories in zip(found, assigned, strict=True):
        yield replace(each, statements=[replace(s, categories=categories) for s in each.statements])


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
    by_words = list(sorted_by_descriptions(found, scored, codebook))
    described = table("DEbateNet, by the codebook's descriptions alone", trained, by_words)
    tables.append(replace(described, rows=described.rows[-1:]))
    print(Report(f"Statements on the {split} split", [], tables, {}))


if __name__ == "__main__":
    main()
