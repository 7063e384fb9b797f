"""Ordinary documents, each one article: Word, PDF, RTF and plain text."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from striprtf.striprtf import rtf_to_text

from evenhand.claims.formats import pdf
from evenhand.claims.formats.hints import ARTICLE_HEADINGS
from evenhand.claims.formats.markup import local_name, xml_events
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.formats.wrapping import reflowed
from evenhand.claims.schema import Record, present
from evenhand.limits import ARTICLE_LENGTH, DOCUMENT_SIZE
from evenhand.tables.containers import damaged, opened_zip
from evenhand.tables.dates import AmbiguousDateError, DateOrder, date_within, to_iso
from evenhand.tables.decoding import open_text
from evenhand.tables.headers import plain

# What an ordinary document says about itself, in labelled first lines or in its name.

_KEYS = {
    plain(name): key
    for key in ("date", "source", "title", "section", "author")
    for name in ARTICLE_HEADINGS[key]
}
_LABELLED = re.compile(r"^[ \t]*([^\W\d]{4,25}):[ \t\xa0]*(\S.{0,300})$", re.MULTILINE)
DATE_IN_NAME = re.compile(r"(?<!\d)(\d{4}-\d\d-\d\d|\d\d\.\d\d\.\d{4})(?!\d)")
_END_OF_ARTICLE = re.compile(
    r"^[^\S\n]*(End of Document|Dokumentnummer:|(AN\W+)?Do[ck]ument \w{25}\W*$|LOAD-DATE:"
    r"|ProQuest document ID)",
    re.M,
)
_LENGTH = re.compile(r"\b\d[\d.,]* (words|Wörter|mots|woorden)\b")
_RIGHTS = re.compile(r"(Copyright|©) .{,10}\d{4}|All rights reserved|Alle Rechte vorbehalten", re.I)
_LONGEST_USUAL = 200_000  # characters; a long read has a quarter of that


def described(text: str) -> Record:
    found: Record = {}
    top = "\n".join([line for line in text[:3000].splitlines() if line.strip()][:8])
    for label, value in _LABELLED.findall(top):
        if key := _KEYS.get(plain(label)):
            found.setdefault(key, value.strip())
    return found


def one_article(source: Source, text: str, /, **stated: str | None) -> Records:
    """The text is left as it is."""
    if not text.strip():
        return
    found = present(stated) | described(text)
    dates = [*filter(None, [found.pop("date", None)]), *DATE_IN_NAME.findall(source.name)[-1:]]
    faults = []
    for date in reversed(dates):
        try:
            found["date"] = to_iso(date, source.hints.date_order)
        except ValueError as error:
            faults.append(error)
    if dates and "date" not in found:
        problem = f"{source.path}: can't read the date '{dates[0]:.40}'."
        advice = "Write it as 2015-12-24."
        if isinstance(faults[-1], AmbiguousDateError):
            source.ask("date_order", problem, choices=DateOrder)
            advice += " Or add --date-order dmy or --date-order mdy."
        source.doubts.append(f"{problem} {advice}")
    if sign := _sign_of_several(text, is_paged=pdf.recognises(source.probe)):
        source.doubts.append(
            f"{source.path} looks like several articles, as {sign}, but is read as one. Export "
            "them in another format, or save one a file, or one a row of a table."
        )
    elif _END_OF_ARTICLE.search(text):
        source.doubts.append(
            f"{source.path} looks like an article from an archive, but is read with the archive's "
            "notices. Export it as DOCX (Nexis Uni), HTML (Factiva) or RTF (WISO)."
        )
    yield str(source.path), {"id": source.name, **found, "text": text}


def _sign_of_several(text: str, is_paged: bool) -> str | None:
    """What an article has once, and this text several times. Pages repeat their head and foot."""
    if (ends := len(_END_OF_ARTICLE.findall(text))) > 1:
        return f"an archive's closing line stands in it {ends:,} times"
    short = [line for line in map(str.strip, text.splitlines()) if 0 < len(line) < 120]
    distinct = list(dict.fromkeys(short)) if is_paged else short
    labels = Counter(label for line in distinct for label, _ in _LABELLED.findall(line))
    for label, count in labels.most_common():
        if (
            count > (1 if _KEYS.get(plain(label)) in ("date", "title") else 2)
            and plain(label) in _KEYS
        ):
            return f"{count:,} lines begin with '{label}:'"
    unclosed = [line for line in distinct if line[-1] not in ".!?"]
    days = [found[0] for found in map(date_within, unclosed) if found]
    counts = {
        "lines give a number of words": sum(bool(_LENGTH.search(line)) for line in unclosed),
        "lines are a copyright notice": sum(bool(_RIGHTS.search(line)) for line in distinct) - 1,
        "short lines give a date": len(set(days) if is_paged else days) - 1,
        "rules part it": len(re.findall(r"^[-_=*#~]{10,}\s*?$", text, re.M)) - 1,
    }
    if sign := next((sign for sign, count in counts.items() if count > 1), None):
        return f"several {sign}"
    return f"it has {len(text):,} characters" if len(text) > _LONGEST_USUAL else None


# A Word document.

_PARTS = ("word/document.xml", "word/document2.xml")  # Word for the web writes the second
_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Text that is there a second time, or no longer; and tab stops, which aren't tabs.
_NOT_TEXT = ("Fallback", "moveFrom", "del", "tabs")
_TITLE_STYLES = ("title", "titel", "heading1", "berschrift1")


def recognises_docx(probe: Probe) -> bool:
    return any(part in probe.members for part in _PARTS)


def read_docx(source: Source) -> Records:
    texts: list[str] = []
    length, title = 0, None
    for style, text in styled_paragraphs(source.path):
        if not title and len(texts) < 3 and style.lower() in _TITLE_STYLES:
            title = " ".join(text.split())
        texts.append(text)
        ARTICLE_LENGTH.check(length := length + len(text), source.path)
    return one_article(source, "\n\n".join(texts), title=title)


def styled_paragraphs(path: Path) -> Iterator[tuple[str, str]]:
    """The style and the text of each one that isn't empty."""
    with opened_zip(path) as archive:
        part = next((name for name in _PARTS if name in archive.namelist()), None)
        if part is None:
            raise damaged(path)
        parts: list[str] = []
        style, length, hidden, longest = "", 0, 0, ARTICLE_LENGTH.value
        with archive.open(part) as file:
            for event, element in xml_events(file, path):
                name = local_name(element)
                if name in _NOT_TEXT:
                    hidden += 1 if event == "start" else -1
                if event == "start":
                    continue
                if name == "pStyle":
                    style = next(iter(element.values()), "")
                elif name == "p":
                    if text := "".join(parts).strip():
                        yield style, text
                    parts, style, length = [], "", 0
                elif not hidden and (name == "t" or name in _CHARACTERS):
                    parts.append(_CHARACTERS.get(name) or element.text or "")
                    if (length := length + len(parts[-1])) > longest:
                        raise ARTICLE_LENGTH.refusal(path)
                element.clear()
                if (
                    element.getprevious() is not None
                    and (parent := element.getparent()) is not None
                ):
                    del parent[0]


# A PDF with a text layer.


def read_pdf(source: Source) -> Records:
    lines: list[str] = []
    length = 0
    for page in pdf.pages(source):
        lines += page.lines
        ARTICLE_LENGTH.check(length := length + sum(map(len, page.lines)), source.path)
    text = "\n".join(reflowed(lines, typeset=True, hyphenated=True))
    return one_article(source, text)


# A Rich Text document.


def recognises_rtf(probe: Probe) -> bool:
    return probe.text.startswith("{\\rtf")


def read_rtf(source: Source) -> Records:
    return one_article(source, text_of(source).strip())


def text_of(source: Source) -> str:
    """Each cell of a table ends in '|'."""
    path = source.path
    DOCUMENT_SIZE.check(path.stat().st_size, path)
    with open_text(path, source.hints.encoding) as file:
        content = file.read().strip("\0 \r\n").replace("\r\n", "\n")
    braces = re.sub(r"\\[\\{}]", "", content)
    if not content.startswith("{\\rtf") or braces.count("{") > braces.count("}"):
        raise damaged(path)
    try:
        text: str = rtf_to_text(content, errors="replace")
    except (ValueError, LookupError, OverflowError):
        raise damaged(path) from None
    # RTF spells an emoji as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\u2028", "\n")


# A text file.

_SUFFIXES = (".txt", ".text", ".md")


def recognises_text(probe: Probe) -> bool:
    is_markup = probe.text.startswith("<")
    return probe.suffix in _SUFFIXES or bool(probe.text and not is_markup)


def read_text(source: Source) -> Records:
    with open_text(source.path, source.hints.encoding) as file:
        text = file.read(ARTICLE_LENGTH.value + 1)
    ARTICLE_LENGTH.check(len(text), source.path)
    if source.path.suffix.lower() not in _SUFFIXES:
        source.doubts.append(f"{source.path} is read as one article of plain text.")
    return one_article(source, text)
