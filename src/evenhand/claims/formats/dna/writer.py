"""Articles as a new .dna file in format 3. Each coding, a model's too, has a coder of its own."""

import errno
import logging
import sqlite3
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

from evenhand.claims.corpora.articles import Article
from evenhand.claims.formats import Record, present
from evenhand.claims.formats.dna import originals
from evenhand.claims.formats.dna.contents import EPOCH
from evenhand.claims.formats.dna.inheritance import inherit
from evenhand.claims.formats.dna.mapping import statement_of
from evenhand.claims.formats.dna.project import LONGEST_VALUE, PASSWORD, Project
from evenhand.claims.formats.sqlite_files import SIGNATURE
from evenhand.claims.formats.utf16 import Utf16Offsets
from evenhand.errors import UnreadableFileError

log = logging.getLogger(__name__)

_STAND_INS = {
    "undated": "DNA needs a date, so it shows 1 January 1970 for articles without one: %d.",
    "neutral": "DNA needs an agreement, so it shows 'yes' for claims without a polarity: %d.",
    "long": f"DNA shows the first {LONGEST_VALUE} characters of longer names and categories: %d.",
}


def write(articles: Iterable[Article], path: Path, inputs: Iterable[Path] = ()) -> None:
    """Of the `inputs` that are DNA's, the coders, colours and attributes are carried over."""
    stand_ins: Counter[str] = Counter()
    try:
        with closing(sqlite3.connect(path)) as database:
            database.row_factory = sqlite3.Row
            # The file is staged, so a journal would only be litter after a failure.
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            project = Project(database)
            for each in inputs:
                with suppress(UnreadableFileError, OSError), each.open("rb") as file:
                    if file.read(len(SIGNATURE)) == SIGNATURE:
                        inherit(project, each)
            project.add_defaults()
            for article in articles:
                _add_article(project, article, stand_ins)
            project.fill_gaps()
            originals.note_how_they_read(database)
            database.commit()
    except sqlite3.OperationalError as error:
        raise OSError(errno.EIO, f"Can't write the database: {error}") from None
    for key, count in (+stand_ins).items():
        log.warning(_STAND_INS[key], count)
    log.info("In DNA, coders who had no password before have the password '%s'.", PASSWORD)


def _add_article(project: Project, article: Article, stand_ins: Counter[str]) -> None:
    original = article.to_dict()
    text, line_ends = originals.text_for_dna(original.pop("text"))
    if original.pop("claims", None) is not None:
        original["codings"] = [coding.to_dict() for coding in article.all_codings()]
    variables = original.get("variables")
    variables = variables if isinstance(variables, dict) else {}
    annotations = variables.pop("annotations") if _has_annotations(variables) else []
    document = project.insert(
        "DOCUMENTS", _document_row(project, article, variables) | {"Text": text}
    )
    originals.keep(project.database, "document", document, original | line_ends)
    stand_ins["undated"] += article.date is None
    offsets = Utf16Offsets(article.text)

    def add_statement(marked: Record, label: str, values: Record) -> int:
        start, stop = offsets.to_units(marked["start"], marked["end"])
        kind, coder = project.statement_type(label), project.coder(marked["coder"])
        row = {"StatementTypeId": kind, "DocumentId": document, "Coder": coder}
        statement = project.insert("STATEMENTS", row | {"Start": start, "Stop": stop})
        for name, value in values.items():
            project.set_value(statement, kind, name, value)
        return statement

    for coding, claim in article.coded_claims():
        names = [claim.actor, claim.organization, *(claim.categories or [])]
        stand_ins["long"] += sum(len(name or "") > LONGEST_VALUE for name in names)
        stand_ins["neutral"] += claim.polarity is None
        parts = [claim.model_copy(update={"categories": [c]}) for c in claim.categories or []]
        for index, part in enumerate(parts or [claim]):
            record = part.to_dict() | {"coder": claim.coder or coding.coder}
            statement = add_statement(record, *statement_of(part))
            record |= {originals.CONTINUES: True} if index else {}
            originals.keep(project.database, "statement", statement, record)
    for annotation in annotations:
        if 0 <= annotation["start"] < annotation["end"] <= len(article.text):
            add_statement(annotation, annotation["type"], annotation["variables"])


def _has_annotations(variables: Record) -> bool:
    """Whether the key holds what our readers put there, and not something of the user's own."""
    found, keys = variables.get("annotations"), {"type", "start", "end", "coder", "variables"}
    return isinstance(found, list) and all(isinstance(a, dict) and set(a) == keys for a in found)


def _document_row(project: Project, article: Article, variables: Record) -> Record:
    # DNA shows times without a zone, so the clock's reading is what to keep.
    moment = datetime.fromisoformat(article.date).replace(tzinfo=None) if article.date else EPOCH
    short = {
        "Title": article.title or article.id,
        "Author": article.author,
        "Source": article.source,
        "Section": article.section,
        "Type": variables.get("type"),
    }
    return {key: str(value)[:LONGEST_VALUE] for key, value in present(short).items()} | {
        "Notes": str(variables.get("notes", "")),
        "Coder": project.coder(str(variables["added_by"])) if "added_by" in variables else 1,
        "Date": int((moment - EPOCH).total_seconds()),
    }
