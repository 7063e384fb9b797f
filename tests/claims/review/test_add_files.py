import csv
import re
import sqlite3
from contextlib import closing

import pytest

from evenhand import claims, tables
from evenhand.claims.formats.hints import Hints
from evenhand.claims.review.add_files import add_files, read_files
from tests.claims.review.office import TEXT, change, detected, span


@pytest.fixture
def coded(office):
    office.add(detected("a"), detected("b"), detected("c"))
    office.add_table("code,label\n101,Busse\n")
    office.code(1, [0, 1], actor="Brandel", categories=["Busse"], polarity=1)
    office.code(2, [2], actor="Weidner")
    office.code(2, [3], coder="Ben", actor="Aksoy")
    return office


def edited(table, suffix, old, new):
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = [[new if cell == old else cell for cell in row] for row in csv.reader(file)]
    tables.write(rows, path := table.with_name(f"edited.{suffix}"))
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_corrected_export_updates_its_claims_and_can_be_undone(coded, suffix, caplog):
    before, table = coded.corpus(), coded.download("csv", suggestions=True, every_coder=True)
    assert coded.add_file(table) == "Articles added: 0. Already in the project: 3."
    assert coded.corpus() == before
    assert coded.add_file(edited(table, suffix, "Brandel", "Brandl")).endswith("changed: 2.")
    assert coded.coded("start", "actor", "categories") == [
        (0, "Brandl", ["101"]),
        (19, "Brandl", ["101"]),
        (38, "Weidner", None),
        (57, "Aksoy", None),
    ]
    assert not caplog.text
    coded.undo()
    assert coded.corpus() == before


@pytest.mark.parametrize("suffix", ["csv", "dna", "jsonl"])
def test_an_old_export_changes_nothing(coded, suffix):
    export = coded.download(suffix)
    cards = [each for each in coded.open(1)["claims"] if each["status"] == "accepted"]
    coded.step(1, change(cards[0], polarity=-1), change(cards[1], "rejected"))
    coded.call("PUT", "actors", key="Weidner", json={"name": "Jonas Weidner"})
    coded.call("PUT", "concepts", key="101", json={"name": "Mehr Busse"})
    before = coded.corpus()
    assert "Claims" not in coded.add_file(export)
    assert coded.corpus() == before


def test_a_claim_changed_both_here_and_in_a_table_is_a_conflict(coded):
    table = coded.download("csv")
    (card,) = [each for each in coded.open(2)["claims"] if each["status"] == "accepted"]
    coded.step(2, change(card, polarity=-1))
    assert "1 conflict" in coded.add_file(edited(table, "csv", "Weidner", "J. Weidner"))
    assert ("Weidner", -1) in coded.coded("actor", "polarity")


def test_a_later_version_of_a_coded_file_replaces_the_earlier(office):
    def version(*found):
        return {"id": "a", "text": TEXT, "claims": [span(n) | {"actor": name} for n, name in found]}

    office.add(version((0, "Brandel"), (1, "Özoğuz")))
    said = office.add(version((0, "Brandl"), (2, "Weidner")))
    assert "added: 1. Claims changed: 1. Claims removed, as the file no longer has them: 1." in said
    assert office.coded("actor") == [("Brandl",), ("Weidner",)]
    office.undo()
    assert office.coded("actor") == [("Brandel",), ("Özoğuz",)]


def test_an_undone_file_takes_its_articles_along_and_brings_their_codings_back(coded):
    before = coded.corpus()
    coded.add(detected("d"))
    assert "Their codings come back" in coded.undo("Added a.jsonl") + coded.undo("Added a.jsonl")
    assert (coded.queue("all"), coded.call("GET", "actors")["actors"]) == ([], [])
    coded.add(detected("a"), detected("b"), detected("c"))
    assert coded.corpus() == before


def test_the_daily_command_leaves_what_was_renamed_on_the_page(office):
    (codebook := office.folder / "codes.csv").write_text("code,label\n101,Busse\n")
    for name in ("Mehr Busse", None):
        add_files(office.project, read_files([], Hints(), codebook), "", again=False)
        if name:
            office.call("PUT", "concepts", key="101", json={"name": name, "code": "101"})
    assert list(office.call("GET", "project")["codebook"]) == ["Mehr Busse"]


def test_the_page_asks_what_the_command_takes_as_flags(office):
    content = "Nr;Sermo;Datum\n1;Příliš žluťoučký kůň úpěl.;03/04/2015\n".encode("cp1250")
    office.client.put("/api/uploads/1?name=alt.csv", content=content)
    answers = {"encoding": "cp1250", "columns": {"text": "Sermo"}, "date_order": "mdy"}
    given = {}
    while (job := office.job("uploads/1/articles", json=given))["details"]:
        assert not re.search(r"--\w|uploads", str(job))
        assert office.queue("all") == []
        given |= {q["option"]: answers[q["option"]] for q in job["details"]["questions"]}
    (article,) = office.corpus().values()
    assert (article.text, article.date) == ("Příliš žluťoučký kůň úpěl.", "2015-03-04")


def attributes(path):
    query = """SELECT Variable, Value, Red, AttributeValue FROM ENTITIES e
        JOIN VARIABLES v ON v.ID = e.VariableId JOIN ATTRIBUTEVALUES ON EntityId = e.ID
        WHERE AttributeValue != '' ORDER BY 1, 2"""
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def test_dnas_attributes_and_colours_follow_their_entities(coded, tmp_path, run):
    theirs = coded.download("dna")
    with closing(sqlite3.connect(theirs)) as db, db:
        for value, red in (("Brandel", 200), ("Busse", 90)):
            db.execute("UPDATE ENTITIES SET Red = ? WHERE Value = ?", (red, value))
            db.execute(
                "UPDATE ATTRIBUTEVALUES SET AttributeValue = ? WHERE ID = (SELECT min(a.ID) FROM "
                "ATTRIBUTEVALUES a JOIN ENTITIES e ON e.ID = EntityId WHERE Value = ?)",
                (f"about {value}", value),
            )
    coded.add_file(theirs)
    assert attributes(coded.download("dna")) == attributes(theirs)
    coded.call("POST", "actors/merge", json={"keys": ["Brandel"], "into": "Weidner"})
    coded.call("PUT", "concepts", key="101", json={"name": "Mehr Busse"})
    assert run("claims", "import", coded.project.path, "--out", tmp_path / "out.dna")[0] == 0
    expected = [
        ("concept", "Mehr Busse", 90, "about Busse"),
        ("person", "Weidner", 200, "about Brandel"),
    ]
    assert attributes(coded.download("dna")) == attributes(tmp_path / "out.dna") == expected
    assert {c.actor for a in claims.read(coded.download("dna")) for c in a.claims or []} == {
        "Weidner"
    }
