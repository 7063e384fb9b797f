"""XLSX workbooks."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

from lxml import etree
from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.reader.workbook import WorkbookParser
from openpyxl.styles import Alignment
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.limits import ARTICLE_LENGTH, longest_record
from evenhand.tables.containers import damaged, opened_zip
from evenhand.tables.grids import TOP_ROWS, Cells, Grid, as_text

Merges = dict[int, list[tuple[int, int]]]  # by their first row: the column and the last row

_BLOCK = 1 << 20
_LONGEST_CELL = 32_767
_MOST_ROWS = 1_048_576
_WIDEST_COLUMN, _LONGEST_WRAPPED = 60, 2000  # characters; a whole article would fill the screen
# XML can't hold these characters, so Excel spells them _x000B_. That spelling needs escaping too.
_UNWRITABLE = re.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile(r"_x((?![dD][89a-fA-F])[0-9A-Fa-f]{4})_")


def grids(path: Path) -> list[Grid]:
    @cache
    def workbook(results: bool) -> Any:
        # Given a path, openpyxl goes by its extension, and keeps the file open.
        content = io.BytesIO(path.read_bytes())
        with warnings.catch_warnings(action="ignore"):  # of styles that it doesn't know
            return load_workbook(content, read_only=True, data_only=results, keep_links=False)

    def rows(name: str, merges: Merges) -> Cells:
        with _faults(path):
            yield from _filled_down(_cells(workbook, name), merges)

    with opened_zip(path) as archive, _faults(path):
        if "xl/workbook.xml" not in archive.namelist():
            raise UnreadableFileError(f"{path} is not a workbook. Save the table as .xlsx or .csv.")
        _check_lengths(archive, path)
        contents = WorkbookParser(archive, "xl/workbook.xml", keep_links=False)
        contents.parse()
        parts = {sheet.name: link.target for sheet, link in contents.find_sheets()}
        found = []
        for sheet in (each for each in workbook(False).worksheets if each.sheet_state == "visible"):
            with archive.open(parts[sheet.title]) as xml:
                own = partial(rows, sheet.title, _merges(xml))
            found.append(Grid(list(islice(own(), TOP_ROWS)), own, sheet=sheet.title))
        return found


@contextmanager
def _faults(path: Path) -> Iterator[None]:
    try:
        yield
    except EvenhandError:
        raise
    except Exception:  # openpyxl passes on whatever a broken part makes it run into
        raise damaged(path) from None


def _check_lengths(archive: zipfile.ZipFile, path: Path) -> None:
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


def _merges(sheet: IO[bytes]) -> Merges:
    """openpyxl tells them only of a sheet that it holds whole in memory."""
    merges: Merges = defaultdict(list)
    tags = ("{*}row", "{*}mergeCell")
    for _, element in etree.iterparse(sheet, tag=tags, resolve_entities=False, huge_tree=True):
        if reference := element.get("ref"):
            merged = CellRange(reference)
            merges[merged.min_row].append((merged.min_col - 1, merged.max_row))
        element.clear()
    return merges


def _filled_down(rows: Cells, merges: Merges) -> Cells:
    """A merged cell stands for each of its rows, but a row with nothing of its own stays empty."""
    held: dict[int, tuple[str, int]] = {}
    for number, cells in rows:
        held = {at: (cell, last) for at, (cell, last) in held.items() if last >= number}
        if held and any(cells):
            cells = [*cells, *[""] * (max(held) + 1 - len(cells))]
            cells = [held[at][0] if at in held else cell for at, cell in enumerate(cells)]
        held |= {at: (cells[at], last) for at, last in merges.get(number, ()) if at < len(cells)}
        yield number, cells


def _cells(workbook: Callable[[bool], Any], name: str) -> Cells:
    def rows(results: bool) -> Iterator[tuple[int, Any]]:
        sheet = workbook(results)[name]
        sheet.reset_dimensions()  # often stated wrongly
        yield from enumerate(sheet.iter_rows(), 1)

    computed = rows(results=True)  # opens the workbook a second time only if there is a formula
    for number, row in rows(results=False):
        values = [cell.value for cell in row]
        if any(cell.data_type == "f" for cell in row):
            stored = next([cell.value for cell in cells] for at, cells in computed if at == number)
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
