"""The table of actors. All people here are fictional."""

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.actors.aliases import read_entries
from evenhand.claims.actors.draft_aliases import draft_actors
from tests.toy import read_jsonl, write_jsonl


def corpus_file(tmp_path, *said, text="Busse müssen her."):
    """An article for each (actor, kind, organization, date)."""
    keys = ("actor", "actor_kind", "organization")
    records = [
        {
            "id": str(n),
            "text": text,
            "date": each[3] if len(each) > 3 else None,
            "claims": [{"start": 0, "end": 5, **dict(zip(keys, each, strict=False))}],
        }
        for n, each in enumerate(said)
    ]
    return write_jsonl(tmp_path / "corpus.jsonl", records)


def merged(path):
    return {row[0]: row[1] for row in draft_actors(claims.read(path))[1:]}


def labelled(tmp_path, table, *said):
    (tmp_path / "actors.csv").write_text(table, encoding="utf-8")
    corpus = claims.label(claims.read(corpus_file(tmp_path, *said)), actors=tmp_path / "actors.csv")
    return [(claim.actor, claim.organization) for article in corpus for claim in article.claims]


def test_a_short_form_joins_the_one_full_name_that_it_fits(tmp_path):
    anna = ["Anna Brandl", "Anna Brandl", "Brandl", "Brandls", "A Brandl", "Brandl, Anna"]
    others = ["Jonas Weidner", "Petra Weidner", "Weidner", "Jonas Weidners"]
    names = [*anna, *others, "P. Weidner", "Can Özoğul", "Can Özoğul", "Can Oezogul"]
    assert merged(corpus_file(tmp_path, *((name, "person") for name in names))) == {
        **dict.fromkeys(anna, "Anna Brandl"),
        **{name: name for name in others},
        "P. Weidner": "Petra Weidner",
        **dict.fromkeys(["Can Özoğul", "Can Oezogul"], "Can Özoğul"),
    }


def test_inflections_and_introduced_abbreviations_are_merged(tmp_path):
    names = ["Grüne", "Grüne", "die Grünen", "VdR", "VdR", "Verband der Radler", "SPD", "SPÖ"]
    said = [(name, "organization") for name in names]
    found = merged(corpus_file(tmp_path, *said, text="Der Verband der Radler (VdR) tagt."))
    assert found == {name: name for name in names} | {
        "die Grünen": "Grüne",
        "Verband der Radler": "VdR",
    }


@pytest.mark.parametrize("table", ["actors.csv", "actors.xlsx"])
def test_a_drafted_change_of_party_fills_in_by_date(run, tmp_path, table):
    path = corpus_file(
        tmp_path,
        ("Anna Brandl", "person", "SPD", "2010-01-01"),
        ("Anna Brandl", "person", "Linke", "2013-01-01"),
        ("Anna Brandl", "person", "SPD", "2010-05-01"),
        ("Anna Brandl", "person", "Linke", "2012-03-01"),
        ("Brandl", "person", None, "2012-02-29"),
        ("Brandl", "person", None, "2012-03-01T09:30:00"),
        ("Brandl", "person"),
    )
    table, out = tmp_path / table, tmp_path / "out.jsonl"
    assert run("claims", "actors", path, "--out", table)[0] == 0
    status, _, err = run("claims", "label", path, "--actors", table, "--out", out)
    found = [article["claims"][0] for article in read_jsonl(out)]
    assert (status, {claim["actor"] for claim in found}) == (0, {"Anna Brandl"})
    assert [claim.get("organization") for claim in found] == [*["SPD", "Linke"] * 3, None]
    assert "which the dated rows miss: 1" in err


@pytest.mark.parametrize(
    "stated",
    [
        "SPD 2010-01-01, SPD 2011-01-01, Mieterbund 2012-01-01",
        "Mieterbund 2009-01-01, Mieterbund 2009-01-01, SPD 2010-01-01, SPD 2011-01-01",
        "SPD 2010-01-01, DGB 2010-06-01, DGB 2011-01-01, SPD 2012-01-01, SPD 2013-01-01",
        "SPD 2010-01-01, SPD 2010-01-02, SPD 2010-01-03, DGB 2010-01-08, DGB 2010-01-09",
        "SPD 2010-01-01, SPD 2010-02-01, SPD 2011-01-01, "
        "Bundesrat 2012-01-01, Bundesrat 2013-01-01",
    ],
)
def test_no_change_of_job_is_drafted_from_stray_or_mixed_mentions(tmp_path, stated):
    said = [("Anna Brandl", "person", *each.split()) for each in stated.split(", ")]
    rows = draft_actors(claims.read(corpus_file(tmp_path, *said)))
    assert [row[3:6] for row in rows if row[0] == "Anna Brandl"] == [("SPD", None, None)]


def test_an_organization_that_speaks_stays_its_own_under_a_new_name(tmp_path):
    table = "alias,actor,kind,organization\nGP,Grüne,,\nJuso,Juso,,SP\nBrandl,Anna Brandl,person,\n"
    said = [(name, "organization", name) for name in ("GP", "Juso", "Brandl")]
    assert labelled(
        tmp_path, table, *said, ("GP", "organization"), ("Kurt Lenz", "person", "GP")
    ) == [
        ("Grüne", "Grüne"),
        ("Juso", "SP"),
        ("Anna Brandl", None),
        ("Grüne", "Grüne"),
        ("Kurt Lenz", "Grüne"),
    ]
    drafted = draft_actors(claims.read(corpus_file(tmp_path, *said)))
    assert {row[3] for row in drafted[1:]} == {None}


def test_a_table_as_people_write_it(tmp_path):
    table = (
        "Variante;Akteur;Partei;von;bis\n"
        "die Kanzlerin;Brandl;;24.12.2005;2021\n"
        "Brandl;Anna Brandl;;;\n"
        ";Anna Brandl;Sozis;;\n"
        "Sozis;SPD;;;\n"
    )
    said = [("Die Kanzlerin", None, None, day) for day in ("2021-12-31", "2022-01-01")]
    assert labelled(tmp_path, table, *said, ("Jonas Weidner", None, "CDU")) == [
        ("Anna Brandl", "SPD"),
        ("Die Kanzlerin", None),
        ("Jonas Weidner", "CDU"),
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("alias,actor\nA,B\nA,C\n", "row 3: 'A' has 'C' here and 'B'"),
        ("alias,actor\nA,B\nB,A\n", "aliases of each other"),
        ("actor,organization,from\nA,X,2010\nA,Y,2012\n", "dates that don't overlap"),
        ("actor,from,until\nA,2012,2010\n", "row 2: 'from' is after 'until'"),
        ("actor,from\nA,03/04/2015\n", "Write it as 2015-12-24"),
        ("actor,kind\nA,cat\n", "no kind of actor"),
        ("actor,organization\n,SPD\n", "the actor is missing"),
        ("code,description\n1,Busse\n", "no column 'actor'"),
    ],
)
def test_a_faulty_table_is_refused_with_its_place(tmp_path, table, cause):
    with pytest.raises(EvenhandError, match=cause.replace("row", "(?:row|line)")):
        labelled(tmp_path, table, ("A",))


def test_a_table_as_people_and_r_fill_it_in(tmp_path):
    table = """Varianten,Akteur:in,Typ,Partei,gültig ab,gültig bis
Brandl; die Ministerin,Anna Brandl,NA,NA,NA,NA
,Anna Brandl,Person,SPD,02/01/2015,24/12/2015
,Anna Brandl,Person,Grüne,2016.0,heute
"""
    said = [("die Ministerin", None, None, "2015-01-15"), ("Brandl", None, None, "2014-01-01")]
    assert labelled(tmp_path, table, *said, ("Brandl", None, None, "2020-01-01")) == [
        ("Anna Brandl", "SPD"),
        ("Anna Brandl", None),
        ("Anna Brandl", "Grüne"),
    ]


@pytest.mark.parametrize(
    ("table", "cause"),
    [("alias,actor\n", "holds no actors"), ("kurz,actor\nA,B", "column 'alias'")],
)
def test_a_table_that_would_change_nothing_is_refused(tmp_path, table, cause):
    with pytest.raises(EvenhandError, match=cause):
        labelled(tmp_path, table, ("A",))


def test_a_parliamentary_group_with_dates_and_a_column_that_is_not_used(tmp_path, caplog):
    rows = (
        "Alias,Akteur,Fraktion,Beginn,Ende,Wahlkreis,claims\nOrth,Eva Orth,Seeliste,2010,2015,7,3"
    )
    (tmp_path / "a.csv").write_text(rows)
    (entry,) = read_entries(tmp_path / "a.csv")
    assert (entry.organization, entry.days) == ("Seeliste", ("2010-01-01", "2015-12-31"))
    assert "not used: 'Wahlkreis'. " in caplog.text
