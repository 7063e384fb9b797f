"""What news APIs put into their JSON: HTML for the text, and lists for the authors."""

import json
import re
from contextlib import suppress

from evenhand.claims.formats import markup
from evenhand.claims.schema import Record

_HTML = re.compile(r"\s*<(p|div|h\d|figure|section|article|ul|blockquote|html|body|!--)[\s>]")


def cleaned(record: Record) -> Record:
    text = "\n\n".join(_listed(record["text"]))
    if _HTML.match(text) or "</p>" in text:
        page = markup.html_tree(text, f"article '{record['id']}'")
        for aside in list(page.iter("aside", "figure")):
            aside.clear(keep_tail=True)
        text = "\n\n".join(markup.paragraphs(page))
    authors = {"author": "; ".join(_listed(record["author"])) or None} if "author" in record else {}
    return record | authors | {"text": text}


def is_cut_short(text: str) -> bool:
    return bool(re.search(r"\[\+?\d+ chars\]$", text[-30:]))


def _listed(cell: str) -> list[str]:
    if cell.startswith(('["', "[{")) or cell == "[]":
        with suppress(ValueError, KeyError, RecursionError):
            return [str(e["name"] if isinstance(e, dict) else e) for e in json.loads(cell)]
    return [cell]
