import json
import sys
import zipfile
from datetime import datetime

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from evenhand import EvenhandError, tables
from tests.files import zipped

COLUMNS = {"code": ["code", "nummer"], "label": ["label", "erklärung"]}
CODES = [("101", 'Grüße; "ja",\nnein'), ("007", "Mieten")]


def codes(path):
    return [(row["code"], row["label"]) for row in tables.read(path, COLUMNS, ["code"])]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "mac_roman", "cp850"]
)
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
def test_text_as_people_save_it(tmp_path, encoding, delimiter):
    header = " NUMMER ~Erklaerung*~Notiz"
    rows = ["Code", "", header, "~~", '101~"Grüße; ""ja"",\nnein"~x', header, "007~Mieten"]
    (tmp_path / "a.csv").write_bytes("\r\n".join(rows).replace("~", delimiter).encode(encoding))
    assert codes(tmp_path / "a.csv") == CODES
    first, _ = tables.read(tmp_path / "a.csv", COLUMNS)
    assert (first.place, first.others) == (f"{tmp_path / 'a.csv'}, row 5", {"Notiz": "x"})


def test_a_single_column_keeps_its_commas(tmp_path):
    (tmp_path / "a.csv").write_text("code\nein Foto, scharf\n")
    assert codes(tmp_path / "a.csv") == [("ein Foto, scharf", "")]


def test_tsv_from_a_database_has_no_quoting(tmp_path):
    (tmp_path / "a.tsv").write_text('code\tlabel\n1\t"Nein", sagt sie\n2\t"offen\n')
    assert codes(tmp_path / "a.tsv") == [("1", '"Nein", sagt sie'), ("2", '"offen')]


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: json.dumps({"meta": 1, "data": rows}),
        lambda rows: "\n".join(map(json.dumps, rows)),
        lambda rows: json.dumps({k: {n: r[k] for n, r in enumerate(rows)} for k in rows[0]}),
    ],
)
def test_json_in_its_usual_shapes(tmp_path, shape):
    rows = [{"Code": code, "label": label} for code, label in CODES]
    (tmp_path / "a.dat").write_text(shape(rows), "utf-16")
    assert codes(tmp_path / "a.dat") == CODES


def test_a_json_array_in_one_long_line(tmp_path):
    rows = [{"code": str(number), "label": "x" * 700_000} for number in range(5)]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    assert codes(tmp_path / "a.json") == [tuple(row.values()) for row in rows]


def test_a_workbook_with_a_cover_sheet_numbers_dates_and_formulas(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Lies mich"])
    sheet = workbook.create_sheet("Codes")
    rows = [["Titel"], [], [None, "Code", "Label"], [None, 101.0, datetime(2015, 12, 24)]]
    for row in [*rows, [None, 0.00001, "=Gleichstellung"]]:
        sheet.append(row)
    workbook.save(tmp_path / "misnamed.csv")
    assert codes(tmp_path / "misnamed.csv") == [
        ("101", "2015-12-24"),
        ("0.00001", "=Gleichstellung"),
    ]
    assert next(iter(tables.read(tmp_path / "misnamed.csv", COLUMNS))).place.endswith(
        "'Codes', row 4"
    )


@pytest.mark.parametrize("suffix", tables.SUFFIXES)
@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.text() | st.text("=+-@'\t\r\n\"_x0A1 ,;😀\x0b"), min_size=1, max_size=5))
def test_text_comes_back_unchanged(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.mktemp("table") / f"a{suffix}"
    texts = [*texts, "_x0041_", "_x0041\r", "a\0b"]
    tables.write([("code", "label"), *enumerate(texts)], path)
    assert [row.cells.get("label", "") for row in tables.read(path, COLUMNS)] == texts


def test_other_programs_see_text_as_text_and_numbers_as_numbers(tmp_path):
    rows = [("a", "b", "c"), ("=1+1", None, 1e-7), ("-x", -1, 2)]
    for suffix in tables.SUFFIXES:
        tables.write(rows, tmp_path / f"a{suffix}", ";")
    written = "\ufeffa;b;c\r\n'=1+1;;0.0000001\r\n'-x;-1;2\r\n"
    assert (tmp_path / "a.csv").read_bytes().decode() == written
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert (list(sheet.values), sheet["A2"].data_type) == (rows, "s")
    table = pyarrow.parquet.read_table(tmp_path / "a.parquet")
    assert table.to_pydict() == {"a": ["=1+1", "-x"], "b": [None, -1], "c": [1e-7, 2.0]}


def test_a_workbook_with_its_texts_apart_as_excel_writes_it(tmp_path):
    tables.write([("code", "label")], tmp_path / "a.xlsx")
    row = b'<row><c t="s"><v>1</v></c><c t="s"><v>0</v></c></row></sheetData>'
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        parts = {n: archive.read(n).replace(b"</sheetData>", row) for n in archive.namelist()}
    parts["xl/sharedStrings.xml"] = f"""<sst xmlns="{SHEET_MAIN_NS}"><si><r><t>Grü</t></r><r>
    <t>ße_x000D_.</t></r><rPh sb="0" eb="1"><t>x</t></rPh></si><si><t>007</t></si></sst>"""
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        b"</Types>", listed.encode()
    )
    (tmp_path / "a.xlsx").write_bytes(zipped(parts))
    assert codes(tmp_path / "a.xlsx") == [("007", "Grüße\r.")]


def test_text_too_long_for_excel_is_refused_not_cut(tmp_path):
    with pytest.raises(EvenhandError, match=r"32,767 characters.*row 2.*\.csv"):
        tables.write([("a",), ("x" * 40_000,)], tmp_path / "a.xlsx")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"name;wert\n1;2", "no column 'code' among 'name', 'wert'"),
        (b'code,label\n1,"offen\n2,x', "row 2: a quotation mark is not closed"),
        (b"code,label\n1,eins, zwei", "row 2: more cells"),
        (b'[{"code": 1}, {"code": 2}', "record 3: not valid JSON, or cut off"),
        (b'[{"code": ' + b"[" * 150 + b"]" * 150 + b"}]", "nested too deeply"),
        (b"PK\x03\x04cut", "damaged or cut off"),
        (b"PAR1cut", "damaged or cut off"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is password-protected"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_table_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(EvenhandError, match=rf"a\.csv.*{cause}"):
        codes(tmp_path / "a.csv")


def test_a_workbook_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    tables.write([("code",), ("1",)], tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        size = sum(member.file_size for member in archive.infolist())
    monkeypatch.setenv("EVENHAND_MAX_UNPACKED_BYTES", str(size))
    assert codes(tmp_path / "a.xlsx") == [("1", "")]
    monkeypatch.setenv("EVENHAND_MAX_UNPACKED_BYTES", str(size - 1))
    with pytest.raises(EvenhandError, match="raise EVENHAND_MAX_UNPACKED_BYTES"):
        codes(tmp_path / "a.xlsx")


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(EvenhandError, match=r"evenhand\[parquet\]"):
        tables.check_destination(tmp_path / "a.parquet")


def test_a_workbook_opens_with_its_cells_legible(tmp_path):
    rows = [("code", "examples"), ("Rundfunkgebühren", "Ein Satz. " * 20 + "\nNoch einer.")]
    tables.write(rows, tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [sheet.column_dimensions[letter].width for letter in "AB"] == [18, 60]
    assert [bool(cell.alignment.wrap_text) for cell in sheet[2]] == [False, True]


@pytest.mark.parametrize("rows", ['1\t"a\n2\tb\n3\tc"', '1\t"a\tx\n2\tb\tx\n3\tc"\tx'])
def test_a_quotation_mark_in_a_tsv_swallows_no_rows(tmp_path, rows):
    header = "code\tlabel" + "\tnote" * ("x" in rows)
    (tmp_path / "a.tsv").write_text(f"{header}\n{rows}\n")
    assert codes(tmp_path / "a.tsv") == [("1", '"a'), ("2", "b"), ("3", 'c"')]


def test_json_as_python_and_scrapers_write_it(tmp_path):
    (tmp_path / "a.json").write_text('[\n{"code": 1, "label": NaN},\n][{"code": 2}]')
    assert codes(tmp_path / "a.json") == [("1", ""), ("2", "")]


def test_json_that_is_read_whole_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("EVENHAND_MAX_JSON_BYTES", "20")
    (tmp_path / "a.json").write_text('{"code": 1}\n{"code": 2}')
    assert len(codes(tmp_path / "a.json")) == 2
    (tmp_path / "a.json").write_text('[{"code": 1}, {"code": 2}]')
    with pytest.raises(EvenhandError, match="one record a line, or raise EVENHAND_MAX_JSON_BYTES"):
        codes(tmp_path / "a.json")
