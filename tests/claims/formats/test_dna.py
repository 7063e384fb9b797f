"""All names in the invented articles are fiction."""

import base64
import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from evenhand import EvenhandError, claims
from evenhand.claims.formats.dna.writer import password_hash
from evenhand.claims.gold import coded_articles
from evenhand.sqlite_files import address
from tests.toy import FIXTURES, read_jsonl, write_jsonl

TEXT = "😀 Brandl will bauen. Der Verband 🏠 lehnt das ab. Es regnet."
SET = "UPDATE SETTINGS SET Value ="
BRANDL = {"start": 2, "end": 20, "actor": "Anna Brandl", "actor_kind": "person", "polarity": 1}
VERBAND = {"start": 21, "end": 48, "actor": "Verband", "actor_kind": "group", "polarity": -1}
DETECTED = {
    "id": "a",
    "date": "2015-12-24T18:30:00+01:00",
    "title": "Sehr " * 50,
    "text": TEXT,
    "sentences": [[0, 20], [21, 48], [49, 59]],
    "claims": [
        BRANDL | {"coder": "model", "score": 0.9, "categories": ["1", "2"], "actor_span": [2, 8]},
        VERBAND | {"coder": "model", "variables": {"tone": "calm", "rank": 3, "mixed": [1.5]}},
    ],
    "codings": [{"coder": "model", "kind": "predicted", "complete": True}],
}


def records(path):
    return [article.to_dict() for article in claims.read(path)]


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.fixture
def detected(tmp_path):
    claims.read(write_jsonl(tmp_path / "a.jsonl", [DETECTED])).save(tmp_path / "a.dna")
    return tmp_path / "a.dna"


def test_what_dna_has_no_column_for_comes_back(detected):
    assert records(detected) == [DETECTED]
    with pytest.raises(EvenhandError, match="only a model's predictions"):
        coded_articles(claims.read(detected))


def test_a_models_statements_stay_apart_from_a_persons(tmp_path):
    model = {"coder": "evenhand-standard-0a1b2c3d", "kind": "predicted", "complete": True}
    found = [VERBAND | {"actor_span": [25, 32]}, BRANDL | {"organization": "SPD"}]
    found = [*found, {"start": 49, "end": 59}]
    article = DETECTED | {
        "claims": [BRANDL | {"coder": "Ida"}, *(c | {"coder": model["coder"]} for c in found)],
        "codings": [{"coder": "Ida"}, model | {"model": {"threshold": 0.1}, "trained_on": True}],
    }
    claims.read(write_jsonl(tmp_path / "a.jsonl", [article])).save(tmp_path / "a.dna")
    assert records(tmp_path / "a.dna") == [article]
    by_coder = "SELECT Name, COUNT(*) FROM STATEMENTS JOIN CODERS c ON c.ID = Coder GROUP BY c.ID"
    assert sql(tmp_path / "a.dna", by_coder) == [("Ida", 1), (model["coder"], 3)]


def test_a_database_of_format_version_1_still_opens_whole():
    assert records(FIXTURES / "dna-v1.dna") == read_jsonl(FIXTURES / "dna-v1.jsonl")


def test_windows_line_ends_move_no_highlight_in_dna(tmp_path):
    text = "Titel\r\n\r\nVorspann \nBrandl will Busse.\r\nEnde."
    article = DETECTED | {"text": text, "sentences": [[19, 37]]}
    article["claims"] = [{"start": 19, "end": 37, "coder": "model"}]
    claims.read(write_jsonl(tmp_path / "a.jsonl", [article])).save(path := tmp_path / "a.dna")
    ((stored, start, stop),) = sql(path, "SELECT Text, Start, Stop FROM DOCUMENTS, STATEMENTS")
    in_text_pane = stored.replace("\r\n", "\n")
    assert in_text_pane[start:stop] == stored[start:stop] == "Brandl will Busse."
    assert records(path) == [article]


@pytest.mark.parametrize("start", [7, 9], ids=["coded in the text pane", "added by a script"])
def test_statements_are_placed_in_a_text_with_windows_line_ends(detected, start):
    sql(detected, "DROP TABLE EVENHAND_ORIGINALS")
    sql(detected, "UPDATE DOCUMENTS SET Text = 'Titel\r\n\r\nBrandl will Busse. Es regnet.'")
    sql(detected, f"UPDATE STATEMENTS SET Start = {start}, Stop = {start + 18}")
    (article,) = claims.read(detected)
    assert {article.text[c.start : c.end] for c in article.claims} == {"Brandl will Busse."}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (PureWindowsPath(r"\\server\home\a b.dna"), "file:////server/home/a%20b.dna"),
        (PureWindowsPath(r"C:\a#1.dna"), "file:///C:/a%231.dna"),
        (PurePosixPath("/a?.dna"), "file:///a%3F.dna"),
    ],
)
def test_sqlite_is_given_no_host_for_a_network_drive(path, expected):
    assert address(path) == expected


def test_uncoded_and_empty_articles_stay_apart(tmp_path):
    claims.read(FIXTURES / "corpus-v1.jsonl").save(tmp_path / "a.dna")
    first, empty, uncoded = claims.read(tmp_path / "a.dna")
    assert [coding.complete for coding in first.codings] == [False, True]
    assert (empty.claims, empty.date, uncoded.claims) == ([], None, None)


def test_dna_sees_utf_16_offsets_seconds_and_one_statement_for_each_category(detected):
    assert sql(detected, "SELECT Start, Stop FROM STATEMENTS") == [(3, 21), (3, 21), (22, 50)]
    assert sql(detected, "SELECT Date, LENGTH(Title) FROM DOCUMENTS") == [(1450981800, 190)]
    assert sql(detected, "SELECT Name FROM CODERS") == [("Admin",), ("model",)]
    assert sql(detected, "SELECT COUNT(*) FROM DATASHORTTEXT") == [(3 * 5,)]
    assert sql(detected, "SELECT Value FROM SETTINGS WHERE Property = 'version'") == [("3.0.7",)]
    assert sql(detected, "PRAGMA foreign_key_check") == []


def test_edits_made_in_dna_count(detected):
    sql(detected, "UPDATE ENTITIES SET Value = 'Berta Brandl' WHERE Value = 'Anna Brandl'")
    sql(detected, "UPDATE DATABOOLEAN SET Value = 0 WHERE StatementId = 2")
    sql(detected, "DELETE FROM STATEMENTS WHERE ID = 3")
    sql(detected, "INSERT INTO STATEMENTS VALUES (3, 1, 1, 51, 61, 1)")
    (article,) = claims.read(detected)
    one, two, added = article.claims
    assert (one.actor, one.actor_span, one.score) == ("Berta Brandl", None, 0.9)
    assert [(c.categories, c.polarity) for c in (one, two)] == [(["1"], 1), (["2"], -1)]
    assert (TEXT[added.start : added.end], added.coder) == ("Es regnet.", "Admin")
    # One added statement doesn't make the rest of the article non-claims.
    assert [(c.kind, c.complete) for c in article.codings][1] == ("reference", False)


def test_coders_who_share_a_document_make_one_reference(detected):
    sql(detected, "DROP TABLE EVENHAND_ORIGINALS")
    sql(detected, "UPDATE CODERS SET Name = 'Ida' WHERE ID = 2")
    sql(detected, "UPDATE STATEMENTS SET Coder = 1 WHERE ID = 3")
    (article,) = coded_articles(claims.read(detected))
    assert [claim.coder for claim in article.claims] == ["Ida", "Ida", "Admin"]
    assert article.is_claim.tolist() == [True, True, False]
    assert article.complete
    assert (article.claims[2].actor_kind, article.claims[2].organization) == (
        "organization",
        "Verband",
    )


def test_a_detector_is_known_by_its_name_when_dna_copies_its_statements(detected):
    sql(detected, "DROP TABLE EVENHAND_ORIGINALS")
    sql(detected, "UPDATE CODERS SET Name = 'evenhand-standard-0a1b2c3d' WHERE ID = 2")
    assert records(detected)[0]["codings"][0]["kind"] == "predicted"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged or cut off"),
        (lambda path: path.write_text("<?xml version='1.0'?><discourse/>"), "DNA converts it"),
        (lambda path: path.write_text("Notizen"), "not a DNA database"),
        (lambda path: sql(path, "DROP TABLE DOCUMENTS"), "not DNA's: it lacks .*DOCUMENTS"),
        (lambda path: sql(path, "ALTER TABLE DOCUMENTS DROP COLUMN Author"), "column Author"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b"E TABLE", b"E T\xd6BLE")),
            "damaged",
        ),
        (lambda path: sql(path, f"{SET} '4.0' WHERE Property = 'version'"), "DNA 4.0.*Upgrade"),
        (lambda path: sql(path, f"{SET} 2 WHERE Property LIKE 'evenhand%'"), "version 2.*Upgrade"),
    ],
)
def test_a_bad_database_is_named(detected, damage, cause):
    damage(detected)
    with pytest.raises(EvenhandError, match=rf"a\.dna.*{cause}"):
        claims.read(detected)


def test_lost_values_and_dates_are_named(detected, caplog):
    sql(detected, "DELETE FROM ENTITIES WHERE Value = 'Verband'")
    sql(detected, "UPDATE DOCUMENTS SET Date = 'gestern'")
    (article,) = claims.read(detected)
    assert (article.date, article.claims[1].actor) == (None, None)
    assert "document 1: can't read the date 'gestern'" in caplog.text
    assert "document 1: the organization of statement 3 is lost" in caplog.text


def test_a_database_in_wal_mode_is_read_whole_and_gets_no_neighbours(detected):
    sql(detected, "PRAGMA journal_mode = WAL")
    (detected.parent / "a.jsonl").unlink()
    assert records(detected) == [DETECTED]
    assert list(detected.parent.iterdir()) == [detected]
    with closing(sqlite3.connect(detected)) as still_open:
        still_open.executescript("UPDATE DOCUMENTS SET Title = 'Neu'")
        corpus = claims.read(detected.parent)
    assert ([article.title for article in corpus], corpus.unreadable) == (["Neu"], ())


@pytest.mark.parametrize("name", ["sample.dna", "sample_v2.dna"])
def test_the_sample_reads_as_dna_exports_it(samples, name):
    with (samples / "dna/exports/eventlist.csv").open(encoding="utf-8") as file:
        events = list(csv.DictReader(file, delimiter=";"))
    keys = ("person", "organization", "concept", "agreement", "document_title")
    expected = [(e["time"][:10], *(e[key] for key in keys), e["text"].split()) for e in events]
    found = [
        (a.date, c.actor, c.organization, *c.categories, str(int(c.polarity > 0)), a.title, words)
        for a in claims.read(samples / "dna" / name)
        for c in a.claims
        for words in [a.text[c.start : c.end].replace(";", ",").replace('"', "'").split()]
    ]
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize(
    ("name", "count"), [("sample", 40), ("sample_v2", 40), ("uk-iraq", 1166), ("cannabis", 567)]
)
def test_real_databases_survive_a_round_trip_and_are_not_changed(samples, tmp_path, name, count):
    original = tmp_path / f"{name}.dna"
    shutil.copyfile(samples / "dna" / original.name, original)
    before, copy = original.read_bytes(), tmp_path / "copy" / original.name
    claims.read(original).save(copy)
    assert records(copy) == records(original)
    assert sum(len(article["claims"]) for article in records(copy)) == count
    assert original.read_bytes() == before
    for query in ("SELECT COUNT(*) FROM STATEMENTS", "SELECT Name, Red, Green, Blue FROM CODERS"):
        assert sql(copy, query) == sql(original, query)
    # DNA's own tables hold it all, but for the statements' numbers.
    sql(copy, "DROP TABLE EVENHAND_ORIGINALS")
    for ours, theirs in zip(records(copy), records(original), strict=True):
        for claim in ours["claims"] + theirs["claims"]:
            del claim["id"]
        assert ours | {"id": ""} == theirs | {"id": ""}


def test_we_write_dnas_columns_and_keep_its_passwords_and_attributes(samples, tmp_path):
    theirs, ours = tmp_path / "theirs.dna", tmp_path / "ours.dna"
    shutil.copyfile(samples / "dna/sample.dna", theirs)
    claims.read(theirs).save(ours)
    columns = """SELECT m.name, c.name, c.type FROM sqlite_master m, pragma_table_info(m.name) c
        WHERE m.type = 'table' AND m.name NOT LIKE 'EVENHAND%' ORDER BY m.name, c.cid"""
    attributes = """SELECT Value, Red, AttributeValue FROM ENTITIES e
        JOIN ATTRIBUTEVALUES ON EntityId = e.ID WHERE AttributeValue != '' ORDER BY 1"""
    for query in (columns, attributes, "SELECT * FROM CODERS", "SELECT * FROM REGEXES"):
        assert sql(ours, query) == sql(theirs, query)
    ((stored,),) = sql(theirs, "SELECT Password FROM CODERS WHERE ID = 1")
    assert password_hash("sample", base64.b64decode(stored)[:16]) == stored


COLOURS_AND_ATTRIBUTES = [
    """SELECT Value, Red, Green, Blue, AttributeVariable, AttributeValue FROM ENTITIES e
    JOIN ATTRIBUTEVALUES ON EntityId = e.ID JOIN ATTRIBUTEVARIABLES a ON a.ID = AttributeVariableId
    WHERE AttributeValue != ''""",
    "SELECT Value, Red, Green, Blue FROM ENTITIES WHERE Red + Green + Blue",
    "SELECT Name, Red, Green, Blue FROM CODERS WHERE ID IN (SELECT Coder FROM STATEMENTS)",
    "SELECT Label, Red, Green, Blue FROM STATEMENTTYPES",
    "SELECT Label, Red, Green, Blue FROM REGEXES",
]


def assert_same_through_a_corpus(original, folder):
    claims.read(original).save(folder / "direct.dna")  # in format 3, whatever the original's
    claims.read(original).save(folder / "between.jsonl")
    claims.read(folder / "between.jsonl").save(folder / "again.dna")
    for query in COLOURS_AND_ATTRIBUTES:
        assert sorted(sql(folder / "again.dna", query)) == sorted(sql(folder / "direct.dna", query))
    assert sql(folder / "again.dna", COLOURS_AND_ATTRIBUTES[0])


def test_colours_and_attributes_travel_in_a_corpus(detected, tmp_path):
    sql(detected, "UPDATE ENTITIES SET Red = 200, Blue = 9 WHERE Value = 'Verband'")
    sql(detected, "INSERT INTO ENTITIES VALUES (99, 1, 'Nobody yet', 1, 2, 3, NULL)")
    sql(detected, "INSERT INTO ATTRIBUTEVARIABLES VALUES (99, 1, 'Born')")
    sql(detected, "INSERT INTO ATTRIBUTEVALUES VALUES (999, 99, 99, '1970')")
    sql(detected, "INSERT INTO REGEXES VALUES ('Bus+e', 4, 5, 6)")
    for table in "CODERS", "STATEMENTTYPES":
        sql(detected, f"UPDATE {table} SET Green = 7")
    assert_same_through_a_corpus(detected, tmp_path)
    entity = {"variable": "organization", "value": "Verband", "color": "#c80009"}
    assert entity in records(detected)[0]["dna"]["entities"]


def test_a_key_dna_of_the_users_own_passes_through(tmp_path):
    own = DETECTED | {"dna": {"sequence": "GATTACA"}}
    claims.read(write_jsonl(tmp_path / "a.jsonl", [own])).save(tmp_path / "a.dna")
    assert records(tmp_path / "a.dna") == [own]


@pytest.mark.parametrize("name", ["sample", "uk-iraq", "cannabis"])
def test_real_attributes_need_no_original_at_hand(samples, tmp_path, name):
    assert_same_through_a_corpus(samples / "dna" / f"{name}.dna", tmp_path)
