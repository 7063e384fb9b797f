"""CSV and TSV. What is written opens correctly in Excel, and is never run as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path

from evenhand.errors import UnreadableFileError
from evenhand.limits import ARTICLE_LENGTH, longest_record
from evenhand.tables.decoding import lines, open_text
from evenhand.tables.grids import TOP_ROWS, Cells, Grid, as_text

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def grids(path: Path, encoding: str | None) -> list[Grid]:
    csv.field_size_limit(min(longest_record(), 2**31 - 1))

    def parse(delimiter: str, strict: bool, quoted: bool = True) -> Cells:
        number, quote = 0, '"' if quoted else None
        with open_text(path, encoding) as file:
            rows = csv.reader(
                lines(file),
                delimiter=delimiter,
                strict=strict,
                quotechar=quote,
                skipinitialspace=is_spaced(delimiter),
            )
            try:
                for number, cells in enumerate(rows, 1):
                    yield number, [_restore(cell) for cell in cells]
            except csv.Error as error:
                raise _refusal(f"{path}, row {number + 1}", error) from None

    @cache
    def is_spaced(delimiter: str) -> bool:
        """Typed as 'id, text', so that the space belongs to no cell."""
        with open_text(path, encoding) as file:
            first = next((line for line in file.read(4096).splitlines() if delimiter in line), "")
        return 0 < first.count(delimiter) == first.count(f"{delimiter} ")

    @cache
    def is_quoted(delimiter: str) -> bool:
        """Databases write TSV without quoting, so that a quotation mark is just a character."""
        if delimiter != "\t":
            return True
        try:
            if not any("\t" in cell for _, cells in parse(delimiter, True) for cell in cells):
                return True
        except UnreadableFileError:
            return len({len(cells) for _, cells in parse(delimiter, True, False) if cells[1:]}) != 1
        return not _are_whole_rows(cells for _, cells in parse(delimiter, True, False))

    def rows(delimiter: str) -> Cells:
        return parse(delimiter, True, is_quoted(delimiter))

    def top(delimiter: str) -> list[tuple[int, Sequence[str]]]:
        found: list[tuple[int, Sequence[str]]] = []
        try:
            for row in islice(parse(delimiter, strict=False), TOP_ROWS):
                found.append(row)
        except UnreadableFileError:  # if this is the right delimiter, `rows` will raise it
            if not found:
                raise
        return found

    delimiters = "\t,;|" if path.suffix.lower() in (".tsv", ".txt") else ",;\t|"
    return [Grid(top(each), partial(rows, each), delimiter=each) for each in delimiters]


def _are_whole_rows(rows: Iterable[Sequence[str]]) -> bool:
    """Return whether the lines between two quotation marks are rows, not the lines of one cell."""
    spanned: list[Sequence[str]] = []
    width, is_found = 0, False
    for cells in filter(any, rows):
        if not spanned and not any(c.startswith('"') and c.count('"') % 2 for c in cells):
            width = max(width, len(cells))
            continue
        if len(cells) != width:
            return False
        spanned.append(cells)
        if spanned[1:] and any(cell.count('"') % 2 for cell in cells):
            # Two cells a line may be chance, unless one of them always looks like an id or a date.
            columns = zip(*spanned, strict=True)
            if width < 3 and all(len(set(map(_shape, own))) > 1 for own in columns):
                return False
            spanned, is_found = [], True
    return is_found


def _shape(cell: str) -> str:
    return re.sub(r"\w+", lambda word: "0" if word[0].isdecimal() else "a", cell)


def write(rows: Iterable[Sequence[object]], path: Path, delimiter: str) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        for row in rows:
            writer.writerow(_protect(c) if isinstance(c, str) else as_text(c) for c in row)


def _refusal(place: str, error: csv.Error) -> UnreadableFileError:
    if "field limit" in str(error):
        return ARTICLE_LENGTH.refusal(place)
    return UnreadableFileError(
        f"{place}: a quotation mark is not closed, or not doubled inside a cell, or the file is "
        "cut off. Mend the row, or save the table again from a spreadsheet."
    )


def _protect(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
