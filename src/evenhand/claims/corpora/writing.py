"""Write articles in the format that the file's extension names."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from evenhand import tables
from evenhand.claims.corpora.articles import Article
from evenhand.claims.formats import dna, jsonl
from evenhand.claims.formats.tabular.writer import Rows, fitting_rows
from evenhand.errors import EvenhandError
from evenhand.runs import check_output_file, replacing_file


@dataclass(frozen=True)
class Destination:
    """An output file, checked when it is named and so before any slow work."""

    path: Path
    force: bool = False
    delimiter: str = ","
    inputs: Iterable[Path] = ()

    def __post_init__(self) -> None:
        suffix = self.path.suffix.lower()
        if suffix in tables.SUFFIXES:
            tables.check_destination(self.path, self.delimiter)
        elif suffix not in (".jsonl", ".dna") and not self.path.is_dir():
            raise EvenhandError(
                f"{self.path}: can't write this format. End the name in .csv, .tsv, .xlsx or "
                ".parquet (a table), .jsonl (a corpus) or .dna."
            )
        check_output_file(self.path, self.force, self.inputs)

    def write(
        self,
        articles: Iterable[Article],
        rows: Callable[[Iterable[Article]], Rows] = fitting_rows,
    ) -> None:
        suffix = self.path.suffix.lower()
        if suffix in tables.SUFFIXES:
            tables.write(rows(articles), self.path, self.delimiter)
            return
        with replacing_file(self.path) as staged:
            if suffix == ".dna":
                dna.write(articles, staged, self.inputs)
            else:
                jsonl.write(articles, staged)

    def write_through(self, work: Path, articles: Iterable[Article]) -> None:
        """By way of a run's folder, so that even a kill leaves nothing beside the output."""
        staged = work / f"output{self.path.suffix}"
        for earlier in work.glob(".output.*"):
            earlier.unlink()
        replace(self, path=staged, force=True).write(articles)
        staged.replace(self.path.resolve())
