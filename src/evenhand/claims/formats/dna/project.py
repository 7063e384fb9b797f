"""A new database in format 3, which gains coders, variables and entities as they are first used."""

import base64
import hashlib
import json
import sqlite3
from functools import cache
from importlib.resources import files

from evenhand.claims.formats import Record
from evenhand.claims.formats.dna.database import FORMAT_VERSION
from evenhand.claims.formats.dna.mapping import DATA_TYPES, STANDARD_TYPE, standard_name

PASSWORD = "evenhand"
LONGEST_VALUE = 190
_PALETTE = [(239, 208, 51), (86, 180, 233), (230, 159, 0), (0, 158, 115), (204, 121, 167)]
_TABLES = {"boolean": "DATABOOLEAN", "integer": "DATAINTEGER", "long text": "DATALONGTEXT"}

# DNA expects a row for each pair of coders, each entity's attribute and each statement's variable.
_FILL_GAPS = """
    INSERT INTO CODERRELATIONS (Coder, OtherCoder)
        SELECT a.ID, b.ID FROM CODERS a JOIN CODERS b ON a.ID != b.ID
        EXCEPT SELECT Coder, OtherCoder FROM CODERRELATIONS;
    INSERT OR IGNORE INTO ATTRIBUTEVALUES (EntityId, AttributeVariableId)
        SELECT e.ID, a.ID FROM ENTITIES e JOIN ATTRIBUTEVARIABLES a USING (VariableId);
    INSERT OR IGNORE INTO DATASHORTTEXT (StatementId, VariableId, Entity)
        SELECT s.ID, v.ID, e.ID FROM STATEMENTS s JOIN VARIABLES v USING (StatementTypeId)
        JOIN ENTITIES e ON e.VariableId = v.ID AND e.Value = '';
""" + "".join(
    f"""INSERT OR IGNORE INTO {table} (StatementId, VariableId)
        SELECT s.ID, v.ID FROM STATEMENTS s JOIN VARIABLES v USING (StatementTypeId)
        WHERE DataType = '{data_type}';"""
    for data_type, table in _TABLES.items()
)


@cache
def password_hash(password: str, salt: bytes = bytes(16)) -> str:
    """As DNA checks it. Our password is no secret, so its salt needn't be random."""
    digest = salt + password.encode()
    for _ in range(100_000):
        digest = hashlib.sha256(digest).digest()
    return base64.b64encode(salt + digest).decode()


class Project:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self._numbers: dict[tuple[object, ...], int] = {}
        self._variables: dict[tuple[int, str], tuple[int, str]] = {}
        database.executescript(files(__package__).joinpath("schema.sql").read_text("utf-8"))
        self.insert("SETTINGS", {"Property": "evenhand_format_version", "Value": FORMAT_VERSION})

    def insert(self, table: str, row: Record) -> int:
        marks = ", ".join("?" * len(row))
        insert = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({marks})"
        return self.database.execute(insert, list(row.values())).lastrowid or 0

    def row(self, table: str, key: Record, details: Record | None = None) -> int:
        """The number of the row with this key. `details` count only if the row is new."""
        identity = (table, *key.values())
        if identity not in self._numbers:
            self._numbers[identity] = self.insert(table, (details or {}) | key)
        return self._numbers[identity]

    def coder(self, name: str, details: Record | None = None) -> int:
        defaults = _colour(name) | {"Password": password_hash(PASSWORD)}
        return self.row("CODERS", {"Name": name[:LONGEST_VALUE]}, defaults | (details or {}))

    def statement_type(self, label: str, details: Record | None = None) -> int:
        return self.row("STATEMENTTYPES", {"Label": label}, _colour(label) | (details or {}))

    def variable(self, statement_type: int, name: str, data_type: str) -> tuple[int, str]:
        """Its number and data type, which is that of its first use."""
        key = statement_type, standard_name(name, data_type)
        if key not in self._variables:
            row = {"Variable": name, "StatementTypeId": statement_type}
            number = self.row("VARIABLES", row, {"DataType": data_type})
            self._variables[key] = number, data_type
            if data_type == "short text":
                self.entity(number, "")
                for attribute in ("Type", "Alias", "Notes"):
                    self.attribute(number, attribute)
        return self._variables[key]

    def entity(self, variable: int, value: str, details: Record | None = None) -> int:
        key = {"VariableId": variable, "Value": value[:LONGEST_VALUE]}
        return self.row("ENTITIES", key, {"Red": 0, "Green": 0, "Blue": 0} | (details or {}))

    def attribute(self, variable: int, name: str) -> int:
        return self.row("ATTRIBUTEVARIABLES", {"VariableId": variable, "AttributeVariable": name})

    def add_defaults(self) -> None:
        if not self.database.execute("SELECT 1 FROM CODERS").fetchone():
            self.coder("Admin")  # to DNA, the first coder is the administrator
        for name, data_type in DATA_TYPES.items():
            self.variable(self.statement_type(STANDARD_TYPE), name, data_type)

    def set_value(self, statement: int, statement_type: int, name: str, value: object) -> None:
        variable, data_type = self.variable(statement_type, name, _data_type(name, value))
        row: Record = {"StatementId": statement, "VariableId": variable}
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if data_type == "short text":
            self.insert("DATASHORTTEXT", row | {"Entity": self.entity(variable, text)})
        elif data_type == "long text":
            self.insert("DATALONGTEXT", row | {"Value": text})
        elif data_type == _data_type(name, value):
            self.insert(_TABLES[data_type], row | {"Value": value})

    def fill_gaps(self) -> None:
        self.database.executescript(_FILL_GAPS)


def _data_type(name: str, value: object) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int) and abs(value) < 2**31:
        return "integer"
    is_long = len(str(value)) > LONGEST_VALUE and name not in DATA_TYPES
    return "long text" if is_long else "short text"


def _colour(name: str) -> Record:
    index = 0 if name == STANDARD_TYPE else 1 + sum(name.encode()) % (len(_PALETTE) - 1)
    return dict(zip(("Red", "Green", "Blue"), _PALETTE[index], strict=True))
