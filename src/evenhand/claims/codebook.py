"""A codebook: the categories into which claims are sorted."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from evenhand import tables
from evenhand.errors import EvenhandError

_COLUMNS = {
    "code": ["code", "sub", "subcategory", "unterkategorie", "id", "kode", "nummer", "nr"],
    "name": ["label", "name", "category", "kategorie", "concept", "konzept", "bezeichnung"],
    "description": ["description", "beschreibung", "definition"],
    "parent": ["parent", "major", "oberkategorie", "hauptkategorie"],
    "example": ["example", "examples", "beispiel", "beispiele", "ankerbeispiel"],
}


@dataclass(frozen=True)
class Codebook:
    labels: Mapping[str, str]  # what to call each code
    parents: Mapping[str, str] = field(default_factory=dict)  # a subcategory's major category
    texts: Mapping[str, list[str]] = field(default_factory=dict)  # all that describes each code

    def with_parents(self, codes: Iterable[str]) -> list[str]:
        """Return each code after its major category."""
        pairs = ((self.parents.get(code, code), code) for code in codes)
        return list(dict.fromkeys(code for pair in pairs for code in pair))


def read_codebook(path: str | PathLike[str]) -> Codebook:
    """Read a codebook. A code may take several rows, as when two drafted groups are merged."""
    table = tables.read(Path(path), _COLUMNS)
    if not table.columns.keys() & {"code", "name", "description"}:
        raise EvenhandError(
            f"{table.place} is not a codebook: it has no column 'code' or 'description', only "
            f"{', '.join(map(repr, table.headings[:12]))}. Give its columns those headings."
        )
    key = next(key for key in ("code", "name", "description") if key in table.columns)
    labels: dict[str, str] = {}
    parents: dict[str, str] = {}
    texts: dict[str, list[str]] = {}
    code_of, parent_of = table.codes(key), table.codes("parent")
    for row in table:
        code, parent = code_of(row) or row[key], parent_of(row)  # "None" can be a category
        if not code:
            raise EvenhandError(f"{row.place}: the code is missing. Add one, or delete the row.")
        if parent not in ("", code) and parents.setdefault(code, parent) != parent:
            raise EvenhandError(
                f"{row.place}: '{code}' is already under '{parents[code]}'. Give it one parent."
            )
        label = row.value("name") or row.value("description") or code
        labels.setdefault(code, label)
        described = [label, row.value("description"), *row["example"].splitlines()]
        texts[code] = list(dict.fromkeys([*texts.get(code, []), *filter(None, described)]))
    if not labels:
        raise EvenhandError(f"{table.place} holds no categories. Add a row for each.")
    if deep := [code for code, parent in parents.items() if parent in parents]:
        raise EvenhandError(
            f"{table.place}: '{deep[0]}' is under '{parents[deep[0]]}', which has a parent itself. "
            "A codebook has at most two levels: put it under the major category."
        )
    labels |= {parent: parent for parent in parents.values() if parent not in labels}
    return Codebook(_told_apart(labels), parents, texts)


def _told_apart(labels: Mapping[str, str]) -> dict[str, str]:
    """Add the code to a label that recurs, or every heading's "General" would be one node."""
    uses = Counter(labels.values())
    return {code: f"{text} ({code})" if uses[text] > 1 else text for code, text in labels.items()}
