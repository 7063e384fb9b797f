"""Ordinary documents, each one article: Word, PDF, RTF, saved web pages and plain text."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from striprtf.striprtf import rtf_to_text

from evenhand.claims.formats import markup
from evenhand.claims.formats.hints import ARTICLE_HEADINGS
from evenhand.claims.formats.markup import local_name, xml_events
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record, present
from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.limits import ARTICLE_LENGTH, DOCUMENT_SIZE
from evenhand.tables import to_iso
from evenhand.tables.containers import damaged, opened_zip, protected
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
    r"^\s*(End of Document|Dokumentnummer:|(AN\W+)?Do[ck]ument \w{25}\W*$)", re.M
)


def one_article(source: Source, text: str, /, **stated: str | None) -> Records:
    """The text is left as it is."""
    if not text.strip():
        return
    found: Record = {}
    top = "\n".join([line for line in text[:3000].splitlines() if line.strip()][:8])
    for label, value in _LABELLED.findall(top):
        if key := _KEYS.get(plain(label)):
            found.setdefault(key, value.strip())
    found = present(stated) | found
    dates = [*filter(None, [found.pop("date", None)]), *DATE_IN_NAME.findall(source.name)[-1:]]
    for date in reversed(dates):
        with suppress(ValueError):
            found["date"] = to_iso(date, source.hints.date_order)
    if dates and "date" not in found:
        source.doubts.append(
            f"{source.path}: can't read the date '{dates[0]:.40}'. Write it as 2015-12-24, or run "
            "`evenhand claims import` with --date-order."
        )
    if ends := len(_END_OF_ARTICLE.findall(text)):
        fate = "as one" if ends > 1 else "with the archive's notices"
        source.doubts.append(
            f"{source.path} looks like {'several articles' if ends > 1 else 'an article'} from an "
            f"archive, but is read {fate}. "
            "Export it as DOCX (Nexis Uni), HTML (Factiva) or RTF (WISO)."
        )
    yield str(source.path), {"id": source.name, **found, "text": text}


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


def recognises_pdf(probe: Probe) -> bool:
    return probe.start[:1024].lstrip().startswith(b"%PDF-")


def read_pdf(source: Source) -> Records:
    try:
        pages = _pages(source.path)
    except (EvenhandError, OSError):
        raise
    except Exception:  # pypdf passes on whatever a broken object makes it run into
        raise damaged(source.path) from None
    blank = [str(number) for number, page in enumerate(pages, 1) if not page]
    if len(blank) == len(pages):
        raise UnreadableFileError(
            f"{source.path} has no text layer: it is probably scanned. Run text recognition (OCR) "
            "on it first, for example with OCRmyPDF or Acrobat."
        )
    if blank:
        source.doubts.append(
            f"{source.path}: pages without text, scanned perhaps: {', '.join(blank)}."
        )
    text = "\n".join(filter(None, pages))
    return one_article(source, text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _pages(path: Path) -> list[str]:
    from pypdf import PdfReader  # takes a moment to import

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # of every fault that it mends
    with path.open("rb") as file:
        reader = PdfReader(file)
        # Many a PDF has a password only against editing, and opens with the empty one.
        if reader.is_encrypted and not reader.decrypt(""):
            raise protected(path)
        pages, length = [], 0
        for page in reader.pages:
            pages.append(page.extract_text().strip())
            ARTICLE_LENGTH.check(length := length + len(pages[-1]), path)
    return pages


# A Rich Text document.


def recognises_rtf(probe: Probe) -> bool:
    return probe.text.startswith("{\\rtf")


def read_rtf(source: Source) -> Records:
    return one_article(source, text_of(source.path).strip())


def text_of(path: Path) -> str:
    """Each cell of a table ends in '|'."""
    DOCUMENT_SIZE.check(path.stat().st_size, path)
    with open_text(path) as file:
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


# A saved web page.

_START = re.compile(r"<(!doctype html|html|head|body|p|div|article|h1|meta)[\s>]", re.IGNORECASE)
_AROUND_THE_TEXT = """.//nav | .//aside | .//footer | .//figure | .//button | .//select
    | .//*[@hidden or @role='navigation' or @role='banner' or @role='contentinfo']"""
_META = {
    "title": ("og:title", "dc.title"),
    "date": ("article:published_time", "datepublished", "date", "dc.date", "pubdate"),
    "source": ("og:site_name", "publisher", "dc.publisher"),
    "section": ("article:section",),
    "author": ("author", "dc.creator"),
}


def recognises_html(probe: Probe) -> bool:
    return probe.text.startswith("<") and bool(_START.search(probe.text[:2000]))


def read_html(source: Source) -> Records:
    page = markup.html_tree(whole_page(source), source.path)
    meta = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(): tag.get(
            "content"
        )
        for tag in page.iter("meta")
    }
    stated = {key: next(filter(None, map(meta.get, names)), None) for key, names in _META.items()}
    parts = page.xpath("//article") or page.xpath("//main")
    content = max(parts, key=lambda part: len(markup.one_line(part)), default=page)
    headings = content.xpath(".//h1") + page.xpath("//title")
    stated["title"] = stated["title"] or next(map(markup.one_line, headings), None)
    stated["date"] = stated["date"] or next(iter(content.xpath(".//time/@datetime")), None)
    for element in content.xpath(_AROUND_THE_TEXT + ("" if parts else " | .//header")):
        element.clear(keep_tail=True)
    return one_article(source, "\n\n".join(markup.paragraphs(content)), **stated)


def whole_page(source: Source) -> str:
    page = markup.html_source(source.path)
    if re.search("<html", page[:2000], re.IGNORECASE) and not re.search(
        "</html|</body", page, re.I
    ):
        source.doubts.append(f"{source.path} is cut off: the page has no end. Download it again.")
    return page


# A text file.

_SUFFIXES = (".txt", ".text", ".md")


def recognises_text(probe: Probe) -> bool:
    is_markup = probe.text.startswith("<")
    return probe.suffix in _SUFFIXES or bool(probe.text and not is_markup)


def read_text(source: Source) -> Records:
    with open_text(source.path) as file:
        text = file.read(ARTICLE_LENGTH.value + 1)
    ARTICLE_LENGTH.check(len(text), source.path)
    if source.path.suffix.lower() not in _SUFFIXES:
        source.doubts.append(f"{source.path} is read as one article of plain text.")
    return one_article(source, text)
