"""Read any mix of files into a corpus, each whole or not at all, and note what became of it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from evenhand.claims.corpus import Corpus
from evenhand.claims.formats.hints import Hints
from evenhand.claims.formats.markup import declared_encoding
from evenhand.claims.formats.registry import Format, format_of, recognised
from evenhand.claims.formats.source import Probe, Source
from evenhand.claims.importing import inputs
from evenhand.claims.importing.alignment import Alignment
from evenhand.claims.importing.inputs import find_files
from evenhand.claims.schema import Article
from evenhand.claims.store import Origin, Store
from evenhand.errors import (
    EvenhandError,
    NeedsAnswers,
    Question,
    UnreadableFileError,
    describe_invalid,
)
from evenhand.progress import progress
from evenhand.tables.decoding import USUAL_ENCODINGS, doubt_about
from evenhand.tables.headers import plain

log = logging.getLogger(__name__)

# Take in each file whole or not at all, check every article, and note what became of the file.


@dataclass
class FileOutcome:
    file: str
    format: str | None = None
    articles: int = 0
    declared: int | None = None
    claims: int = 0
    columns: dict[str, str] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    error: str | None = None


class Intake:
    def __init__(self, files: Sequence[inputs.InputFile], hints: Hints) -> None:
        self.files = [file.path for file in files]
        self.store = Store()
        self.outcomes: list[FileOutcome] = []
        self.questions: list[Question] = []
        self._hints = hints
        self._with_statements: dict[int, Source] = {}
        with progress("Reading files", len(files)) as advance:
            for file in files:
                self._take(file, inputs.Unpacker())
                advance(1)
        if self._with_statements:
            self._place_statements()
        self.unreadable = [outcome.error for outcome in self.outcomes if outcome.error]
        if not len(self.store):
            skipped = [f"Skipped {note}" for each in self.outcomes for note in each.skipped]
            message = "\n".join(self.unreadable or ["Found no articles.", *skipped])
            raise NeedsAnswers(message, *self.questions)

    def _take(self, file: inputs.InputFile, unpacker: inputs.Unpacker) -> None:
        outcome, path = FileOutcome(inputs.printable(file.path)), file.path

        def shown(message: str) -> str:
            return message.replace(str(path), outcome.file)

        questions: Sequence[Question] = ()
        try:
            with unpacker.on_disk(file) as path:
                probe = Probe(path, self._hints)
                if inputs.is_packed(probe) and not recognised(probe):
                    for member in inputs.members(file, probe, len(self.files) + file.depth == 1):
                        self._take(member, unpacker)
                    return
                source, found = Source(path, file.name, self._hints), format_of(probe)
                source.probe, outcome.format = probe, found.name
                _doubt_encoding(source)
                with self.store.transaction():
                    self._read(found, source, outcome)
            outcome.skipped = [shown(note) for note in source.skipped]
            outcome.doubts = [shown(note) for note in source.doubts]
            questions = source.questions
        except UnreadableFileError as error:
            questions = error.questions
            outcome = FileOutcome(outcome.file, outcome.format, error=shown(str(error)))
        except OSError as error:
            if error.filename is None:  # our own disk is full, which is no fault of the file's
                raise
            message = f"{outcome.file} can't be opened: {error.strerror}."
            outcome = FileOutcome(outcome.file, error=message)
        self.outcomes.append(outcome)
        self.questions += [
            replace(q, file=outcome.file, problem=shown(q.problem)) for q in questions
        ]

    def _read(self, found: Format, source: Source, outcome: FileOutcome) -> None:
        path, number, without_text, renamed = source.path, len(self.outcomes), 0, 0
        for place, record in found.read(source):
            try:
                article = Article.model_validate(record)
            except ValidationError as error:
                raise UnreadableFileError(f"{place}: {describe_invalid(error)}.") from None
            origin = Origin(number, place.replace(str(path), outcome.file), article.id)
            if first := self.store.origin(article.id):
                self._check_repeat(article, origin, first, found)
                free = self.store.free_id(article.id, source.name)
                article, renamed = article.model_copy(update={"id": free}), renamed + 1
            self.store.add(article, origin)
            outcome.articles += 1
            outcome.claims += len(article.claims or [])
            without_text += not article.text.strip()
        size, outcome.declared, outcome.columns = outcome.articles, source.declared, source.columns
        if not (size or source.statements or source.skipped):
            raise UnreadableFileError(f"{path} is empty: it holds no articles.")
        if source.declared not in (None, size, size + len(source.skipped)):
            source.doubts.append(
                f"{path} declares {source.declared:,} articles, but holds {size:,}. Unless "
                "the rest are in another download, it is cut off: export it again."
            )
        if without_text:
            source.doubts.append(f"{path}: {without_text:,} of {size:,} articles have no text.")
        if renamed:
            source.doubts.append(f"{path}: ids in use before got '@{source.name}': {renamed:,}.")
        if source.statements:
            self._with_statements[number] = source

    def _check_repeat(self, article: Article, origin: Origin, first: Origin, found: Format) -> None:
        """Two tables may each count from 1, and two downloads may overlap."""
        is_same_file = first.file == origin.file
        if found.fixed_ids or (is_same_file and self.store[article.id].text != article.text):
            raise (UnreadableFileError if is_same_file else EvenhandError)(
                f"{origin.place}: the id '{article.id}' is repeated from {first.place}. "
                "Give each article its own id."
            )

    def _place_statements(self) -> None:
        placing = Alignment(self.store)
        for number, source in self._with_statements.items():
            outcome, source.doubts = self.outcomes[number], []
            with self.store.transaction():
                outcome.articles += placing.place(source, number)
            outcome.claims += len(source.statements)
            outcome.doubts += [d.replace(str(source.path), outcome.file) for d in source.doubts]
        self._with_statements.clear()


def _doubt_encoding(source: Source) -> None:
    text = source.probe.text
    if source.hints.encoding or not text or text.startswith(("<?xml", "{\\rtf")):
        return
    if not declared_encoding(source.path) and (doubt := doubt_about(source.path)):
        source.ask("encoding", doubt, choices=USUAL_ENCODINGS)
        source.doubts.append(
            f"{doubt} If they are garbled, save it as UTF-8. Or name its encoding with --encoding, "
            "such as cp1250 or mac_roman."
        )


def check_named_columns(hints: Hints, *intakes: Intake) -> None:
    outcomes = [outcome for intake in intakes for outcome in intake.outcomes]
    read = {(key, plain(name)) for each in outcomes for key, name in each.columns.items()}
    for key, name in hints.columns.items():
        if name and (key, plain(name)) not in read:
            raise EvenhandError(
                f"There is no table with a column '{name}' to use as the {key}. "
                f"Check the spelling in --column {key}={name}."
            )


_MOST_WARNINGS = 20


def read(
    *paths: str | PathLike[str],
    columns: Mapping[str, str] | None = None,
    labels: Mapping[str, str | Iterable[str]] | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Corpus:
    """Read articles and coded claims from files, each of which is recognised by its content.

    Of several files, one that can't be read is left out and listed in the corpus's `unreadable`.

    Args:
        *paths: Files, folders and zips.
        columns: The heading of each column that is guessed wrongly, as in `{"text": "Wortlaut"}`.
        labels: What an annotation tool's labels mean, as in `{"claim": "FORD"}`.
        date_order: `dmy` or `mdy`, for whether 03/04/2015 has the day or the month first.
        encoding: That of the text files which aren't Unicode, such as `cp1250` or `mac_roman`.
    """
    hints = Hints.checked(columns, labels, date_order, encoding)
    return read_each([[Path(path) for path in paths]], hints)[0]


def read_each(groups: Iterable[Sequence[Path]], hints: Hints) -> list[Corpus]:
    """Return a corpus for each group of files."""
    intakes = [Intake(find_files(paths), hints) for paths in groups]
    check_named_columns(hints, *intakes)
    return [_corpus_of(intake) for intake in intakes]


def _corpus_of(intake: Intake) -> Corpus:
    """Warns of what was left out or is in doubt."""
    for message in intake.unreadable:
        log.warning("Left out %s", message)
    notes = [f"Skipped {note}" for file in intake.outcomes for note in file.skipped]
    notes += [note for file in intake.outcomes for note in file.doubts]
    for note in notes[:_MOST_WARNINGS]:
        log.warning("%s", note)
    if more := len(notes[_MOST_WARNINGS:]):
        log.warning("There are %d more warnings. `evenhand claims import` lists them all.", more)
    return Corpus(
        intake.store.__iter__, len(intake.store), intake.files, intake.unreadable, intake.questions
    )
