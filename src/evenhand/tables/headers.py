"""Find the row that heads a table, and tell which column is which."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from evenhand.tables.grids import Grid

Columns = Mapping[str, Sequence[str]]

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})
_LONGEST_HEADING = 200
# Under these keys, JSON keeps more of a record's own values: "fields.body" is the body.
CONTAINERS = "fields attributes properties _source node data article document item content".split()
_REMARK = re.compile(
    rf"\([^()]*\)|\[[^][]*\]|\B[Ii]nnen\b|[/*:_]-?[Ii]n(nen)?\b|^(({'|'.join(CONTAINERS)})\.)+"
)


@dataclass(frozen=True)
class Header:
    grid: Grid
    number: int
    headings: Sequence[str]
    positions: Mapping[str, int]  # of the columns that the caller knows


@lru_cache(maxsize=4096)
def plain(heading: str) -> str:
    """The same for 'Artikel-ID', 'artikel_id' and ' ArtikelId* '."""
    lower = unicodedata.normalize("NFKC", heading).casefold().translate(_UMLAUTS)
    return re.sub(r"[\W_]+", "", lower) or lower.strip()


@lru_cache(maxsize=4096)
def bare(heading: str) -> str:
    """The same for 'Akteur', 'Akteur:innen' and 'Akteur (Nachname)'."""
    return plain(_REMARK.sub("", heading).strip() or heading)


def best_header(grids: Iterable[Grid], columns: Columns, required: Sequence[str]) -> Header | None:
    """The row with the most known headings. None if the table is empty."""
    headers = [
        Header(grid, number, [cell.strip() for cell in cells], positions_of(cells, columns))
        for grid in grids
        for number, cells in grid.top
        if any(cell.strip() for cell in cells)
    ]

    def merit(header: Header) -> tuple[bool, int, int, bool]:
        width = len(header.headings)
        fits = not any(
            cell.strip()
            for number, cells in header.grid.top
            for cell in cells[width:]
            if number > header.number
        )
        is_complete = all(key in header.positions for key in required)
        return is_complete, len(header.positions), sum(map(bool, header.headings)), fits

    return max(headers, key=merit, default=None)


def positions_of(cells: Sequence[str], columns: Columns) -> dict[str, int]:
    positions: dict[str, int] = {}
    for spelling in (plain, bare):
        free: dict[str, list[int]] = {}
        for at, cell in enumerate(cells):
            if len(cell) <= _LONGEST_HEADING and at not in positions.values():
                free.setdefault(spelling(cell), []).append(at)
        for key, names in columns.items():
            found = next(filter(None, (free.get(plain(name)) for name in names)), None)
            if found and key not in positions:
                positions[key] = found.pop(0)
    return positions
