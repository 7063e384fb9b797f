"""Carry over what belongs to a user's database as a whole, and so to none of its articles."""

import sqlite3
from pathlib import Path

from evenhand.claims.formats import Record, present
from evenhand.claims.formats.dna.database import coder_names, format_of, opened
from evenhand.claims.formats.dna.project import Project
from evenhand.claims.formats.sqlite_files import tables

_COLOUR = ("Red", "Green", "Blue")
_RIGHTS = ("viewStatements", "editStatements", "viewDocuments", "editDocuments")


def inherit(project: Project, path: Path) -> None:
    """Coders with their passwords and rights, types, variables, entities and highlighted words."""
    with opened(path) as old:
        _inherit_coders(project, old)
        types = {
            row["ID"]: project.statement_type(str(row["Label"]), _cells(row, *_COLOUR))
            for row in _rows(old, "STATEMENTTYPES")
        }
        variables = {
            row["ID"]: project.variable(kind, str(row["Variable"]), row["DataType"])[0]
            for row in _rows(old, "VARIABLES")
            if (kind := types.get(row["StatementTypeId"]))
        }
        _inherit_entities(project, old, variables)
        for row in _rows(old, "REGEXES"):
            project.row("REGEXES", {"Label": row["Label"]}, _cells(row, *_COLOUR))


def _inherit_coders(project: Project, old: sqlite3.Connection) -> None:
    columns = {row["name"] for row in project.database.execute("PRAGMA table_info(CODERS)")}
    # Format 2's passwords aren't hashes, so they would lock everybody out.
    columns = columns - {"ID", "Name"} if format_of(old) == 3 else set(_COLOUR)
    names = coder_names(old)
    coders = {
        row["ID"]: project.coder(names[row["ID"]], _cells(row, *columns.intersection(row.keys())))
        for row in _rows(old, "CODERS")
    }
    for row in _rows(old, "CODERRELATIONS"):
        pair = {key: coders.get(row[key]) for key in ("Coder", "OtherCoder")}
        if all(pair.values()) and pair["Coder"] != pair["OtherCoder"]:
            project.row("CODERRELATIONS", pair, _cells(row, *_RIGHTS))


def _inherit_entities(project: Project, old: sqlite3.Connection, variables: dict[int, int]) -> None:
    def set_attribute(entity: int, attribute: int, value: str) -> None:
        key = {"EntityId": entity, "AttributeVariableId": attribute}
        project.row("ATTRIBUTEVALUES", key, {"AttributeValue": value})

    entities = {}
    for row in _rows(old, "ENTITIES" if format_of(old) == 3 else "ATTRIBUTES"):
        if variable := variables.get(row["VariableId"]):
            entity = project.entity(variable, str(row["Value"]), _cells(row, *_COLOUR))
            entities[row["ID"]] = entity
            if format_of(old) == 2:
                for name, value in _cells(row, "Type", "Alias", "Notes").items():
                    set_attribute(entity, project.attribute(variable, name), value)
    attributes = {
        row["ID"]: project.attribute(variables[row["VariableId"]], row["AttributeVariable"])
        for row in _rows(old, "ATTRIBUTEVARIABLES")
        if row["VariableId"] in variables
    }
    for row in _rows(old, "ATTRIBUTEVALUES"):
        if row["EntityId"] in entities and row["AttributeVariableId"] in attributes:
            attribute = attributes[row["AttributeVariableId"]]
            set_attribute(entities[row["EntityId"]], attribute, row["AttributeValue"])


def _rows(database: sqlite3.Connection, table: str) -> list[sqlite3.Row]:
    if table not in tables(database):
        return []
    return database.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()


def _cells(row: sqlite3.Row, *columns: str) -> Record:
    return present({column: row[column] for column in columns})
