"""What WISO and GENIOS export, in which a table with 'Quelle:' closes each article."""

import re
from collections.abc import Sequence
from itertools import takewhile

from evenhand.claims.formats import pdf
from evenhand.claims.formats.archives.lines import article, lines_of, paragraphs_of, top_lines
from evenhand.claims.formats.documents import recognises_rtf
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.formats.wrapping import unwrapped
from evenhand.claims.schema import Record
from evenhand.tables.dates import leading_date

_DATE = r"\d\d?\.\d\d?\.\d{4}"
_CLOSING = re.compile(
    rf"^ *Quelle:\s*\|?\s*(.*{_DATE}.*)(?=(?:\n.*){{0,24}}?\n *Dokumentnummer:)", re.M
)
_HEADER = re.compile(
    rf'\s*"?(?P<source>[^"\n]{{2,80}}?)"?,?(?: +Nr\. *[\d/]+)?,? +(?:vom +)?(?P<date>{_DATE})'
    r"(?:[\s,/]*$|[\s,/]+(?:Seite|S\.|Nr\.|Ressort|Ausgabe|Heft|Jg\.).*)"
)
_NAME = r"[A-ZÄÖÜ][\w.'-]+(?: (?:von |van |de )?[A-ZÄÖÜ][\w.'-]+){1,2}"
_BYLINE = re.compile(rf"(?:[Vv]on |VON )?({_NAME}(?:(?:,| und) {_NAME})*)\*?(?: aus [\w -]+)?$")
_LABEL = re.compile(r" *(Ressort|Rubrik|Ausgabe):")
_CAPTION = re.compile(r"(Bild|Foto|Grafik|Abbildung): ")
_AROUND = re.compile(r"Dokumente$|(©|\(c\)) GBI-Genios")  # on each page of a PDF
_LAST = re.compile(r"Alle Rechte vorbehalten|https?://|Dokumentnummer:|Dauerhafte Adresse")
_WIDEST_WRAP = 130


def recognises(probe: Probe) -> bool:
    if recognises_rtf(probe):
        is_named = re.search("Dokumentnummer|wiso-net|GBI-Genios", probe.text)
        return bool(is_named) and "Quelle:" in probe.text
    top = top_lines(probe)
    if pdf.recognises(probe) and any("GBI-Genios" in line or "wiso-net" in line for line in top):
        return any(_HEADER.match(line.removeprefix("Quelle:")) for line in top)
    return any(map(_HEADER.match, top)) and bool(_CLOSING.search("\n".join(top)))


def read(source: Source) -> Records:
    is_pdf = pdf.recognises(source.probe)
    text, start = "\n".join(s for s in lines_of(source) if not (is_pdf and _AROUND.match(s))), 0
    closings = list(_CLOSING.finditer(text))
    for number, closing in enumerate(closings, 1):
        lines = text[start : closing.start()].split("\n")
        start = closing.end()
        cited = closing[1].partition("|")[0].split()
        found = [(at, m["date"]) for at, m in enumerate(map(_HEADER.match, lines)) if m]
        # A table of contents lists the same lines above the first article.
        headers = [at for at, day in reversed(found) if is_pdf and day in closing[1]]
        headers += [at for at, line in enumerate(lines) if line.split() == cited][-1:]
        headers += [at for at, _ in found]
        if is_pdf:
            lines, headers = _in_blocks(source, lines, headers, closing[1]), [0]
        if not headers:
            source.skipped.append(f"{source.path}, article {number}: its first line is missing.")
            continue
        about, body = _article([lines[headers[0]].strip(), *lines[headers[0] + 1 :]])
        listed = re.match(r"(?:.*\n){1,3}? *Ressort:\s*\|?([^|\n]*)", text[start : start + 500])
        about["section"] = about["section"] or (listed and listed[1].strip())
        yield article(source, number, about, body)
    source.declared = len(closings) + sum(bool(_HEADER.match(s)) for s in text[start:].split("\n"))


def _in_blocks(source: Source, lines: list[str], headers: list[int], cited: str) -> list[str]:
    """A PDF's lines as the other exports have them. Some name the source only below the text."""
    ends = [at for at, line in enumerate(lines) if _LAST.match(line)]
    header = lines[headers[0]] if headers else cited
    rest = [line for line in lines[max(headers[:1] or ends, default=-1) + 1 :] if line]
    labels = list(takewhile(_LABEL.match, rest))
    title, *body = rest[len(labels) :] or [""]
    blocks = [title, *paragraphs_of(source, body)]
    return [header, *labels, *(line for block in blocks for line in ("", block))]


def _article(lines: Sequence[str]) -> tuple[Record, list[str]]:
    head, *blocks = re.split(r"\n(?:[^\S\n]*\n)+", "\n".join(lines).rstrip())
    header, day = _HEADER.match(lines[0]), re.search(_DATE, lines[0])
    while blocks and _LABEL.match(blocks[0]):
        head += f"\n{blocks.pop(0)}"
    page, section = (
        re.search(r"(?:Seite:?|S\.) *(\d{1,4})\b", head),
        re.search(r"Ressort: *([^/\n]+)", head),
    )
    further = [line for line in head.split("\n")[1:] if not _LABEL.match(line)]
    title, *blocks = [*further, *blocks] or [""]
    about = {
        "date": day and leading_date(day[0]),
        "source": header["source"] if header else lines[0].partition(" vom ")[0].strip('" '),
        "title": unwrapped(title),
        "section": section and section[1].strip(),
        "page": page and int(page[1]),
        "captions": "\n".join(unwrapped(block) for block in blocks if _CAPTION.match(block)),
    }
    body: list[str] = []
    for block in (block for block in blocks if not _CAPTION.match(block)):
        first, _, rest = block.partition("\n")
        if rest.startswith(" ") and "author" not in about and (byline := _BYLINE.match(first)):
            about["author"], block = byline[1], rest
        is_wrapped = max(map(len, block.split("\n"))) <= _WIDEST_WRAP
        body += map(unwrapped, re.split(r"\n(?=  )" if is_wrapped else r"\n", block))
    return about, body
