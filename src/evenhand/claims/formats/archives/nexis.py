"""Nexis exports: HTML, text, Word and RTF from before Nexis Uni, and those of Nexis Uni."""

import re
from collections.abc import Iterator, Sequence

from evenhand.claims.formats import markup
from evenhand.claims.formats.archives.lines import article, lines_of, top_lines, unwrapped
from evenhand.claims.formats.documents import whole_page
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record
from evenhand.limits import ARTICLE_LENGTH
from evenhand.tables.dates import leading_date

# The labelled fields of Nexis, and the layout that its TXT and HTML exports share.

_KEPT = {
    "author": "byline autor",
    "section": "section rubrik ressort",
    "title": "headline überschrift",
    "highlight": "highlight",
    "captions": "graphic grafik",
    "correction": "correction korrektur",
}
_KEYS = {label: key for key, labels in _KEPT.items() for label in labels.split()}
_ABOVE = "byline|autor|section|rubrik|ressort|headline|überschrift|highlight|length|länge|dateline"
_ABOVE += "|datumszeile|distribution|series|serie|source|quelle|name|body|text"
_BELOW = "load-date|update|language|sprache|publication-type|publikationstyp|journal[ -]code"
_BELOW += "|zeitungs-code|graphic|grafik|document-type|dokumenttyp|correction(?:-date)?|korrektur"
_BELOW += "|bibliographie|notes|url|subject|type|distribution|pub-subject"
_BELOW += "|person|organi[sz]ation|company|ticker|industry|geographic|country|state|city|region"
_FIELD = re.compile(rf"({_ABOVE}|{_BELOW}):(?:\s+|$)(.*)", re.IGNORECASE | re.DOTALL)
_FIELD_ABOVE = re.compile(rf"(?:{_ABOVE.upper()}):(?:\s|$)")
_FIELD_BELOW = re.compile(rf"(?:{_BELOW.upper()}):(?:\s|$)")
# These labels end an article even where its text has a paragraph that begins with 'UPDATE:'.
_CLOSING = re.compile(
    r"(LOAD-DATE|UPDATE):\s+.{6,25}\d$|(LANGUAGE|SPRACHE|PUBLICATION-TYPE|JOURNAL-CODE): .{,40}$"
)
COPYRIGHT = re.compile(
    r"(Copyright|Copy|©)\W+(\(c\)\s*)?\d{4}|All Rights Reserved|Alle Rechte vorb"
)
_COUNTER = re.compile(
    r"\s*(?:focus - )?(?:do[ck]ument )?\d[\d,.]* (?:of|von) (\d[\d,.]*)(?: do[ck]ument\w*)?\s*$",
    re.I,
)
_REQUEST = re.compile(r"(?:Download Request|Ausgabeauftrag|Download-Auftrag):[^\d\n]*([\d,\s-]*\d)")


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
    found = (match for paragraph in paragraphs if (match := _FIELD.match(paragraph)))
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
    yield article(source, number, about, map(unwrapped, rest[start:end]))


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

_LABEL = re.compile(r"[A-ZÄÖÜ-]{4,}: ")


def recognises_text(probe: Probe) -> bool:
    """Any report may say 'Document 1 of 3', so one of Nexis's own lines must be there too."""
    top = top_lines(probe)
    own = (COPYRIGHT.match(line) or _is_label(line) or "DOCUMENTS" in line for line in top)
    return any(map(is_counter, top)) and any(own)


def _is_label(line: str) -> bool:
    return bool(_LABEL.match(line)) and is_field(line)


def read_text(source: Source) -> Records:
    documents = _documents(source)
    _, cover = next(documents)
    for number, (counter, paragraphs) in enumerate(documents, 1):
        if number == 1:
            source.declared = declared("\n".join(cover), counter)
            is_closed = has_closing(paragraphs)
        yield from classic(source, number, paragraphs)
    if is_closed and not has_closing(paragraphs):
        source.doubts.append(f"{source.path} is cut off in article {number}. Download it again.")


def _documents(source: Source) -> Iterator[tuple[str, list[str]]]:
    """The cover, then each counter with the paragraphs below it."""
    counter, length, longest = "", 0, ARTICLE_LENGTH.value
    blocks: list[list[str]] = [[]]
    for line in (each.strip().removeprefix("\ufeff") for each in lines_of(source.path)):
        if is_counter(line):
            yield counter, ["\n".join(block) for block in blocks if block]
            counter, length, blocks = line, 0, [[]]
            continue
        if blocks[-1] and (not line or _is_label(line)):
            blocks.append([])
        blocks[-1] += [line] if line else []
        if (length := length + len(line)) > longest:
            raise ARTICLE_LENGTH.refusal(f"{source.path}, '{counter}'")
    yield counter, ["\n".join(block) for block in blocks if block]


# What Nexis Uni exports: a cover list, then articles that close with 'End of Document'.

_UNI_END = ("End of Document", "Ende des Dokuments", "Dokumentende")
_BODY = ("Body", "Textkörper", "Text")
_COUNT = re.compile(r"(?:Do[ck]ument[se]?|Results|Ergebnisse) \((\d+)\)$")
_JOB = re.compile(r"(Job Number|Auftragsnummer):")
_LENGTH = re.compile(r"(Length|Länge):\s")
_BELOW_TEXT = re.compile(
    r"(Classification|Klassifizierung|Graphic|Grafik|Correction|Notes)$|(Load-Date|Ladedatum):\s"
)
_NOT_TEXT = re.compile(
    r"(ABSTRACT|FULL TEXT|https?://\S+|Link to Image|Link zum PDF-Dokument"
    r"|PDF-Datei dieses Dokuments|Original Gesamtseiten-PDF)$"
)
_KEPT_BELOW = {"Graphic": "captions", "Grafik": "captions", "Correction": "correction"}
_KEPT_BELOW |= {"Notes": "notes"}


def recognises_uni(probe: Probe) -> bool:
    top = top_lines(probe)[:30]
    has_cover = any(map(_JOB.match, top)) and any(map(_COUNT.match, top))
    has_body = any(text in _BODY for text in top)
    return has_cover or (has_body and any(_LENGTH.match(text) or text in _UNI_END for text in top))


def read_uni(source: Source) -> Records:
    for number, (paragraphs, is_closed) in enumerate(_uni_documents(source), 1):
        body = _start_of_text(paragraphs)
        counts = [m for text in paragraphs[:10] if number == 1 and (m := _COUNT.match(text))]
        if counts and not is_closed and body == len(paragraphs):
            source.skipped.append(f"{source.path}: it is only the list of results.")
            return
        source.declared = int(counts[0][1]) if counts else source.declared
        if not is_closed:
            source.doubts.append(f"{source.path} is cut off in article {number}. Export it again.")
        text = [each for each in paragraphs[body:] if not _NOT_TEXT.match(each)]
        end = next((at for at, each in enumerate(text) if _BELOW_TEXT.match(each)), len(text))
        about = _head(paragraphs[:body], has_cover=bool(counts)) | _below(text[end:])
        yield article(source, number, about, text[:end])


def _uni_documents(source: Source) -> Iterator[tuple[list[str], bool]]:
    paragraphs: list[str] = []
    length = 0
    for text in filter(None, map(str.strip, lines_of(source.path))):
        if text in _UNI_END:
            yield paragraphs, True
            paragraphs, length = [], 0
        else:
            paragraphs.append(text)
            ARTICLE_LENGTH.check(length := length + len(text), source.path)
    if paragraphs:
        yield paragraphs, False


def _start_of_text(paragraphs: Sequence[str]) -> int:
    marked = (at + 1 for at, text in enumerate(paragraphs) if text in _BODY and at > 1)
    start = next(marked, None)
    if start is None:
        start = next(
            (at for at, text in enumerate(paragraphs) if _LENGTH.match(text)), len(paragraphs)
        )
        while start < len(paragraphs) and is_field(paragraphs[start]):
            start += 1
    return start


def _head(paragraphs: Sequence[str], has_cover: bool) -> Record:
    """Headline, source and date stand just above the copyright or the first field."""
    is_below = (
        text in _BODY
        or COPYRIGHT.match(text)
        or (":\xa0" in text[:15] and is_field(text))
        or re.match(r"(Section|Length|Byline|Rubrik|Länge):\s", text)
        for text in paragraphs
    )
    end = next((at for at, found in enumerate(is_below) if found and at > 1), len(paragraphs))
    lines = [unwrapped(text) for text in paragraphs[:end] if text != "Correction Appended"]
    last_lines = range(len(lines) - 1, max(len(lines) - 4, 0), -1)
    dated = next((at for at in last_lines if leading_date(lines[at])), None)
    if dated is None and re.fullmatch(r"\S+,? \d{4}.*", lines[-1] if lines[2:] else ""):
        dated = len(lines) - 1  # a month or a season
    names = lines[:dated][-2:] if has_cover else lines[:dated]
    return {
        "date": None if dated is None else leading_date(lines[dated]),
        "source": names[1] if names[1:] else None,
        "title": names[0] if names else None,
    } | fields(paragraphs[end:])


def _below(paragraphs: Sequence[str]) -> Record:
    kept: Record = {}
    key = None
    for text in paragraphs:
        if _BELOW_TEXT.match(text) or text.startswith("Correction-Date:"):
            key = _KEPT_BELOW.get(text)
        elif key:
            kept[key] = f"{kept.get(key, '')}\n{text}".lstrip()
    return kept
