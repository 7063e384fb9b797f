"""Europresse's HTML export, which its classic interface saves."""

import re

from evenhand.claims.formats import markup, web
from evenhand.claims.formats.archives.lines import article
from evenhand.claims.formats.markup import Element, one_line
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record
from evenhand.tables.dates import date_within, leading_date

_OWN = re.compile(
    r"""class=["'][^"'<>]*\b(docOcurrContainer|DocPublicationName|titreArticleVisu)"""
)
_NUMBER = re.compile(r"[a-z]+·(\d{4})(\d\d)(\d\d)·\S+")  # "news·20210308·LM·123"
_NOTICE = re.compile(r"(Cet article est paru dans|This article appeared in|Aussi paru dans) ")


def recognises(probe: Probe) -> bool:
    return probe.text.startswith("<") and bool(_OWN.search(probe.text))


def read(source: Source) -> Records:
    page = markup.html_tree(web.whole_page(source), source.path)
    for number, element in enumerate(page.xpath("//article[not(ancestor::article)]") or [page], 1):
        parts = _parts(element)
        text = next(filter(None, map(parts.get, ("docOcurrContainer", "DocText"))), [])
        body = [each for part in text for each in markup.paragraphs(part)]
        yield article(source, number, _about(parts), (t for t in body if not _NOTICE.match(t)))


def _parts(element: Element) -> dict[str, list[Element]]:
    """The elements of each class, and the header."""
    parts: dict[str, list[Element]] = {"header": element.findall("header")}
    for each in element.iterfind(".//*[@class]"):
        for name in each.get("class").split():
            parts.setdefault(name, []).append(each)
    return parts


def _about(parts: dict[str, list[Element]]) -> Record:
    def first(*names: str) -> str:
        found = (one_line(each) for name in names for each in parts.get(name, []))
        return next(filter(None, found), "")

    # Printed papers have a line "Politique, lundi 8 mars 2021 120 mots, p. 4"; others vary.
    header, title = first("DocHeader"), first("titreArticleVisu", "titreArticle", "grandTitre")
    dated = date_within(header)
    number = _NUMBER.search(first("publiC-lblNodoc"))
    lines = [t for each in parts["header"] for t in markup.paragraphs(each) if t != title]
    elsewhere = next((found[0] for found in map(date_within, lines) if found), None)
    named = [markup.paragraphs(each) for each in parts.get("DocPublicationName", [])]
    name = next((texts[0] for texts in [*named, lines] if texts), "")
    return {
        **({"id": number[0]} if number else {}),
        "date": dated[0]
        if dated
        else (number and leading_date("-".join(number.groups()))) or elsewhere,
        "source": re.split(r"\n|,? (?:no\.?|n°|[Vv]ol\.) ?\d", name)[0],
        "title": title,
        "section": dated and header[: dated[1]].strip(" ,"),
        "author": first("docAuthors", "sm-margin-bottomNews"),
        "highlight": first("rdp__subtitle"),
    }
