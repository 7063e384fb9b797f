"""What Nexis Uni exports: a cover list, then articles that close with 'End of Document'."""

import re
from collections.abc import Iterator, Sequence

from evenhand.claims.formats import pdf
from evenhand.claims.formats.archives.lines import article, lines_of, paragraphs_of, top_lines
from evenhand.claims.formats.archives.nexis import COPYRIGHT, dated, fields, is_field, without_links
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.formats.wrapping import unwrapped
from evenhand.claims.schema import Record
from evenhand.limits import ARTICLE_LENGTH
from evenhand.tables.headers import plain

_END = re.compile(
    r"(End of Document|Ende des Dokuments|Dokumentende|Fin du document|Einde van (het )?document"
    r"|Fin del documento|Fine del documento)$",
    re.IGNORECASE,
)
_BODY = frozenset("Body Textkörper Text Corps Texte Tekst Hoofdtekst Cuerpo Corpo Testo".split())
_COUNT = re.compile(r"(?:Do[ck]ument(?:s|e|en|os|i)?|R[eé]sult\w+|Ergebnisse) \((\d+)\)$")
_JOB = re.compile(r"(Job Number|Auftragsnummer|Numéro de (job|tâche)|(Taak|Opdracht)nummer) ?:")
_LENGTH = re.compile(r"(Length|Länge|Longueur|Lengte|Longitud|Extensión|Lunghezza)\s?:\s")
_FIRST_FIELD = re.compile(r"(Section|Byline|Rubrik|Rubrique|Sectie)\s?:\s")
_BELOW_TEXT = re.compile(
    r"(Classification|Klassifizierung|Classificatie|Clasificación|Classificazione|Graphic|Grafik"
    r"|Graphique|Correction|Notes)$"
    r"|(Load-Date|Ladedatum|Date de chargement|Laaddatum|Fecha de carga|Data di caricamento)\s?:\s"
)
_NOT_TEXT = re.compile(r"(ABSTRACT|FULL TEXT|https?://\S+|\|? ?About LexisNexis \|.*)$")
_KEPT_BELOW = dict.fromkeys(("Graphic", "Grafik", "Graphique"), "captions")
_KEPT_BELOW |= {"Correction": "correction", "Notes": "notes"}


def recognises(probe: Probe) -> bool:
    top = top_lines(probe)[:30]
    has_cover = any(map(_JOB.match, top)) and any(map(_COUNT.match, top))
    has_body = any(text in _BODY for text in top)
    return has_cover or (has_body and any(_LENGTH.match(t) or _END.match(t) for t in top))


def read(source: Source) -> Records:
    is_pdf = pdf.recognises(source.probe)
    for number, (paragraphs, is_closed) in enumerate(_documents(source), 1):
        body = _start_of_text(paragraphs)
        counts = [m for text in paragraphs[:10] if (m := _COUNT.match(text))]
        if not is_closed and body == len(paragraphs) and (counts or (number > 1 and is_pdf)):
            source.skipped += [f"{source.path}: it is only the list of results."] if counts else []
            return
        if counts:  # several exports may have been joined
            source.declared = (source.declared or 0) + int(counts[0][1])
        if not is_closed:
            source.doubts.append(f"{source.path} is cut off in article {number}. Export it again.")
        about = _head(paragraphs[:body], bool(counts), is_pdf)
        text = [each for each in without_links(paragraphs[body:]) if not _NOT_TEXT.match(each)]
        if is_pdf:
            text = [each for each in text if not _is_running_head(each, about["title"] or "")]
        end = next((at for at, each in enumerate(text) if _BELOW_TEXT.match(each)), len(text))
        found = paragraphs_of(source, text[:end]) if is_pdf else text[:end]
        yield article(source, number, about | _below(text[end:]), found)


def _documents(source: Source) -> Iterator[tuple[list[str], bool]]:
    paragraphs: list[str] = []
    length = 0
    for text in filter(None, map(str.strip, lines_of(source))):
        if _END.match(text):
            yield paragraphs, True
            paragraphs, length = [], 0
        else:
            paragraphs.append(text)
            ARTICLE_LENGTH.check(length := length + len(text), source.path)
    if paragraphs:
        yield paragraphs, False


def _is_running_head(line: str, title: str) -> bool:
    """A PDF repeats the headline on each page, wrapped or cut short."""
    own, whole = plain(line), plain(title)
    return (
        own == whole or (len(own) > 40 and own in whole) or (len(own) > 9 and whole.endswith(own))
    )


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


def _head(paragraphs: Sequence[str], has_cover: bool, is_pdf: bool) -> Record:
    """Headline, one or two sources and the date stand just above the copyright or first field."""
    listed = [at for at, text in enumerate(paragraphs) if re.match(r"\d+\.\s*\S", text)]
    below_cover = _end_of_cover(paragraphs) if has_cover else 0
    is_below = (
        text in _BODY
        or COPYRIGHT.match(text)
        or (":\xa0" in text[:15] and is_field(text))
        or _LENGTH.match(text)
        or _FIRST_FIELD.match(text)
        for text in paragraphs
    )
    ends = (at for at, found in enumerate(is_below) if found and at > below_cover + 1)
    end = next(ends, len(paragraphs))
    lines = [unwrapped(text) for text in paragraphs[:end] if text != "Correction Appended"]
    last_lines = range(len(lines) - 1, max(len(lines) - 4, 0), -1)
    days = (at for at in last_lines if dated(lines[at]).keys() == {"date"})
    at = next(days, None) or next((at for at in last_lines if dated(lines[at])), None)
    if at is None and re.fullmatch(r"\S+,? \d{4}.*", lines[-1] if lines[2:] else ""):
        at = len(lines) - 1  # a season
    names = lines[:at]
    if has_cover:
        names = _below_cover(names, paragraphs[listed[0]] if listed else "")
    names = _with_one_headline(names) if is_pdf else names
    about = {"source": names[1] if names[1:] else None, "title": names[0] if names else None}
    below = paragraphs[end:]
    if is_pdf:
        below = re.split(r"\n(?=[A-Z]\w+\s?:\s|Body$)", "\n".join(below))
    return ({} if at is None else dated(lines[at])) | about | fields(below)


def _end_of_cover(paragraphs: Sequence[str]) -> int:
    """A headline in the list may begin like a field."""
    last = (at for at, text in enumerate(paragraphs) if text.startswith("Client/Matter"))
    return max(last, default=0)


def _below_cover(names: list[str], first_entry: str) -> list[str]:
    """Nothing marks the end of the cover, but its first entry is the headline that follows it."""
    listed = plain(first_entry.partition(".")[2])[:30]
    starts = range(len(names) - 2, max(len(names) - 7, 0), -1)
    found = (at for at in starts if listed and plain(names[at]).startswith(listed))
    return names[next(found, -2) :]


def _with_one_headline(names: list[str]) -> list[str]:
    """The page's head repeats it, and in a PDF without larger type it is still wrapped."""
    for at in range(len(names) - 2, 0, -1):
        if plain(names[at]).startswith(plain(names[0])[:30]):
            names = names[at:]
            break
    if len(names) > 2 and len(names[0]) > 50:
        return [unwrapped("\n".join(names[:-1])), names[-1]]
    return names


def _below(paragraphs: Sequence[str]) -> Record:
    kept: Record = {}
    key = None
    for text in paragraphs:
        if _BELOW_TEXT.match(text) or text.startswith("Correction-Date:"):
            key = _KEPT_BELOW.get(text)
        elif key:
            kept[key] = f"{kept.get(key, '')}\n{text}".lstrip()
    return kept
