"""A file to read, and a look into it that is just deep enough to tell its format."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from evenhand import sqlite_files
from evenhand.claims.formats.hints import Hints
from evenhand.claims.schema import Record
from evenhand.errors import Option, Question, UnreadableFileError
from evenhand.tables import containers, json_records
from evenhand.tables.decoding import encoding_of

Records = Iterator[tuple[str, Record]]

_MOST_QUESTIONS = 20


@dataclass(frozen=True)
class QuotedClaim:
    """A coded claim that comes without its article, which another file may hold."""

    place: str
    quotation: str
    article: Record  # what the row says of the article
    claim: Record
    predicted: bool = False
    complete: bool = True  # whether the coder marked every claim in the article


@dataclass
class Source:
    """A file to read, and what its reader has to report."""

    path: Path
    name: str  # from which its articles get ids if they have none
    hints: Hints = field(default_factory=Hints)
    declared: int | None = None  # how many articles the file says it holds
    columns: dict[str, str] = field(default_factory=dict)  # the heading read for each key
    skipped: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    statements: list[QuotedClaim] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @cached_property
    def probe(self) -> "Probe":
        return Probe(self.path, self.hints)

    def ask(self, option: Option, problem: str, key: str = "", choices: Iterable[str] = ()) -> None:
        """Note that an option would settle a doubt."""
        question = Question(str(self.path), option, problem, key, tuple(choices), blocking=False)
        if question not in self.questions and len(self.questions) < _MOST_QUESTIONS:
            self.questions.append(question)


_DEPTH = 1 << 20  # a saved web page can begin with a great deal of script
_SAMPLE = 1 << 17


class Probe:
    """A look into a file, just deep enough to tell its format."""

    def __init__(self, path: Path, hints: Hints | None = None) -> None:
        self.path = path
        self.hints = hints or Hints()
        self.suffix = path.suffix.lower()
        with path.open("rb") as file:
            self.start = file.read(_DEPTH)

    @cached_property
    def text(self) -> str:
        """The start, without leading space. Empty unless the file is text."""
        if self.start.startswith((*containers.ZIP, b"%PDF-", b"PAR1", sqlite_files.SIGNATURE)):
            return ""
        encoding = encoding_of(self.start[:_SAMPLE], self.hints.encoding)
        return self.start.decode(encoding, "replace").lstrip() if encoding else ""

    @cached_property
    def first_record(self) -> Record:
        """Of a JSON file."""
        if json_records.starts_like_json(self.text):
            with suppress(UnreadableFileError):
                return next(json_records.records(self.path, self.hints.encoding), {})
        return {}

    @cached_property
    def members(self) -> list[str]:
        """The names in a zip, which DOCX, XLSX and QDPX also are."""
        if not self.start.startswith(containers.ZIP):
            return []
        with containers.opened_zip(self.path) as archive:
            return archive.namelist()

    @cached_property
    def tables(self) -> set[str]:
        """The names of an SQLite file's tables, in upper case."""
        if self.start.startswith(sqlite_files.SIGNATURE):
            with suppress(*sqlite_files.FAULTS), closing(sqlite_files.read_only(self.path)) as db:
                return sqlite_files.tables(db)
        return set()
