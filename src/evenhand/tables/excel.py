"""XLSX workbooks."""

import re
import tempfile
import warnings
import weakref
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

from defusedxml.ElementTree import iterparse
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles import Alignment
from openpyxl.utils import column_index_from_string, get_column_letter

from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.limits import ARTICLE_LENGTH, longest_record
from evenhand.tables.containers import damaged, opened_zip
from evenhand.tables.grids import TOP_ROWS, Cells, Grid, as_text

# A workbook's texts, which Excel stores apart from the sheets. openpyxl would hold them all.

_BLOCK = 1 << 20


class SharedStrings:
    """Looked up by number, from a temporary file."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._ends = array("q", [0])
        for name in archive.namelist():
            if name.lower().endswith("sharedstrings.xml"):
                with archive.open(name) as part:
                    self._load(part)
                return

    def __getitem__(self, number: int) -> str:
        self._file.seek(start := self._ends[number])
        return self._file.read(self._ends[number + 1] - start).decode()

    def _load(self, part: IO[bytes]) -> None:
        events = iterparse(part, ("start", "end"))
        _, root = next(events)
        for event, element in events:
            if event == "end" and element.tag.endswith("}si"):
                runs = [*element.iterfind("{*}t"), *element.iterfind("{*}r/{*}t")]
                text = "".join(run.text or "" for run in runs)
                self._ends.append(self._ends[-1] + self._file.write(text.encode()))
                root.clear()


def check_lengths(archive: zipfile.ZipFile, path: Path) -> None:
    """Refuse a text that would fill the memory, before an XML parser reads it whole."""
    longest = longest_record()
    for member in archive.filelist:
        if member.file_size > longest and member.filename.endswith(".xml"):
            with archive.open(member) as part:
                since_tag = 0
                while block := part.read(_BLOCK):
                    since_tag = 0 if b"<" in block else since_tag + len(block)
                    if since_tag > longest:
                        raise ARTICLE_LENGTH.refusal(path)


# A workbook's cell that is merged down several rows stands for each of them.

Merges = dict[int, list[tuple[int, int]]]  # by their first row: the column and the last row

_MERGE = re.compile(rb"""mergeCell ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_OVERLAP = 64  # longer than a match, which may straddle two blocks


def merges_in(sheet: IO[bytes]) -> Merges:
    """They stand at the end of the sheet's XML, and openpyxl doesn't stream them."""
    found, block = set(), b""
    while more := sheet.read(1 << 20):
        block = block[-_OVERLAP:] + more
        found.update(_MERGE.findall(block))
    merges: Merges = defaultdict(list)
    for letters, first, last in found:
        merges[int(first)].append((column_index_from_string(letters.decode()) - 1, int(last)))
    return merges


def filled_down(rows: Cells, merges: Merges) -> Cells:
    """A row with nothing of its own stays empty."""
    held: dict[int, tuple[str, int]] = {}
    for number, cells in rows:
        held = {at: (cell, last) for at, (cell, last) in held.items() if last >= number}
        if held and any(cells):
            cells = [*cells, *[""] * (max(held) + 1 - len(cells))]
            cells = [held[at][0] if at in held else cell for at, cell in enumerate(cells)]
        held |= {at: (cells[at], last) for at, last in merges.get(number, ()) if at < len(cells)}
        yield number, cells


_LONGEST_CELL = 32_767
_MOST_ROWS = 1_048_576
_WIDEST_COLUMN, _LONGEST_WRAPPED = 60, 2000  # characters; a whole article would fill the screen
# XML can't hold these characters, so Excel spells them _x000B_. That spelling needs escaping too.
_UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile(r"_x((?![dD][89a-fA-F])[0-9A-Fa-f]{4})_")


def grids(path: Path) -> list[Grid]:
    with opened_zip(path) as archive, _faults(path):
        if not any(name.startswith("xl/workbook.xml") for name in archive.namelist()):
            raise UnreadableFileError(f"{path} is not a workbook. Save the table as .xlsx or .csv.")
        check_lengths(archive, path)
        opened = partial(_opened, path, SharedStrings(archive))
    with opened(results=False) as workbook:
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        return [_grid(opened, sheet) for sheet in sheets]


def _grid(opened: Callable[..., Any], sheet: Any) -> Grid:
    with sheet._get_source() as xml:
        merges = merges_in(xml)
    top = list(islice(filled_down(_cells(opened, sheet), merges), TOP_ROWS))
    return Grid(top, partial(_rows, opened, sheet.title, merges), sheet=sheet.title)


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    try:
        yield
    except EvenhandError:
        raise
    except Exception:  # openpyxl passes on whatever a broken part makes it run into
        raise damaged(path) from None


@contextmanager
def _opened(path: Path, strings: SharedStrings, results: bool) -> Iterator[Any]:
    with path.open("rb") as file, _faults(path):  # given a path, openpyxl goes by its extension
        reader: Any = ExcelReader(file, read_only=True, data_only=results, keep_links=False)
        reader.shared_strings, reader.read_strings = strings, lambda: None
        with warnings.catch_warnings(action="ignore"):  # of styles that it doesn't know
            reader.read()
        for sheet in reader.wb.worksheets:
            sheet.reset_dimensions()  # often stated wrongly
        with closing(reader.wb):
            yield reader.wb


def _rows(opened: Callable[..., Any], name: str, merges: Merges) -> Cells:
    with opened(results=False) as workbook:
        yield from filled_down(_cells(opened, workbook[name]), merges)


def _cells(opened: Callable[..., Any], sheet: Any) -> Cells:
    def results() -> Iterator[tuple[int, Any]]:
        with opened(results=True) as workbook:
            yield from enumerate(workbook[sheet.title].iter_rows(values_only=True), 1)

    computed = results()  # opens the workbook a second time only if there is a formula
    for number, row in enumerate(sheet.iter_rows(), 1):
        values = [cell.value for cell in row]
        if any(cell.data_type == "f" for cell in row):
            stored = next(cells for at, cells in computed if at == number)
            # With no result, it is text that a script wrote and that happens to start with '='.
            values = [
                own if r in (None, "#NAME?") else r for own, r in zip(values, stored, strict=True)
            ]
        yield number, [_ESCAPED.sub(lambda m: chr(int(m[1], 16)), as_text(v)) for v in values]


def write(rows: Iterable[Sequence[object]], path: Path) -> None:
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Table")
    sheet.freeze_panes = "A2"
    rows = iter(rows)
    top = list(islice(rows, TOP_ROWS))
    for at, column in enumerate(zip_longest(*top), 1):
        longest = max(len(as_text(value)) for value in column)
        sheet.column_dimensions[get_column_letter(at)].width = min(longest + 2, _WIDEST_COLUMN)

    def cell(value: object, number: int) -> object:
        if not isinstance(value, str):
            return value
        text = _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(text.encode("utf-16-le")) > 2 * _LONGEST_CELL:
            raise _too_much(f"{_LONGEST_CELL:,} characters in a cell, and row {number:,} has more")
        written = WriteOnlyCell(sheet, text)
        written.data_type = "s"  # never a formula
        if "\n" in text and len(text) <= _LONGEST_WRAPPED:  # or Excel runs its lines together
            written.alignment = Alignment(wrap_text=True)
        return written

    try:
        for number, row in enumerate(chain(top, rows), 1):
            if number > _MOST_ROWS:
                raise _too_much(f"{_MOST_ROWS:,} rows, and there are more")
            sheet.append([cell(value, number) for value in row])
    finally:
        workbook.save(path)  # also after a failure: only this removes openpyxl's own scratch file


def _too_much(limit: str) -> EvenhandError:
    return EvenhandError(f"Excel holds at most {limit}. End the name in .csv or .parquet.")
