"""What archives' exports have in common, whether as Word, RTF, PDF or plain text."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from evenhand.claims.formats import pdf
from evenhand.claims.formats.documents import (
    recognises_docx,
    recognises_rtf,
    styled_paragraphs,
    text_of,
)
from evenhand.claims.formats.source import Probe, Source
from evenhand.claims.formats.wrapping import reflowed
from evenhand.claims.languages import guess_language
from evenhand.claims.schema import Record, present
from evenhand.tables.decoding import lines, open_text

_TOP_LINES = 500


def article(source: Source, number: int, about: Record, body: Iterable[str]) -> tuple[str, Record]:
    place = f"{source.path}, article {number}"
    if not about.get("date"):
        source.doubts.append(f"{place} ('{about.get('title') or '':.60}') has no date.")
    return place, {"id": f"{source.name}-{number}"} | present(about) | {"text": "\n\n".join(body)}


def lines_of(source: Source) -> Iterator[str]:
    """An empty line follows each of Word's paragraphs, whose own line breaks stay inside it."""
    if recognises_docx(source.probe):
        for _, text in styled_paragraphs(source.path):
            yield from (text, "")
    elif recognises_rtf(source.probe):
        yield from text_of(source).split("\n")
    elif pdf.recognises(source.probe):
        found = (line for page in pdf.pages(source) for line in page.lines)
        yield from filter(None, map(pdf.without_page_number, found))
    else:
        with open_text(source.path, source.hints.encoding) as file:
            yield from (line.rstrip("\r\n") for line in lines(file))


def paragraphs_of(source: Source, body: Sequence[str]) -> list[str]:
    """Archives set no hyphens of their own, but German papers deliver some with theirs."""
    if not pdf.recognises(source.probe):
        return reflowed(body)
    return reflowed(body, typeset=True, hyphenated=guess_language(" ".join(body)) == "de")


@lru_cache(maxsize=1)
def top_lines(probe: Probe) -> list[str]:
    """The first that aren't empty. A table has none, though its cells may hold an export's."""
    if recognises_docx(probe) or recognises_rtf(probe) or pdf.recognises(probe):
        found = lines_of(Source(probe.path, "", probe.hints))
    elif probe.text.startswith("<") or probe.suffix in (".csv", ".tsv"):
        return []
    else:
        found = iter(probe.text[:100_000].splitlines())
    return list(islice(filter(None, map(str.strip, found)), _TOP_LINES))
