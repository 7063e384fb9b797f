"""Convert any readable files into one writable file, and account for every one of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evenhand.claims.corpus import Corpus
from evenhand.claims.formats.destination import Destination
from evenhand.claims.formats.hints import Hints
from evenhand.claims.importing.dedup import Stories
from evenhand.claims.importing.inputs import find_files, printable
from evenhand.claims.importing.read import FileOutcome, Intake, check_named_columns
from evenhand.claims.schema import Article
from evenhand.numerals import counted
from evenhand.tables import SUFFIXES

_MOST_STORIES = 10


@dataclass(frozen=True)
class ImportReport:
    out: str
    articles: int  # as written
    claims: int
    files: Sequence[FileOutcome]
    duplicates: dict[str, list[str]]  # the ids of each original's copies
    dropped: int
    without_row: int  # articles that a table of claims doesn't show

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        lines = [line for file in self.files for line in _account(file)]
        lines += ["", *self._about_duplicates()]
        articles, claims = counted(self.articles, "article"), counted(self.claims, "claim")
        lines.append(f"Wrote {articles} and {claims} to {self.out}.")
        if self.without_row:
            lines.append(
                "The table has a row for each claim, and so none for "
                f"{counted(self.without_row, 'article')}. A .jsonl or .dna file keeps everything."
            )
        return "\n".join(lines)

    def _about_duplicates(self) -> Iterator[str]:
        if not self.duplicates:
            return
        fate = "dropped" if self.dropped else "kept and marked; --drop-duplicates leaves them out"
        yield f"Near-duplicates: {sum(map(len, self.duplicates.values())):,}, {fate}."
        shown = None if self.dropped else _MOST_STORIES
        for original, copies in list(self.duplicates.items())[:shown]:
            yield f"  of {original}: {', '.join(copies)}"
        if shown and len(self.duplicates) > shown:
            yield f"  ... and of {len(self.duplicates) - shown:,} more. --json lists them all."
        yield ""


def import_files(
    paths: Sequence[Path],
    out: Path,
    hints: Hints,
    drop_duplicates: bool,
    delimiter: str,
    force: bool,
) -> ImportReport:
    files = find_files(paths)
    destination = Destination(out, force, delimiter, [file.path for file in files])
    intake = Intake(files, hints)
    check_named_columns(hints, intake)
    corpus = Corpus(intake.store.__iter__, len(intake.store))
    stories = Stories(corpus)
    written: Counter[str] = Counter()

    def tallied(articles: Iterable[Article]) -> Iterator[Article]:
        for article in articles:
            written["articles"] += 1
            written["claims"] += len(article.claims or [])
            written["coded"] += article.claims is not None
            written["without claims"] += not article.claims
            yield article

    destination.write(tallied(stories.marked(corpus, drop_duplicates)))
    has_claim_rows = out.suffix.lower() in SUFFIXES and written["coded"]
    return ImportReport(
        out=printable(out),
        articles=written["articles"],
        claims=written["claims"],
        files=intake.outcomes,
        duplicates=stories.copies,
        dropped=len(corpus) - written["articles"],
        without_row=written["without claims"] if has_claim_rows else 0,
    )


def _account(file: FileOutcome) -> Iterator[str]:
    if file.error:
        yield f"{file.file}: not read"
    else:
        declared = "" if file.declared is None else f" ({file.declared:,} declared)"
        claims = f", {counted(file.claims, 'claim')}" if file.claims else ""
        yield f"{file.file}: {file.format}, {counted(file.articles, 'article')}{declared}{claims}"
    guessed = [f"{key}={name}" for key, name in file.columns.items() if key != name]
    if guessed:
        yield f"  columns: {', '.join(guessed)}"
    for kind, notes in (
        ("error", filter(None, [file.error])),
        ("skipped", file.skipped),
        ("doubt", file.doubts),
    ):
        for note in notes:
            rest = note.removeprefix(file.file)
            yield f"  {kind}: {f'it{rest}' if rest.startswith(' ') else rest.lstrip(',: ')}"
