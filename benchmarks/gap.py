"""Where the gap between frequent and rare actors comes from, by cross-validation.

    python -m benchmarks.gap DATA

Five folds of the detector itself would take hours for each remedy, so this fits a logistic
regression on words and word pairs. It shows what the articles teach any model. Each variant flags
half as many sentences again as there are claims, so that their gaps can be compared.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from evenhand import claims
from evenhand.audit import gap, rate
from evenhand.claims.classifier.trainer import sentence_labels
from evenhand.claims.corpus import spool
from evenhand.claims.gold import (
    Band,
    CodedArticle,
    all_claims,
    assign_folds,
    coded_articles,
    count_actors,
    hold_out,
)
from evenhand.claims.languages import RULES
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.metrics import Evaluation, band_of_local, by_article
from evenhand.report import Cell, Report, Table
from training.detector_data import labelled

_FOLDS, _FLAGGED, _RARE_WEIGHT = 5, 1.5, 3.0
_NOUNS = RULES["de"].nouns
_ORGANIZATION = re.compile(f"{_NOUNS.party.pattern}|{_NOUNS.organization.pattern}")


@dataclass(frozen=True)
class Variant:
    texts: dict[str, list[str]]  # each article's sentences, as the model reads them
    swaps: bool = False
    weighs: bool = False


def swapped(texts: Sequence[str]) -> list[str]:
    """Return them with each organisation replaced by any other, and so mostly by a rare one."""
    names = sorted({each[0] for text in texts for each in _ORGANIZATION.finditer(text)})
    generator = random.Random(0)
    return [_ORGANIZATION.sub(lambda _: generator.choice(names), text) for text in texts]


def flags(
    variant: Variant, learned: list[CodedArticle], tested: list[CodedArticle], counts: Counter[str]
) -> Sequence[np.ndarray]:
    texts, unseen = ([t for a in own for t in variant.texts[a.id]] for own in (learned, tested))
    labels = [label for each in learned for label in sentence_labels(each, counts)]
    weights = [_RARE_WEIGHT if variant.weighs and band is Band.LOW else 1 for _, band in labels]
    words = TfidfVectorizer(sublinear_tf=True, min_df=2, ngram_range=(1, 2))
    features = words.fit_transform(swapped(texts) if variant.swaps else texts)
    model = LogisticRegression(C=5, solver="liblinear")
    model.fit(features, [is_claim for is_claim, _ in labels], weights)
    scores = model.decision_function(words.transform(unseen))
    share = _FLAGGED * np.concatenate([each.is_claim for each in tested]).mean()
    return by_article(tested, scores >= np.quantile(scores, 1 - share))


def cross_validated(variant: Variant, articles: list[CodedArticle]) -> list[Cell]:
    """An actor's frequency is that in the folds that the model learned from."""
    folds, tested, flagged, bands = assign_folds(articles, _FOLDS, 0), [], [], {}
    for fold in range(_FOLDS):
        learned, own = hold_out(articles, folds, fold)
        counts = count_actors(all_claims(learned))
        bands |= {id(each): band_of_local(each, counts) for each in all_claims(own)}
        tested += own
        flagged += flags(variant, learned, own, counts)
    found = Evaluation(tested, flagged)

    def gap_among(*kinds: str) -> Cell:
        frequent, rare = (
            found.recall(lambda c, own=own: c.actor_kind in kinds and bands[id(c)] in own)
            for own in ([Band.HIGH], [Band.LOW, Band.UNSEEN])
        )
        return gap(frequent, rare)

    everyone = gap_among("person", "organization", "group")
    return [rate(found.recall()), everyone, gap_among("person"), gap_among("organization")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    others = labelled(data, "unlabelled", "train", "validation", "test")
    articles = coded_articles(spool([*claims.read(data / "news.jsonl"), *others]))
    masker = Masker(Method.MASK_NAME_PRON, "de", RULES["de"].tagger)
    plain = {each.id: each.texts() for each in articles}
    people = {name: masker.mask(own, "Person") for name, own in plain.items()}
    bodies = {name: [_ORGANIZATION.sub("Verband", t) for t in own] for name, own in people.items()}
    offices = {name: [_NOUNS.title.sub("Amt", t) for t in own] for name, own in bodies.items()}
    variants = {
        "nothing masked": Variant(plain),
        "people masked": Variant(people),
        "and organisations masked": Variant(bodies),
        "and offices masked too": Variant(offices),
        "people masked, organisations swapped": Variant(people, swaps=True),
        "people masked, rare actors weighted": Variant(people, weighs=True),
    }
    rows = [[name, *cross_validated(each, articles)] for name, each in variants.items()]
    columns = ["Variant", "Recall", "Gap", "Among people", "Among organisations"]
    note = f"{len(articles):,} German articles, with {len(all_claims(articles)):,} claims."
    print(Report("The gap, cross-validated", [], [Table("Remedies", columns, rows, note)], {}))


if __name__ == "__main__":
    main()
