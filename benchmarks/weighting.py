"""What a model adds to a few checked articles, and how well `claims validate` measures it.

    python -m benchmarks.weighting

The debates and the models are invented, so that the true network is known.
"""

import argparse
import logging
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from evenhand import claims
from evenhand.claims.schema import Article

ARTICLES, CHECKED, STRANGERS = 60, 15, 40
ONE_MODE = {"type": "onemode", "stance": "subtract", "normalize": "average"}


class Quality(NamedTuple):
    recall: float
    actor: float
    concept: float
    stance: float
    invented: float  # for each true statement


MODELS = {
    "useless": Quality(0.7, 0.7, 0.1, 0.55, 2),
    "poor": Quality(0.74, 0.78, 0.3, 0.7, 2),
    "fair": Quality(0.7, 0.8, 0.5, 0.82, 1),
    "good": Quality(0.8, 0.88, 0.65, 0.9, 0.6),
    "very good": Quality(0.9, 0.95, 0.85, 0.96, 0.2),
}


class Debate:
    """Two or three camps with their own topics, in which a few actors say most."""

    def __init__(self, random):
        self.random = random
        self.actors, self.concepts = random.integers(25, 70), random.integers(15, 55)
        self.camps = random.integers(random.integers(2, 4), size=self.actors)
        self.sides = random.choice([1, 1, -1], (3, self.concepts))
        self.sides[1] = -self.sides[0] * random.choice([1, 1, 1, -1], self.concepts)
        topics = random.dirichlet(np.full(self.concepts, 0.8), 3) * np.where(self.sides > 0, 2.5, 1)
        self.topics = topics / topics.sum(axis=1, keepdims=True)
        self.articles = [list(self.article()) for _ in range(ARTICLES)]

    def article(self):
        random, fame = self.random, 1 / np.arange(1, self.actors + 1) ** 0.9
        for actor in random.choice(self.actors, 1 + random.poisson(1.5), p=fame / fame.sum()):
            camp = self.camps[actor]
            for c in random.choice(self.concepts, 1 + random.poisson(0.8), p=self.topics[camp]):
                yield actor, c, self.sides[camp, c] * (1 if random.random() < 0.93 else -1)

    def predicted(self, quality):
        """The model has favourite concepts, confuses set pairs, and misreads some throughout."""
        random, size = self.random, self.concepts
        twins, liking = random.integers(size, size=(size, 2)), random.dirichlet(np.full(size, 0.5))
        concept_right = expit(logit(quality.concept) + random.normal(size=size))
        stance_right = expit(logit(quality.stance) + random.normal(size=size))

        def happens(chance):
            return random.random() < chance

        def guess():
            return random.choice(size, p=liking), random.choice([1, 1, -1])

        def read(article):
            for actor, concept, stance in article:
                stranger = self.actors + random.integers(STRANGERS)
                other = article[random.integers(len(article))][0] if happens(0.5) else stranger
                if happens(concept_right[concept]):
                    said = concept, stance if happens(stance_right[concept]) else -stance
                else:
                    said = (random.choice(twins[concept]), stance) if happens(0.5) else guess()
                if happens(quality.recall):
                    yield actor if happens(quality.actor) else other, *said
                for _ in range(random.poisson(quality.invented)):
                    yield actor if happens(0.55) else stranger, *guess()

        return [list(read(article)) for article in self.articles]


def corpus(articles, kind):
    return [
        Article(
            id=str(number),
            text="Fiction.",
            codings=[{"coder": kind, "kind": kind, "model": {"invented": True}}],
            claims=[
                {
                    "start": 0,
                    "end": 8,
                    "actor": f"a{a}",
                    "categories": [f"c{c}"],
                    "polarity": int(s),
                }
                for a, c, s in statements
            ],
        )
        for number, statements in enumerate(articles)
    ]


def ties(articles, actors, **options):
    matrix = claims.network(articles, duplicates="document", **ONE_MODE, **options).matrix
    places = [matrix.rows.index(name) if name in matrix.rows else -1 for name in actors]
    weights = np.pad(matrix.weights.toarray(), (0, 1))[np.ix_(places, places)]
    return weights[np.triu_indices(len(actors), 1)]


def measure(debate, quality, samples):
    coded = corpus(debate.articles, "reference")
    found = corpus(debate.predicted(quality), "predicted")
    actors = sorted({claim.actor for article in coded for claim in article.claims})
    truth, figures = ties(coded, actors), defaultdict(list)
    for _ in range(samples):
        checked = [coded[n] for n in debate.random.choice(ARTICLES, CHECKED, replace=False)]
        for name, articles, options in (
            ("model alone", found, {}),
            ("checked alone", checked, {}),
            ("unweighted", found, {"checked": checked, "weighted": False}),
            ("weighted", found, {"checked": checked}),
        ):
            figures[name].append(np.corrcoef(truth, ties(articles, actors, **options))[0, 1])
    means = {name: np.mean(values) for name, values in figures.items()}
    return means | {"gain": means["weighted"] - means["checked alone"]}


def coverage(random, quality, samples=40):
    """How often an interval holds the mean figure of such samples of a long debate."""
    debate = Debate(random)
    debate.articles = [list(debate.article()) for _ in range(CHECKED * samples)]
    coded = corpus(debate.articles, "reference")
    found = corpus(debate.predicted(quality), "predicted")
    parts = [slice(n, None, samples) for n in range(samples)]
    reports = [claims.validate(found[part], checked=coded[part]).to_dict() for part in parts]
    for name in "edges", "correlation":
        mean = np.mean([report[name] for report in reports])
        ends = [report["intervals"][name] for report in reports]
        yield np.mean([each["low"] <= mean <= each["high"] for each in ends])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--debates", type=int, default=30)
    debates, random = parser.parse_args().debates, np.random.default_rng(0)
    logging.disable(logging.WARNING)
    for name, quality in MODELS.items():
        runs = [measure(Debate(random), quality, samples=4) for _ in range(debates)]
        means = ", ".join(f"{key} {np.mean([run[key] for run in runs]):.2f}" for key in runs[0])
        print(f"{name}: {means}, least gain {min(run['gain'] for run in runs):.2f}", flush=True)
    edges, r = np.mean([list(coverage(random, each)) for each in MODELS.values()], axis=0)
    print(f"Intervals that cover: edge F1 {edges:.1%}, r {r:.1%}")


if __name__ == "__main__":
    main()
