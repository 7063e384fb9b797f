from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from evenhand.claims.gold import GUESSED, coded_articles
from tests.claims.review.office import FINISH, TEXT, added, change, detected, span, statuses


@pytest.fixture
def article(office):
    office.add(detected("a"))
    return office.open(1)


def test_a_decision_is_stored_with_its_coder_and_time(office, article):
    office.step(1, change(article["claims"][0], polarity=-1, categories=["Busse"], end=11))
    ((coder, time),) = office.project.rows(
        "SELECT coder, time FROM changes WHERE kind = 'decision'"
    )
    assert coder == "Ada"
    assert datetime.now(UTC) - datetime.fromisoformat(time) < timedelta(minutes=5)
    own = office.corpus()["a"].claims[0].to_dict()
    assert own.pop("id")
    fields = {"actor": "Brandl", "polarity": -1, "categories": ["Busse"], "coder": "Ada"}
    assert own == {"start": 0, "end": 11, **fields}
    assert statuses(office.open(1, "Ben")) == [(0, "open"), (38, "open")]


def test_only_a_finished_article_supplies_negatives(office, article):
    office.code(1, [0], finish=False)
    assert coded_articles(office.corpus().values())[0].non_claims == 0
    office.step(1, FINISH, name="end")
    assert coded_articles(office.corpus().values())[0].non_claims == 4
    office.undo_step(1, "end")
    assert coded_articles(office.corpus().values())[0].non_claims == 0
    assert office.queue("uncertain") == [1]


def test_an_article_with_open_suggestions_cannot_be_finished(office, article):
    office.step(1, change(article["claims"][0]), FINISH, status=409)
    assert office.open(1) == article


def test_undo_goes_back_step_by_step(office, article):
    first = office.step(1, change(article["claims"][0], polarity=1), name="one")
    office.step(1, change(first["claims"][0], polarity=None), added(**span(1)), name="two")
    office.undo_step(1, "one", status=409)
    assert office.undo_step(1, "two") == first
    assert office.undo_step(1, "one") == article
    assert "undone already" in office.undo_step(1, "one", status=409)["error"]


def test_a_step_that_is_sent_again_is_stored_once(office, article):
    new = added(**span(1))
    assert office.step(1, new, name="same") == office.step(1, new, name="same")


def test_two_tabs_merge_and_the_slower_is_told_of_a_clash(office, article):
    first, second = article["claims"]
    office.step(1, change(first))
    office.step(1, change(second, "rejected"))
    assert "Another tab" in office.step(1, change(first, "rejected"), status=409)["error"]
    assert statuses(office.open(1)) == [(0, "accepted"), (38, "rejected")]


def test_decisions_sent_at_once_are_all_kept(office, article):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: office.step(1, added(start=60, end=61 + n)), range(16)))
    assert len(office.open(1)["claims"]) == 2 + 16


def test_decisions_outlast_a_new_detector(office, article):
    first, second = article["claims"]
    office.step(
        1, change(first, actor="Aksoy"), change(second, "rejected"), added(start=57, end=65)
    )
    office.add(detected("a", {1: 0.8, 2: 0.9, 3: 0.7}, model="newer"))
    now = office.open(1)
    assert statuses(now) == [(0, "accepted"), (19, "open"), (38, "rejected"), (57, "accepted")]
    assert now["claims"][0]["claim"]["actor"] == "Aksoy"


def test_a_suggestion_that_a_new_detector_withdrew_is_a_clash(office, article):
    office.add(detected("a", {}, model="newer"))
    office.step(1, change(article["claims"][0]), status=409)


@pytest.mark.parametrize(
    ("sentence", "actor", "mention"),
    [(0, "Anna Brandl", [0, 6]), (3, "Özoğuz", [19, 25]), (0, "Weidner", [38, 45]), (0, "X", None)],
)
def test_an_actor_is_traced_to_its_mention(office, article, sentence, actor, mention):
    shown = office.step(1, added(**span(sentence), actor=actor))["claims"]
    (claim,) = [each["claim"] for each in shown if each["status"] == "accepted"]
    assert claim.get("actor_span") == mention


@pytest.mark.parametrize(
    "wrong",
    [
        added(start=5, end=5),
        added(start=5, end=999),
        added(start=5),
        added(**span(0), actor_span=[-1, 3]),
        added(**span(0), polarity=0),
        added(**span(0), coder="Ben"),
        FINISH | {"verdict": "accepted"},
    ],
)
def test_a_claim_that_would_spoil_the_corpus_is_refused(office, article, wrong):
    office.step(1, added(**span(1)), wrong, status=400)
    assert office.open(1) == article


def test_a_coder_cannot_take_a_detectors_name(office, article):
    office.step(1, added(**span(1)), coder="model", status=400)


def test_names_are_completed_whatever_their_case_and_accents(office, article):
    def complete(field, typed):
        return office.call("GET", f"names/{field}", typed=typed)

    office.step(1, added(**span(1), actor="Aydan Özoğuz", actor_kind="person", organization="SPD"))
    assert complete("actor", "ozog") == [
        {"name": "Aydan Özoğuz", "actor_kind": "person", "organization": "SPD"}
    ]
    assert [each["name"] for each in complete("actor", "wei")] == ["Weidner"]
    codebook = "code;label\n101;Öffentlicher Verkehr\n102;Parks\n".encode("cp1252")
    office.client.put("/api/uploads/1?name=codes.csv", content=codebook)
    assert office.job("uploads/1/codebook")["state"] == "done"
    assert complete("concept", "verk") == [{"name": "Öffentlicher Verkehr", "code": "101"}]


def test_a_new_claim_leaves_the_suggestions_on_its_sentence_open(office):
    record = detected("a", {0: 0.9})
    record["claims"].append(record["claims"][0] | {"actor": "Aksoy"})
    office.add(record)
    shown = office.step(1, added(**span(0)))
    assert statuses(shown) == [(0, "open"), (0, "open"), (0, "accepted")]
    office.step(1, FINISH, status=409)


def test_a_decision_answers_one_actor_and_concept_also_for_the_next_detector(office):
    def reading(model, *pairs):
        found = [span(0) | {"actor": actor, "categories": [concept]} for actor, concept in pairs]
        return detected("a", model=model) | {"claims": found}

    def cards():
        shown = office.open(1)["claims"]
        return {(c["claim"]["actor"], *c["claim"]["categories"]): c["status"] for c in shown}

    office.add(reading("model", ("Brandl", "Busse"), ("Brandl", "Parks")))
    office.step(1, change(office.open(1)["claims"][0], "rejected"))
    assert cards() == {("Brandl", "Busse"): "rejected", ("Brandl", "Parks"): "open"}
    office.add(reading("newer", ("Aksoy", "Busse"), ("Brandl", "Busse")))
    assert cards() == {("Aksoy", "Busse"): "open", ("Brandl", "Busse"): "rejected"}


def test_the_coding_that_was_finished_first_counts(office, article):
    office.code(1, [0], finish=False)
    office.code(1, [1], coder="Ben")
    office.step(1, FINISH)
    assert [claim.coder for claim in coded_articles(office.corpus().values())[0].claims] == ["Ben"]


def test_a_second_opinion_is_not_told_the_first(office, article):
    office.add(detected("b"))
    office.code(1, [0], coder="Ben", actor="Geheimrat")
    listed = office.call("GET", "queues/second")["articles"]
    assert [(each["number"], each["finished"]) for each in listed] == [(1, False)]
    found = [office.call("GET", "names/actor", typed="geh", article=number) for number in (1, 2)]
    assert found == [[], [{"name": "Geheimrat"}]]


def test_a_concept_that_a_person_chooses_no_longer_counts_as_guessed(office):
    guessed = span(0) | {"categories": ["x"], "variables": {GUESSED: "model"}, "coder": "Ada"}
    office.add({"id": "a", "text": TEXT, "claims": [guessed]})
    office.step(1, change(office.open(1)["claims"][0], categories=["y"]))
    assert coded_articles(office.corpus().values())[0].claims[0].categories == ["y"]
