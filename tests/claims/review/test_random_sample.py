from collections import Counter

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.corpus import for_training
from evenhand.claims.review.random_sample import draw_sample
from evenhand.claims.schema import sampling_info
from tests.claims.review.office import detected, statuses
from tests.toy import read_jsonl, write_jsonl


@pytest.fixture
def drawn(office):
    """Five of twenty articles, each with two suggestions."""
    office.add(*map(detected, range(1, 21)))
    office.call("POST", "sample", size=5)
    return office.queue("sample")


def count(office):
    return claims.count(claims.read(office.project.path)).to_dict()


def test_the_sample_is_coded_blind_and_apart(office, drawn):
    assert sorted(drawn + office.queue("uncertain")) == list(range(1, 21))
    assert statuses(office.open(drawn[0])) == []
    assert len(office.call("POST", f"articles/{drawn[0]}/reveal")["claims"]) == 2
    assert office.open(drawn[0], "Ben")["blind"]
    for number in drawn:
        office.code(number, [0])
    figures = count(office)
    assert "1 were coded with the model's suggestions in view" in figures["warnings"][0]
    assert "In 1 of them, the model's suggestions were in view." in figures["methods"]


def test_every_article_has_the_same_chance_reviewed_or_not(office):
    office.add(*map(detected, range(1, 7)))
    office.code(1, [0])
    undrawn, times = office.project.path.read_bytes(), Counter()
    for seed in range(120):
        office.project.path.write_bytes(undrawn)
        draw_sample(office.project, 2, seed)
        times.update(office.project.numbers("draw IS NOT NULL"))
    assert len(times) == 6
    assert all(25 <= n <= 55 for n in times.values())  # 40, give or take three deviations


def test_the_sample_and_its_copies_never_enter_training(office, drawn):
    office.add(
        detected(drawn[0]) | {"id": "reprint", "source": "Anderswo"},
        detected("shortened") | {"group": str(drawn[1])},
    )
    usable = for_training(claims.read(office.project.path))
    assert {int(article.id) for article in usable} == set(range(1, 21)) - set(drawn)


def test_articles_of_other_queues_stand_only_for_themselves(office, drawn):
    for number in office.queue("uncertain")[:6]:
        office.code(number, [0, 1, 2, 3])
    with pytest.raises(EvenhandError, match="random sample are not finished"):
        count(office)
    for number, sentences in zip(drawn, [[0], [0], [], [0, 1], [0]], strict=True):
        office.code(number, sentences)
    corpus = claims.read(office.project.path)
    for figures in (count(office), claims.count(corpus, checked=corpus).to_dict()):
        assert (figures["total"]["predicted"], figures["total"]["estimate"]) == (40, 6 * 4 + 14)
    for number in office.project.numbers():
        if number not in drawn and number in office.queue("uncertain"):
            office.code(number, [])
    figures = count(office)
    assert [figures["total"][key] for key in ("low", "estimate", "high")] == [29, 29, 29]
    assert (figures["exact"], figures["precision"]["more_articles"]) == (True, 0)


def test_a_project_without_a_sample_is_not_counted(office, run, tmp_path):
    office.add(*map(detected, range(4)))
    for number in (1, 2, 3):
        office.code(number, [0])
    claims.read(office.project.path).save(tmp_path / "export.jsonl")
    for checked in (
        [],
        ["--checked", office.project.path],
        ["--checked", tmp_path / "export.jsonl"],
    ):
        status, _, error = run("claims", "count", office.project.path, *checked)
        assert (status, "has no random sample" in error) == (2, True)
    office.code(4, [0, 1])
    assert count(office)["total"]["high"] == 5


def test_skipping_an_article_holds_back_the_later_ones(office, drawn):
    for number in drawn[:2] + drawn[3:]:
        office.code(number, [0])
    figures = count(office)
    assert [(s["population"], s["checked"]) for s in figures["strata"]] == [(2, 2), (18, 2)]
    assert f"finish '{drawn[2]}' first" in figures["warnings"][0]


def test_articles_added_later_form_a_new_stratum(office, drawn):
    for number in drawn:
        office.code(number, [0])
    office.add(*map(detected, range(21, 27)))
    assert [count(office)[key] for key in ("articles", "left_out")] == [20, 6]
    assert office.call("POST", "sample", size=1) == {"drawn": 2}
    for number in office.queue("sample"):
        office.code(number, [0, 1, 3])
    designs = {
        (s.stratum, s.population, s.probability)
        for s in map(sampling_info, office.corpus().values())
    }
    assert designs == {(1, 20, 5 / 20), (2, 6, 2 / 6)}
    assert count(office)["total"]["estimate"] == 20 * 1 + 6 * 3


def test_a_detector_that_learnt_from_the_sample_is_passed_over(office, drawn):
    for number in drawn:
        office.code(number, [0])
    newer = [detected(number, {0: 0.9}, model="newer") for number in range(1, 21)]
    newer[drawn[0] - 1]["codings"][0]["trained_on"] = True
    office.add(*newer)
    figures = count(office)
    assert (figures["model"]["name"], figures["total"]["predicted"]) == ("model", 40)
    assert "'newer' was trained on 1" in figures["warnings"][0]


def test_an_export_gives_the_same_count_unless_it_is_cut(office, drawn, tmp_path):
    for number in drawn:
        office.code(number, [0])
    claims.read(office.project.path).save(tmp_path / "export.jsonl")
    assert claims.count(claims.read(tmp_path / "export.jsonl")).to_dict() == count(office)
    cut = write_jsonl(tmp_path / "cut.jsonl", read_jsonl(tmp_path / "export.jsonl")[1:])
    with pytest.raises(EvenhandError, match="drawn from 20 articles, but it holds 19"):
        claims.count(claims.read(cut))


def test_an_article_that_was_read_before_the_draw_leaves_its_queue_and_is_not_blind(office):
    office.add(detected(1), detected(2))
    office.open(1)
    office.call("POST", "sample", size=2)
    assert office.call("GET", "queues/uncertain", visited=[1])["visited"] == []
    for number in (1, 2):
        office.code(number, [0])
    assert [sampling_info(a).saw_suggestions for a in office.corpus().values()] == [True, False]


def test_a_detector_that_learnt_from_the_sample_is_pointed_out_at_the_draw(office):
    records = [detected(number) for number in range(3)]
    records[0]["codings"][0]["trained_on"] = True
    office.add(*records)
    office.call("POST", "sample", size=3)
    assert office.call("GET", "project")["totals"]["learnt_from_sample"] == 1


def test_a_draw_is_not_undone_and_outlasts_a_file_that_is(office):
    office.add(*map(detected, range(10)))
    office.add(*map(detected, range(10, 20)))
    office.call("POST", "sample", size=20)
    office.call("DELETE", f"steps/{office.call('GET', 'steps')[0]['id']}", status=400)
    assert "Of the random sample: 10." in office.undo("Added")
    for number in office.queue("sample"):
        office.code(number, [0])
    assert count(office)["total"]["estimate"] == 10
