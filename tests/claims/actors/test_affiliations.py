"""A person's organisation from other articles. All people here are fictional."""

from itertools import permutations

import pytest

from evenhand import claims
from evenhand.claims.actors.affiliations import INFERRED, Affiliations
from evenhand.claims.coder import SplitArticle, predict
from evenhand.claims.schema import Article
from tests.toy import read_jsonl, write_jsonl


def article(date, organization=None, actor="Anna Brandl", text="Busse müssen her."):
    claim = {"start": 0, "end": 5, "actor": actor, "actor_kind": "person"}
    return Article(id="a", date=date, text=text, claims=[claim | {"organization": organization}])


def filled(open_one, *others, **options):
    """The organisation that `open_one` gets, in whichever order the articles come."""
    (found,) = {
        next(Affiliations(order.__iter__, **options).completed([open_one])).claims[0].organization
        for order in permutations([open_one, *others])
    }
    return found


@pytest.mark.parametrize(
    ("date", "expected"),
    [("2010-09-01", "SPD"), ("2016-01-01", "Linke"), ("2030-01-01", None), (None, None)],
)
def test_it_is_the_one_of_that_time(date, expected):
    assert (
        filled(article(date), article("2010-01-01", "SPD"), article("2015-01-01", "Linke"))
        == expected
    )


def test_a_stray_mention_is_outvoted_and_a_tie_decides_nothing():
    party = [article(f"2020-0{month}-01", "SPD") for month in (1, 2, 5)]
    stray = article("2020-03-02", "Mieterbund")
    assert filled(article("2020-03-01"), stray, *party) == "SPD"
    assert filled(article("2020-03-01"), stray, article("2020-03-02", "SPD")) is None


def test_an_article_counts_in_which_the_person_claims_nothing():
    other = Article(id="b", text="Auch Anna Brandl (sp., Bern) war auf dem Fest.")
    assert filled(article(None), other) == "SP"


def test_a_surname_is_enough_only_if_one_person_has_it():
    anna, jonas = article(None, "SPD"), article(None, "FDP", "Jonas Brandl")
    assert filled(article(None, actor="Brandl"), anna) == "SPD"
    assert filled(article(None, actor="Brandl"), anna, jonas) is None
    assert filled(article(None, actor="Sprecher"), article(None, "SPD", "Sprecher")) is None


def test_the_articles_own_word_stands_unless_it_is_just_some_government():
    others = [article(None, "SPD")] * 2
    assert filled(article(None, "Mieterbund"), *others) == "Mieterbund"
    assert filled(article(None, "Regierung"), *others) == "SPD"


@pytest.mark.parametrize(
    ("own", "by_rule", "expected"),
    [
        ("Regierung Österreich", True, "SPÖ"),
        (None, True, "SPÖ"),
        ("Regierung Österreich", False, "Regierung Österreich"),  # as a person coded it
        ("Bundesrat", True, "Bundesrat"),
    ],
)
def test_a_minister_is_not_split_between_government_and_party(own, by_rule, expected):
    others = [*[article(None, own or "Regierung Österreich")] * 2, article(None, "SPÖ")]
    assert filled(article(None, own), *others, by_rule=by_rule) == expected


def test_label_fills_in_the_tables_names_and_says_where_from(tmp_path):
    records = [
        article(None, actor="die Chefin").to_dict(),
        {"id": "b", "text": "Anna Brandl (gp.) war auf dem Fest."},
    ]
    (tmp_path / "actors.csv").write_text("alias,actor\ndie Chefin,Anna Brandl\nGP,Grüne\n", "utf-8")
    corpus = claims.read(write_jsonl(tmp_path / "in.jsonl", records))
    (claim,) = next(iter(claims.label(corpus, actors=tmp_path / "actors.csv"))).claims
    assert (claim.organization, claim.variables) == ("Grüne", {INFERRED: "corpus"})


def test_detect_from_the_command_line_and_from_python(run, bundled, tmp_path):
    texts = {
        "lacking": "Anna Brandl fordert einen Mietendeckel für die ganze Stadt.",
        "stating": "Am Abend eröffnete Anna Brandl (SPD) das Stadtfest.",
        "camps": "CDU, FDP und AfD lehnen den Mietendeckel ab, während die Linke ihn unterstützt.",
        "list": "Der Fahrgastverband fordert:\n• Nachtbusse im Tal\n• keine neuen Parkhäuser",
        "record": "Wir fordern ein Tempolimit.\n(Zuruf von der FDP: Das lehnen wir ab!)",
        "english": '"The city must build more homes," said Jane Miller, director of Shelter Now.',
    }
    records = [{"id": key, "text": text} for key, text in texts.items()]
    records[4]["author"] = "Kurt Lenz (Grüne)"
    source, out = write_jsonl(tmp_path / "in.jsonl", records[:5]), tmp_path / "out.jsonl"
    assert run("claims", "detect", source, "--out", out)[0] == 0
    written = read_jsonl(out)
    assert written == [each.to_dict() for each in bundled.detect(claims.read(source))]
    found = {
        a["id"]: [(c["actor"], c["organization"], c["polarity"]) for c in a["claims"]]
        for a in written
        if a["id"] != "stating"
    }
    assert found == {
        "lacking": [("Anna Brandl", "SPD", 1)],
        "camps": [
            ("CDU", "CDU", -1),
            ("FDP", "FDP", -1),
            ("AfD", "AfD", -1),
            ("Linke", "Linke", 1),
        ],
        "list": [("Fahrgastverband", "Fahrgastverband", side) for side in (1, -1)],
        "record": [("Kurt Lenz", "Grüne", 1)],
    }
    items = [texts["list"][c["start"] : c["end"]] for c in written[3]["claims"]]
    assert items == ["Nachtbusse im Tal", "keine neuen Parkhäuser"]
    english = [SplitArticle.of_sentence(texts["english"])]
    ((_, prediction),) = predict(bundled.coder, english, lambda *_: [0])
    assert [(s.actor.name, s.actor.organization) for s in prediction.statements] == [
        ("Jane Miller", "Shelter Now")
    ]
