"""Reads prompts by category: Evenhand's own, or those in a user's file."""

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from evenhand import bundled, tables
from evenhand.errors import UnreadableFileError
from evenhand.tables.decoding import open_text

log = logging.getLogger(__name__)

OWN_PROMPTS = bundled.FOLDER / "prompts.csv"
NO_CATEGORY = "prompts"
_COLUMNS = {
    "prompt": ["prompt", "prompts", "text", "caption"],
    "category": ["category", "categories", "group"],
}


def read_prompts(path: Path) -> dict[str, list[str]]:
    """Return the prompts by category, from a list, a table with `prompt`, or JSON lists."""
    categories: dict[str, str] = {}
    spellings: dict[str, str] = {}
    entries = _json_categories(path) or _table_categories(path) or _plain_list(path)
    for category, prompt in entries:
        name = spellings.setdefault(category.casefold(), category or NO_CATEGORY)
        categories.setdefault(" ".join(prompt.split()), name)
    if repeated := len(entries) - len(categories):
        log.warning("%s: prompts that stand more than once are used once (%d).", path, repeated)
    return _grouped((category, prompt) for prompt, category in categories.items())


def _grouped(entries: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    prompts: dict[str, list[str]] = {}
    for category, prompt in entries:
        prompts.setdefault(category, []).append(prompt)
    return prompts


def _json_categories(path: Path) -> list[tuple[str, str]]:
    """Return the entries of a file that is like a profile's: {"category": ["prompt"]}."""
    if path.suffix.lower() == ".json":
        with suppress(OSError, ValueError, RecursionError), open_text(path) as file:
            data = json.load(file)
            by_category = isinstance(data, dict) and not {"prompt", "category"} & data.keys()
            if by_category and all(isinstance(each, list) for each in data.values()):
                entries = [(name, prompt) for name, each in data.items() for prompt in each]
                if all(isinstance(prompt, str) for _, prompt in entries):
                    return [(name, prompt) for name, prompt in entries if prompt.strip()]
    return []


def _table_categories(path: Path) -> list[tuple[str, str]]:
    try:
        table = tables.read(path, _COLUMNS, required=list(_COLUMNS))
    except UnreadableFileError:
        return []  # reading it as a list will say what is wrong
    return [(row.value("category"), row["prompt"]) for row in table if row["prompt"]]


def _plain_list(path: Path) -> list[tuple[str, str]]:
    # In "a poster, text, red", the word is no heading.
    headings = ["prompt", "prompts"] if path.suffix.lower() == ".txt" else _COLUMNS["prompt"]
    return [(NO_CATEGORY, prompt) for prompt in tables.read_list(path, headings)]
