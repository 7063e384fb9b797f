"""The corpus format: JSON Lines, one article a line."""

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from evenhand.claims.formats.cells import unreadable_date
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Article, Record
from evenhand.errors import UnreadableFileError
from evenhand.tables import json_records, to_iso
from evenhand.tables.decoding import lines, open_text


def recognises(probe: Probe) -> bool:
    """By a key that only this format has."""
    record = probe.first_record
    return "format_version" in record or any(
        isinstance(record.get(key), list) for key in ("claims", "codings", "sentences")
    )


def recognises_uncoded(probe: Probe) -> bool:
    keys = probe.first_record.keys()
    is_table = keys & {"actor", "quote", *probe.hints.columns.values()}
    return {"id", "text"} <= keys and not is_table and _is_one_a_line(probe)


def read(source: Source) -> Records:
    probe = source.probe
    if probe.first_record and not _is_one_a_line(probe):  # an array, or indented
        numbered = enumerate(json_records.records(source.path, source.hints.encoding), 1)
        records: Records = ((f"{source.path}, record {n}", record) for n, record in numbered)
    else:
        records = _lines(source.path, source.hints.encoding)
    for place, record in records:
        yield place, _with_iso_date(record, place, source)


def _is_one_a_line(probe: Probe) -> bool:
    line, line_end, _ = probe.text.partition("\n")
    try:
        return bool(json.loads(line) == probe.first_record)
    except ValueError:  # indented, or longer than the probe
        return line.startswith("{") and not line_end and probe.suffix != ".json"


def _lines(path: Path, encoding: str | None) -> Records:
    with open_text(path, encoding) as file:
        for number, line in enumerate(lines(file), 1):
            if not line.strip():
                continue
            place = f"{path}, line {number}"
            try:
                record = json.loads(line.removeprefix("\ufeff"))
            except json.JSONDecodeError as error:
                raise UnreadableFileError(
                    f"{place}: not valid JSON ({error.msg.removesuffix(' at')}, at character "
                    f"{error.pos + 1}). Each line must hold one whole article: mend or remove it."
                ) from None
            except (RecursionError, ValueError):
                raise json_records.too_deep(place) from None
            json_records.check_value(record, line, place)
            if not isinstance(record, dict):
                raise UnreadableFileError(
                    f'{place}: not an article. Lines look like {{"id": "a1", "text": "..."}}.'
                )
            yield place, record


def _with_iso_date(record: Record, place: str, source: Source) -> Record:
    if (date := record.get("date")) is None:
        return record
    with suppress(ValueError, TypeError):
        datetime.fromisoformat(date)
        return record
    try:
        return record | {"date": to_iso(str(date), source.hints.date_order) if date else None}
    except ValueError as error:
        raise unreadable_date(place, str(date), error) from None


def write(articles: Iterable[Article], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for article in articles:
            line = json.dumps(article.to_dict(), ensure_ascii=False)
            # Many programs take these for line ends.
            for separator in "\x85\u2028\u2029":
                line = line.replace(separator, f"\\u{ord(separator):04x}")
            file.write(line + "\n")
