"""Parquet, for R and pandas. Its library is large, and so an extra."""

import json
import tempfile
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from evenhand.errors import UnreadableFileError, needs_extra
from evenhand.limits import UNPACKED_SIZE
from evenhand.tables.containers import damaged
from evenhand.tables.grids import Cells, Grid, as_text

SIGNATURE = b"PAR1"
_ROWS_AT_ONCE = 2000


def require_pyarrow(path: Path) -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise UnreadableFileError(f"{path}: Parquet {needs_extra('parquet')}.") from None
    return pyarrow


def grids(path: Path) -> list[Grid]:
    arrow = require_pyarrow(path)

    def rows() -> Cells:
        try:
            with arrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                UNPACKED_SIZE.check(max((g.total_byte_size for g in groups), default=0), path)
                yield 0, file.schema_arrow.names
                batches = file.iter_batches(_ROWS_AT_ONCE // 10)
                for number, row in enumerate((r for b in batches for r in b.to_pylist()), 1):
                    yield number, [as_text(value) for value in row.values()]
        except (arrow.ArrowException, OSError, ValueError):
            raise damaged(path) from None

    return [Grid([next(rows())], rows)]


def write(rows: Iterable[Sequence[object]], path: Path) -> None:
    arrow = require_pyarrow(path)
    rows = iter(rows)
    names = [as_text(heading) for heading in next(rows)]
    found: list[set[type]] = [set() for _ in names]
    # Parquet states each column's type first, and only the last row settles that.
    with tempfile.TemporaryFile("w+") as held:
        for row in rows:
            cells = [c if isinstance(c, int | float | None) else as_text(c) for c in row]
            for types, cell in zip(found, cells, strict=True):
                types.add(type(cell))
            held.write(json.dumps(cells) + "\n")
        held.seek(0)
        kinds = [_column_type(types - {type(None)}) for types in found]
        schema = arrow.schema(zip(names, kinds, strict=True))
        with arrow.parquet.ParquetWriter(path, schema) as writer:
            while batch := [json.loads(line) for line in islice(held, _ROWS_AT_ONCE)]:
                columns = [
                    [as_text(c) if kind == "string" and c is not None else c for c in column]
                    for kind, column in zip(kinds, zip(*batch, strict=True), strict=True)
                ]
                writer.write_batch(arrow.record_batch(columns, schema))


def _column_type(types: set[type]) -> str:
    if not types or str in types or (bool in types and len(types) > 1):
        return "string"
    return "bool" if types == {bool} else "int64" if types == {int} else "float64"
