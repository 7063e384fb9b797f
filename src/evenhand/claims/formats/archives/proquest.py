"""ProQuest exports, in which each document is a list of labelled fields, its text among them."""

import re
from collections.abc import Iterator, Sequence

from evenhand.claims.formats import markup, web
from evenhand.claims.formats.archives.lines import article, lines_of, paragraphs_of, top_lines
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.formats.wrapping import unwrapped
from evenhand.claims.schema import Record
from evenhand.limits import ARTICLE_LENGTH
from evenhand.tables.dates import date_within, leading_month

_LABELS = {
    "text": "full text|volltext|texte intégral|texto completo",
    "title": "title|titel|titre|título",
    "author": "authors?|autor|auteur",
    "info": "publication info|publikationsinfo|infos publication|información de publicación",
    "source": "publication title|titel der publikation|publikationstitel|titre de publication",
    "date": "publication date|publikationsdatum|erscheinungsdatum|date de publication",
    "section": "section|bereich|abschnitt|rubrik",
    "highlight": "abstract(?: \\(\\w+\\))?|kurzfassung|zusammenfassung|résumé|resumen",
    "id": r"proquest[ -]do[ck]ument[ -]id|id d[eu]l? documento? (?:de )?proquest",
    "other": """links?|liens|details|credit|subjects?|thema|sujet|business indexing term|location
        |ort|lieu|people|personen|personnes|company ?/ ?organi[sz]ation|unternehmen/organisation
        |classification|identifier ?/ ?keyword|ethnicity|url|volume|issue|pages|first page|column
        |number of pages|publication year|erscheinungsjahr|année de publication|year|publisher
        |place of publication|country of publication|publication subject|e?-?issn|coden|dateline
        |source type|quellentyp|language of publication|document type|dokumententyp|document url
        |dokument-url|url du document|copyright|last updated|zuletzt aktualisiert|database
        |datenbank|base de données|document feature|dernière mise à jour""",
}
_GROUPS = re.sub(r"\n *", "", "|".join(f"(?P<{key}>{names})" for key, names in _LABELS.items()))
_LABEL = re.compile(rf"(?:{_GROUPS})(?:\s?:[\s|]*|$)", re.IGNORECASE)
_ID = re.compile(rf"(?:{_LABELS['id']})\s?:", re.IGNORECASE)
_BETWEEN = re.compile(r"_{50,}$|Do[ck]umento? \d+ (?:of|von|sur|de) (\d+)$")
_LINK = re.compile(r"https?://\S+$|ProQuest document link$|Link zum ProQuest-Dokument$")
_NONE = re.compile(r"(None|Not) available\.?$|Nicht verfügbar\.?$|Non disponible\.?$")
_ANY_LABEL = re.compile(r"[\w /]{3,40}:")
_FIRST_BELOW = ("Subject:", "DETAILS", "Title:", "Publication title:", "ProQuest document ID:")
_MOST_FIELDS = 200  # lines below the text

Line = tuple[str | None, str, str]  # the key of its label, what follows that, and all of it


def recognises(probe: Probe) -> bool:
    if probe.text.startswith("<"):
        return bool(_ID.search(probe.text.replace("&nbsp;", " ")))
    top = top_lines(probe)
    keys = {key for key, _, _ in map(_labelled, top)}
    is_named = any("ProQuest" in line for line in top)
    return "id" in keys or keys >= {"info", "text"} or (is_named and _has_rules(top))


def _has_rules(top: Sequence[str]) -> bool:
    return top[0].startswith("_" * 50) or "ProQuest document link" in top


def read(source: Source) -> Records:
    number = 0
    for lines in _documents(source):
        if not {"text", "id", "info"} & {key for key, _, _ in lines}:
            continue  # the cover, the table of contents or the terms of use
        about, body = _document(lines)
        yield article(source, number := number + 1, about, paragraphs_of(source, body))
        has_id = "id" in about
        if number == 1:
            should_have_id = has_id
    if number and should_have_id and not has_id:
        source.doubts.append(f"{source.path} is cut off in article {number}. Export it again.")


def _lines(source: Source) -> Iterator[str]:
    if not source.probe.text.startswith("<"):
        return lines_of(source)
    page = markup.html_tree(web.whole_page(source), source.path)
    return (line for block in markup.paragraphs(page) for line in block.split("\n"))


def _labelled(line: str) -> Line:
    """Where the fields are a table, a label may stand alone: 'FULL TEXT'."""
    label = _LABEL.match(line.replace("\xa0", " "))
    if not label or not (":" in label[0] or line.isupper()) or not line[0].isupper():
        return None, line, line
    return label.lastgroup, line[label.end() :].removesuffix("|"), line


def _documents(source: Source) -> Iterator[list[Line]]:
    """HTML has no rule between them, but only labelled lines follow a document's id."""
    lines: list[Line] = []
    has_id, length = False, 0
    for text in filter(None, (line.strip().removeprefix("\ufeff") for line in _lines(source))):
        line, between = _labelled(text), _BETWEEN.match(text.replace("\xa0", " "))
        is_value = bool(lines) and lines[-1][0] is not None and not lines[-1][1]
        if between or (has_id and line[0] != "other" and not is_value):
            yield lines
            lines, has_id, length = [], False, 0
        if between:
            source.declared = int(between[1]) if between[1] else source.declared
            continue
        lines.append(line)
        has_id |= line[0] == "id"
        ARTICLE_LENGTH.check(length := length + len(text), source.path)
    yield lines


def _document(lines: Sequence[Line]) -> tuple[Record, list[str]]:
    start = next((at for at, (key, _, _) in enumerate(lines) if key == "text"), len(lines))
    end = _end_of_text(lines, start + 1)
    head = [line for line in lines[:start] if not _LINK.match(line[2])]
    above, below = _fields(head), _fields(lines[end:])
    found = above | below
    keys = [key for key, _, _ in head]
    sure = [at for at, key in enumerate(keys) if key in ("author", "info", "highlight")]
    first = sure[0] if sure else keys.index("other") if "other" in keys else len(head)
    info = found.get("info", "")
    about = {key: found.get(key) for key in ("id", "author", "section", "highlight")}
    about = {key: value for key, value in about.items() if value and not _NONE.match(value)}
    about["title"] = below.get("title") or (head[first - 1][2] if first else found.get("title"))
    about["source"] = re.split(r"\s*;| \[", found.get("source") or info)[0]
    about |= _date(found.get("date", "")) or _date(info)
    body = (
        [lines[start][1], *(text for _, _, text in lines[start + 1 : end])] if lines[start:] else []
    )
    return about, [text for text in body if not _NONE.match(text)]


def _end_of_text(lines: Sequence[Line], start: int) -> int:
    """The text may have a line such as 'Location: Town hall', but then more text follows."""
    for at in range(max(start, len(lines) - _MOST_FIELDS), len(lines)):
        key, _, text = lines[at]
        below, label = lines[at + 1 :], text.partition(":")[0] + ":"
        if not key or any(other.startswith(label) for _, _, other in below):
            continue
        is_followed = not below or below[0][0] or _ANY_LABEL.match(below[0][2])
        are_fields = 2 * sum(line[0] is not None for line in below) >= len(below)
        is_text = (line[0] is None and line[2].endswith(".") for line in below[:3])
        if (is_followed and are_fields and not any(is_text)) or text.startswith(_FIRST_BELOW):
            return at
    return len(lines)


def _fields(lines: Sequence[Line]) -> dict[str, str]:
    """A value may go on in the next line, or only begin there."""
    found: dict[str, list[str]] = {}
    own: list[str] = []
    key = None
    for label, value, _ in lines:
        if label:
            key, own = label, found.setdefault(label, []) if label not in found else []
            own += [value] if value else []
        elif not own or key == "highlight" or (key in ("title", "info") and ": " not in value):
            own.append(value)
    return {key: unwrapped("\n".join(values)) for key, values in found.items()}


def _date(text: str) -> Record:
    """A weekly has a span of days, and a monthly none."""
    text = re.sub(r"(\w{3,} \d\d?)[-/](?:\w{3,} )?\d\d?,", r"\1,", text)
    if day := date_within(text.replace(":", " ")):
        return {"date": day[0]}
    month = leading_month(text)
    return {"date": month, "date_precision": "month"} if month else {}
