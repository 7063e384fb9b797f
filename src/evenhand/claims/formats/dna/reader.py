"""A .dna file's documents as articles, and its statements as their claims."""

from collections import Counter

from evenhand.claims.formats.dna.attributes import Attributes
from evenhand.claims.formats.dna.contents import CONTINUES, Contents, DnaDocument, Originals, opened
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record, shared_codings
from evenhand.errors import UnreadableFileError

_ORPHANS = "SELECT ID FROM STATEMENTS WHERE DocumentId NOT IN (SELECT ID FROM DOCUMENTS)"


def recognises(probe: Probe) -> bool:
    return "STATEMENTTYPES" in probe.tables or "<discourse" in probe.text[:500]


def read(source: Source) -> Records:
    seen: Counter[str] = Counter()
    with opened(source.path) as database:
        try:
            contents, originals = Contents(database), Originals(database)
            attributes = Attributes(database)
            for document in contents:
                place = f"{source.path}, document {document.number}"
                article = {"id": f"{source.name}-{document.number}"} | _article(document, originals)
                article |= {
                    k: v for k, v in attributes.of(document.number).items() if k not in article
                }
                source.skipped += [
                    f"{place}: statement {number} lies outside the text."
                    for number in document.misplaced
                ]
                source.doubts += [f"{place}: {each}. Set it in DNA." for each in document.doubts]
                seen["documents"] += 1
                seen["uncoded"] += "claims" not in article
                seen["annotations"] += len(document.annotations)
                seen["damaged"] += "\ufffd" in article["text"]
                seen["late"] += article.get("date", "").endswith(("T22:00:00", "T23:00:00"))
                yield place, article
        except (IndexError, ValueError) as error:  # a column is missing, or our JSON was edited
            raise UnreadableFileError(
                f"{source.path} is damaged ({error}). Copy it again, or use a backup."
            ) from None
        source.skipped += [
            f"{source.path}: statement {number} belongs to no document."
            for (number,) in database.execute(_ORPHANS)
        ]
    source.doubts += [f"{source.path}: {doubt}" for doubt in _doubts(seen, contents.format)]


def _article(document: DnaDocument, originals: Originals) -> Record:
    article, edited = originals.restore("document", document.number, document.article)
    if "text" in edited:
        article.pop("sentences", None)
    claims: list[Record] = []
    for number, now in document.claims.items():
        claim, claim_edited = originals.restore("statement", number, now)
        if "text" in edited or "actor" in claim_edited:
            claim.pop("actor_span", None)
        if claim.pop(CONTINUES, False) and claims and _same_but_categories(claim, claims[-1]):
            claims[-1].setdefault("categories", []).extend(claim.get("categories", []))
        else:
            claims.append(claim)
    if document.annotations:
        article["variables"] = article.get("variables", {}) | {"annotations": document.annotations}
    if claims or "codings" in article:
        coders = [claim["coder"] for claim in claims]
        article |= {"claims": claims, "codings": shared_codings(coders, article.get("codings", []))}
    return article


def _same_but_categories(one: Record, other: Record) -> bool:
    return one | {"categories": None} == other | {"categories": None}


def _doubts(seen: Counter[str], version: int) -> list[str]:
    doubts = []
    if 0 < seen["uncoded"] < seen["documents"]:
        doubts.append(f"documents without statements count as not yet coded: {seen['uncoded']:,}.")
    if seen["annotations"]:
        doubts.append(
            f"statements of other types are kept, not as claims: {seen['annotations']:,}."
        )
    if seen["damaged"]:
        doubts.append(f"documents with damaged characters (\ufffd): {seen['damaged']:,}.")
    if version == 2 and seen["late"] > seen["documents"] / 2:
        doubts.append(
            "format 2 stores no time zone, so times are read as UTC. Most are 22:00 or 23:00, "
            "which in Central Europe is the start of the next day."
        )
    return doubts
