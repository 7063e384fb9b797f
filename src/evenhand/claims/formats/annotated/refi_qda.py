"""REFI-QDA projects (.qdpx), which MAXQDA, NVivo and ATLAS.ti export."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote
from zipfile import ZipFile

from evenhand.claims.formats.annotated.marks import (
    Document,
    Label,
    Mark,
    article_of,
    articles,
    expecting,
)
from evenhand.claims.formats.documents import DATE_IN_NAME
from evenhand.claims.formats.markup import Element, local_name, xml_tree
from evenhand.claims.formats.offsets import likeliest
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Record
from evenhand.limits import ARTICLE_LENGTH, DOCUMENT_SIZE
from evenhand.tables.containers import damaged, opened_zip
from evenhand.tables.decoding import encoding_of
from evenhand.tables.headers import positions_of


def recognises(probe: Probe) -> bool:
    return any(name.lower().endswith(".qde") for name in probe.members)


def read(source: Source) -> Records:
    return articles(source, _documents)


def _documents(source: Source) -> Iterator[Document]:
    with opened_zip(source.path) as archive, expecting("REFI-QDA", str(source.path)):
        project = _Project(archive, source)
        ids: set[str] = set()
        dates = {"date": source.hints.headings()["date"]}
        for number, element in enumerate(project.root.iterfind("{*}Sources/{*}*"), 1):
            name = element.get("name") or PurePosixPath(element.get("plainTextPath", "")).stem
            place = f"{source.path}, source '{name or number}'"
            # A PDF's or a recording's text is a source of its own inside it.
            holder = next(element.iterchildren("{*}Representation", "{*}Transcript"), element)
            text = project.text(holder, place)
            if text is None:
                cause = "the project doesn't hold its text. Export it with its sources"
                is_text = local_name(element) in ("TextSource", "PDFSource")
                source.skipped.append(f"{place}: {cause if is_text else 'it is not a text'}.")
                continue
            values = project.variables(element) | {"text": text}
            if (dated := DATE_IN_NAME.search(name)) and not positions_of(list(values), dates):
                values["date"] = dated[0]
            own_id = name if name and name not in ids else f"{source.name}-{number}"
            ids.add(own_id)
            article = {"title": name} | article_of(values, source, place, own_id)
            areas = len(element.findall("{*}PDFSelection"))
            if areas and holder.find("{*}PlainTextSelection") is None:
                source.skipped.append(f"{place}: passages coded only as areas of a page: {areas}.")
            if whole := len(element.findall("{*}Coding")):
                source.skipped.append(f"{place}: codes for the whole source: {whole}.")
            yield Document(place, article, project.marks(holder, text))


class _Project:
    def __init__(self, archive: ZipFile, source: Source) -> None:
        self._archive, self._encoding = archive, source.hints.encoding
        self._files = {
            PurePosixPath(m.filename.replace("\\", "/")).name.lower(): m for m in archive.filelist
        }
        main = next((m for name, m in self._files.items() if name.endswith(".qde")), None)
        if main is None:
            raise damaged(source.path)
        DOCUMENT_SIZE.check(main.file_size, source.path)
        with archive.open(main) as file:
            self.root = xml_tree(file, source.path)
        named = self.root.iter("{*}User", "{*}Variable")
        self._names = {
            each.get("guid").lower(): each.get("name") or each.get("id") for each in named
        }
        self._codes: dict[str, Label] = {}
        for code in self.root.iter("{*}Code"):
            above = self._codes.get(code.getparent().get("guid", "").lower(), ())
            self._codes[code.attrib["guid"].lower()] = (*above, code.attrib["name"])

    def text(self, element: Element, place: str) -> str | None:
        if (inline := element.findtext("{*}PlainTextContent")) is not None:
            return str(inline)
        name = PurePosixPath(element.get("plainTextPath", "").replace("\\", "/")).name
        member = self._files.get(name.lower()) or self._files.get(unquote(name).lower())
        if member is None or member.is_dir():
            return None
        ARTICLE_LENGTH.check(member.file_size // 4, place)
        content = self._archive.read(member)
        return content.decode(encoding_of(content, self._encoding) or "utf-8-sig", "replace")

    def variables(self, element: Element) -> Record:
        return {
            self._names[_target(each, "VariableRef")]: value.text
            for each in element.iterfind("{*}VariableValue")
            for value in each
            if local_name(value).endswith("Value")
        }

    def marks(self, element: Element, text: str) -> list[Mark]:
        """The codes that one coder gave one passage belong together."""
        selections = element.findall("{*}PlainTextSelection")
        given = [(int(s.attrib["startPosition"]), int(s.attrib["endPosition"])) for s in selections]
        marks: dict[object, Mark] = {}
        for selection, span in zip(selections, likeliest(text, given), strict=True):
            for coding in selection.iterfind("{*}Coding"):
                user = coding.get("creatingUser") or selection.get("creatingUser") or ""
                coder = self._names.get(user.lower()) or "reference"
                mark = marks.setdefault((span, coder), Mark(*span, coder=coder))
                mark.labels.append(self._codes[_target(coding, "CodeRef")])
        return list(marks.values())


def _target(element: Element, reference: str) -> str:
    return str(element.find(f"{{*}}{reference}").attrib["targetGUID"]).lower()
