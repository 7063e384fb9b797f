"""Read a table's rows under the caller's keys, read a list, or write rows to any table format."""

import csv
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.runs import replacing_file
from evenhand.tables import containers, delimited, json_records, parquet
from evenhand.tables.decoding import doubt_about, encoding_of, lines, open_text
from evenhand.tables.grids import Grid, tidy
from evenhand.tables.headers import Columns, Header, best_header, positions_of

log = logging.getLogger(__name__)

# In our own tables, this column names a row's cells that only look empty, such as a party "NA".
AS_WRITTEN = "as_written"
# An empty row, a rule of dashes, or what closes a table that was copied from Markdown.
_FILLER = re.compile("|-{2,}|```")


@dataclass(frozen=True)
class Row:
    place: str  # for messages: "codes.csv, row 7"
    cells: Mapping[str, str]  # by key, exactly as they stand
    others: Mapping[str, str]  # the filled cells of all other columns, by heading
    literal: frozenset[str] = frozenset()  # the keys whose cells are never taken for empty

    def __getitem__(self, key: str) -> str:
        """The cell without space around it. Empty if the table has no such column."""
        return self.cells.get(key, "").strip()

    def value(self, key: str) -> str:
        """For names and codes, which must compare equal however they were typed. NA is empty."""
        return self[key] if key in self.literal else tidy(self[key])


class Table:
    """Iterate over it for the rows below the header that aren't empty."""

    def __init__(self, path: Path, header: Header, sheets: Sequence[str]) -> None:
        self._path, self._header = path, header
        self.sheet = header.grid.sheet
        self.header_row = header.number
        self.is_json = header.grid.unit == "record"
        self.sheets = sheets  # all of the workbook that aren't empty
        self.place = f"{path}, sheet '{self.sheet}'" if len(sheets) > 1 else str(path)
        self.headings = [heading for heading in header.headings if heading]
        self.columns = {key: header.headings[at] for key, at in header.positions.items()}

    def __iter__(self) -> Iterator[Row]:
        header, others = self._header, self._other_columns()
        grid, width = header.grid, len(header.headings)
        for number, cells in grid.rows():
            stripped = [cell.strip().removeprefix("\ufeff") for cell in cells]
            # The header comes again where exports were pasted together.
            is_header = stripped == header.headings and width > 1
            if number <= header.number or is_header or _FILLER.fullmatch("".join(stripped)):
                continue
            place = f"{self.place}, {grid.unit} {number}"
            if grid.delimiter and any(stripped[width:]):
                raise UnreadableFileError(
                    f"{place}: more cells than the header has. "
                    f'Put text that contains {grid.delimiter!r} in "quotation marks".'
                )
            known = {key: cells[at] for key, at in header.positions.items() if at < len(cells)}
            rest = {
                others.get(at, f"column_{at + 1}"): cell
                for at, cell in enumerate(stripped)
                if cell and at not in header.positions.values()
            }
            named = rest.pop(AS_WRITTEN, "").split()
            literal = (key for name in named for key, own in self.columns.items() if own == name)
            yield Row(place, known, rest, frozenset(literal))

    def codes(self, key: str) -> Callable[[Row], str]:
        """Reads a column of codes. If it has a gap, pandas writes every 101 as 101.0."""
        are_floats = key in self.columns and all(
            re.fullmatch(r"(\d+[.,]0)?", row.value(key)) for row in self
        )
        return lambda row: row.value(key)[: -2 if are_floats else None]

    def warn_of_encoding(self) -> None:
        """For tables whose encoding the user can't state."""
        if self._header.grid.delimiter and (doubt := doubt_about(self._path)):
            log.warning("%s If they are garbled, save it as UTF-8 or .xlsx.", doubt)

    def with_columns(self, columns: Columns) -> "Table":
        """The same rows under other keys."""
        positions = positions_of(self._header.headings, columns)
        return Table(self._path, replace(self._header, positions=positions), self.sheets)

    def _other_columns(self) -> dict[int, str]:
        headings = self._header.headings
        return {
            at: f"{heading}_{at + 1}" if heading in headings[:at] else heading
            for at, heading in enumerate(headings)
            if heading
        }


def read(
    path: Path,
    columns: Columns,
    required: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """`columns` gives each key's headings, whose case, spaces and punctuation don't matter.

    Of a workbook, the sheet with most of those headings is read, unless `sheet` names one.
    """
    try:
        grids = grids_of(path, columns, encoding)
    except OSError as error:
        raise UnreadableFileError(f"{path} can't be opened: {error.strerror}.") from None
    header = best_header([g for g in grids if sheet in (None, g.sheet)], columns, required)
    if header is None:
        raise UnreadableFileError(f"{path} is empty: it holds no rows.")
    filled = [g.sheet for g in grids if g.sheet and any(any(cells) for _, cells in g.top)]
    table = Table(path, header, filled)
    for key in required:
        if key not in table.columns:
            raise UnreadableFileError(
                f"{table.place}: found no column '{columns[key][0]}' among "
                f"{describe_headings(table)}. Give a column that heading."
            )
    return table


def describe_headings(table: Table) -> str:
    return ", ".join(f"'{' '.join(heading[:30].split())}'" for heading in table.headings[:12])


def grids_of(path: Path, columns: Columns, encoding: str | None = None) -> list[Grid]:
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(containers.ZIP):
        from evenhand.tables import excel  # openpyxl takes a moment to import

        return excel.grids(path)
    if start.startswith(containers.OLD_OFFICE):
        raise containers.old_office_refusal(path)
    if start.startswith(parquet.SIGNATURE):
        return parquet.grids(path)
    text = start.decode(encoding_of(start, "ascii") or "ascii", "ignore")
    if json_records.starts_like_json(text) or (path.suffix.lower() == ".json" and "{" in text):
        return json_records.grids(path, columns, encoding)
    return delimited.grids(path, encoding)


# Lists such as prompts: a column of a table, or one entry a line with no header at all.


def read_list(path: Path, headings: Sequence[str]) -> list[str]:
    """The entries that aren't empty, without space around them."""
    entries = _json_strings(path)
    if entries is None:
        table = read(path, {"entry": headings})
        entries = [row["entry"] for row in table] if table.columns else _bare(path, table, headings)
    if not (entries := [entry.strip().replace("\xa0", " ") for entry in entries if entry.strip()]):
        raise UnreadableFileError(f"{path} is empty: it holds no entries.")
    return entries


def _json_strings(path: Path) -> list[str] | None:
    with (
        suppress(UnreadableFileError, OSError, ValueError, RecursionError),
        open_text(path) as file,
    ):
        if re.match(r'\s*\[\s*"', start := file.read(100)):
            return [str(entry) for entry in json.loads(start + file.read())]
    return None


def _bare(path: Path, table: Table, headings: Sequence[str]) -> list[str]:
    """What seemed to be a header is an entry too."""
    grid = next(grid for grid in grids_of(path, {}) if grid.sheet == table.sheet)
    if grid.delimiter:
        with open_text(path) as file:
            texts = [line.strip() for line in lines(file) if line.strip()]
        rows = [[text] for text in texts] if path.suffix.lower() != ".csv" else _cells(texts)
    else:
        rows = [list(filter(None, cells)) for number, cells in grid.rows() if number]
    if any(len(row) > 1 for row in rows):
        raise UnreadableFileError(
            f"{table.place}: found no column '{headings[0]}' among {describe_headings(table)}. "
            "Give a column that heading, or put one entry a line into a .txt file."
        )
    return [cell for row in rows for cell in row]


def _cells(texts: list[str]) -> list[list[str]]:
    """Commas part cells only if every line has as many."""
    for delimiter in ",;\t":
        rows = [list(filter(None, cells)) for cells in csv.reader(texts, delimiter=delimiter)]
        if len({len(row) for row in rows}) == 1 and len(rows[0]) > 1:
            return rows
    bare = (text.rstrip(",;") for text in texts)
    return [[t[1:-1].replace('""', '"') if re.fullmatch('"([^"]|"")*"', t) else t] for t in bare]


# Write rows, the first of them the header, in the format that the extension names.

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")


def check_destination(path: Path, delimiter: str = ",") -> None:
    """Call it before slow work. Whether the file may be replaced is for `runs` to check."""
    if path.suffix.lower() not in SUFFIXES:
        raise EvenhandError(
            f"{path}: can't write this format. End the name in .csv, .tsv, .xlsx or .parquet."
        )
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise EvenhandError(f"--delimiter takes one character such as ';', not {delimiter!r}.")
    if path.suffix.lower() == ".parquet":
        parquet.require_pyarrow(path)


def write(rows: Iterable[Sequence[object]], path: Path, delimiter: str = ",") -> None:
    """Whole or not at all. Text stays text, numbers stay numbers, and None is an empty cell."""
    check_destination(path, delimiter)
    with replacing_file(path) as staged:
        match path.suffix.lower():
            case ".xlsx":
                from evenhand.tables import excel  # openpyxl takes a moment to import

                excel.write(rows, staged)
            case ".parquet":
                parquet.write(rows, staged)
            case suffix:
                delimited.write(rows, staged, "\t" if suffix == ".tsv" else delimiter)
