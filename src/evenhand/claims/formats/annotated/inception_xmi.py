"""UIMA XMI, as INCEpTION and WebAnno export it: a document, or a whole project in a zip.

It is read without its type system, which exports often lack.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from evenhand.claims.formats.annotated.marks import Document, Mark, articles, expecting
from evenhand.claims.formats.markup import Element, java_xml_tree, local_name
from evenhand.claims.formats.offsets import Utf16Offsets
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.errors import UnreadableFileError
from evenhand.limits import DOCUMENT_SIZE
from evenhand.tables.containers import opened_zip

_ID = "{http://www.omg.org/XMI}id"
_LINGUISTIC = re.compile(r"/uima/|/api/(segmentation|lexmorph|syntax|metadata|structure)|/clarin/")
_NOT_FIELDS = (_ID, "sofa", "begin", "end")
_LABEL_FIELDS = ("value", "label", "labels")
_GENERIC_LAYERS = ("NamedEntity", "Span")


def recognises(probe: Probe) -> bool:
    if probe.text.startswith("#FORMAT=WebAnno"):
        raise UnreadableFileError(f"{probe.path} is WebAnno TSV. Export it as UIMA CAS XMI.")
    return probe.text.startswith("<") and "uima/cas.ecore" in probe.text[:20_000]


def recognises_project(probe: Probe) -> bool:
    return any(re.fullmatch(r"exportedproject\d*\.json", name) for name in probe.members)


def read(source: Source) -> Records:
    DOCUMENT_SIZE.check(source.path.stat().st_size, source.path)
    text, marks = _contents(java_xml_tree(source.path.read_bytes(), source.path), source.path, None)
    document = Document(str(source.path), {"id": source.name, "text": text}, marks)
    return articles(source, lambda _: iter([document]))


def read_project(source: Source) -> Records:
    return articles(source, _project)


def _project(source: Source) -> Iterator[Document]:
    """annotation/DOCUMENT/USER and curation/DOCUMENT/CURATION_USER, which comes first."""
    with opened_zip(source.path) as archive:
        versions: dict[str, list[PurePosixPath]] = defaultdict(list)
        for path in sorted(
            map(PurePosixPath, archive.namelist()), key=lambda p: ("curation" not in p.parts[:1], p)
        ):
            if path.parts[:1] in (("annotation",), ("curation",)) and len(path.parts) == 3:
                versions[path.parts[1]] += [path] if path.suffix in (".xmi", ".zip") else []
        if not any(versions.values()):
            raise UnreadableFileError(
                f"{source.path} holds no XMI. Export the project with UIMA CAS XMI as its "
                "secondary format."
            )
        for name, paths in sorted(versions.items()):
            text, marks, codings = "", [], []
            for path in paths:
                root = java_xml_tree(
                    _xmi(archive, str(path), source.path / path), source.path / path
                )
                text, found = _contents(root, source.path / path, path.stem)
                if path.stem != "INITIAL_CAS":
                    marks += found
                    codings.append({"coder": path.stem, "kind": "reference", "complete": True})
            article = {"id": PurePosixPath(name).stem, "text": text}
            yield Document(f"{source.path}, document '{name}'", article, marks, codings)


def _xmi(archive: zipfile.ZipFile, name: str, shown: Path) -> bytes:
    DOCUMENT_SIZE.check(archive.getinfo(name).file_size, shown)
    content = archive.read(name)
    if name.endswith(".xmi"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as inner:
        for member in inner.filelist:
            if member.filename.endswith(".xmi") and not member.flag_bits & 1:
                return _xmi(inner, member.filename, shown)
    raise UnreadableFileError(f"{shown} holds no XMI. Export the project as UIMA CAS XMI.")


def _contents(root: Element, path: Path, coder: str | None) -> tuple[str, list[Mark]]:
    with expecting("INCEpTION", str(path)):
        sofas = [each for each in root if local_name(each) == "Sofa"]
        sofa = next((each for each in sofas if each.get("sofaID") == "_InitialView"), None)
        sofa = sofas[0] if sofa is None else sofa
        text = sofa.attrib["sofaString"]
        offsets = Utf16Offsets(text)
        by_id = {each.get(_ID): each for each in root if local_name(each)}
        layers = [
            each
            for each in by_id.values()
            if each.get("sofa") == sofa.get(_ID)
            and "end" in each.attrib
            and not _LINGUISTIC.search(each.tag)
        ]
        marks = {
            each.get(_ID): Mark(
                *offsets.to_characters(int(each.get("begin", 0)), int(each.get("end"))), coder=coder
            )
            for each in layers
            if "Governor" not in each.attrib
        }
        for each in layers:
            if mark := marks.get(each.get(_ID)):
                _describe(mark, each, by_id, marks)
            elif each.get("Governor") in marks and each.get("Dependent") in marks:
                marks[each.get("Governor")].link(marks[each.get("Dependent")])
    return text, list(marks.values())


def _describe(
    mark: Mark, element: Element, by_id: dict[str, Element], marks: dict[str, Mark]
) -> None:
    features = [(name, value) for name, value in element.items() if name not in _NOT_FIELDS]
    features += [(local_name(child), child.text) for child in element]  # those with several values
    for name, value in (feature for feature in features if feature[1]):
        slots = [by_id[key].get("target") if key in by_id else None for key in value.split()]
        if slots and all(slot in marks for slot in slots):
            for slot in filter(None, slots):
                mark.link(marks[slot])
        elif name in _LABEL_FIELDS:
            mark.labels.append((value,))
        else:
            mark.fields[name] = f"{mark.fields[name]}|{value}" if name in mark.fields else value
    layer = local_name(element)
    if layer not in _GENERIC_LAYERS:
        mark.labels = [(layer, *label) for label in mark.labels] or [(layer,)]
