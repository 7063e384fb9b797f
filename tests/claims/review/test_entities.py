"""Actors and concepts: what is done to them shows in every claim."""

from uuid import uuid4

import pytest

from evenhand import claims
from tests.claims.review.office import added, change, detected, span

BOOK = "code,label\n101,Busse\n102,Parks\n"


@pytest.fixture
def office(office):
    office.add(*(detected(year) | {"date": f"{year}-06-01"} for year in (2010, 2015, 2020)))
    office.add_table(BOOK)
    office.code(1, [0], actor="Brandl", organization="Stadtrat", categories=["Busse"])
    office.code(2, [0], actor="A. Brandl", categories=["102"])
    return office


def everywhere(office, key):
    """The values in the project as a corpus, which an export must have too."""
    found = [
        getattr(c, key) for a in office.corpus().values() for c in a.claims if c.coder == "Ada"
    ]
    exported = claims.read(office.download("xlsx"))
    assert [getattr(c, key) for a in exported for c in a.claims] == found
    return found


def named(office, suffix="csv"):
    return [c.categories for a in claims.read(office.download(suffix)) for c in a.claims or []]


def test_actors_are_merged_renamed_split_and_restored(office):
    office.call("POST", "actors/merge", json={"keys": ["Brandl", "A. Brandl"], "into": "Brandl"})
    office.call("PUT", "actors", key="Brandl", json={"name": "Anna Brandl", "kind": "person"})
    assert everywhere(office, "actor") == ["Anna Brandl"] * 2
    assert office.open(3)["claims"][0]["claim"]["actor"] == "Anna Brandl"
    (listed,) = office.call("GET", "actors", search="anna")["actors"]
    assert (listed["accepted"], listed["suggested"], len(listed["aliases"])) == (2, 1, 2)
    office.call("POST", "actors/split", key="Brandl")
    assert everywhere(office, "actor") == ["Brandl", "Anna Brandl"]
    office.undo("Split")
    office.undo("Renamed")
    assert everywhere(office, "actor") == ["Brandl"] * 2
    office.undo("Merged")
    assert everywhere(office, "actor") == ["Brandl", "A. Brandl"]


def test_an_actor_is_renamed_back(office):
    for old, new in (("Brandl", "Anna"), ("Anna", "Brandl")):
        office.call("PUT", "actors", key=old, json={"name": new})
    assert everywhere(office, "actor") == ["Brandl", "A. Brandl"]


def test_an_organization_holds_on_its_days(office):
    office.call("POST", "actors/merge", json={"keys": ["A. Brandl"], "into": "Brandl"})
    spells = [{"organization": "SPD", "from": "2015-06-01", "until": "2019-12-31"}]
    office.call("PUT", "actors", key="Brandl", json={"name": "Brandl", "affiliations": spells})
    assert everywhere(office, "organization") == ["Stadtrat", "SPD"]
    office.call("PUT", "actors", key="SPD", json={"name": "Sozialdemokraten"})
    assert everywhere(office, "organization") == ["Stadtrat", "Sozialdemokraten"]
    refusal = office.step(2, change(office.open(2)["claims"][0], organization="CDU"), status=400)
    assert "under Actors" in refusal["error"]
    spells.append({"organization": "Linke", "from": "2019-12-31"})
    actor = {"name": "Brandl", "affiliations": spells}
    assert "same days" in office.call("PUT", "actors", 400, actor, key="Brandl")["error"]


def test_a_table_of_actors_is_applied_and_not_taken_for_articles(office):
    table = "alias,actor,organization,from\nbrandl,Anna Brandl,,\nA. Brandl,Anna Brandl,,\n"
    assert "table of actors" in office.add_table(f"{table}Anna Brandl,Anna Brandl,SPD,2012\n")
    assert office.coded("actor", "organization") == [
        ("Anna Brandl", "Stadtrat"),
        ("Anna Brandl", "SPD"),
    ]
    assert len(office.corpus()) == 3


def test_similar_names_are_proposed_for_merging(office):
    for name in ("Jonas Weidner", "Weidner"):
        office.step(3, added(**span(2), actor=name, actor_kind="person"))
    assert {"into": "Jonas Weidner", "keys": ["Weidner"]} in office.job("jobs/similar")["details"][
        "groups"
    ]


def test_claims_follow_their_concepts_into_a_changed_codebook(office):
    assert "With a new code: Busse, Parks." in office.add_table(
        "code,label\n102,Busse\n101,Parks\n"
    )
    assert (office.coded("categories"), named(office)) == (
        [(["102"],), (["101"],)],
        [["Busse"], ["Parks"]],
    )
    office.add(detected("new") | {"claims": [span(0) | {"categories": ["101"]}]})
    assert office.open(4)["claims"][0]["claim"]["categories"] == ["Parks"]
    assert "Renamed: Busse → Nahverkehr." in office.add_table(
        "code,label\n102,Nahverkehr\n101,Parks\n"
    )
    assert named(office, "dna") == [["Nahverkehr"], ["Parks"]]
    assert "keep concepts that it lacks: Parks." in office.add_table("code,label\n102,Nahverkehr\n")
    assert named(office) == [["Nahverkehr"], ["Parks"]]


def test_rows_with_one_label_become_one_concept_unless_their_majors_differ(office):
    assert "has 1 concept." in office.add_table("code,label\n101,Stadt\n102,Stadt\n")
    assert named(office) == [["Stadt"], ["Stadt"]]
    office.add_table("code,label,major\n101,Stadt,A\n102,Stadt,B\n")
    assert named(office) == [["Stadt (101)"], ["Stadt (102)"]]


def test_concepts_are_added_merged_and_split(office):
    office.call("PUT", "concepts", json={"name": "Verkehr"})
    office.call("PUT", "concepts", key="101", json={"name": "Busse", "parent": "Verkehr"})
    office.call("PUT", "concepts", 400, {"name": "Parks"}, key="101")
    office.call("PUT", "concepts", 400, {"name": "Nachtbusse", "parent": "Busse"})
    office.call("POST", "concepts/merge", json={"keys": ["101", "102"], "into": "101"})
    assert named(office) == [["Busse"], ["Busse"]]
    office.call("POST", "concepts/split", key="102")
    office.step(3, added(**span(1), categories=["Busse"]))
    assert named(office) == [["Busse"], ["Parks"], ["Verkehr", "Busse"]]
    saved = office.client.get(f"/results/{office.job('jobs/codebook')['result']}").content
    (path := office.folder / "saved.xlsx").write_bytes(saved)
    assert office.add_file(path) == "The codebook has 3 concepts."


def test_two_copies_that_rename_one_concept_are_in_conflict(office):
    copy = office.copy("laptop")
    office.call("PUT", "concepts", key="101", json={"name": "Mehr Busse", "code": "101"})
    copy.call("PUT", "concepts", key="101", json={"name": "Busverkehr", "code": "101"})
    copy.call("PUT", "concepts", key="102", json={"name": "Mehr Parks", "code": "102"})
    office.merge(copy)
    (conflict,) = office.call("GET", "conflicts")
    assert [each["words"] for each in conflict["versions"]] == ["Mehr Busse", "Busverkehr"]


def decide(office, statements, status=200, **decision):
    changes = [
        change(each) | {"article": each["article"], "owner": each["owner"]} | decision
        for each in statements
    ]
    return office.call(
        "POST", "statements", status, {"name": str(uuid4()), "changes": changes}, "Ben"
    )


def test_claims_are_filtered_and_decided_many_at_once(office):
    def listed(**wanted):
        return office.client.get("/api/statements", params={"coder": "Ben"} | wanted).json()[
            "statements"
        ]

    record = detected("d", {0: 0.95, 1: 0.8, 2: 0.3})
    office.add(record | {"claims": [c | {"categories": ["102"]} for c in record["claims"]]})
    assert [each["score"] for each in listed(lowest=0.7)] == [0.95, 0.9, 0.8]
    assert [each["score"] for each in listed(actor="Weidner", concept="Parks")] == [0.3]
    assert [each["score"] for each in listed(unlisted=True, highest=0.7)] == [0.6]
    ticked = listed(lowest=0.7)
    assert decide(office, ticked)["title"] == "Accepted 3 claims"
    decide(office, ticked, 409, verdict="rejected")
    assert [each["score"] for each in listed()] == [0.6, 0.3]
    office.undo("Accepted")
    assert listed(lowest=0.7) == ticked
    # One name for two people: the earlier claims go to another actor.
    decide(
        office,
        listed(status="accepted", actor="Brandl", until="2012-01-01"),
        edit={"actor": "Otto"},
    )
    assert office.coded("coder", "actor") == [("Ada", "Otto"), ("Ada", "A. Brandl")]
