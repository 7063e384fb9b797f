"""Statements and networks from a list of concepts alone, against people's coding of five debates.

    python -m benchmarks.agreement DATA --work DIR [--release CHECKOUT] [--only PART ...]

DATA holds claims/ and dna/. What the commands write is kept in DIR, and not made again.
CHECKOUT is the source of an earlier release, whose commands then run in place of this tree's.
"""

import argparse
import json
import os
import random
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.speed_runs import timed
from evenhand import claims, tables
from evenhand.claims.corpus import spool
from evenhand.claims.formats import jsonl
from evenhand.claims.schema import Article, Claim
from evenhand.report import Report, Table

DEBATES = {
    "swiss": "claims/swiss.jsonl",
    "bailout": "claims/bailout.jsonl",
    "planning-act-en": "claims/planning-act-en.jsonl",
    "uk-iraq": "dna/uk-iraq.dna",
    "cannabis": "dna/cannabis.dna",
}
_CONCEPTS, _PASSAGES = 20, 300
_CHECKED, _SAMPLES = 15, 30
_CHARACTERS = 400_000  # of a debate's articles, so that a run takes minutes
_NETWORK = {"type": "onemode", "rows": "organization", "stance": "subtract"}
_NETWORK |= {"normalize": "average", "duplicates": "document"}


@dataclass
class Debate:
    name: str
    data: Path
    work: Path

    @cached_property
    def coded(self) -> list[Article]:
        path = self.data / DEBATES[self.name]
        if self.name != "bailout":
            records = [{"claims": []} | each.to_dict() for each in claims.read(path)]
            for claim in (each for record in records for each in record["claims"]):
                claim["categories"] = [each.strip() for each in claim.get("categories") or []]
            return list(map(Article.model_validate, records))
        # It has a line for each concept of a passage, and repeats some ids.
        by_text: dict[str, dict] = {}
        for number, record in enumerate(map(json.loads, path.read_bytes().splitlines())):
            own = by_text.setdefault(record["text"], record | {"id": str(number), "claims": []})
            own["claims"] += record["claims"]
        return list(map(Article.model_validate, by_text.values()))

    def concepts(self, most: int | None = None) -> list[str]:
        uses = Counter(c for a in self.coded for claim in a.claims for c in claim.categories or [])
        return sorted(concept for concept, _ in uses.most_common(most))

    def run(self, command: str, name: str, articles: Sequence[Article], *flags: object) -> Path:
        """Run a command on the articles, unless its output is there, and return that."""
        given, out = (self.work / f"{self.name}-{name}{end}.jsonl" for end in ("-in", ""))
        if not out.exists():
            jsonl.write(articles, given)
            evenhand = [sys.executable, "-m", "evenhand", "claims", command]
            cost = timed([*evenhand, given, "--out", out, "--device", "cpu", *flags])
            out.with_suffix(".json").write_text(json.dumps(cost._asdict()))
        return out

    def codebook(self, concepts: Sequence[str]) -> Path:
        path = self.work / f"{self.name}-{len(concepts)}-concepts.csv"
        tables.write([["label"], *([each] for each in concepts)], path, ",")
        return path

    @cached_property
    def drawn(self) -> list[Article]:
        """The articles, or as many random ones as fit."""
        chosen, size = set(), 0
        for article in random.Random(0).sample(self.coded, len(self.coded)):
            if size + len(article.text) <= _CHARACTERS:
                chosen.add(article.id)
                size += len(article.text)
        return [each for each in self.coded if each.id in chosen]


def bare(articles: Sequence[Article]) -> list[Article]:
    kept = {"id", "text", "date", "source", "title", "author"}
    return [Article(**each.model_dump(include=kept)) for each in articles]


def own_passages(debate: Debate, most: int | None = _CONCEPTS) -> list[object]:
    """`label` is given the coder's passages and actors, and the commonest concepts."""
    concepts, true = debate.concepts(most), dict[tuple, dict[str, int]]()
    for article in debate.coded:
        for claim in article.claims:
            for concept in set(claim.categories or []).intersection(concepts):
                place = article.id, claim.start, claim.end, claim.actor, claim.actor_span
                true.setdefault(place, {})[concept] = claim.polarity
    places = random.Random(0).sample(list(true), min(_PASSAGES, len(true)))
    given = []
    for article in bare(debate.coded):
        own = [place[1:] for place in places if place[0] == article.id]
        fields = "start", "end", "actor", "actor_span"
        blank = [Claim(**dict(zip(fields, each, strict=True))) for each in own]
        given += [article.model_copy(update={"claims": blank})] * bool(own)
    name, flags = f"{len(concepts)}-labelled", ("--codebook", debate.codebook(concepts))
    labelled = claims.read(debate.run("label", name, given, *flags))
    found = {
        (a.id, c.start, c.end, c.actor, c.actor_span): (a, c) for a in labelled for c in a.claims
    }
    right = [
        (place, true[place][concept])
        for place in places
        for concept in found[place][1].categories or []
        if concept in true[place]
    ]
    sides = {place: claim.polarity for place, (_, claim) in found.items()}
    if not any(sides.values()):  # the first release reads polarity only in `detect`
        texts = [found[place][0].text[place[1] : place[2]] for place, _ in right]
        alone = [Article(id=str(number), text=text) for number, text in enumerate(texts)]
        detected = claims.read(debate.run("detect", f"{len(concepts)}-alone", alone))
        for (place, _), article in zip(right, detected, strict=True):
            sides[place] = article.claims[0].polarity if article.claims else None
    total = sum(len(true[place]) + len(found[place][1].categories or []) for place in places)
    judged = [(side, sides[place]) for place, side in right if sides[place]]
    recalls = [[ours == side for side, ours in judged if side == each] for each in (1, -1)]
    stance = np.mean(list(map(np.mean, recalls))) if all(recalls) else None
    return [debate.name, len(concepts), len(places), 2 * len(right) / total, len(judged), stance]


def from_articles(debate: Debate) -> list[object]:
    """`detect` is given bare articles and all the concepts."""
    flags = "--codebook", debate.codebook(debate.concepts())
    coded = debate.drawn
    found = claims.read(debate.run("detect", "found", bare(coded), *flags))
    if debate.name == "swiss":
        found = claims.label(found, actors=debate.data / "claims" / "swiss-organisations.csv")
    figures = claims.validate(found, checked=spool(coded)).to_dict()
    row = [debate.name, len(coded), figures["edges"], figures["correlation"]]
    if len(coded) < 2 * _CHECKED:
        return [*row, None, None]
    names = sorted({c.organization for a in coded for c in a.claims if c.organization})
    whole, generator, results = _ties(names, coded), random.Random(0), []
    for _ in range(_SAMPLES):
        checked = generator.sample(coded, _CHECKED)
        both = _ties(names, checked), _ties(names, found, checked=spool(checked))
        results.append([np.nan_to_num(np.corrcoef(whole, each)[0, 1]) for each in both])
    return [*row, *np.mean(results, 0)]


def _ties(names: Sequence[str], corpus: object, **options: object) -> list[float]:
    matrix = claims.network(corpus, **_NETWORK, **options).matrix
    weights, place = matrix.weights.toarray(), {name: n for n, name in enumerate(matrix.rows)}
    return [
        weights[place[a], place[b]] if a in place and b in place else 0.0
        for a, b in combinations(names, 2)
    ]


def costs(debate: Debate) -> Iterator[list[object]]:
    """The Swiss concepts are made up to 50 with the cannabis debate's."""
    others = Debate("cannabis", debate.data, debate.work).concepts()
    flags = "--codebook", debate.codebook([*debate.concepts(), *others][:50])
    debate.run("detect", "converting", bare(debate.coded[:1]), *flags)
    for name, own in ("none", ()), ("50", flags):
        cost = json.loads(
            debate.run("detect", name, bare(debate.coded), *own).with_suffix(".json").read_text()
        )
        yield [name, cost["seconds"], cost["cpu_seconds"], cost["gigabytes"]]


def main() -> None:
    parts = ["passages", "articles", "time"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--release", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--debates", nargs="+", choices=DEBATES, default=DEBATES)
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    if given.release:
        os.environ["PYTHONPATH"] = str(given.release / "src")
    debates = [Debate(name, given.data, given.work) for name in given.debates]
    swiss, shown = Debate("swiss", given.data, given.work), []
    if "passages" in given.only:
        columns = ["Debate", "Concepts", "Passages", "Concept F1", "Stances", "Balanced stance"]
        rows = [*map(own_passages, debates), own_passages(swiss, None)]
        shown.append(Table("On the coder's own passages", columns, rows))
    if "articles" in given.only:
        columns = ["Debate", "Articles", "Edge F1", "r"]
        columns += [f"r, {_CHECKED} checked alone", "r, with the model"]
        rows = [from_articles(each) for each in debates if each.name != "bailout"]
        shown.append(Table("From bare articles", columns, rows))
    if "time" in given.only:
        columns = ["Concepts", "Seconds", "CPU seconds", "Peak GB"]
        shown.append(Table("`detect` on the Swiss articles", columns, list(costs(swiss))))
    print(Report("Agreement with people's coding", [], shown, {}))


if __name__ == "__main__":
    main()
