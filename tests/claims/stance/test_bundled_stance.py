"""Codebooks with no coded example, by the bundled stance model. All is fiction."""

import pytest

from evenhand import claims
from evenhand.claims.codebook import read_codebook
from tests.toy import read_jsonl, write_jsonl

TOPICS = [
    ["will mehr Lehrer an den Schulen", "fordert kleinere Schulklassen", "will neue Schulbücher"],
    ["will Kohlekraftwerke abschalten", "fordert mehr Windenergie", "will Solarstrom fördern"],
]


@pytest.fixture
def corpus_file(tmp_path):
    # Each actor speaks on both topics, and the long names would group the claims by actor.
    actors = ["Der Landesverband der Taubenzüchter", "Die Innung der Bäcker und Konditoren", "Er"]
    records = []
    for demands in TOPICS:
        for actor, demand in zip(actors, demands, strict=True):
            text = f"{actor} {demand}."
            claim = {"start": 0, "end": len(text), "actor": actor, "actor_span": [0, len(actor)]}
            records.append({"id": str(len(records)), "text": text, "claims": [claim]})
    return write_jsonl(tmp_path / "corpus.jsonl", records)


def test_an_english_codebook_sorts_german_claims_and_may_fit_none(corpus_file, tmp_path):
    codebook = tmp_path / "codebook.csv"
    codebook.write_text("major,code,name\n1,11,schools and teachers\n,2,coal or solar power\n")
    stray = {"id": "x", "text": "Mehr Käse!", "claims": [{"start": 0, "end": 10}]}
    corpus = claims.read(corpus_file, write_jsonl(tmp_path / "stray.jsonl", [stray]))
    found = [article.claims[0].categories for article in claims.label(corpus, codebook=codebook)]
    assert found == [["1", "11"]] * 3 + [["2"]] * 3 + [None]


def test_a_drafted_codebook_groups_by_topic(run, corpus_file, tmp_path):
    codebook, out = tmp_path / "codebook.xlsx", tmp_path / "out.jsonl"
    assert run("claims", "codebook", corpus_file, "--out", codebook)[0] == 0
    assert run("claims", "label", corpus_file, "--codebook", codebook, "--out", out)[0] == 0
    found = [article["claims"][0]["categories"] for article in read_jsonl(out)]
    assert found == [found[0]] * 3 + [found[3]] * 3
    assert found[0] != found[3]
    labels = [concept.label for concept in read_codebook(codebook).concepts.values()]
    assert all(any(demand in label for own in TOPICS for demand in own) for label in labels)


def test_a_stance_follows_the_concepts_wording_and_beliefs_count(bundled, tmp_path):
    stays, harms = "Der Flughafen soll offen bleiben", "Die Maut schadet dem Handel"
    (tmp_path / "codebook.csv").write_text(f"label\n{stays}\n{harms}\n", encoding="utf-8")
    texts = [
        "Der Mieterverein fordert die Schließung des Flughafens.",
        "Die Handelskammer lehnt eine Schließung des Flughafens ab.",
        "Die Handelskammer warnt, die Maut vertreibe die Kunden aus den Läden.",
        "Laut dem Mieterverein schadet die Maut dem Handel nicht.",
        "Der Flughafen liegt im Norden der Stadt.",
    ]
    articles = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    corpus = claims.read(write_jsonl(tmp_path / "articles.jsonl", articles))
    found = bundled.detect(corpus, codebook=tmp_path / "codebook.csv")
    assert [[(c.organization, c.polarity, *c.categories) for c in a.claims] for a in found] == [
        [("Mieterverein", -1, stays)],
        [("Handelskammer", 1, stays)],
        [("Handelskammer", 1, harms)],
        [("Mieterverein", -1, harms)],
        [],
    ]
