"""The PDFs of publishers' own archives, in which each page names its paper, its day and its rights.

An article begins on a new page. Pages belong together by the archive's number for the article,
or else by their source line.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from evenhand.claims.formats import pdf
from evenhand.claims.formats.archives.lines import article, top_lines
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.formats.wrapping import reflowed
from evenhand.claims.schema import Record
from evenhand.limits import ARTICLE_LENGTH
from evenhand.tables.dates import date_within

_RIGHTS = re.compile(
    r"(?i:alle rechte vorbehalten|all rights reserved|tous droits réservés)"
    r"|^(©|Copyright )|^Jegliche Veröffentlichung"
)
_NUMBER = re.compile(r"(?:^|\s)(?!DE|ATU|CHE|GB|FR)([A-Z]{1,4}\d{7,})(?:\s|$)")  # no VAT number
_PAGE = re.compile(
    r"([\w /-]{0,30}\b(Seite|Page|S\.) [A-Z]{0,3}\d+[,;]? ?)+$|https?://\S+$|libnet\w*$"
)
_AFTER_DATE = re.compile(r"\W*((Nr\.|S\.|Seite|Page|p\.|Ausgabe)\s.*|\d{1,3})?$")
_BYLINE = re.compile(r"(?:[Vv]on|VON|By|Par) ((?:[\w.'-]+,? ){1,6}[\w'-]+)$")


@dataclass
class _Clipping:
    """One page, or all of an article."""

    lines: list[str] = field(default_factory=list)
    about: Record = field(default_factory=dict)
    cited: str = ""  # the source line
    number: str = ""


def recognises(probe: Probe) -> bool:
    """A newsletter too has its name, day and rights on each page, but always the same."""
    if not pdf.recognises(probe):
        return False
    top = top_lines(probe)
    cited = {line for line in top if _cited(line).get("source")}
    is_numbered = any(_NUMBER.search(line) for line in top if len(line) < 15 or _is_notice(line))
    is_dated = any(map(_cited, top))
    has_pages = sum(bool(re.search(r"\b(S\.|Seite) \w?\d", line)) for line in cited) > 1
    return any(map(_is_notice, top)) and ((is_numbered and is_dated) or has_pages)


def read(source: Source) -> Records:
    is_numbered = True
    for number, found in enumerate(_articles(source), 1):
        lines, about = found.lines, found.about
        title = about.get("title") or next(filter(None, lines), "")
        if title in lines:
            lines.remove(title)
        if byline := next(filter(None, map(_byline, lines)), None):
            lines.remove(byline[0])
        about |= {"title": title, "author": byline and byline[1]}
        about |= {"id": found.number} if found.number else {}
        is_numbered &= bool(found.number)
        yield article(source, number, about, reflowed(lines, typeset=True, hyphenated=True))
    if not is_numbered:
        source.doubts.append(
            f"{source.path}: its articles are told apart by their source lines, so two from one "
            "page of the paper may be read as one. Check their number."
        )


def _articles(source: Source) -> Iterator[_Clipping]:
    held, length = None, 0
    for page in map(_clipping, pdf.pages(source)):
        if held and not _is_new(page, held):
            held.lines += page.lines
            held.about, held.number = page.about | held.about, held.number or page.number
        else:
            yield from [held] if held else []
            held, length = page, 0
        ARTICLE_LENGTH.check(length := length + sum(map(len, page.lines)), source.path)
    yield from [held] if held else []


def _is_new(page: _Clipping, held: _Clipping) -> bool:
    if page.number and held.number:
        return page.number != held.number
    return bool(page.cited) and (page.cited != held.cited or bool(held.number))


def _clipping(page: pdf.Page) -> _Clipping:
    found = _Clipping(about={"title": page.headline} if page.headline else {})
    # A line of the text may end in a date too, but hardly in one with its weekday or page.
    lines: Sequence[str] = [line for line in page.lines if _cited(line)]
    if lines:
        found.cited = max(
            lines, key=lambda line: len(re.findall(r"tag,|woch,|day,|Nr\.|S\.", line))
        )
        found.about |= _cited(found.cited)
    for line in page.lines:
        if (len(line) < 15 or _is_notice(line)) and (number := _NUMBER.search(line)):
            found.number = number[1]
        elif not (line == found.cited or _is_notice(line) or _is_page(line)):
            found.lines.append(line)
    return found


def _is_notice(line: str) -> bool:
    return bool(_RIGHTS.search(line))


def _is_page(line: str) -> bool:
    return len(line) < 100 and bool(
        _PAGE.match(line) or (line and not pdf.without_page_number(line))
    )


def _cited(line: str) -> Record:
    """'Tagblatt  REGION  Montag, 8. März 2021' or 'Tagblatt, 08.03.2021, Nr. 56, S. 4'"""
    dated = date_within(line) if len(line) < 130 and not line.endswith(".") else None
    if not dated or not _AFTER_DATE.match(line[dated[2] :]):
        return {}
    words = line[: dated[1]].strip(" ,|-–").removesuffix(" vom").split()
    if words and (words[-1].islower() and "." not in words[-1]):
        return {}
    last = max((at for at, word in enumerate(words) if not word.isupper()), default=0)
    about = {"source": " ".join(words[: last + 1]), "section": " ".join(words[last + 1 :])}
    return {"date": dated[0], **{key: value for key, value in about.items() if value}}


def _byline(line: str) -> tuple[str, str] | None:
    match = _BYLINE.match(line)
    is_name = match and all(w[0].isupper() or w in ("und", "and") for w in match[1].split())
    return (line, match[1]) if match and is_name and len(match[1].split()) in (2, 5) else None
