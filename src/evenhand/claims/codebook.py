"""A codebook: the concepts that claims are sorted into, from a table, a DNA project or a corpus."""

import logging
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from evenhand import sqlite_files, tables
from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.tables import json_records
from evenhand.tables.headers import plain

log = logging.getLogger(__name__)

LONGEST_LABEL = 300  # characters
_MOST_WARNINGS = 5
_COLUMNS = {
    "code": ["code", "sub", "subcategory", "unterkategorie", "id", "kode", "nummer", "nr"],
    "name": "label name category kategorie concept konzept bezeichnung libellé catégorie".split(),
    "description": ["description", "beschreibung", "definition", "définition"],
    "parent": """parent major oberkategorie hauptkategorie übergeordnet übergeordnete_kategorie
        übergeordneter_code überkategorie obercode hauptcode oberbegriff parent_code parent_id
        parent_category major_category major_code main_category supercategory child_of
        catégorie_principale""".split(),
    "example": """example examples beispiel beispiele ankerbeispiel ankerbeispiele exemple
        exemples""".split(),
}


@dataclass(frozen=True)
class Concept:
    """What a codebook says of one code, in the words of its author."""

    label: str  # at most LONGEST_LABEL characters; unlike in `Codebook.labels`, not made unique
    description: str = ""  # empty if there is none beside the label
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Codebook:
    labels: Mapping[str, str]  # what to call each code
    parents: Mapping[str, str] = field(default_factory=dict)  # a subcategory's major category
    texts: Mapping[str, list[str]] = field(default_factory=dict)  # all that describes each code
    # Each code that has a row. An unfinished run knows its codebook by the repr of the others.
    concepts: Mapping[str, Concept] = field(default_factory=dict, repr=False)

    def with_parents(self, codes: Iterable[str]) -> list[str]:
        """Each code after its major category."""
        pairs = ((self.parents.get(code, code), code) for code in codes)
        return list(dict.fromkeys(code for pair in pairs for code in pair))


@dataclass(frozen=True)
class _Entry:
    place: str
    code: str
    name: str = ""
    description: str = ""
    examples: Sequence[str] = ()
    parent: str = ""

    @property
    def label(self) -> str:
        return self.name or self.description or self.code


def read_codebook(path: str | PathLike[str]) -> Codebook:
    """A code may take several rows, as when two drafted groups are merged."""
    entries = _with_coded_parents(_entries(Path(path)))
    by_code: dict[str, list[_Entry]] = {}
    for entry in entries:
        by_code.setdefault(entry.code, []).append(entry)
    parents = _parents(entries)
    doubts = list(_doubts(by_code))
    for doubt in doubts[:_MOST_WARNINGS]:
        log.warning("%s", doubt)
    if more := len(doubts[_MOST_WARNINGS:]):
        log.warning("%s has %d more such rows.", path, more)
    labels = {code: own[0].label for code, own in by_code.items()}
    labels |= {parent: parent for parent in parents.values() if parent not in labels}
    texts = {
        code: _distinct(text for e in own for text in (e.label, e.description, *e.examples))
        for code, own in by_code.items()
    }
    concepts = {code: _concept(own) for code, own in by_code.items()}
    return Codebook(_told_apart(labels), parents, texts, concepts)


def _concept(entries: Sequence[_Entry]) -> Concept:
    label = entries[0].label
    if len(label) > LONGEST_LABEL:
        label = label[:LONGEST_LABEL].rsplit(" ", 1)[0]
    described = _distinct(text for entry in entries for text in (entry.name, entry.description))
    examples = _distinct(example.strip() for entry in entries for example in entry.examples)
    return Concept(label, "\n".join(text for text in described if text != label), tuple(examples))


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def _told_apart(labels: Mapping[str, str]) -> dict[str, str]:
    """Many a codebook has a "General" under every heading, and they must not become one node."""
    uses = Counter(labels.values())
    return {code: f"{text} ({code})" if uses[text] > 1 else text for code, text in labels.items()}


def _doubts(by_code: Mapping[str, Sequence[_Entry]]) -> Iterator[str]:
    for code, (first, *repeats) in by_code.items():
        for entry in repeats:
            yield (
                f"{entry.place}: the code '{code:.60}' is repeated from {first.place}, so the rows "
                f"are merged as '{first.label:.60}'. If they are two concepts, give each its code."
            )
        if len(first.label) > LONGEST_LABEL:
            yield (
                f"{first.place}: the label is too long to read whole ({len(first.label):,} "
                f"characters, of at most {LONGEST_LABEL}). Put a short one under 'label', and the "
                "rest under 'description'."
            )


def _with_coded_parents(entries: Sequence[_Entry]) -> list[_Entry]:
    """A major category may be named by its code, its label or both, or have no row at all."""
    majors = [entry for entry in entries if entry.parent in ("", entry.code)]
    code_of = {plain(name): e.code for e in majors for name in (e.label, f"{e.code} {e.label}")}
    codes = {entry.code for entry in entries}
    entries = [
        replace(e, parent=code_of.get(plain(e.parent), e.parent)) if e.parent not in codes else e
        for e in entries
    ]
    uses = Counter(entry.parent for entry in entries if entry.parent)
    if not uses.keys() & codes:
        return entries
    are_numbers = all(code[0].isdecimal() for code in codes)
    for major in (major for major in uses if major not in codes):
        place = next(entry.place for entry in entries if entry.parent == major)
        message = (
            f"{place}: the major category '{major:.60}' is not in the codebook, as the others "
            "are. Correct it, or add a row for it."
        )
        if are_numbers and not major[0].isdecimal():
            raise EvenhandError(message)
        log.warning("%s", message)
    return entries


def _parents(entries: Sequence[_Entry]) -> dict[str, str]:
    parents: dict[str, str] = {}
    for entry in (each for each in entries if each.parent not in ("", each.code)):
        if parents.setdefault(entry.code, entry.parent) != entry.parent:
            raise EvenhandError(
                f"{entry.place}: '{entry.code}' is already under '{parents[entry.code]}'. "
                "Give it one parent."
            )
    if deep := next((e for e in entries if parents.get(e.code) in parents), None):
        raise EvenhandError(
            f"{deep.place}: '{deep.code}' is under '{parents[deep.code]}', which has a parent "
            "itself. A codebook has at most two levels: put it under the major category."
        )
    return parents


def _entries(path: Path) -> list[_Entry]:
    with suppress(OSError), path.open("rb") as file:  # `tables.read` says why it can't be opened
        if file.read(100).startswith(sqlite_files.SIGNATURE):
            return _of_dna(path)
    table = tables.read(path, _COLUMNS)
    if {"text", "claims"} <= set(table.headings) and path.suffix.lower() not in tables.SUFFIXES:
        return _of_corpus(path)
    if not table.columns.keys() & {"code", "name", "description"}:
        raise EvenhandError(
            f"{table.place} is not a codebook: it has no column 'code', 'label' or 'description', "
            f"only {', '.join(map(repr, table.headings[:12]))}. Give its columns those headings."
        )
    table.warn_of_encoding()
    if not (entries := list(_of_table(table))):
        raise EvenhandError(
            f"{table.place} holds no categories: nothing follows the headings in row "
            f"{table.header_row}. Add a row for each."
        )
    return entries


def _of_table(table: tables.Table) -> Iterator[_Entry]:
    key = next(key for key in ("code", "name", "description") if key in table.columns)
    code_of, parent_of = table.codes(key), table.codes("parent")
    for row in table:
        if not (code := code_of(row) or row[key]):  # "None" can be a category
            raise EvenhandError(f"{row.place}: the code is missing. Add one, or delete the row.")
        name, description = row.value("name"), row.value("description")
        examples = row["example"].splitlines()
        yield _Entry(row.place, code, name, description, examples, parent_of(row))


def _of_corpus(path: Path) -> list[_Entry]:
    found: dict[str, _Entry] = {}
    for number, article in enumerate(json_records.records(path), 1):
        place = f"{path}, article {number}"
        try:
            codes = [str(c) for each in article.get("claims") or [] for c in _categories(each)]
        except (AttributeError, TypeError):
            raise UnreadableFileError(f"{place}: its claims are damaged. Mend them.") from None
        found |= {code: _Entry(place, code) for code in codes if code and code not in found}
    if not found:
        raise EvenhandError(f"{path} holds no categories: no claim has one. Use another codebook.")
    return list(found.values())


def _categories(claim: Mapping[str, list[object] | None]) -> list[object]:
    return claim.get("categories") or []


_IS_CONCEPT = "VariableId IN (SELECT ID FROM VARIABLES WHERE lower(Variable) IN (?, ?))"
# DNA's format 3 keeps attributes in rows, under names that the user may choose.
_CONCEPTS_3 = f"""SELECT e.Value, (
        SELECT group_concat(AttributeValue, char(10)) FROM ATTRIBUTEVALUES v
        JOIN ATTRIBUTEVARIABLES a ON a.ID = v.AttributeVariableId
        WHERE EntityId = e.ID AND AttributeValue != '' AND lower(AttributeVariable) IN
            ('notes', 'description', 'definition', 'notizen', 'beschreibung')
    ) FROM ENTITIES e WHERE {_IS_CONCEPT} ORDER BY e.ID"""
_CONCEPTS_2 = f"""SELECT Value, Notes FROM ATTRIBUTES WHERE {_IS_CONCEPT}"""
_USED_2 = f"""SELECT DISTINCT Value, '' FROM DATASHORTTEXT WHERE {_IS_CONCEPT}"""


def _of_dna(path: Path) -> list[_Entry]:
    """Its concepts, in use or not, with their notes. The coded statements aren't examples."""
    notes: dict[str, str] = {}
    try:
        with closing(sqlite_files.read_only(path)) as database:
            for concept, note in _dna_concepts(database, path):
                notes[concept] = notes.get(concept) or str(note or "").strip()
    except sqlite_files.FAULTS:
        raise UnreadableFileError(
            f"{path} is damaged, or in use. Close it in DNA, or use a backup."
        ) from None
    entries = [
        _Entry(f"{path}, concept '{concept:.60}'", concept, concept.strip(), note)
        for concept, note in notes.items()
        if isinstance(concept, str) and concept.strip()
    ]
    if not entries:
        raise EvenhandError(
            f"{path} holds no categories: its variable 'concept' is missing or has no values. "
            "Add them in DNA's attribute manager, or list them in a table."
        )
    return entries


def _dna_concepts(database: sqlite3.Connection, path: Path) -> Iterator[tuple[str, object]]:
    database.text_factory = lambda raw: raw.decode(errors="replace")
    if "STATEMENTTYPES" not in (present := sqlite_files.tables(database)):
        raise EvenhandError(
            f"{path} is a database, but not DNA's. To use the categories of a review project, "
            "save it as .jsonl or .dna first."
        )
    listed = [_CONCEPTS_2] if "ATTRIBUTES" in present else []
    for query in [_CONCEPTS_3] if "ENTITIES" in present else [*listed, _USED_2]:
        yield from database.execute(query, ("concept", "konzept"))
