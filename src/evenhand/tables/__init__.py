"""Tables as people really save them: CSV, TSV, XLSX, Parquet and JSON.

Name the columns that you know, each with its headings in order of preference:

    columns = {"code": ["code", "nummer"], "description": ["description", "beschreibung"]}
    for row in tables.read(path, columns, required=["code"]):
        if not row["code"]:
            raise EvenhandError(f"{row.place}: the code is missing.")

    tables.write([("code", "claims"), ("101", 17)], Path("codebook.xlsx"))

    prompts = tables.read_list(path, ["prompt"])  # with that header, or with none

Every cell is read as text. Rows are streamed, and a table can be iterated more than once.
"""

from evenhand.tables.dates import DateOrder, to_iso
from evenhand.tables.table import SUFFIXES, Row, Table, check_destination, read, read_list, write

__all__ = [
    "SUFFIXES",
    "DateOrder",
    "Row",
    "Table",
    "check_destination",
    "read",
    "read_list",
    "to_iso",
    "write",
]
