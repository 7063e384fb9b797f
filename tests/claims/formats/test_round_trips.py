"""Every span still covers its words, whatever formats it passes through."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand import claims
from tests.toy import write_jsonl

PIECES = [*"aü 😊=+-@'\",;|\t\n\r\x0b\u2028\ufeff", "\r\n", "u\u0308", "_x0041_", "NA", "..."]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join)
NAMES = st.sampled_from(["Brandl", "=SUMME(A1)", "+49", "007", "Bus|Bahn", "1; 2", "Nein, danke"])
SUFFIXES = st.sampled_from([".jsonl", ".dna", ".csv", ".tsv", ".xlsx", ".parquet"])
SEEDED = settings(derandomize=True, deadline=None, max_examples=80, database=None)


@st.composite
def spans(draw, start, end):
    first = draw(st.integers(start, end - 1))
    return first, draw(st.integers(first + 1, end))


@st.composite
def articles(draw):
    text, coded = draw(TEXTS), []
    for start, end in draw(st.lists(spans(0, len(text)), min_size=1, max_size=3)):
        claim = {"start": start, "end": end, "actor": draw(NAMES), "categories": [draw(NAMES)]}
        coded.append(
            claim
            | {"actor_span": draw(spans(start, end)), "polarity": draw(st.sampled_from([1, -1]))}
        )
    return {"text": text, "claims": coded}


def corpora(records):
    numbered = st.lists(records, min_size=1, max_size=3).map(enumerate)
    return numbered.map(lambda each: [{"id": f"a{n}", **record} for n, record in each])


def covered(corpus):
    return sorted(
        (
            a.id,
            a.text[c.start : c.end],
            a.text[slice(*c.actor_span)],
            c.actor,
            c.categories,
            c.polarity,
        )
        for a in corpus
        for c in a.claims
    )


def through(folder, records, suffixes):
    corpus = original = claims.read(write_jsonl(folder / "original.jsonl", records))
    for number, suffix in enumerate(suffixes):
        corpus.save(folder / f"{number}{suffix}")
        corpus = claims.read(folder / f"{number}{suffix}")
    return original, corpus


@SEEDED
@given(corpora(articles()), st.lists(SUFFIXES, min_size=1, max_size=3))
def test_claims_keep_their_words(tmp_path_factory, records, suffixes):
    original, again = through(tmp_path_factory.mktemp("trip"), records, suffixes)
    assert covered(again) == covered(original)


@SEEDED
@given(corpora(articles()))
def test_a_table_of_claims_goes_back_into_its_articles(tmp_path_factory, records):
    folder = tmp_path_factory.mktemp("trip")
    original, _ = through(folder, records, [".csv"])
    bare = write_jsonl(folder / "bare.jsonl", [record | {"claims": None} for record in records])
    joined = claims.read(folder / "0.csv", bare)
    assert covered(joined) == covered(original)
    assert [[c.start for c in a.claims] for a in joined] == [
        [c.start for c in a.claims] for a in original
    ]


@SEEDED
@given(corpora(st.builds(dict, text=TEXTS.filter(str.strip), title=NAMES)), SUFFIXES)
def test_articles_keep_their_text(tmp_path_factory, records, suffix):
    _, again = through(tmp_path_factory.mktemp("trip"), records, [suffix])
    assert [article.to_dict() for article in again] == records


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
@pytest.mark.parametrize("name", ["NA", "None", "-", "null", "A\0b"])
def test_names_that_look_like_no_value_come_back(tmp_path, suffix, name):
    claim = {"start": 0, "end": 3, "actor": name, "organization": name, "categories": [name]}
    unnamed = {"start": 0, "end": 3, "actor": "Brandl"}
    record = {"id": "a", "title": name, "text": "Ja.", "claims": [claim, unnamed]}
    _, (again,) = through(tmp_path, [record], [suffix])
    assert again.title == name
    found = [(c.actor, c.organization, c.categories, c.variables) for c in again.claims]
    assert found == [(name, name, [name], None), ("Brandl", None, None, None)]
