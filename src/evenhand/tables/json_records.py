"""JSON that holds a list of objects: an array, one a line, or nested as a news API gives it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from evenhand.errors import UnreadableFileError
from evenhand.limits import ARTICLE_LENGTH, JSON_SIZE, NESTING, longest_record
from evenhand.tables.decoding import lines, open_text
from evenhand.tables.grids import Cells, Grid, as_text
from evenhand.tables.headers import CONTAINERS, Columns, bare, plain

_BETWEEN = re.compile(r"[\s,\ufeff\[\]]*")
_WRAPPERS = ("articles", "artikel", "documents", "statements", "records", "items", "rows", "data")
_API_WRAPPERS = (*_WRAPPERS, "results", "docs", "hits", "posts", "stories", "news", "edges")
_TEXTS = frozenset("text body content fulltext volltext bodytext maintext articlebody".split())


def starts_like_json(text: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$', text))


def grids(path: Path, columns: Columns, encoding: str | None) -> list[Grid]:
    wanted = {plain(name) for names in columns.values() for name in names}

    def flat_records() -> Iterator[dict[str, Any]]:
        return (dict(_flat(record, "", wanted)) for record in records(path, encoding))

    keys = list({key: None for record in flat_records() for key in record})

    def rows() -> Cells:
        yield 0, keys
        for number, record in enumerate(flat_records(), 1):
            yield number, [as_text(record.get(key)) for key in keys]

    return [Grid([(0, keys)], rows, unit="record")]


def _flat(record: dict[str, Any], above: str, wanted: set[str]) -> Iterator[tuple[str, Any]]:
    """An object becomes columns such as 'source.name' if one of them is wanted."""
    for key, value in record.items():
        inner = list(_flat(value, f"{above}{key}.", wanted)) if isinstance(value, dict) else []
        is_wanted = any({plain(name), bare(name)} & wanted for name, _ in inner)
        yield from inner if is_wanted or (above and inner) else [(above + key, value)]


def records(path: Path, encoding: str | None = None) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as file:
        values = (record for value in _values(file) for record in _unwrapped(value))
        for number, record in enumerate(values, 1):
            if not isinstance(record, dict):
                raise UnreadableFileError(
                    f'{path}, record {number}: not an object. Records look like {{"text": "..."}}.'
                )
            yield record


def check_value(value: object, spelling: str, place: str) -> None:
    """Refuse what JSON allows but can't be stored again."""
    level = [value] if spelling.count("[") + spelling.count("{") > NESTING else []
    for _ in range(NESTING):
        if not level:
            break
        parts = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, list | dict)
        )
        level = [item for part in parts for item in part]
    if level:
        raise too_deep(place)
    if "\\ud" in spelling or "\\uD" in spelling:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise UnreadableFileError(
                f"{place}: holds half a character (a lone \\ud800 to \\udfff). Remove it."
            ) from None


def too_deep(place: str) -> UnreadableFileError:
    return UnreadableFileError(
        f"{place}: nested too deeply (over {NESTING} levels), or a number is too long. "
        "Mend or remove it."
    )


def _values(file: TextIO) -> Iterator[Any]:
    """The values in a row or in arrays. Scrapers append them, and leave a comma after the last."""
    decoder, number = json.JSONDecoder(), 1
    for text in _pieces(file):
        at = depth = 0
        while between := _BETWEEN.match(text, at):
            place = f"{file.name}, record {number}"
            depth += between[0].count("[") - between[0].count("]")
            if between.end() == len(text) and depth <= 0:
                break
            try:
                value, at = decoder.raw_decode(text, between.end())
            except json.JSONDecodeError as error:
                raise UnreadableFileError(
                    f"{place}: not valid JSON, or cut off ({error.msg.removesuffix(' at')}). "
                    "Mend it, or export it again."
                ) from None
            except (RecursionError, ValueError):
                raise too_deep(place) from None
            check_value(value, text[between.end() : at], place)
            yield value
            number += 1


def _pieces(file: TextIO) -> Iterator[str]:
    """JSON Lines one by one, so that they needn't fit in memory; any other JSON whole."""
    first = file.readline(longest_record())
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(first), dict):
            return chain([first], lines(file))
    if len(first) == longest_record() and "}" not in first:
        raise ARTICLE_LENGTH.refusal(file.name)
    JSON_SIZE.check(Path(file.name).stat().st_size, file.name)
    return iter([first + file.read()])


def _unwrapped(value: Any) -> list[Any]:
    if (
        not isinstance(value, dict)
        or not value
        or ("text" in value and isinstance(value["text"], str))
    ):
        return [value]
    for key, items in value.items():
        is_list = isinstance(items, list) and items and isinstance(items[0], dict)
        if is_list and (key.lower() in _WRAPPERS or len(value) == 1):
            return list(items)
    # pandas writes a column at a time, by row number, unless it is told otherwise.
    rows = next(iter(value.values()))
    is_grid = all(isinstance(c, dict) and c.keys() == rows.keys() for c in value.values())
    if is_grid and all(row.isdecimal() for row in rows):
        return [{key: column[row] for key, column in value.items()} for row in rows]
    return _nested(value) or [value]


def _nested(value: dict[str, Any]) -> list[Any]:
    """The articles that an object holds at any depth, in lists or by their ids."""
    if _has_text(value):
        return []
    if len(value) > 1 and all(map(_has_text, value.values())):
        return [{"id": key} | record for key, record in value.items()]
    found: list[Any] = []
    listed: list[Any] = []
    for key, inner in value.items():
        if isinstance(inner, dict):
            found += _nested(inner)
        elif isinstance(inner, list) and inner and isinstance(inner[0], dict):
            are_spans = inner[0].keys() & {"start", "start_offset", "offset"}
            found += inner if any(map(_has_text, inner)) and not are_spans else []
            listed += inner if key.lower() in _API_WRAPPERS else []
    # An article whose text has an unknown name may have comments, which have a 'text'.
    is_article = any(isinstance(own, str) and len(own) > 500 for own in value.values())
    return [] if is_article else found or listed


def _has_text(value: Any) -> bool:
    return isinstance(value, dict) and any(
        (plain(key) in _TEXTS and _is_words(inner)) or (key in CONTAINERS and _has_text(inner))
        for key, inner in value.items()
    )


def _is_words(value: Any) -> bool:
    """Text, a list of paragraphs, or WordPress's {"rendered": ...}."""
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], str)
    return isinstance(value, str) or (isinstance(value, dict) and "rendered" in value)
