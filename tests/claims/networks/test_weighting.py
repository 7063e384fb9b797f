import csv

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.schema import Article
from tests.claims.networks.debates import article, cells, two_camps

MODEL = [{"coder": "model", "kind": "predicted"}]


def predicted(name, *statements, **more):
    return same_text(article(name, "2020-01-06", *statements, codings=MODEL, **more))


def coded(name, *statements):
    return same_text(article(name, "2020-01-06", *statements))


def same_text(one):
    return one.model_copy(update={"text": "x" * 500})


# People confirm 1 of the model's 4 statements in a, which gives a weight of 1.5 / 6.
W = 0.25
FOUND = [
    predicted("a", ("Ada", "buses", 1), ("Ada", "tolls", 1), ("Bo", "buses", 1), ("Di", "x", 1)),
    predicted("b", ("Ada", "buses", 1), ("Cy", "buses", 1, {"score": 0.9})),
    predicted("c", ("Cy", "buses", 1, {"score": 0.2}), ("Cy", "buses", 1, {"score": 0.6})),
]
CHECKED = [coded("a", ("Ada", "buses", 1), ("Bo", "buses", -1))]


def weights(found=FOUND, checked=CHECKED, stance="subtract", **options):
    return cells(claims.network(found, checked=checked, stance=stance, **options).matrix)


@pytest.mark.parametrize(
    ("options", "ada", "cy"),
    [
        ({}, 1 + W, 3 * W),
        ({"duplicates": "document"}, 1 + W, 2 * W),
        ({"duplicates": "acrossrange"}, 1, 1 - (1 - W) ** 2),
        ({"weighted": False}, 2, 3),
        ({"min_score": 0.5}, 1 + W, 2 * W),
        ({"normalize": "activity"}, 1, 3 * W),
    ],
)
def test_weights_worked_on_paper(options, ada, cy):
    expected = {("Ada", "buses"): ada, ("Bo", "buses"): -1, ("Cy", "buses"): cy}
    assert weights(**options) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("normalize", "tie"), [("average", -0.75), ("cosine", -0.75), ("jaccard", -0.375)]
)
def test_normalising_does_not_undo_the_weights(normalize, tie):
    assert weights(type="onemode", normalize=normalize)["Bo", "Cy"] == pytest.approx(tie)


def test_the_network_says_how_it_was_weighted(tmp_path):
    network = claims.network(FOUND, checked=CHECKED, stance="subtract", type="eventlist")
    figures = network.report().to_dict()
    assert figures["weighting"] == {
        "weight": W,
        "checked_articles": 1,
        "model_statements": 4,
        "confirmed": 1,
    }
    assert "each counts as 0.25" in str(network)
    assert "too few to tell" in str(network)
    network.save(tmp_path / "events.csv")
    rows = csv.DictReader((tmp_path / "events.csv").read_text("utf-8-sig").splitlines())
    assert [float(row["weight"]) for row in rows] == [1, 1, W, W, W, W]


def test_another_tools_file_need_not_be_marked_as_predicted():
    assert weights([each.model_copy(update={"codings": None}) for each in FOUND]) == weights()


def test_labels_meet_codes_through_the_codebook(tmp_path):
    (tmp_path / "book.csv").write_text("code,label\nbuses,More buses\n")
    checked = [coded("a", ("Ada", "More buses", 1), ("Bo", "More buses", -1))]
    found = weights(checked=checked, codebook=tmp_path / "book.csv")
    assert found["Ada", "More buses"] == 1 + W


def project(finished=True, **about_model):
    """FOUND and CHECKED as a project gives them, with one of the suggestions rejected."""
    records = [each.to_dict() | {"review": {"held_out": False}} for each in FOUND]
    if finished:
        *kept, rejected = (each | {"coder": "model"} for each in records[0]["claims"])
        records[0]["claims"] = CHECKED[0].to_dict()["claims"] + kept
        records[0]["codings"] = [
            {"coder": "Eve"},
            MODEL[0] | {"rejected": [rejected]} | about_model,
        ]
    return [Article.model_validate(each) for each in records]


def test_a_project_is_weighted_unless_asked_otherwise():
    assert weights(project(), None) == weights()
    assert weights(project(), None, weighted=False) == weights(weighted=False)
    tainted = claims.network(project(trained_on=True)).report().to_dict()
    assert tainted["weighting"]["checked_articles"] == 0
    unchecked = claims.network(project(finished=False))
    assert cells(unchecked.matrix)["Cy", "buses"] == 3
    assert "No article has been checked" in " ".join(str(unchecked).split())


def test_stability_includes_the_models_errors():
    truth = two_camps(24)
    found = [Article.model_validate(each.to_dict() | {"codings": MODEL}) for each in truth]
    strangers = [
        each.model_copy(
            update={"claims": [c.model_copy(update={"actor": "X"}) for c in each.claims]}
        )
        for each in truth[:12]
    ]
    trusted, doubted = (
        claims.network(found, checked=checked, stance="subtract", resamples=10).coalitions
        for checked in (truth[:12], strangers)
    )
    assert min(each.stability for each in trusted) > 0.9
    assert max(each.stability for each in doubted) < 0.6
    assert all(0.3 < each.checked < 0.7 for each in trusted)


def test_a_person_displaces_only_the_suggestion_that_they_answered():
    said = [("Ada", "buses", -1, "Eve"), ("Ada", "buses", 1, "model"), ("Bo", "buses", 1, "model")]
    statements = [(*s, {"start": 0, "end": 9, "coder": coder}) for *s, coder in said]
    one = article("a", None, *statements, codings=[{"coder": "Eve", "complete": False}, *MODEL])
    assert weights([one], None) == {("Ada", "buses"): -1, ("Bo", "buses"): 1}


def test_names_that_differ_in_capitals_get_a_warning(caplog):
    claims.network([article("a", None, ("SPD", "buses", 1), ("spd", "tolls", 1))])
    assert "'SPD' and 'spd'" in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"checked": [coded("z", ("Ada", "buses", 1))]}, "shares no article.*'a'.*'z'"),
        ({"checked": [article("a", None, ("Ada", "buses", 1))]}, "another text"),
        ({"checked": FOUND}, "only a model's predictions"),
        ({"min_score": 50}, "from 0 to 1"),
    ],
)
def test_mistakes_are_refused(options, cause):
    with pytest.raises(EvenhandError, match=cause):
        weights(**options)
