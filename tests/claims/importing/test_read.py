import json

import pytest

from evenhand import EvenhandError, claims
from tests.toy import FIXTURES, read_jsonl, write_jsonl

GOOD = '{"id": "a", "text": "Gut."}\n'


def records(*paths):
    return [article.to_dict() for article in claims.read(*paths)]


def test_a_version_1_corpus_comes_back_whole(tmp_path):
    stored = FIXTURES / "corpus-v1.jsonl"
    claims.read(stored).save(tmp_path / "again.jsonl")
    assert read_jsonl(tmp_path / "again.jsonl") == read_jsonl(stored)


def test_null_is_absent_and_other_keys_pass_through(tmp_path):
    record = {
        "id": 7,
        "text": "x\u2028y",
        "date": None,
        "claims": None,
        "mine": {"a": None},
        "b": None,
    }
    claims.read(write_jsonl(tmp_path / "a.jsonl", [record])).save(tmp_path / "b.jsonl")
    assert read_jsonl(tmp_path / "b.jsonl") == [
        {"id": "7", "text": "x\u2028y", "mine": {"a": None}, "b": None}
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "b", "text": "Hal', "not valid JSON"),
        ("[1]", "not an article"),
        ("[" * 100_000, "nested too deeply"),
        ('{"id": "b", "text": "\\ud83d"}', "half a character"),
        ('{"id": "b"}', "'text' is missing"),
        ('{"id": "a", "text": "x"}', "id 'a' is repeated from .*line 1"),
        ('{"id": "b", "text": "x", "date": "gestern"}', "2015-12-24"),
        ('{"id": "b", "format_version": 2}', "upgrade Evenhand"),
        ('{"id": "b", "text": "x", "sentences": [[-1, 1]]}', "sentence 1 .* outside the text"),
        ('{"id": "b", "text": "x", "claims": [{"start": 0, "end": 2}]}', "'b', claim 1 .* outside"),
        ('{"id": "b", "text": "x", "claims": [{"start": 1, "end": 0}]}', "empty or reversed"),
        ('{"id": "b", "text": "x", "claims": [{"start": 0}]}', r"'claims\[0\].end' is missing"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text(GOOD + "\n" + line)
    with pytest.raises(EvenhandError, match=rf"a\.jsonl, line 3: .*{cause}"):
        claims.read(tmp_path / "a.jsonl")


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.txt"])
@pytest.mark.parametrize("content", ["", "\n \n"])
def test_an_empty_file(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(EvenhandError, match=f"{name} is empty"):
        claims.read(tmp_path / name)


def test_the_length_limit_can_be_set(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_MAX_ARTICLE_LENGTH", "3")
    for name in ("a.jsonl", "a.txt"):
        (tmp_path / name).write_text(GOOD)
        with pytest.raises(EvenhandError, match=r"limit of 3.*EVENHAND_MAX_ARTICLE_LENGTH"):
            claims.read(tmp_path / name)


def test_a_folder_keeps_its_good_files_and_names_the_bad(tmp_path):
    for name in ("2015/a.txt", "2016/a.txt", ".DS_Store", "scan.pdf"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(b"Zeile\r\nzwei")
    (tmp_path / "broken.jsonl").write_text(GOOD + "{")
    (tmp_path / "good.jsonl").write_text(GOOD)
    corpus = claims.read(tmp_path)
    expected = {"2015/a": "Zeile\r\nzwei", "2016/a": "Zeile\r\nzwei", "a": "Gut."}
    assert {article.id: article.text for article in corpus} == expected
    assert len(corpus) == 3
    broken, scan = corpus.unreadable
    assert "broken.jsonl, line 2" in broken
    assert "scan.pdf" in scan


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_as_people_save_it(tmp_path, encoding, delimiter):
    rows = [
        "Meine Artikel||",
        "",
        " ID |Datum|Volltext|Notiz",
        "||",
        '007|24.12.2015|"Grüße; ""ja"",\nnein"|x',
    ]
    (tmp_path / "a.csv").write_bytes("\r\n".join(rows).replace("|", delimiter).encode(encoding))
    assert records(tmp_path / "a.csv") == [
        {"id": "007", "date": "2015-12-24", "text": 'Grüße; "ja",\nnein', "Notiz": "x"}
    ]


@pytest.mark.parametrize(
    "date",
    ["2015-12-24 00:00:00", "24/12/2015", "12/24/2015", "24. Dez. 2015", "December 24, 2015"],
)
def test_dates(tmp_path, date):
    (tmp_path / "a.csv").write_text(f"text;date\nx;{date}")
    assert records(tmp_path / "a.csv") == [{"id": "a-1", "text": "x", "date": "2015-12-24"}]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,words\n1,x", "no column with the articles' text"),
        ('id,text\n1,"open\n2,x', "row 2: a quotation mark is not closed"),
        ("id,text\n1,eins, zwei", "row 2: more cells"),
        ("text,date\nx,03/04/2015", "row 2: .* day or the month"),
        ("text,date\nx,31.02.2015", "row 2: .* no such day"),
    ],
)
def test_a_bad_table(tmp_path, table, cause):
    (tmp_path / "a.csv").write_text(table)
    with pytest.raises(EvenhandError, match=cause):
        claims.read(tmp_path / "a.csv")


def test_damaged_utf_8_is_not_taken_for_windows_1252(tmp_path):
    (tmp_path / "a.txt").write_bytes("Grüße\nschön".encode()[:-2])
    with pytest.raises(EvenhandError, match="line 2: a character is damaged"):
        claims.read(tmp_path / "a.txt")


@pytest.mark.parametrize("text", ["=1+1", "- Punkt", "@alle", "+49", "'=schon", "'normal"])
def test_csv_has_no_formulas_and_gives_the_text_back(tmp_path, text):
    record = {"id": "a", "text": text, "claims": [{"start": 0, "end": len(text), "polarity": -1}]}
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    claims.read(tmp_path / "a.jsonl").save(tmp_path / "a.csv", delimiter=";")
    written = (tmp_path / "a.csv").read_bytes().decode()
    assert written.startswith("\ufeffarticle_id;")
    risky = [cell for cell in written.splitlines()[1].split(";") if cell.startswith(tuple("=+-@"))]
    assert risky == ["-1"]
    assert records(tmp_path / "a.csv")[0]["text"] == text
