"""The network made from bare articles and a list of concepts, against a person's.

    python -m benchmarks.agreement DATA

DATA holds swiss.jsonl and swiss-organisations.csv.
"""

import argparse
import csv
import tempfile
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import numpy as np

from evenhand import claims


def edges(corpus: Iterable) -> set[tuple[str, str, int]]:
    return {
        (claim.organization, concept, claim.polarity)
        for article in corpus
        for claim in article.claims
        for concept in claim.categories or []
        if claim.organization
    }


def speaking_for_themselves(article):
    own = [c.model_copy(update={"organization": c.organization or c.actor}) for c in article.claims]
    return article.model_copy(update={"claims": own})


def ties(corpus: Iterable, organizations: list[str]) -> list[float]:
    settings = {"stance": "subtract", "normalize": "average", "duplicates": "document"}
    matrix = claims.network(corpus, type="onemode", rows="organization", **settings).matrix
    weights, place = matrix.weights.toarray(), {name: n for n, name in enumerate(matrix.rows)}
    return [
        weights[place[a], place[b]] if a in place and b in place else 0.0
        for a, b in combinations(organizations, 2)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    coded = list(claims.read(data / "swiss.jsonl"))
    bare = [article.model_copy(update={"claims": None}) for article in coded]
    true = edges(coded)
    with tempfile.TemporaryDirectory() as folder:
        with (codebook := Path(folder) / "concepts.csv").open("w", encoding="utf-8") as file:
            csv.writer(file).writerows([["label"], *([c] for c in sorted({e[1] for e in true}))])
        found = claims.load().detect(claims.Corpus(bare.__iter__, len(bare)))
        found = claims.label(found, codebook=codebook, actors=data / "swiss-organisations.csv")
    found = list(map(speaking_for_themselves, found))
    predicted, organizations = edges(found), sorted({edge[0] for edge in true})
    known = {edge for edge in predicted if edge[0] in organizations}
    for name, own in ("all organisations", predicted), ("the coder's organisations", known):
        print(f"Edge F1, {name}: {2 * len(true & own) / (len(true) + len(own)):.2f}")
    print(f"r: {np.corrcoef(ties(coded, organizations), ties(found, organizations))[0, 1]:.2f}")


if __name__ == "__main__":
    main()
