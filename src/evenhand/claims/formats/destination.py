"""Write articles in the format that the file's extension names."""

import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from evenhand import tables
from evenhand.claims.formats import dna, jsonl
from evenhand.claims.formats.cells import split_categories
from evenhand.claims.formats.dna.attributes import take_carried
from evenhand.claims.formats.hints import HEADINGS
from evenhand.claims.schema import Article, Claim, Coding, Record, present
from evenhand.claims.store import Store
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_file, rename, replacing_file
from evenhand.tables.grids import as_text, tidy
from evenhand.tables.table import AS_WRITTEN

# The rows of an output table: one for each claim, or for each article.

_ABOUT_ARTICLE = ("date", "source", "title", "section", "author")
_ABOUT_CLAIM = ("score", "actor", "actor_kind", "organization", "polarity")
_CLAIM_COLUMNS = (
    *("article_id", *_ABOUT_ARTICLE, "text", *_ABOUT_CLAIM),
    *("categories", "start", "end", "coder", "kind", "claim_id"),
)

Rows = Iterator[Sequence[object]]


def fitting_rows(articles: Iterable[Article]) -> Rows:
    """Claims, unless no article is coded."""
    articles, uncoded = iter(articles), Store()
    for article in articles:
        if article.claims is not None:
            return claim_rows(chain([article], articles))
        with uncoded.transaction():
            uncoded.add(article)
    return article_rows(uncoded)


def claim_rows(articles: Iterable[Article]) -> Rows:
    records = (_row(article, *coded) for article in articles for coded in article.coded_claims())
    return _rows(records, _CLAIM_COLUMNS)


def article_rows(articles: Iterable[Article]) -> Rows:
    keys = ("id", *_ABOUT_ARTICLE, "group", "text")
    records = (
        {key: getattr(article, key) for key in keys} | _further(_own_keys(article), keys)
        for article in articles
    )
    return _rows(records, keys)


def _own_keys(article: Article) -> Record:
    """DNA's colours and attributes belong in no cell."""
    keys = dict(article.model_extra or {})
    take_carried(keys)
    return keys


def _row(article: Article, coding: Coding, claim: Claim) -> Record:
    actor_start, actor_end = claim.actor_span or (None, None)
    return {
        "article_id": article.id,
        **{key: getattr(article, key) for key in _ABOUT_ARTICLE},
        "text": article.text[claim.start : claim.end],
        **{key: getattr(claim, key) for key in (*_ABOUT_CLAIM, "start", "end")},
        "categories": _in_one_cell(claim.categories or []),
        "coder": claim.coder or coding.coder,
        "kind": coding.kind,
        "claim_id": claim.id,
        "complete": None if coding.complete else "no",
        "actor_start": actor_start,
        "actor_end": actor_end,
        "group": article.group,
        "duplicate_of": (article.model_extra or {}).get("duplicate_of"),
    } | _further((claim.model_extra or {}) | (claim.variables or {}), HEADINGS)


def _in_one_cell(categories: list[str]) -> str:
    cell = "|".join(categories)
    return (
        cell if split_categories(cell) == categories else json.dumps(categories, ensure_ascii=False)
    )


def _further(values: Record, taken: Iterable[str]) -> Record:
    return {
        f"other_{key}" if key in taken else key: as_text(v) if isinstance(v, list | dict) else v
        for key, v in values.items()
    }


def _rows(records: Iterable[Record], always: Sequence[str]) -> Rows:
    """Further columns are there only if they are filled, which the last record settles."""
    columns = dict.fromkeys(always)
    with tempfile.TemporaryFile("w+", encoding="utf-8") as held:
        for record in map(present, records):
            if literal := [
                key for key in record if key in (*always, "group") and _looks_empty(record[key])
            ]:
                record[AS_WRITTEN] = " ".join(literal)
            columns |= dict.fromkeys(record)
            held.write(json.dumps(record) + "\n")
        held.seek(0)
        yield list(columns)
        for record in map(json.loads, held):
            yield [record.get(column) for column in columns]


def _looks_empty(value: object) -> bool:
    """As the party "NA" does, and the category "None"."""
    return isinstance(value, str) and 0 < len(value.strip()) < 9 and not tidy(value.strip())


@dataclass(frozen=True)
class Destination:
    """An output file, checked when it is named and so before any slow work."""

    path: Path
    force: bool = False
    delimiter: str = ","
    inputs: Iterable[Path] = ()

    def __post_init__(self) -> None:
        suffix = self.path.suffix.lower()
        if suffix in tables.SUFFIXES:
            tables.check_destination(self.path, self.delimiter)
        elif suffix not in (".jsonl", ".dna") and not self.path.is_dir():
            raise EvenhandError(
                f"{self.path}: can't write this format. End the name in .csv, .tsv, .xlsx or "
                ".parquet (a table), .jsonl (a corpus) or .dna."
            )
        check_output_file(self.path, self.force, self.inputs)

    def write(
        self,
        articles: Iterable[Article],
        rows: Callable[[Iterable[Article]], Rows] = fitting_rows,
    ) -> None:
        suffix = self.path.suffix.lower()
        if suffix in tables.SUFFIXES:
            tables.write(rows(articles), self.path, self.delimiter)
            return
        with replacing_file(self.path) as staged:
            if suffix == ".dna":
                dna.write(articles, staged, self.inputs)
            else:
                jsonl.write(articles, staged)

    def write_through(self, work: Path, articles: Iterable[Article]) -> None:
        """By way of a run's folder, so that even a kill leaves nothing beside the output."""
        staged = work / f"output{self.path.suffix}"
        for earlier in work.glob(".output.*"):
            earlier.unlink()
        replace(self, path=staged, force=True).write(articles)
        rename(staged, self.path.resolve())
