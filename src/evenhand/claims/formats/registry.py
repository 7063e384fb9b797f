"""Every format that is read. To add one, add a line to `FORMATS`."""

from collections.abc import Callable
from dataclasses import dataclass

from evenhand.claims.formats import dna, documents, jsonl, pdf, review_project, tabular, web
from evenhand.claims.formats.annotated import doccano, inception_xmi, label_studio, marks, refi_qda
from evenhand.claims.formats.archives import (
    bundestag,
    europresse,
    factiva,
    nexis,
    nexis_uni,
    proquest,
    publishers,
    swissdox,
    wiso,
)
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.errors import UnreadableFileError
from evenhand.tables import containers


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Probe], bool]
    read: Callable[[Source], Records]
    suffixes: str = ""  # of a file so named that no format recognises, `read` says what is wrong
    fixed_ids: bool = False  # an id that another file has too is an error, not to be renamed


# The first that recognises a file reads it.
FORMATS = [
    Format(
        "review project",
        review_project.recognises,
        review_project.read,
        ".evenhand",
        fixed_ids=True,
    ),
    Format("DNA database", dna.recognises, dna.read, ".dna", fixed_ids=True),
    Format("corpus", jsonl.recognises, jsonl.read, ".jsonl .ndjson", fixed_ids=True),
    Format("Label Studio", label_studio.recognises, label_studio.read),
    Format("doccano", doccano.recognises, doccano.read),
    Format("corpus", jsonl.recognises_uncoded, jsonl.read, fixed_ids=True),
    Format("REFI-QDA", refi_qda.recognises, refi_qda.read, ".qdpx"),
    Format("INCEpTION XMI", inception_xmi.recognises, inception_xmi.read, ".xmi"),
    Format("INCEpTION project", inception_xmi.recognises_project, inception_xmi.read_project),
    Format("a tool's settings", marks.recognises_settings, marks.read_settings),
    Format("Nexis Uni", nexis_uni.recognises, nexis_uni.read),
    Format("Nexis HTML", nexis.recognises_html, nexis.read_html),
    Format("Factiva HTML", factiva.recognises_html, factiva.read_html),
    Format("Europresse", europresse.recognises, europresse.read),
    Format("Bundestag", bundestag.recognises, bundestag.read),
    Format("ProQuest", proquest.recognises, proquest.read),
    Format("Factiva with field codes", factiva.recognises_codes, factiva.read_codes),
    Format("Factiva", factiva.recognises_text, factiva.read_text),
    Format("WISO", wiso.recognises, wiso.read),
    Format("Nexis TXT", nexis.recognises_text, nexis.read_text),
    Format("publisher's archive", publishers.recognises, publishers.read),
    Format("DOCX", documents.recognises_docx, documents.read_docx, ".docx"),
    Format("PDF", pdf.recognises, documents.read_pdf, ".pdf"),
    Format("RTF", documents.recognises_rtf, documents.read_rtf, ".rtf"),
    Format("HTML", web.recognises, web.read, ".html .htm"),
    Format("Swissdox", swissdox.recognises, tabular.read),
    Format("table", tabular.recognises, tabular.read, ".csv .tsv .xlsx .json .parquet"),
]
_PLAIN_TEXT = Format(
    "plain text", documents.recognises_text, documents.read_text
)  # fits nearly any text


def recognised(probe: Probe) -> Format | None:
    return next((each for each in FORMATS if each.recognises(probe)), None)


def format_of(probe: Probe) -> Format:
    if not probe.start:
        raise UnreadableFileError(f"{probe.path} is empty: it holds no articles.")
    if probe.start.startswith(containers.OLD_OFFICE):
        raise containers.old_office_refusal(probe.path)
    by_name = (each for each in FORMATS if probe.suffix in each.suffixes.split())
    if found := recognised(probe) or next(by_name, None):
        return found
    if _PLAIN_TEXT.recognises(probe):
        return _PLAIN_TEXT
    raise UnreadableFileError(
        f"{probe.path}: can't read this format. Save articles as .docx, .pdf or .txt, tables as "
        ".xlsx or .csv, and a MAXQDA, NVivo or ATLAS.ti project as .qdpx."
    )
