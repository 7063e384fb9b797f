"""Swissdox@LiRI: a table whose column 'content' holds XML."""

import re

from evenhand.claims.formats import markup
from evenhand.claims.formats.source import Probe
from evenhand.claims.schema import Record, present

_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<tx[ />]")
_APART = {"au": "author", "lg": "captions"}
_BLOCKS = ("ld", "zt", "ut", "ka")  # lead, subheading, subtitle, box


def recognises(probe: Probe) -> bool:
    return {"pubtime", "content"} <= set(probe.text[:1000].partition("\n")[0].split())


def cleaned(record: Record) -> Record:
    """Any other record comes back as it is."""
    if not _START.match(record["text"]):
        return record
    # HTML's parser forgives the entities and bare ampersands that XML's refuses.
    content = markup.html_tree(record["text"], f"article '{record['id']}'")
    apart = {}
    for tag, key in _APART.items():
        elements = content.findall(f".//{tag}")
        apart[key] = "; ".join(filter(None, map(markup.one_line, elements)))
        for element in elements:
            element.clear(keep_tail=True)
    for element in list(content.iter(*_BLOCKS)):
        element.tag = "p"
    return present(apart) | record | {"text": "\n\n".join(markup.paragraphs(content))}
