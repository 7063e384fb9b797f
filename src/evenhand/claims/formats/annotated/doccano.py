"""doccano's JSON Lines, from projects with relations (`entities`) and without (`label`)."""

from collections.abc import Iterator
from typing import Any

from evenhand.claims.formats.annotated.marks import Document, Mark, article_of, articles, expecting
from evenhand.claims.formats.offsets import likeliest
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record
from evenhand.tables import json_records

_SPANS = ("entities", "label", "labels", "annotations")
_OWN_KEYS = (*_SPANS, "relations", "Comments", "comments", "meta", "data", "annotation_approver")


def recognises(probe: Probe) -> bool:
    record = probe.first_record
    has_spans = any(
        isinstance(record.get(k), list) and all(map(_is_span, record[k])) for k in _SPANS
    )
    return has_spans and isinstance(record.get("text", record.get("data")), str)


def read(source: Source) -> Records:
    return articles(source, _documents)


def _documents(source: Source) -> Iterator[Document]:
    for number, record in enumerate(json_records.records(source.path, source.hints.encoding), 1):
        place = f"{source.path}, record {number}"
        with expecting("doccano", place):
            values = {key: value for key, value in record.items() if key not in _OWN_KEYS}
            values = {"text": record.get("data"), **(record.get("meta") or {}), **values}
            article = article_of(values, source, place, f"{source.name}-{number}")
            marks = _marks(record, article["text"])
        yield Document(place, article, marks)


def _is_span(entry: Any) -> bool:
    is_triple = isinstance(entry, list) and len(entry) == 3 and isinstance(entry[0], int)
    return is_triple or (isinstance(entry, dict) and "start_offset" in entry)


def _marks(record: Record, text: str) -> list[Mark]:
    keys = ("start_offset", "end_offset", "label")
    entries = [
        entry if isinstance(entry, dict) else dict(zip(keys, entry, strict=True))
        for key in _SPANS
        for entry in record.get(key) or []
    ]
    given = [(int(entry["start_offset"]), int(entry["end_offset"])) for entry in entries]
    # The browser counts in UTF-16, but spans that were uploaded keep their own offsets.
    spans = likeliest(text, given)
    marks = [Mark(*span, [(str(e["label"]),)]) for span, e in zip(spans, entries, strict=True)]
    by_id = {entry.get("id"): mark for entry, mark in zip(entries, marks, strict=True)}
    for relation in record.get("relations") or []:
        if relation["from_id"] in by_id and relation["to_id"] in by_id:
            by_id[relation["from_id"]].link(by_id[relation["to_id"]])
    return marks
