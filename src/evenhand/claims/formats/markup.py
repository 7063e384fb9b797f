"""XML without entities, and HTML as paragraphs."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from lxml import etree, html

from evenhand.errors import UnreadableFileError
from evenhand.limits import ARTICLE_LENGTH, DOCUMENT_SIZE
from evenhand.tables.containers import damaged
from evenhand.tables.decoding import open_text

Element = Any  # lxml's stubs make every attribute a union of text, bytes and None

_BLOCKS = frozenset(
    """address article blockquote body dd div dl dt h1 h2 h3 h4 h5 h6 hr li main ol p pre section
    header footer figcaption table tr ul""".split()
)
_INVISIBLE = frozenset("head script style noscript template svg".split())


def xml_events(file: IO[bytes], path: Path) -> Iterator[tuple[str, Element]]:
    """The start and the end of each element."""
    is_raised = ARTICLE_LENGTH.value > ARTICLE_LENGTH.default
    with _xml_faults(path):
        events = etree.iterparse(
            file, ("start", "end"), resolve_entities=False, huge_tree=is_raised
        )
        first: Any = next(events)
        declarations = first[1].getroottree().docinfo.internalDTD
        if declarations is not None and declarations.entities():
            raise _has_entities(path)
        yield first
        yield from events


def xml_tree(file: IO[bytes], path: Path) -> Element:
    events = xml_events(file, path)
    _, root = next(events)
    for _ in events:
        pass
    return root


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


@contextmanager
def _xml_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        if "amplification" in str(error):
            raise _has_entities(path) from None
        if "depth" in str(error):
            raise _too_deep(path) from None
        raise (ARTICLE_LENGTH.refusal(path) if "HUGE" in str(error) else damaged(path)) from None


def _has_entities(path: Path) -> UnreadableFileError:
    return UnreadableFileError(f"{path} defines XML entities, which aren't read. Export it again.")


def _too_deep(place: object) -> UnreadableFileError:
    return UnreadableFileError(f"{place} is nested too deeply. Save it again, or as plain text.")


def html_source(path: Path, encoding: str | None = None) -> str:
    DOCUMENT_SIZE.check(path.stat().st_size, path)
    with open_text(path, encoding or declared_encoding(path), _STRAY_BYTES) as file:
        return file.read()


def declared_encoding(path: Path) -> str | None:
    """Pages that claim UTF-8 or Latin-1 often hold Windows-1252, so that says nothing."""
    with path.open("rb") as file, suppress(LookupError):
        if declared := re.search(rb"<meta[^>]*charset=[\"']?([\w-]+)", file.read(4096), re.I):
            name = codecs.lookup(declared[1].decode()).name
            b"a".decode(name, "ignore")
            return None if name.startswith(("utf", "ascii")) or name == "iso8859-1" else name
    return None


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Archives paste older articles into their UTF-8 pages as they are.
_STRAY_BYTES = "evenhand-cp1252"
codecs.register_error(_STRAY_BYTES, _as_windows_1252)


def html_tree(source: str, place: object) -> Element:
    parser: Any = html.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(source.encode(), parser)
    if any("depth" in error.message for error in parser.error_log):
        raise _too_deep(place)
    return parser.makeelement("html") if root is None else root


def paragraphs(root: Element) -> list[str]:
    """Inline markup never parts a word. A <br> ends a line within its paragraph."""
    parts: list[str] = []
    walk: Any = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            parts.append("\0")
        if event == "end":
            parts.append({"br": "\n", "td": " ", "th": " "}.get(element.tag, ""))
            parts.append("" if element is root else _flowing(element.tail))
        elif element.tag in _INVISIBLE:
            walk.skip_subtree()
        else:
            parts.append(_flowing(element.text))
    blocks = re.split(r"\0|\n[^\S\n]*\n", "".join(parts))
    lines = ([" ".join(line.split()) for line in block.split("\n")] for block in blocks)
    return [text for block in lines if (text := "\n".join(filter(None, block)))]


def one_line(root: Element) -> str:
    return " ".join(" ".join(paragraphs(root)).split())


def _flowing(text: str | None) -> str:
    return (text or "").replace("\n", " ")


# Java's writers spell two things in ways that an XML 1.0 parser refuses.

_HALVES = re.compile(rb"&#(5[56]\d{3});&#(5[67]\d{3});")  # of an emoji
_CONTROL = re.compile(rb"&#(?:[1-8]|1[124-9]|2\d|3[01]|x0*(?:[1-8bcef]|1[\da-f]));", re.IGNORECASE)


def java_xml_tree(content: bytes, path: Path) -> Element:
    """A control character, such as a PDF's page break, becomes a space: no offset moves."""
    return xml_tree(io.BytesIO(_CONTROL.sub(b" ", _HALVES.sub(_joined, content))), path)


def _joined(halves: re.Match[bytes]) -> bytes:
    high, low = int(halves[1]) - 0xD800, int(halves[2]) - 0xDC00
    is_pair = 0 <= high < 0x400 and 0 <= low < 0x400
    return b"&#%d;" % (0x10000 + high * 0x400 + low) if is_pair else halves[0]
