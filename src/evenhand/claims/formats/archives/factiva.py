"""Factiva exports: saved pages, and the layout for reading as RTF, Word or text."""

import re
from collections.abc import Sequence

from evenhand.claims.formats.archives.lines import article, lines_of, top_lines, unwrapped
from evenhand.claims.formats.documents import whole_page
from evenhand.claims.formats.markup import Element, html_tree, one_line, paragraphs
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record
from evenhand.limits import ARTICLE_LENGTH
from evenhand.tables.dates import leading_date

# Factiva's saved pages, with field codes in a table or in the layout for reading.

_ARTICLE = re.compile(r"""class=["']?article \w+Article|class=["']?articleParagraph""")
_INNERMOST = """//div[contains(concat(' ', @class, ' '), ' article ')]
    [not(.//div[contains(concat(' ', @class, ' '), ' article ')])]"""
_PARAGRAPH = "*[contains(@class, 'articleParagraph')]"
_ACCESSION = re.compile(r"\S+ (\w{15,})$")  # "Document TAGON00020170401ed4100001"
_TIME = re.compile(r"\d\d?:\d\d")


def recognises_html(probe: Probe) -> bool:
    return probe.text.startswith("<") and bool(_ARTICLE.search(probe.text))


def read_html(source: Source) -> Records:
    page = html_tree(whole_page(source), source.path)
    for number, element in enumerate(page.xpath(_INNERMOST), 1):
        about, body = _by_codes(element) or _by_position(element)
        accession = _ACCESSION.match(about.pop("accession"))
        about |= {"id": accession[1]} if accession else {}
        if element.xpath(".//*[contains(@class, 'counted')]"):
            about["title"] = re.sub(r"^\d+\) ", "", about["title"])
        yield article(source, number, about, body)


def _by_codes(element: Element) -> tuple[Record, list[str]] | None:
    rows = (row.findall("td") for row in element.xpath("./table/tr | ./table/tbody/tr"))
    cells = {one_line(row[0]): row[1] for row in rows if len(row) == 2}
    if not cells.keys() & {"HD", "PD", "AN"}:
        return None
    codes = {"source": "SN", "title": "HD", "section": "SE", "author": "BY", "accession": "AN"}
    about = {key: one_line(cells[code]) if code in cells else "" for key, code in codes.items()}
    date = leading_date(one_line(cells["PD"])) if "PD" in cells else None
    body = [text for code in ("LP", "TD") if code in cells for text in paragraphs(cells[code])]
    return {"date": date, **about}, body


def _by_position(element: Element) -> tuple[Record, list[str]]:
    """Section, headline, author, word count, date, time and source each have a div, if known."""
    text = element.xpath(f".//{_PARAGRAPH}[not(ancestor::{_PARAGRAPH})]")
    head = element.findall("div")
    lines = [one_line(div) for div in head]
    is_headline = "self::*[@id='hd'] | .//*[contains(@class, 'Headline')]"
    headline = next((at for at, div in enumerate(head) if div.xpath(is_headline)), -1)
    dated = next((at for at in range(headline + 1, len(head)) if leading_date(lines[at])), None)
    below_date = [] if dated is None else [s for s in lines[dated + 1 :] if not _TIME.match(s)]
    about = {
        "date": None if dated is None else leading_date(lines[dated]),
        "source": below_date[0] if below_date else None,
        "title": lines[headline] if headline >= 0 else "",
        "section": lines[0] if headline > 0 else None,
        "author": next(map(one_line, element.xpath("./div[@class='author']")), None),
        "accession": "".join(paragraphs(element)[-1:]),
    }
    return about, [paragraph for each in text for paragraph in paragraphs(each)]


# Factiva's layout for reading, as RTF, Word or text. An accession number closes each article.

_ACCESSION_LINE = re.compile(r"Do[ck]ument (\w{25})$")
_WORD_COUNT = re.compile(r"\d[\d.,'’ ]* (words|Wörter|mots)$")
_LANGUAGE = re.compile("(English|Englisch|German|Deutsch|French|Französisch|Français)$")
_COPYRIGHT = re.compile(r"copyright|©|\(c\)|rights reserved|rechte vorbehalten", re.IGNORECASE)
_BYLINE = re.compile(r"(By|Von) [A-ZÄÖÜ][\w.-]* [A-ZÄÖÜ]")
_PUBLISHER = re.compile(r".{,80}([\w)]|\b(Inc|Ltd|Co|Corp|KG|[A-Z])\.)")  # unlike a sentence
_MOST_FIELDS = 10  # between the word count and the text


def recognises_text(probe: Probe) -> bool:
    top = top_lines(probe)
    return _word_count_at(top) is not None and any(map(_ACCESSION_LINE.match, top))


def read_text(source: Source) -> Records:
    lines: list[str] = []
    number = length = 0
    for line in filter(None, map(unwrapped, lines_of(source.path))):
        if not (accession := _ACCESSION_LINE.match(line)):
            lines.append(line)
            ARTICLE_LENGTH.check(length := length + len(line), source.path)
            continue
        number += 1
        if (count := _word_count_at(lines)) is None:
            source.skipped.append(f"{source.path}, article {number}: it has no length and date.")
        else:
            about, body = _below_count(lines[count + 1 :])
            about |= _above_count(lines[:count], number) | {"id": accession[1]}
            if body[1:] and _PUBLISHER.fullmatch(body[-1]):
                about["publisher"], body = body[-1], body[:-1]
            yield article(source, number, about, body)
        lines, length = [], 0
    if _word_count_at(lines) is not None:
        source.skipped.append(f"{source.path}, article {number + 1} is cut off. Export it again.")


def _word_count_at(lines: Sequence[str]) -> int | None:
    counts = (at for at, line in enumerate(lines[:-1]) if _WORD_COUNT.match(line))
    return next((at for at in counts if leading_date(lines[at + 1])), None)


def _above_count(lines: Sequence[str], number: int) -> Record:
    """Section, headline and author, of which only the headline, mostly the longest, is sure."""
    lines = lines[-4:]
    if not lines:
        return {}
    signed = [at for at, line in enumerate(lines[1:]) if _BYLINE.match(line)]
    longest = max(range(len(lines)), key=lambda at: len(lines[at]))
    at = signed[-1] if signed else 1 if len(lines) == 3 else longest
    return {
        "title": lines[at].removeprefix(f"{number}) "),
        "section": lines[at - 1] if at else None,
        "author": lines[at + 1] if lines[at + 1 :] else None,
    }


def _below_count(lines: Sequence[str]) -> tuple[Record, Sequence[str]]:
    """Date, time, source, its code, edition, page, language and copyright; then the text."""
    fields = list(enumerate(lines[:_MOST_FIELDS]))
    named = next((at for at, line in fields[1:] if not _TIME.match(line)), 0)
    last = next((at for at, line in fields if _LANGUAGE.match(line)), None)
    if last is None:
        last = next((at for at, line in fields if _COPYRIGHT.search(line)), named)
    elif lines[last + 1 :] and _COPYRIGHT.search(lines[last + 1]):
        last += 1
    about = {"date": leading_date(lines[0]), "source": lines[named] if named else None}
    return about, lines[last + 1 :]
