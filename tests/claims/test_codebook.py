import pytest

from evenhand import EvenhandError
from evenhand.claims.codebook import read_codebook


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
