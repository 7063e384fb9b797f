import json
import sqlite3
from contextlib import closing

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.codebook import Concept, read_codebook


@pytest.mark.parametrize(
    "content",
    [
        "major,sub,description\n100,100,Steuerung\n100,101,Obere Grenze",
        "Codebuch\n\nCode;Oberkategorie;Beschreibung\n---;---;---\n100;;Steuerung\n101;100;Obere\xa0Grenze",
        '"","code","parent","label"\n"1",100,NA,"Steuerung"\n"2",101,100,"Obere Grenze"',
        "code,parent,label\n100,,Steuerung\n101,100.0,Obere Grenze",
    ],
    ids=["plain", "typed", "from R", "from pandas"],
)
def test_a_codebook_as_people_save_it(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content.encode("cp1252"))
    codebook = read_codebook(tmp_path / "a.csv")
    assert codebook.labels == {"100": "Steuerung", "101": "Obere Grenze"}
    assert codebook.with_parents(["101"]) == ["100", "101"]


def test_three_levels_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("code,parent\na,\nb,a\nc,b")
    with pytest.raises(EvenhandError, match="at most two levels"):
        read_codebook(tmp_path / "a.csv")


def test_both_languages_of_a_real_codebook_have_the_same_codes(real_data):
    german, english = (
        read_codebook(real_data / f"debatenet-codebook-{x}.csv") for x in ("de", "en")
    )
    assert german.parents == english.parents
    assert (german.labels["102"], english.labels["102"]) == (
        "Begrenzung/Obergrenze",
        "ceiling/upper limit",
    )
    assert len(set(german.labels.values())) == len(german.labels)


def codebook_of(tmp_path, content):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    return read_codebook(tmp_path / "a.csv")


def test_a_concept_keeps_its_label_description_and_examples_apart(tmp_path):
    content = 'code,label,description,example\n1,Other,The rest,"One.\nTwo."\n2,Other,,\n3,,Tolls,'
    assert codebook_of(tmp_path, content).concepts == {
        "1": Concept("Other", "The rest", ("One.", "Two.")),
        "2": Concept("Other"),
        "3": Concept("Tolls"),
    }


def test_rows_with_one_code_are_merged_and_both_are_named(tmp_path, caplog):
    codebook = codebook_of(tmp_path, "code,label,example\n1,Ferries,A.\n2,Tolls,\n1,Boats,B.")
    assert codebook.concepts["1"] == Concept("Ferries", "Boats", ("A.", "B."))
    assert codebook.texts["1"] == ["Ferries", "A.", "Boats", "B."]
    assert "row 4: the code '1' is repeated from" in caplog.text
    assert "a.csv, row 2" in caplog.text


def test_a_label_too_long_to_read_names_its_row(tmp_path, caplog):
    long = " ".join(["ferries"] * 60)
    concept = codebook_of(tmp_path, f"code,label\n1,Tolls\n2,{long}").concepts["2"]
    assert (len(concept.label), concept.description) == (295, long)
    assert "row 3: the label is too long" in caplog.text


def test_a_codebook_of_headings_alone_names_their_row(tmp_path):
    with pytest.raises(EvenhandError, match=r"holds no categories.*row 1"):
        codebook_of(tmp_path, "code,label\n")


@pytest.mark.parametrize("heading", ["Übergeordnet", "Übergeordnete Kategorie", "Parent code"])
@pytest.mark.parametrize("major", ["10", "Harbour", "10 Harbour"])
def test_a_major_category_by_its_code_or_label(tmp_path, heading, major):
    codebook = codebook_of(tmp_path, f"Code,Label,{heading}\n10,Harbour,\n11,Ferries,{major}")
    assert codebook.parents == {"11": "10"}


def test_a_major_category_that_is_no_code_names_its_row(tmp_path, caplog):
    rows = "code,label,major\n10,Harbour,\n11,Ferries,10\n12,Cranes,"
    with pytest.raises(EvenhandError, match=r"row 4: the major category 'ca\. 10'"):
        codebook_of(tmp_path, rows + "ca. 10")
    assert codebook_of(tmp_path, rows + "20").parents["12"] == "20"
    assert "row 4: the major category '20'" in caplog.text


def test_major_categories_need_no_rows(tmp_path, caplog):
    assert codebook_of(tmp_path, "code,major\n11,Harbour").parents == {"11": "Harbour"}
    assert not caplog.text


def test_a_dna_project_or_a_corpus_as_the_codebook(tmp_path):
    coded = [{"start": 0, "end": 4, "actor": "Ada", "categories": [c]} for c in ("Tolls", "Piers")]
    (tmp_path / "a.jsonl").write_text(json.dumps({"id": "a", "text": "Some.", "claims": coded}))
    assert read_codebook(tmp_path / "a.jsonl").labels == {"Tolls": "Tolls", "Piers": "Piers"}
    claims.read(tmp_path / "a.jsonl").save(tmp_path / "a.dna")
    with closing(sqlite3.connect(tmp_path / "a.dna")) as database, database:
        database.execute(
            """UPDATE ATTRIBUTEVALUES SET AttributeValue = 'On bridges' WHERE
            EntityId = (SELECT ID FROM ENTITIES WHERE Value = 'Tolls') AND AttributeVariableId IN
            (SELECT ID FROM ATTRIBUTEVARIABLES WHERE AttributeVariable = 'Notes')"""
        )
    assert read_codebook(tmp_path / "a.dna").concepts == {
        "Tolls": Concept("Tolls", "On bridges"),
        "Piers": Concept("Piers"),
    }


@pytest.mark.parametrize("name", ["sample.dna", "sample_v2.dna"])
def test_the_concepts_of_dnas_own_sample_are_those_of_its_statements(real_data, name):
    path = real_data.parent / "dna" / name
    used = {code for each in claims.read(path) for c in each.claims for code in c.categories}
    assert read_codebook(path).labels.keys() == used
