"""A project's concepts as a codebook: take one in, and write one out."""

import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from evenhand import tables
from evenhand.claims.codebook import Codebook, Concept, read_codebook
from evenhand.claims.project.entities import Concepts
from evenhand.claims.project.history import digest
from evenhand.claims.schema import Record


@dataclass
class Revision:
    """What a codebook changes: the fields to record by key, and the same in names for people."""

    fields: dict[str, Record] = field(default_factory=dict)
    added: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    recoded: list[str] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # their keys


def revise(concepts: Concepts, book: Codebook, used: Collection[str]) -> Revision:
    """Match a codebook's rows with the project's concepts: by label, or else by code.

    `used` has the keys that claims point at. Rows with one label and one parent become one.
    """
    rows = {code: book.concepts.get(code) or Concept(label) for code, label in book.labels.items()}
    keys = _keys(concepts, rows, book)
    revision, first = Revision(), dict[tuple[str, str | None], str]()
    for place, (code, row) in enumerate(rows.items()):
        key, parent = keys[code], book.parents.get(code)
        if (twin := first.setdefault((row.label.casefold(), parent), key)) != key:
            revision.fields[key] = {"into": twin, "code": code}
            joined = revision.fields[twin]
            joined["examples"] = [*(joined["examples"] or []), *row.examples] or None
            revision.merged.append(row.label)
            continue
        own_code = code if code != row.label else None
        revision.fields[key] = {
            "into": None,
            "name": row.label,
            "code": own_code,
            "parent": parent and keys[parent],
            "description": row.description or None,
            "examples": list(row.examples) or None,
            "listed": place,
        }
        known = concepts.fields.get(key, {})
        if not concepts.is_listed(key):
            revision.added.append(row.label)
        elif known.get("name") != row.label:
            revision.renamed.append(f"{known.get('name')} → {row.label}")
        elif known.get("code") != own_code:
            revision.recoded.append(row.label)
    taken = set(keys.values())
    for code, row in rows.items():  # a coder may have typed the label before it was in a codebook
        if row.label in used and row.label not in taken and row.label not in concepts.fields:
            revision.fields.setdefault(row.label, {"into": keys[code]})
    revision.dropped = [key for key in concepts.listed if key not in taken]
    revision.fields |= {key: {"listed": None} for key in revision.dropped}
    return revision


def _keys(concepts: Concepts, rows: dict[str, Concept], book: Codebook) -> dict[str, str]:
    keys: dict[str, str] = {}
    free = dict.fromkeys([*concepts.listed, *concepts.fields])

    def match(ours: Callable[[str], object], theirs: Callable[[str], object]) -> None:
        known = {ours(key): key for key in reversed(free)}
        for code in rows:
            if code not in keys and (key := known.pop(theirs(code), None)) is not None:
                keys[code] = key
                del free[key]

    def name(key: str) -> str:
        return str(concepts.fields[key].get("name", key)).casefold()

    def code_of(key: str) -> str:
        return str(concepts.fields[key].get("code") or concepts.fields[key].get("name", key))

    def label(code: str) -> str:
        return rows[code].label.casefold()

    def parent_name(key: str) -> str | None:
        parent = concepts.fields[key].get("parent")
        return name(parent) if parent in concepts.fields else None

    def parent_label(code: str) -> str | None:
        return label(book.parents[code]) if code in book.parents else None

    match(lambda k: (name(k), code_of(k)), lambda c: (label(c), c))
    match(lambda k: (name(k), parent_name(k)), lambda c: (label(c), parent_label(c)))
    match(name, label)
    match(code_of, str)
    taken = {*concepts.fields, *keys.values()}
    for code in (code for code in rows if code not in keys):
        keys[code] = code if code not in taken else f"{code} {digest(label(code), length=6)}"
        taken.add(keys[code])
    return keys


def codebook_rows(concepts: Concepts, named: bool = False) -> list[Sequence[object]]:
    """Return a header and a row for each listed concept. With `named`, its name is its code."""
    code = concepts.name if named else concepts.code
    rows: list[Sequence[object]] = [("code", "label", "description", "examples", "major")]
    for key in concepts.listed:
        parent = concepts.parent(key)
        is_major = parent and concepts.is_listed(parent) and not concepts.parent(parent)
        own = (concepts.fields.get(member, {}) for member in concepts.members(key))
        examples = dict.fromkeys(text for each in own for text in each.get("examples", []))
        label = concepts.get(key, "name") or key
        described = concepts.get(key, "description"), "\n".join(examples)
        rows.append((code(key), label, *described, code(parent) if parent and is_major else None))
    return rows


def codebook_digest(concepts: Concepts) -> str | None:
    """Return what changes whenever a model would sort claims otherwise."""
    return digest(codebook_rows(concepts), length=12) if concepts.listed else None


@contextmanager
def codebook_file(concepts: Concepts, named: bool = False) -> Iterator[Path | None]:
    """Yield the codebook as a temporary file, or None if no concept is listed."""
    if not concepts.listed:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "codebook.xlsx"
        tables.write(codebook_rows(concepts, named), path)
        yield path


def as_codebook(concepts: Concepts) -> Codebook:
    with codebook_file(concepts) as path:
        return read_codebook(path) if path else Codebook({})
