"""Small debates for the network tests. Every name in them is fictional."""

import random
from datetime import date, timedelta

from evenhand.claims.schema import Article


def article(name, day, *statements, **more):
    """Each statement is (actor, concept or concepts, polarity), and perhaps further keys."""
    text, claims = "", []
    for actor, concepts, polarity, *keys in statements:
        concepts = [concepts] if isinstance(concepts, str) else concepts
        verb = {1: "backs", -1: "rejects", None: "mentions"}[polarity]
        sentence = f"{actor} {verb} {' and '.join(concepts or ['something'])} in {name}."
        claim = {"actor": actor, "categories": concepts, "polarity": polarity}
        claims.append({"start": len(text), "end": len(text) + len(sentence)} | claim | dict(*keys))
        text += sentence + " "
    return Article.model_validate({"id": name, "date": day, "text": text, "claims": claims} | more)


#           buses     tolls
# Ada       +2        +1
# Bo        +1        -1
# Cy        +1 -1     -2
TOWN = [
    article("a", "2020-01-06", ("Ada", "buses", 1), ("Bo", "tolls", -1), source="Post"),
    article("b", "2020-01-07", ("Ada", ["buses", "tolls"], 1), ("Cy", "buses", -1), source="Echo"),
    article("c", "2020-03-02", ("Bo", "buses", 1), ("Cy", "buses", 1), source="Post"),
    article("d", "2020-03-03", ("Cy", "tolls", -1), ("Cy", "tolls", -1), source="Echo"),
]


def random_debate(seed, actors=7, concepts=4, articles=12):
    chance = random.Random(seed)

    def statement():
        actor, concept = chance.randrange(actors), chance.randrange(concepts)
        return f"actor {actor}", f"concept {concept}", chance.choice([1, 1, -1])

    return [
        article(
            f"r{number}",
            str(date(2020, 12, 1) + timedelta(chance.randrange(500))),
            *(statement() for _ in range(chance.randint(1, 5))),
        )
        for number in range(articles)
    ]


def two_camps(articles=30):
    """Left and right take opposite sides on the same concepts, so only stances tell them apart."""
    chance = random.Random(0)

    def statement():
        side, member, concept = chance.choice([1, -1]), chance.randrange(4), chance.randrange(4)
        return f"{'left' if side > 0 else 'right'} {member}", f"c{concept}", side * (-1) ** concept

    return [article(f"t{n}", None, *(statement() for _ in range(6))) for n in range(articles)]


def cells(matrix):
    """The weights that aren't 0, by their labels."""
    ties = matrix.weights.tocoo()
    return {
        (matrix.rows[row], matrix.columns[column]): weight
        for row, column, weight in zip(ties.row, ties.col, ties.data, strict=True)
    }
