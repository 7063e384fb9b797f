"""The Bundestag's plenary records in XML, from the 19th term on. Each speech is an article."""

import re

from evenhand.claims.formats.archives.lines import article
from evenhand.claims.formats.markup import Element, xml_tree
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record
from evenhand.limits import DOCUMENT_SIZE
from evenhand.tables.dates import leading_date

_NAME = ("titel", "vorname", "namenszusatz", "nachname")


def recognises(probe: Probe) -> bool:
    return probe.text.startswith("<") and "<dbtplenarprotokoll" in probe.text[:5000]


def read(source: Source) -> Records:
    DOCUMENT_SIZE.check(source.path.stat().st_size, source.path)
    with source.path.open("rb") as file:
        record = xml_tree(file, source.path)
    days = [record.get("sitzung-datum", ""), *record.xpath("vorspann//datum/@date")]
    date = next(filter(None, map(leading_date, days)), None)
    for number, speech in enumerate(record.iter("rede"), 1):
        about, body = _speech(speech)
        item = next(speech.iterancestors("tagesordnungspunkt"), None)
        about |= {"date": date, "section": (item is not None and item.get("top-id")) or None}
        about |= {"id": speech.get("id")} if speech.get("id") else {}
        yield article(source, number, about, body)


def _speech(speech: Element) -> tuple[Record, list[str]]:
    """The text opens with the speaker's heading. What others say meanwhile is kept apart."""
    speaker = speech.find(".//redner")
    own: list[str] = []
    others: list[str] = []
    is_own = True
    for part in speech.iterchildren("p", "name", "zitat", "kommentar"):
        if (named := part.find("redner")) is not None:
            is_own = _is_same(named, speaker)
            heading = _words(named.tail or "") or f"{_name(named)}:"
            (own if is_own else others).extend([] if is_own and own else [heading])
            continue
        is_own &= part.tag != "name"  # the chair
        text = _words("".join(part.xpath(".//text()[not(ancestor::fussnote)]")))
        (own if is_own and part.tag != "kommentar" else others).extend([text] if text else [])
    about = {"interruptions": "\n".join(others)}
    if speaker is not None:
        about["author"] = about["speaker"] = _name(speaker)
        about["party"] = _words(speaker.findtext(".//fraktion", ""))
        about["role"] = _words(speaker.findtext(".//rolle_lang", ""))
    return about, own


def _is_same(one: Element, other: Element) -> bool:
    return _name(one) == _name(other) or (one.get("id") or 0) == other.get("id")


def _name(speaker: Element) -> str:
    return _words(" ".join(speaker.findtext(f"name/{part}", "") for part in _NAME))


def _words(text: str) -> str:
    return re.sub(r"\s+", " ", text.replace("\xad", "")).strip()
