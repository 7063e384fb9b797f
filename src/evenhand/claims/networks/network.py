"""The result of `claims.network`."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cached_property
from os import PathLike
from pathlib import Path

from evenhand.claims.corpora.corpus import Corpus
from evenhand.claims.networks import graphml, page, tables
from evenhand.claims.networks.coalitions import Coalition, find_coalitions
from evenhand.claims.networks.matrices import Matrix, matrix_of, windows_of
from evenhand.claims.networks.output import Output
from evenhand.claims.networks.selection import Selection
from evenhand.claims.networks.summary import summarize
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import replacing_file
from evenhand.tables import delimited


class Network:
    """Print it for what it is made of, or `save` it. Ties are computed when they are needed."""

    def __init__(self, selection: Selection, codebook: Path | None) -> None:
        self._selection = selection
        files = selection.corpus.files if isinstance(selection.corpus, Corpus) else ()
        self._inputs = [*files, codebook] if codebook else files

    @cached_property
    def matrix(self) -> Matrix:
        """The whole period's `rows`, `columns` and sparse `weights`."""
        self._require_ties()
        return matrix_of(self._selection)

    def windows(self) -> Iterator[Matrix]:
        """The matrix of each time window, or just the whole period's if there are none."""
        if not self._selection.settings.time_window:
            return iter([self.matrix])
        return (matrix_of(self._selection, window) for window in windows_of(self._selection))

    @cached_property
    def coalitions(self) -> list[Coalition]:
        """The groups among the rows that take the same positions, the most active first."""
        self._require_ties()
        return find_coalitions(self._selection)

    def report(self, *, coalitions: bool = False) -> Report:
        """How many statements count, how many are unreviewed, and how many were left out."""
        return summarize(self._selection, self.coalitions if coalitions else None)

    def save(
        self,
        path: str | PathLike[str],
        *,
        coalitions: str | PathLike[str] | None = None,
        force: bool = False,
        delimiter: str = ",",
    ) -> None:
        """Write .csv, .graphml or .html, and the members of the `coalitions` to a .csv."""
        members = Path(coalitions) if coalitions else None
        output = Output(Path(path), members, self._selection.settings.type, force, delimiter)
        output.check(self._inputs)
        with ExitStack() as both_or_neither:
            self._write(output, both_or_neither.enter_context(replacing_file(output.path)))
            if members:
                staged = both_or_neither.enter_context(replacing_file(members))
                delimited.write(tables.members(self._selection, self.coalitions), staged, delimiter)

    def __repr__(self) -> str:
        return repr(self.report())

    def _write(self, output: Output, staged: Path) -> None:
        selection, settings = self._selection, self._selection.settings
        if output.format == ".html":
            page.check_size(selection)
            page.write(selection, self.coalitions, staged)
        elif output.format == ".graphml":
            windows = self.windows()  # first, so that a refusal doesn't wait for the resampling
            graphml.write(selection, windows, self.coalitions, staged)
        elif settings.type == "eventlist":
            delimited.write(tables.events(selection), staged, output.delimiter)
        elif settings.time_window:
            delimited.write(
                tables.ties_by_window(selection, self.windows()), staged, output.delimiter
            )
        else:
            delimited.write(tables.cells(selection, self.matrix), staged, output.delimiter)

    def _require_ties(self) -> None:
        if self._selection.settings.type == "eventlist":
            raise EvenhandError("An event list has no ties. Use --type twomode or onemode.")
