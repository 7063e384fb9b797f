import random
from collections import Counter

import pytest

from evenhand.claims.detector_v2.examples import Variation, labelled_articles
from evenhand.claims.detector_v2.pieces import Role
from evenhand.claims.gold import coded_articles
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.schema import Article
from evenhand.claims.tokenizer import Vocabulary
from tests.toy import TINY_ENCODER


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary.of(str(TINY_ENCODER))


def labelled(vocabulary, *records):
    articles = coded_articles(Article(id=str(n), **each) for n, each in enumerate(records))
    masker = Masker(Method.MASK_NAME_PRON, "de", "bundled")
    return list(labelled_articles(articles, vocabulary, lambda _: masker))


def test_an_actor_that_is_coded_by_name_alone_is_located(vocabulary):
    text = "Brandl kam. Auch Brandls Hund kam. Sie will Busse. Brandl ging."
    claim = {"start": 35, "end": 50, "actor": "Anna Brandl", "actor_kind": "person"}
    (article,) = labelled(vocabulary, {"text": text, "claims": [claim]})
    assert [each.is_claim for each in article.examples] == [False, False, True, False]
    assert article.examples[2].stances[0].mention == (17, 24)
    assert article.examples[1].tokens_of((17, 24)) == [2]
    assert article.examples[2].tokens[1].role is Role.PRONOUN


def test_an_organisation_is_swapped_throughout_its_passage_and_stays_the_actor(vocabulary):
    def record(name):
        claim = {"start": 0, "end": 9, "actor_span": [0, len(name)], "actor_kind": "organization"}
        return {"text": f"{name} fordert mehr. Nun sah {name} viele.", "claims": [claim]}

    articles = labelled(vocabulary, *map(record, ["Wohnungen"] * 99 + ["Schulen Parks"]))
    passages = Variation(articles, {}, 128).epoch(random.Random(0), with_non_claims=True)
    names = Counter()
    for claim, other in passages:
        named = [claim.ids[n] for n in claim.tokens_of(claim.stances[0].mention)]
        names[name := vocabulary.tokenizer.decode(named)] += 1
        assert f"sah {name} viele" in vocabulary.tokenizer.decode(other.ids)
    assert 8 <= names["Schulen Parks"] <= 25  # three in ten are drawn, and half of those get it


def test_a_claim_without_its_article_is_put_among_non_claims(vocabulary):
    loose = {"text": "Er fordert mehr.", "claims": [{"start": 0, "end": 16}]}
    host = {"text": "Er sah Parks. Er sah Busse.", "claims": []}
    articles = labelled(vocabulary, *[loose] * 5, *[host] * 20)
    passages = Variation(articles, {}, 128).epoch(random.Random(0), with_non_claims=True)
    assert Counter((len(p), sum(e.is_claim for e in p)) for p in passages) == {(3, 1): 4, (1, 1): 1}
