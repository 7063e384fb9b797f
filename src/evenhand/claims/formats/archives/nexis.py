"""Nexis exports: HTML, text, Word and RTF from before Nexis Uni."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from evenhand.claims.formats import markup, pdf
from evenhand.claims.formats.archives.lines import article, lines_of, paragraphs_of, top_lines
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.formats.web import whole_page
from evenhand.claims.formats.wrapping import unwrapped
from evenhand.claims.schema import Record
from evenhand.limits import ARTICLE_LENGTH
from evenhand.tables.dates import leading_date, leading_month

# The labelled fields of Nexis, and the layout that its TXT and HTML exports share.

_KEPT = {
    "author": "byline autor auteur autore",
    "section": "section rubrik ressort rubrique sectie sección sezione",
    "title": "headline überschrift titre kop titular titolo",
    "highlight": "highlight encart",
    "captions": "graphic grafik graphique",
    "correction": "correction korrektur",
}
_KEYS = {label: key for key, labels in _KEPT.items() for label in labels.split()}
_ABOVE = "byline|autor|section|rubrik|ressort|headline|überschrift|highlight|length|länge|dateline"
_ABOVE += "|datumszeile|distribution|series|serie|source|quelle|name|body|text"
_ABOVE += "|auteur|rubrique|longueur|titre|encart|origine-depeche|sectie|lengte|kop|datumregel"
_ABOVE += "|sección|longitud|extensión|titular|autore|sezione|lunghezza|titolo"
_BELOW = "load-date|update|language|sprache|publication-type|publikationstyp|journal[ -]code"
_BELOW += "|zeitungs-code|graphic|grafik|document-type|dokumenttyp|correction(?:-date)?|korrektur"
_BELOW += "|bibliographie|notes|url|subject|type|distribution|pub-subject"
_BELOW += "|person|organi[sz]ation|company|ticker|industry|geographic|country|state|city|region"
_BELOW += "|date-chargement|langue|type-publication|code-revue|graphique|taal|publicatie-type"
_BELOW += "|laaddatum|fecha-carga|idioma|tipo-publicación|data-carico|lingua|tipo-pubblicazione"
_FIELD = re.compile(rf"({_ABOVE}|{_BELOW})\s?:(?:\s+|$)(.*)", re.IGNORECASE | re.DOTALL)
_NEXT_FIELD = re.compile(rf"\n\s*(?=(?:{_ABOVE.title()})\s?:\s)")
_FIELD_ABOVE = re.compile(rf"(?:{_ABOVE.upper()}|Kop)\s?:(?:\s|$)")
_FIELD_BELOW = re.compile(rf"(?:{_BELOW.upper()})\s?:(?:\s|$)")
# These labels end an article even where its text has a paragraph that begins with 'UPDATE:'.
_CLOSING = re.compile(
    r"(LOAD-DATE|UPDATE|DATE-CHARGEMENT|LAADDATUM|FECHA-CARGA|DATA-CARICO)\s?:\s+.{6,25}\d$"
    r"|(LANGUAGE|SPRACHE|LANGUE|TAAL|IDIOMA|LINGUA|PUBLICATION-TYPE|JOURNAL-CODE)\s?: .{,40}$"
)
COPYRIGHT = re.compile(
    r"(Copyright|Copy|©)\W+(\(c\)\s*)?\d{4}|All Rights Reserved|Alle Rechte [Vv]orb"
    r"|Tous droits réservés|Alle rechten voorbehouden"
)
_COUNTER = re.compile(
    r"\s*(?:focus - )?(?:do[ck]umento? )?\d[\d,.]* (?:of|von|van|de|sur|di) (\d[\d,.]*)"
    r"(?: do[ck]ument\w*)?\s*$",
    re.I,
)
_REQUEST = re.compile(r"(?:Download Request|Ausgabeauftrag|Download-Auftrag):[^\d\n]*([\d,\s-]*\d)")
_LINK = re.compile(
    r"((Link (to|zu[mr]?|naar|al?)|Lien vers|Enlace al?) [\w'’ -]{3,30}?\s*?)(\s*\1)*$"
    r"|(PDF-Datei dieses Dokuments|Original Gesamtseiten-PDF|PDF-bestand van dit document"
    r"|Bekijk de oorspronkelijke pagina:.{,60})$"
)


def without_links(paragraphs: Sequence[str]) -> list[str]:
    """The archive's links to pages and pictures each have a line, in a paragraph or alone."""
    kept = ([s for s in text.split("\n") if not _LINK.match(s.strip())] for text in paragraphs)
    return [text for lines in kept if (text := "\n".join(lines).strip("\n"))]


def dated(line: str) -> Record:
    """A monthly's article gets the first day of the month."""
    if day := leading_date(line):
        return {"date": day}
    month = leading_month(line)
    return {"date": month, "date_precision": "month"} if month else {}


def is_counter(line: str) -> bool:
    """'1 of 10 DOCUMENTS' or 'Dokument 1 von 10'"""
    return bool(_COUNTER.match(line)) and "ument" in line.lower()


def declared(cover: str, counter: str) -> int | None:
    """The counter gives all the hits, of which the cover may have asked for only some."""
    if request := _REQUEST.search(cover):
        ranges = re.findall(r"(\d+)(?:\s*-\s*(\d+))?", request[1].partition("\n")[0])
        return sum(int(last or first) - int(first) + 1 for first, last in ranges)
    return int(re.sub(r"\D", "", match[1])) if (match := _COUNTER.match(counter)) else None


def fields(paragraphs: Sequence[str]) -> Record:
    parts = (part for paragraph in paragraphs for part in _NEXT_FIELD.split(paragraph))
    found = (match for part in parts if (match := _FIELD.match(part)))
    about = {_KEYS[m[1].lower()]: unwrapped(m[2]) for m in found if m[1].lower() in _KEYS}
    if "highlight" in about:
        about["highlight"] = re.sub(r";? *https?://\S+$", "", about["highlight"])
    return about


def is_field(paragraph: str) -> bool:
    return bool(_FIELD.match(paragraph))


def has_closing(paragraphs: Sequence[str]) -> bool:
    return any(_CLOSING.match(each) or COPYRIGHT.match(each) for each in paragraphs[2:])


def classic(source: Source, number: int, paragraphs: Sequence[str]) -> Records:
    """Source, date, headline, fields, text, more fields, copyright. Lines are still wrapped."""
    if len(paragraphs) < 2:
        notice = unwrapped("".join(paragraphs))
        source.skipped.append(f"{source.path}, article {number}: it holds only '{notice:.100}'.")
        return
    about, rest = _masthead(paragraphs)
    first = next((at for at, text in enumerate(rest[:4]) if _FIELD_ABOVE.match(text)), None)
    start = first = 1 if first is None else first
    while start < len(rest) and _FIELD_ABOVE.match(rest[start]):
        start += 1
    end = _end_of_text(rest, start)
    about |= {"title": unwrapped("\n".join(rest[:first]))} | fields(
        [*rest[first:start], *rest[end:]]
    )
    body = without_links(rest[start:end])
    is_pdf = pdf.recognises(source.probe)
    yield article(
        source, number, about, paragraphs_of(source, body) if is_pdf else map(unwrapped, body)
    )


def _masthead(paragraphs: Sequence[str]) -> tuple[Record, Sequence[str]]:
    """The date is told by its position too, since a headline may hold one."""
    names: list[str] = []
    for at, paragraph in enumerate(paragraphs[:4]):
        if _FIELD_ABOVE.match(paragraph):
            break
        for line in map(str.strip, paragraph.splitlines()):
            if names and (date := leading_date(line)):
                return {"source": names[0], "date": date}, paragraphs[at + 1 :]
            names += [] if COPYRIGHT.match(line) else [line]
    if month := dated(paragraphs[1].strip()):
        return {"source": names[0] if names else None, **month}, paragraphs[2:]
    is_undated = re.fullmatch(r"(?s)\s*(Correction Appended|\S+,? \d{4})\s*", paragraphs[1])
    return {"source": names[0] if names else None}, paragraphs[2 if is_undated else 1 :]


def _end_of_text(paragraphs: Sequence[str], start: int) -> int:
    below = range(start, len(paragraphs))
    end = next((at for at in below if _CLOSING.match(paragraphs[at])), len(paragraphs))
    while end > start and (
        _FIELD_BELOW.match(last := paragraphs[end - 1]) or COPYRIGHT.match(last)
    ):
        if last.startswith("UPDATE"):
            break
        end -= 1
    return end


# The HTML export of Nexis, from before Nexis Uni.

# The tags stand inside comments, where no HTML parser sees them.
_START = re.compile(r"<DOCFULL>\s*-->", re.IGNORECASE)
_END = re.compile(r"<!--[^<>]*</DOCFULL>", re.IGNORECASE)


def recognises_html(probe: Probe) -> bool:
    return probe.text.startswith("<") and bool(_START.search(probe.text))


def read_html(source: Source) -> Records:
    cover, *documents = _START.split(whole_page(source))
    for number, document in enumerate(documents, 1):
        paragraphs = markup.paragraphs(markup.html_tree(_END.split(document)[0], source.path))
        counter = paragraphs.pop(0) if paragraphs and is_counter(paragraphs[0]) else ""
        if source.declared is None:
            request = markup.paragraphs(markup.html_tree(cover, source.path))
            source.declared = declared("\n".join(request), counter)
        yield from classic(source, number, paragraphs)


# The text, Word and RTF exports of Nexis, from before Nexis Uni.

_LABEL = re.compile(r"[A-ZÄÖÜÓ-]{4,}\s?: ")
_WORDS = re.compile(r": \d[\d.,]* (words|Wörter|mots|woorden|palabras|parole)$")


def recognises_text(probe: Probe) -> bool:
    """Any report may say 'Document 1 of 3', so one of Nexis's own lines must be there too."""
    top = top_lines(probe)
    own = (COPYRIGHT.match(line) or _is_label(line) or "DOCUMENTS" in line for line in top)
    if any(map(is_counter, top)):
        return any(own)
    # A single article has no counter.
    is_measured = any(_is_label(line) and _WORDS.search(line) for line in top[:20])
    return is_measured and any(map(dated, top[1:8]))


def _is_label(line: str) -> bool:
    return bool(_LABEL.match(line)) and is_field(line)


def read_text(source: Source) -> Records:
    documents = _documents(source)
    _, cover = next(documents)
    if first := next(documents, None):
        documents = chain([first], documents)
    else:
        documents, cover = (("", each) for each in _uncounted(cover)), []
    for number, (counter, paragraphs) in enumerate(documents, 1):
        if number == 1:
            source.declared = declared("\n".join(cover), counter)
            is_closed = has_closing(paragraphs)
        yield from classic(source, number, paragraphs)
    if is_closed and not has_closing(paragraphs):
        source.doubts.append(f"{source.path} is cut off in article {number}. Download it again.")


def _uncounted(paragraphs: list[str]) -> Iterator[list[str]]:
    """Single articles that were joined: after one's closing fields come a source and a date."""
    start, is_closed = 0, False
    for at, text in enumerate(paragraphs):
        is_text = not (is_field(text) or COPYRIGHT.match(text))
        if is_closed and is_text and "date" in _masthead([*paragraphs[at : at + 4], ""])[0]:
            yield paragraphs[start:at]
            start, is_closed = at, False
        is_closed |= bool(_CLOSING.match(text))
    yield paragraphs[start:]


def _documents(source: Source) -> Iterator[tuple[str, list[str]]]:
    """The cover, then each counter with the paragraphs below it."""
    counter, length, longest = "", 0, ARTICLE_LENGTH.value
    blocks: list[list[str]] = [[]]
    is_pdf = pdf.recognises(source.probe)  # which has no empty lines
    for line in (each.strip().removeprefix("\ufeff") for each in lines_of(source)):
        if is_counter(line):
            yield counter, ["\n".join(block) for block in blocks if block]
            counter, length, blocks = line, 0, [[]]
            continue
        if blocks[-1] and (not line or is_pdf or _is_label(line)):
            blocks.append([])
        blocks[-1] += [line] if line else []
        if (length := length + len(line)) > longest:
            raise ARTICLE_LENGTH.refusal(f"{source.path}, '{counter}'")
    yield counter, ["\n".join(block) for block in blocks if block]
