"""Label Studio's JSON and JSON-MIN. Each annotation is a coding, and a prediction stays one."""

from collections.abc import Iterator
from typing import Any

from evenhand.claims.formats.annotated.marks import Document, Mark, article_of, articles, expecting
from evenhand.claims.formats.offsets import readings
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.quotations import Finder, letters
from evenhand.claims.schema import Record
from evenhand.claims.sentences import Span
from evenhand.tables import json_records

_WORK = {"annotations": "reference", "completions": "reference", "predictions": "predicted"}
_ABOUT_THE_WORK = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def recognises(probe: Probe) -> bool:
    record = probe.first_record
    return isinstance(record.get("data"), dict) or {"annotator", "annotation_id"} <= record.keys()


def read(source: Source) -> Records:
    return articles(source, _documents)


def _documents(source: Source) -> Iterator[Document]:
    for number, task in enumerate(json_records.records(source.path, source.hints.encoding), 1):
        place = f"{source.path}, task {number}"
        with expecting("Label Studio", place):
            task = task if "data" in task else _in_full(task)
            article = article_of(
                task["data"], source, place, f"{source.name}-{task.get('id', number)}"
            )
            texts = (value for value in task["data"].values() if isinstance(value, str))
            if not article["text"]:
                article["text"] = max(texts, key=len, default="")
            marks: list[Mark] = []
            codings: dict[str, Record] = {}
            for key, kind in _WORK.items():
                for work in task.get(key) or []:
                    if isinstance(work, dict) and not work.get("was_cancelled"):
                        coder = _coder(work, kind)
                        coder += f" ({len(codings) + 1})" if coder in codings else ""
                        codings[coder] = {"coder": coder, "kind": kind, "complete": True}
                        marks += _marks(work["result"], article["text"], coder, source, place)
        yield Document(place, article, marks, list(codings.values()))


def _in_full(brief: Record) -> Record:
    """JSON-MIN has the data and the regions of one annotation side by side."""
    regions = {
        key: value
        for key, value in brief.items()
        if isinstance(value, list) and all(isinstance(v, dict) and "start" in v for v in value)
    }
    results = [{"from_name": key, "value": value} for key in regions for value in regions[key]]
    data = {k: v for k, v in brief.items() if k not in (*regions, *_ABOUT_THE_WORK, "id")}
    work = {"completed_by": brief.get("annotator"), "result": results}
    return {"id": brief.get("id"), "data": data, "annotations": [work]}


def _coder(work: Record, kind: str) -> str:
    if kind == "predicted":
        return str(work.get("model_version") or "model")
    who: Any = work.get("completed_by")
    who = (who.get("email") or who.get("id")) if isinstance(who, dict) else who
    return f"annotator {who}" if isinstance(who, int) else str(who or "reference")


def _marks(results: list[Record], text: str, coder: str, source: Source, place: str) -> list[Mark]:
    marks: dict[object, Mark] = {}
    for number, result in enumerate(results):
        value = result.get("value") or {}
        if "start" not in value:
            if result.get("type") != "relation":
                source.skipped.append(f"{place}: '{result.get('from_name')}' marks no span.")
            continue
        # What is chosen or typed for a region repeats the region's id.
        if (key := result.get("id", number)) not in marks:
            if not (span := _span(value, text)):
                source.skipped.append(f"{place}: '{value.get('text')!s:.60}' is not in the text.")
                continue
            marks[key] = Mark(*span, coder=coder, score=result.get("score"))
        marks[key].labels += [(str(label),) for label in value.get("labels", [])]
        marks[key].labels += [tuple(map(str, path)) for path in value.get("taxonomy", [])]
        typed = value["text"] if isinstance(value.get("text"), list) else []
        if filled := value.get("choices", []) + typed:
            marks[key].fields[result["from_name"]] = "|".join(filled)
    for result in results:
        if result.get("from_id") in marks and result.get("to_id") in marks:
            marks[result["from_id"]].link(marks[result["to_id"]])
    return list(marks.values())


def _span(value: Record, text: str) -> Span | None:
    """Older releases count in UTF-16, so the region's own words decide."""
    start, end, words = value["start"], value["end"], value.get("text")
    spans = [span for (span,) in readings(text, [(start, end)])] if isinstance(start, int) else []
    if not isinstance(words, str) or not words:
        return spans[1] if spans else None
    words = words.replace("\\n", "\n")
    exact = [(a, b) for a, b in spans if text[a:b] == words]
    alike = [(a, b) for a, b in spans if letters(text[a:b]) == letters(words)]
    found = exact or alike or Finder(text).find(words)
    return min(found, key=lambda span: abs(span[0] - spans[0][0]) if spans else 0, default=None)
