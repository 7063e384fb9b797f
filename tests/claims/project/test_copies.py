"""Copies of one project that are coded apart, and merged."""

import random
import shutil
from itertools import permutations

import pytest

from evenhand import claims
from evenhand.claims.project.copies import merge_copy
from evenhand.claims.project.history import Step
from evenhand.claims.project.opening import open_project
from tests.claims.review.office import FINISH, added, change, detected, span, statuses


@pytest.fixture
def office(office):
    office.add(detected("a"), detected("b"))
    return office


def correct(office, coder="Ada", **edit):
    shown = [each for each in office.open(1, coder)["claims"] if each["status"] == "accepted"]
    return office.step(1, change(shown[0], **edit), coder=coder)


def settle(office, choose):
    (conflict,) = office.call("GET", "conflicts")
    version = next((each["id"] for each in conflict["versions"] if choose(each)), None)
    office.call("POST", "conflicts", json={"address": conflict["address"], "version": version})


def test_an_older_copy_does_not_put_an_older_coding_back(office):
    first = office.copy("first")
    first.code(1, [0], actor="Brandel")
    assert "Ada: 3 decisions on 1 article, 1 finished." in office.merge(first)
    ada, ben = office.copy("ada"), office.copy("ben")
    correct(ada, actor="Brandl")
    ben.code(2, [1], coder="Ben", actor="Özoğuz")
    assert "Earlier decisions replaced: 1." in office.merge(ada)
    office.merge(ben)
    assert "has all of it already" in office.merge(first)
    assert office.coded("coder", "actor") == [("Ada", "Brandl"), ("Ben", "Özoğuz")]
    assert office.call("GET", "conflicts") == []


def test_rejections_and_undone_steps_come_with_a_copy(office):
    office.step(1, added(**span(1)), name="slip")
    copy = office.copy("laptop")
    copy.undo_step(1, "slip")
    copy.step(1, change(copy.open(1)["claims"][0], "rejected"))
    assert "undone there" in office.merge(copy)
    assert statuses(office.open(1)) == [(0, "rejected"), (38, "open")]


def test_a_true_conflict_waits_for_a_person_and_stays_settled(office):
    office.code(1, [0], actor="B.")
    copy = office.copy("laptop")
    correct(office, actor="Brandl")
    correct(copy, actor="Brandel")
    assert office.merge(copy).endswith("There is 1 conflict to settle.")
    settle(office, lambda version: version["claims"][0]["actor"] == "Brandl")
    office.merge(copy)
    copy.merge(office)
    for each in (office, copy):
        assert (each.coded("actor"), each.call("GET", "conflicts")) == ([("Brandl",)], [])


def test_the_same_change_in_two_copies_is_no_conflict(office):
    office.code(1, [0], actor="B.")
    copy = office.copy("laptop")
    for each in (office, copy):
        correct(each, actor="Brandl")
    correct(copy, polarity=1)
    assert "conflict" not in office.merge(copy)
    assert office.coded("actor", "polarity") == [("Brandl", 1)]


@pytest.mark.parametrize(("kept", "starts"), [(0, [0]), (19, [19]), (None, [0, 19])])
def test_an_article_that_one_coder_finished_twice_is_a_conflict(office, kept, starts):
    copy = office.copy("laptop")
    office.code(1, [0])
    copy.code(1, [1])
    office.merge(copy)
    settle(office, lambda version: version["claims"][0]["start"] == kept)
    assert office.coded("start") == [(start,) for start in starts]
    assert (office.open(1)["finished"], office.call("GET", "conflicts")) == (True, [])


def test_of_two_samples_one_is_chosen(office):
    office.add(*map(detected, range(8)))
    copy = office.copy("laptop")
    office.call("POST", "sample", size=2)
    drawn = office.queue("sample")
    copy.call("POST", "sample", size=5)
    office.merge(copy)
    office.call("POST", "sample", size=1, status=400)
    settle(office, lambda version: version["words"] == "A sample of 2 articles")
    office.call("POST", "sample", size=1)
    assert (office.queue("sample")[:2], len(office.queue("sample"))) == (drawn, 3)


def test_a_merge_is_undone_here_alone_and_can_be_repeated(office):
    office.code(1, [0], actor="B.")
    before, copy = office.corpus(), office.copy("laptop")
    correct(copy, actor="Brandl")
    copy.add(detected("c"))
    office.merge(copy)
    merged = office.corpus()
    assert "Articles taken out: 1." in office.undo("Merged")
    assert office.corpus() == before
    copy.merge(office)
    office.merge(copy)
    assert office.corpus() == copy.corpus() == merged


def test_work_on_top_of_an_undone_merge_stays(office):
    office.code(1, [0], actor="B.")
    copy = office.copy("laptop")
    correct(copy, actor="Brandl")
    office.merge(copy)
    correct(office, polarity=1)
    office.undo("Merged")
    assert (office.coded("polarity"), office.call("GET", "conflicts")) == ([(1,)], [])


def test_an_undone_file_does_not_come_back_with_a_copy(office):
    office.add(detected("wrong"))
    copy = office.copy("laptop")
    office.undo("Added")
    copy.code(1, [0])
    office.merge(copy)
    assert (list(office.corpus()), office.coded("start")) == (["a", "b"], [(0,)])


def test_two_texts_that_copies_added_under_one_id_are_both_kept(office):
    copy = office.copy("laptop")
    office.add({"id": "c", "text": "Hier."})
    copy.add({"id": "c", "text": "Dort."})
    office.merge(copy)
    assert [article.text for article in office.corpus().values()][2:] == ["Hier.", "Dort."]


def act(office, generator, coders):
    """One random thing that a user can do."""
    coder, number = generator.choice(coders), generator.choice(office.project.numbers())
    shown, names = office.open(number, coder), ["Brandl", "Weidner", "Aksoy", "SPD"]
    actor, other = generator.sample(names, 2)
    card = generator.choice([None, *shown["claims"]])
    match generator.choice("aaeeerfuumcn"):
        case "e" if card:
            office.step(number, change(card, actor=actor), coder=coder)
        case "r" if card:
            office.step(number, change(card, "rejected"), coder=coder)
        case "f":
            rest = [
                change(each, "rejected") for each in shown["claims"] if each["status"] == "open"
            ]
            office.step(number, *rest, FINISH | {"after": shown["decision"]}, coder=coder)
        case "u" if shown["last_step"]:
            path = f"/api/articles/{number}/steps/{shown['last_step']}"
            office.client.delete(path, params={"coder": coder, "name": generator.random()})
        case "m":
            office.call("POST", "actors/merge", json={"keys": [other], "into": actor}, coder=coder)
        case "c":
            office.call(
                "POST", "concepts/merge", json={"keys": ["x", "y"], "into": generator.choice("xy")}
            )
        case "n":
            office.add(detected(generator.choice("acd"), {1: 0.7}, model=generator.choice("mn")))
        case _:
            claim = span(generator.randrange(4)) | {"categories": [generator.choice("xyz")]}
            office.step(number, added(**claim, actor=actor), coder=coder)


def state(project):
    """All that a user sees, the index included."""
    tables = (
        "SELECT * FROM conflicts",
        "SELECT field, key, coder, uses FROM names",
        "SELECT key, coder, subject, status, concept "
        "FROM statements JOIN articles ON article = number",
        "SELECT key, finishers, model, doubt FROM articles",
    )
    corpus = [article.to_dict() for article in claims.read(project.path)]
    return corpus, [sorted(map(repr, map(tuple, project.rows(query)))) for query in tables]


@pytest.mark.parametrize("seed", range(6))
def test_random_histories_merge_alike_in_any_order_and_any_number_of_times(office, seed):
    generator = random.Random(seed)
    copies = [office.copy(name) for name in "xyz"]
    for _ in range(45):
        one, other = generator.sample(copies, 2)
        if generator.random() < 0.15:
            one.merge(other)
        else:
            act(one, generator, ["Ada", "Ada", "Ben"])
    results = []
    for number, order in enumerate(permutations(each.project for each in copies)):
        target = open_project(shutil.copyfile(order[0].path, office.folder / f"{number}.evenhand"))
        for copy in [*order[1:], *generator.choices(order, k=2)]:
            merge_copy(target, copy, Step("copy", "Ada", "Merged"))
        results.append(state(target))
    assert all(each == results[0] for each in results)

    first, before = copies[0], state(copies[0].project)
    known = first.call("GET", "steps")
    first.merge(*copies[1:])
    for step in first.call("GET", "steps"):
        if step["action"] == "copy" and step not in known:
            first.call("DELETE", f"steps/{step['id']}")
    assert state(first.project) == before


@pytest.mark.parametrize("seed", range(3))
def test_coders_who_pass_copies_around_get_what_one_shared_file_would_hold(office, seed):
    generator, coders = random.Random(seed), ["Ada", "Ben", "Cem"]
    copies, shared = {coder: office.copy(coder) for coder in coders}, office.copy("shared")
    for _ in range(40):
        coder, other = generator.sample(coders, 2)
        if generator.random() < 0.25:
            copies[coder].merge(copies[other])
        number, place = generator.choice([1, 2]), generator.randrange(4)
        verdict, actor = generator.choice(["accepted", "rejected"]), str(generator.random())
        for each in (copies[coder], shared):
            cards = each.open(number, coder)["claims"]
            step = (
                change(cards[place], verdict, actor=actor)
                if cards[place:]
                else added(**span(place))
            )
            each.step(number, step, coder=coder)
    office.merge(*copies.values())
    assert office.coded("coder", "start", "actor") == shared.coded("coder", "start", "actor")
    assert office.call("GET", "conflicts") == []
