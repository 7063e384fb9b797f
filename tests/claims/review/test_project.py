import sqlite3
from contextlib import closing

import pytest

from evenhand import EvenhandError, claims
from tests.claims.review.office import change, detected, statuses
from tests.toy import FIXTURES


def test_a_newer_or_damaged_project_is_refused(office):
    office.add(*map(detected, range(50)))
    path = office.project.path
    cut = path.with_name("cut.evenhand")
    cut.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(EvenhandError, match=r"cut\.evenhand: .*malformed"):
        claims.read(cut)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE settings SET value = 3 WHERE key = 'format_version'")
    with pytest.raises(EvenhandError, match=r"format_version 3.*Upgrade"):
        claims.read(path)


def test_an_input_in_the_projects_place_is_left_alone(run, toy_file, tmp_path):
    before = toy_file.read_bytes()
    status, _, error = run("claims", "review", toy_file, "--port", 0)
    assert (status, toy_file.read_bytes()) == (2, before)
    assert "Name the project first" in error
    assert run("claims", "review", tmp_path / "new", tmp_path / "typo.docx")[0] == 2
    assert not list(tmp_path.iterdir())


def test_every_key_of_a_corpus_comes_back(office):
    corpus = claims.read(FIXTURES / "corpus-v1.jsonl")
    office.add_file(FIXTURES / "corpus-v1.jsonl")

    def content(article):
        marked = {
            (
                coding.coder,
                coding.kind,
                coding.complete,
                claim.model_dump_json(exclude={"id", "coder"}),
            )
            for coding, claim in article.coded_claims()
        }
        return article.model_dump(exclude={"claims", "codings", "review"}), marked

    assert [content(a) for a in office.corpus().values()] == [content(a) for a in corpus]


def test_adding_again_changes_nothing(office):
    office.add(detected("a"), detected("b"))
    office.add(detected("a", {1: 0.7}, model="newer"))
    office.code(1, [0])
    before = office.corpus()
    assert office.add(detected("a"), detected("b")).endswith("Already in the project: 2.")
    office.add(detected("b") | {"id": "renamed download"})
    claims.read(office.project.path).save(export := office.folder / "export.jsonl")
    office.add_file(export)
    office.merge(office)
    assert office.corpus() == before


def test_another_text_under_a_used_id_is_kept_once(office):
    office.add(detected("a"))
    for _ in range(2):
        office.add({"id": "a", "text": "Ein anderer Text."})
    texts = [article.text[:6] for article in office.corpus().values()]
    assert texts == ["Brandl", "Ein an"]


def test_a_network_leaves_out_what_was_rejected(office, run, tmp_path):
    record = detected("a", {0: 0.9, 1: 0.8, 2: 0.6})
    office.add(record | {"claims": [c | {"categories": ["Stadt"]} for c in record["claims"]]})
    first, _, last = office.open(1)["claims"]
    shown = office.step(1, change(first, actor="Aksoy"), change(last, "rejected"))
    assert statuses(shown) == [(0, "accepted"), (19, "open"), (38, "rejected")]
    command = "claims", "network", office.project.path, "--unweighted"
    assert run(*command, "--out", tmp_path / "n.csv")[0] == 0
    assert (tmp_path / "n.csv").read_text("utf-8").splitlines()[1:] == ["Aksoy,1", "Özoğuz,1"]


def test_the_queues(office):
    rare = ("Brandl", "Selten", "Weidner", "Weidner")
    office.add(
        detected(1, {0: 0.99}),
        detected(2, {0: 0.55, 2: 0.6}),
        detected(3, {0: 0.9, 1: 0.9}, actors=rare),
        detected(4, {}),
        detected(5, {2: 0.7}) | {"title": "Über Brücken"},
    )
    assert office.queue("uncertain") == [2, 5, 3, 1, 4]
    assert office.queue("rare") == [3, 2, 5, 1]
    office.call("POST", "actors/merge", json={"keys": ["Selten"], "into": "Brandl"})
    assert office.queue("rare") == [2, 5, 3, 1]
    office.undo("Merged")
    assert office.queue("rare") == [3, 2, 5, 1]
    assert office.queue("all", search="bruck UBER") == [5]
    office.code(2, [0], coder="Ben")
    assert [office.queue(name) for name in ("rare", "second", "finished")] == [[3, 5, 1], [2], []]
    office.code(2, [0])
    assert [office.queue(name) for name in ("second", "finished")] == [[], [2]]


def test_agreement_worked_on_paper(office):
    office.add(detected("a"), detected("b"), detected("c"))
    for number, ada, ben in [(1, [0, 1], [0, 1]), (2, [0, 1], [0])]:
        office.code(number, ada, actor="Brandl")
        office.code(number, ben, coder="Ben", actor="Brandl")
    office.code(3, [0])
    office.code(3, [3], coder="Ben", finish=False)
    claim, actor, polarity, _ = office.call("GET", "agreement")
    # Ten sentences, with seven values for and thirteen against; one sentence is disputed.
    assert claim["alpha"]["value"] == pytest.approx(1 - 19 * 2 / (2 * 7 * 13))
    assert [each["sentences"] for each in (claim, actor, polarity)] == [10, 3, 0]


def test_a_score_that_is_no_probability_counts_as_uncertain(office):
    office.add(detected(1, {0: 0.6}), detected(2, {0: float("nan")}), detected(3, {0: 87}))
    assert office.queue("uncertain") == [2, 3, 1]
    assert office.open(2)["claims"][0]["score"] is None
