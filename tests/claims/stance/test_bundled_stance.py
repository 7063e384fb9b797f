"""Categories with no coded example, by the real sentence embedder."""

import pytest

from evenhand import claims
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
