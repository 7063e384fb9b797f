"""Factiva exports: saved pages, and RTF, Word, PDF or text, with field codes or without."""

import re
from collections.abc import Iterator, Sequence

from evenhand.claims.formats.archives.lines import article, lines_of, paragraphs_of, top_lines
from evenhand.claims.formats.markup import Element, html_tree, one_line, paragraphs
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.formats.web import whole_page
from evenhand.claims.formats.wrapping import unwrapped
from evenhand.claims.schema import Record
from evenhand.limits import ARTICLE_LENGTH
from evenhand.tables.dates import leading_date

# Factiva's saved pages, with field codes in a table or in the layout for reading.

_ARTICLE = re.compile(r"""class=["']?article ([a-z]{2}|zh\w\w)Article""")
_OWN = re.compile(r"""id=["']?hd["'\s>]|<b>(HD|AN)</b>|Do[ck]ument \w{25}\b""")
_INNERMOST = """//div[contains(concat(' ', @class, ' '), ' article ')]
    [not(.//div[contains(concat(' ', @class, ' '), ' article ')])]"""
_PARAGRAPH = "*[contains(@class, 'articleParagraph')]"
_ACCESSION = re.compile(r"\S+ (\w{15,})$")  # "Document TAGON00020170401ed4100001"
_TIME = re.compile(r"\d\d?:\d\d")


def recognises_html(probe: Probe) -> bool:
    """Newspapers' own pages have a class 'articleParagraph' too."""
    if not probe.text.startswith("<"):
        return False
    return bool(
        _ARTICLE.search(probe.text)
        or ("articleParagraph" in probe.text and _OWN.search(probe.text))
    )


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

_ACCESSION_LINE = re.compile(r"Do[ck]umento? (\w{25})$")
_WORD_COUNT = re.compile(r"\d[\d.,'’ ]* (words|Wörter|mots|palabras|parole|woorden)$")
_LANGUAGE = re.compile(
    "(English|Englisch|Anglais|German|Deutsch|Allemand|French|Französisch|Français|Spanish|Spanisch"
    "|Español|Italian|Italienisch|Italiano|Dutch|Niederländisch|Nederlands)$"
)
_COPYRIGHT = re.compile(r"copyright|©|\(c\)|rights reserved|rechte vorbehalten", re.IGNORECASE)
_BYLINE = re.compile(r"(By|Von) [A-ZÄÖÜ][\w.-]* [A-ZÄÖÜ]")
_PUBLISHER = re.compile(r".{,80}([\w)]|\b(Inc|Ltd|Co|Corp|KG|[A-Z])\.)")  # unlike a sentence
_MOST_FIELDS = 10  # between the word count and the text


def recognises_text(probe: Probe) -> bool:
    top = top_lines(probe)
    return _word_count_at(top) is not None and any(map(_ACCESSION_LINE.match, top))


def read_text(source: Source) -> Records:
    lines: list[str] = []
    wrapped: list[str] = []  # the same, with the space that begins a wrapped line
    number = length = 0
    for raw in filter(str.strip, lines_of(source)):
        if not (accession := _ACCESSION_LINE.match(line := unwrapped(raw))):
            lines.append(line)
            wrapped.append(raw)
            ARTICLE_LENGTH.check(length := length + len(line), source.path)
            continue
        number += 1
        if (count := _word_count_at(lines)) is None:
            source.skipped.append(f"{source.path}, article {number}: it has no length and date.")
        else:
            about, body = _below_count(lines[count + 1 :])
            about |= _above_count(lines[:count], number) | {"id": accession[1]}
            text = wrapped[len(lines) - len(body) :]
            if body[1:] and _PUBLISHER.fullmatch(body[-1]):
                about["publisher"], text = body[-1], text[:-1]
            yield article(source, number, about, paragraphs_of(source, text))
        lines, wrapped, length = [], [], 0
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


# The same with a code before each field. A tab, a cell's end or spaces follow it, or a line break.

_CODES = "SE|CLM|HD|BY|CR|WC|PD|ET|SN|SC|NGC|GC|ED|PG|VOL|LA|CY|LP|TD|ART|CT|RF|CO|IN|NS|RE|IPC|IPD"
_CODED = re.compile(rf"\s{{,8}}({_CODES}|PUB|AN)(?:(\s*[\t|]\s*|\s{{2,}}|\s*$)| )(.*)", re.DOTALL)
_INDEXED = re.compile(r"\w+ ?: |Do[ck]umento? \w{25}")  # "gpol : Domestic Politics"
_KEYS = {"source": "SN", "title": "HD", "section": "SE", "author": "BY", "captions": "ART"}


def recognises_codes(probe: Probe) -> bool:
    codes = {match[1] for match in map(_CODED.match, top_lines(probe)[:60]) if match}
    return "PD" in codes and len(codes & {"HD", "WC", "SN", "SC", "LP", "TD"}) > 2


def read_codes(source: Source) -> Records:
    is_closed = False
    for number, fields in enumerate(_coded_articles(source), 1):
        values = {code: unwrapped("\n".join(lines)) for code, lines in fields.items()}
        about: Record = {key: values.get(code) for key, code in _KEYS.items()}
        about["date"] = leading_date(values.get("PD", ""))
        if accession := _ACCESSION_LINE.match(values.get("AN", "")):
            about["id"] = accession[1]
        elif is_closed:
            source.doubts.append(f"{source.path} is cut off in article {number}. Export it again.")
        is_closed = bool(accession)
        body = [*fields.get("LP", []), *fields.get("TD", [])]
        yield article(source, number, about, paragraphs_of(source, [t for t in body if t.strip()]))


def _coded_articles(source: Source) -> Iterator[dict[str, list[str]]]:
    fields: dict[str, list[str]] = {}
    code, length = "", 0
    for line in (each.removeprefix("\ufeff").rstrip("| ") for each in lines_of(source)):
        coded = _CODED.match(line)
        # In the text, a paragraph may begin "IN THE beginning" or "BY ALL accounts".
        if coded and code in ("LP", "TD") and coded[2] is None:
            is_field = coded[1] in ("TD", "ART", "RF", "IPD", "PUB") or _INDEXED.match(coded[3])
            coded = coded if is_field else None
        if coded:
            is_above = coded[1] in ("SE", "CLM", "HD", "WC", "PD")
            if "AN" in fields or (is_above and fields.keys() & {coded[1], "LP", "TD"}):
                yield fields
                fields, length = {}, 0
            code, line = coded[1], coded[3]
        if code and not (code == "AN" and any(fields.get(code, []))):
            fields.setdefault(code, []).append(line)
            ARTICLE_LENGTH.check(length := length + len(line), source.path)
    if fields:
        yield fields
