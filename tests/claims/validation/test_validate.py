import json
import random
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.schema import Article
from tests.claims.networks.debates import article, cells, random_debate, two_camps
from tests.toy import write_jsonl

MODEL = [{"coder": "model", "kind": "predicted", "model": {"llm": {"model": "a-llama"}}}]


def changed(articles, change=lambda claim: {}, **keys):
    records = [each.to_dict() for each in articles]
    return [
        Article.model_validate(a | {"claims": [c | change(c) for c in a["claims"]]} | keys)
        for a in records
    ]


def as_model(articles, change=lambda claim: {}):
    return changed(articles, change, codings=MODEL)


def validate(found, checked, **options):
    return claims.validate(found, checked=checked, **options).to_dict()


def said(place, actor, organization, concept, polarity):
    keys = {"start": 10 * place, "end": 10 * place + 9, "organization": organization}
    return actor, concept, polarity, keys | {"actor_kind": "person"}


def written(name, *statements, **keys):
    return article(name, None, *statements, **keys).model_copy(update={"text": "x" * 100})


def test_figures_worked_on_paper():
    coded = [said(n, "Ada", "Reds", f"c{n}", 1) for n in range(6)]
    found = [
        said(1, "Bo", "Blues", "c1", 1),
        said(2, "Ada", None, "c2", 1),
        said(3, "Ada", "Reds", "c9", 1),
        said(4, "Ada", "Reds", "c4", -1),
        said(5, "Cy", "Greens", "c0", 1),
        said(5, "Ada", "REDS", "c5", 1),
        said(7, "Ada", "Reds", "c0", 1),
    ]
    figures = validate(
        [written("a", *found, codings=MODEL), written("b", codings=MODEL)],
        [written("a", *coded), written("b")],
    )
    assert [each["count"] for each in figures["losses"].values()] == [1] * 6
    assert {name: (s["count"], s["of"]) for name, s in figures["steps"].items()} == {
        "recall": (5, 6),
        "precision": (6, 7),
        "actor": (4, 5),
        "organization": (3, 5),
        "concept": (4, 5),
        "stance": (3, 4),
        "stance_for": (3, 4),
        "stance_against": (0, 0),
    }
    # Reds for c0 and c5 agree, of people's 6 edges and the model's 4 for Reds and 2 for others.
    assert (figures["edges"], figures["edges_all_organizations"]) == (4 / 10, 4 / 12)
    assert (figures["outside"], figures["without_organization"]) == (2, 1)
    assert (figures["correlation"], figures["verdict"]) == (None, "too_small")
    concepts = {each["concept"]: each for each in figures["concepts"]}
    assert concepts["c3"]["mistaken_for"] == "c9"
    assert figures["concepts"][-1]["concept"] == "c5"


@pytest.mark.parametrize("seed", range(3))
def test_r_is_the_correlation_of_the_two_networks(seed):
    chance, coded = random.Random(seed), random_debate(seed)
    found = as_model(coded, lambda _: chance.choice([{}, {"polarity": -1}, {"actor": "actor 9"}]))
    settings = {"stance": "subtract", "normalize": "average", "duplicates": "document"}
    ours, theirs = (claims.network(c, type="onemode", **settings).matrix for c in (coded, found))
    ties = [[cells(m).get(pair, 0) for pair in combinations(ours.rows, 2)] for m in (ours, theirs)]
    figures = validate(found, coded)
    assert figures["correlation"] == pytest.approx(np.corrcoef(ties)[0, 1])
    interval = figures["intervals"]["correlation"]
    assert interval["low"] < figures["correlation"] < interval["high"]


def test_the_verdict_tells_a_good_model_from_a_coin():
    coded, chance = two_camps(16), random.Random(0)
    good = validate(as_model(coded), coded)
    assert (good["edges"], good["correlation"], good["verdict"]) == (1, pytest.approx(1), "fit")
    names = sorted({claim.actor for each in coded for claim in each.claims})
    coin = as_model(
        coded, lambda _: {"actor": chance.choice(names), "categories": [chance.choice("abc")]}
    )
    bad = validate(coin, coded)
    assert (bad["edges"], bad["verdict"]) == (0, "unfit")
    assert "share no concept" in bad["warnings"][0]
    few = validate(as_model(coded), coded[:4])
    assert "too small" in few["advice"]
    assert "too small" in few["methods"]


def test_what_people_never_coded_is_not_held_against_the_model():
    coded = changed(two_camps(4), lambda _: {"polarity": None})
    found = as_model(two_camps(4), lambda c: {"actor_kind": "person", "organization": "Party"})
    assert (validate(found, coded)["edges"], validate(found, coded)["nodes"]) == (1, "actors")


def test_scores_and_codebooks_apply_as_in_a_network(tmp_path):
    (book := tmp_path / "book.csv").write_text("code,label\n1,c0\n2,c1\n3,c2\n4,c3\n")
    coded = two_camps(4)
    found = as_model(
        coded, lambda c: {"categories": [int(c["categories"][0][1]) + 1], "score": 0.4}
    )
    assert validate(found, coded, codebook=book)["edges"] == 1
    nothing = validate(found, coded, codebook=book, min_score=0.5)
    assert (nothing["edges"], nothing["correlation"], nothing["predicted"]) == (0, 0, 0)


def test_a_project_uses_its_sample_or_else_its_finished_articles():
    def project(drawn):
        for number, each in enumerate(two_camps(8)):
            own = each.to_dict()["claims"]
            review = {"held_out": False}
            if drawn:
                review |= {
                    "stratum": 1,
                    "population": 8,
                    "draw": number + 1 if number < drawn else None,
                }
            people = [{"coder": "Eve"}] * (number < 5)
            marked = own * len(people) + [claim | {"coder": "model"} for claim in own]
            keys = {"claims": marked, "codings": people + MODEL, "review": review}
            yield Article.model_validate(each.to_dict() | keys)

    sampled, chosen = (validate(list(project(drawn)), None) for drawn in (3, 0))
    assert (sampled["articles"], sampled["warnings"], sampled["edges"]) == (3, [], 1)
    assert chosen["articles"] == 5
    assert "not drawn at random" in chosen["methods"]


DEBATE = two_camps(4)


def test_an_article_that_the_model_failed_on_is_left_out():
    figures = validate(
        [*as_model(DEBATE[:3]), DEBATE[3].model_copy(update={"claims": None})], DEBATE
    )
    assert (figures["articles"], figures["edges"]) == (3, 1)
    assert "has not read are left out: t3" in figures["warnings"][0]


@pytest.mark.parametrize(
    ("found", "checked", "cause"),
    [
        (as_model(DEBATE[:2]), DEBATE[2:], "shares no article"),
        (as_model(DEBATE), DEBATE[:1], "too small a sample"),
        (as_model(DEBATE), None, "not a review project"),
        (as_model(DEBATE), as_model(DEBATE), "only a model's predictions"),
        (as_model(DEBATE), changed(DEBATE, text="x" * 999), "another text"),
        (changed(DEBATE, codings=[MODEL[0] | {"trained_on": True}]), DEBATE, "was trained on 4"),
    ],
)
def test_what_would_mislead_is_refused(found, checked, cause):
    with pytest.raises(EvenhandError, match=cause):
        validate(found, checked)


def test_the_command_saves_a_report_without_loading_torch(tmp_path):
    found, coded = (
        write_jsonl(tmp_path / name, [each.to_dict() for each in articles])
        for name, articles in (("found.jsonl", as_model(DEBATE)), ("coded.jsonl", DEBATE))
    )
    script = (
        "import atexit, sys; from evenhand.cli import main; "
        "atexit.register(lambda: print('torch' in sys.modules)); main(sys.argv[1:])"
    )
    words = ["claims", "validate", found, "--checked", coded, "--json", "--out", tmp_path / "out"]
    result = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    figures, loaded = result.stdout.splitlines()
    assert (result.returncode, json.loads(figures)["edges"], loaded) == (0, 1, "False")
    assert "a-llama" in (tmp_path / "out" / "methods.txt").read_text("utf-8")
    assert " --" not in (tmp_path / "out" / "report.html").read_text("utf-8").split("<body>")[1]
