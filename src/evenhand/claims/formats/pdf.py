"""The lines of a PDF's text layer, page by page."""

import logging
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.claims.formats.source import Probe, Source
from evenhand.errors import EvenhandError, UnreadableFileError
from evenhand.limits import ARTICLE_LENGTH
from evenhand.tables.containers import damaged, protected

_PAGE_NUMBER = r"(Page|Seite|Pagina|Página) \d+ (of|von|sur|de|van|di) \d+"
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_LARGER = 1.15  # a headline's type, against that of most of the page


@dataclass(frozen=True)
class Page:
    lines: Sequence[str]
    headline: str = ""  # the one of the lines that is set largest, however it was wrapped


def recognises(probe: Probe) -> bool:
    return probe.start[:1024].lstrip().startswith(b"%PDF-")


def pages(source: Source) -> Iterator[Page]:
    """Those that have text. The others are reported."""
    blank, number = [], 0
    for number, page in enumerate(_pages(source.path), 1):
        if page.lines:
            yield page
        else:
            blank.append(str(number))
    if len(blank) == number:
        raise UnreadableFileError(
            f"{source.path} has no text layer: it is probably scanned. Run text recognition (OCR) "
            "on it first, for example with OCRmyPDF or Acrobat."
        )
    if blank:
        source.doubts.append(
            f"{source.path}: pages without text, scanned perhaps: {', '.join(blank)}."
        )


def without_page_number(line: str) -> str:
    """It may share its line with the page's head or foot."""
    return re.sub(rf"^{_PAGE_NUMBER}\s*|\s*{_PAGE_NUMBER}$", "", line)


def _pages(path: Path) -> Iterator[Page]:
    from pypdf import PdfReader  # takes a moment to import

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # of every fault that it mends
    try:
        with path.open("rb") as file:
            reader = PdfReader(file)
            # Many a PDF has a password only against editing, and opens with the empty one.
            if reader.is_encrypted and not reader.decrypt(""):
                raise protected(path)
            for page in reader.pages:
                yield _page(page, path)
    except (EvenhandError, OSError):
        raise
    except Exception:  # pypdf passes on whatever a broken object makes it run into
        raise damaged(path) from None


def _page(page: Any, path: Path) -> Page:
    pieces: list[tuple[int, str]] = []

    def note(text: str, frame: list[float], place: list[float], _: object, size: float) -> None:
        height = abs(size) * math.hypot(*place[2:4]) * math.hypot(*frame[2:4])
        if len(letters := _letters(text)) > 1:
            pieces.append((round(height), letters))

    text = page.extract_text(visitor_text=note).strip()
    ARTICLE_LENGTH.check(len(text), path)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    lines = [line.strip() for line in text.translate(_LIGATURES).splitlines()]
    return _with_headline(lines, pieces)


def _with_headline(lines: list[str], pieces: Sequence[tuple[int, str]]) -> Page:
    sizes: Counter[int] = Counter()
    for size, letters in pieces:
        sizes[size] += len(letters)
    if not sizes or max(sizes) < _LARGER * sizes.most_common(1)[0][0]:
        return Page(lines)
    large = "".join(letters for size, letters in pieces if size == max(sizes))
    for first in range(len(lines)):
        last, found = first, ""
        while last < len(lines) and (more := _letters(lines[last])):
            if not large.startswith(found + more):
                break
            last, found = last + 1, found + more
        if found and (found == large or last > first + 1):
            headline = re.sub(r"(?<=\w-) (?=[A-ZÄÖÜ])", "", " ".join(lines[first:last]))
            return Page([*lines[:first], headline, *lines[last:]], headline)
    return Page(lines)


def _letters(text: str) -> str:
    return "".join(text.translate(_LIGATURES).split())
