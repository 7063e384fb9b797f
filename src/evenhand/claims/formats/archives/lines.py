"""What archives' exports have in common, whether as Word, RTF or plain text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path

from evenhand.claims.formats.documents import (
    recognises_docx,
    recognises_rtf,
    styled_paragraphs,
    text_of,
)
from evenhand.claims.formats.source import Probe, Source
from evenhand.claims.schema import Record, present
from evenhand.tables.decoding import lines, open_text

# What archives' exports have in common.

_BROKEN_COMPOUND = re.compile(r"(?<=\w-)\n(?!(?:und|oder|bis|and|or)\b)")


def unwrapped(paragraph: str) -> str:
    """One line again. Archives wrap at hyphens, but add none."""
    lines = "\n".join(line.strip() for line in paragraph.splitlines())
    return " ".join(_BROKEN_COMPOUND.sub("", lines).split())


def article(source: Source, number: int, about: Record, body: Iterable[str]) -> tuple[str, Record]:
    place = f"{source.path}, article {number}"
    if not about.get("date"):
        source.doubts.append(f"{place} ('{about.get('title') or '':.60}') has no date.")
    return place, {"id": f"{source.name}-{number}"} | present(about) | {"text": "\n\n".join(body)}


# An archive lays its articles out alike in Word, RTF and plain text.

_TOP_LINES = 500


def lines_of(path: Path) -> Iterator[str]:
    """An empty line follows each of Word's paragraphs, whose own line breaks stay inside it."""
    probe = Probe(path)
    if recognises_docx(probe):
        for _, text in styled_paragraphs(path):
            yield from (text, "")
    elif recognises_rtf(probe):
        yield from text_of(path).split("\n")
    else:
        with open_text(path) as file:
            yield from (line.rstrip("\r\n") for line in lines(file))


@lru_cache(maxsize=1)
def top_lines(probe: Probe) -> list[str]:
    """The first that aren't empty. A table has none, though its cells may hold an export's."""
    if recognises_docx(probe) or recognises_rtf(probe):
        found = lines_of(probe.path)
    elif probe.text.startswith("<") or probe.suffix in (".csv", ".tsv"):
        return []
    else:
        found = iter(probe.text[:100_000].splitlines())
    return list(islice(filter(None, map(str.strip, found)), _TOP_LINES))
