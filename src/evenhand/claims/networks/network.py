"""`claims.network`, the `Network` that it returns, and the files that one is saved to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import get_args

from evenhand.claims.codebook import Codebook, read_codebook
from evenhand.claims.corpus import Corpus
from evenhand.claims.formats.destination import Destination
from evenhand.claims.networks import graphml, page, rows
from evenhand.claims.networks.coalitions import Coalition, find_coalitions
from evenhand.claims.networks.matrices import Matrix, matrix_of, windows_of
from evenhand.claims.networks.rows import cells, events, ties_by_window
from evenhand.claims.networks.selection import Selection, select
from evenhand.claims.networks.settings import (
    Duplicates,
    FigureKind,
    NetworkType,
    Normalization,
    Settings,
    Stance,
    TimeUnit,
    moment,
)
from evenhand.claims.networks.statements import Concepts
from evenhand.claims.networks.summary import summarize
from evenhand.claims.networks.weighting import with_checked
from evenhand.claims.schema import Article
from evenhand.errors import EvenhandError
from evenhand.report import Report
from evenhand.runs import check_output_file, replacing_file
from evenhand.tables import delimited

# The files that a network is saved to, checked before any slow work.

_FIGURES = (".pdf", ".svg", ".png")


@dataclass(frozen=True)
class Output:
    path: Path
    coalitions: Path | None
    type: NetworkType
    force: bool
    delimiter: str
    figure: FigureKind = "network"

    @property
    def format(self) -> str:
        return self.path.suffix.lower()

    @property
    def shows_coalitions(self) -> bool:
        return (self.format != ".csv" and self.figure == "network") or self.coalitions is not None

    def check(self, inputs: Sequence[Path]) -> None:
        check_output_file(self.path, self.force, inputs)
        if self.format not in (".csv", ".graphml", ".html", *_FIGURES):
            raise EvenhandError(
                f"{self.path}: can't write a network in this format. End the name in .html (a page "
                "to explore), .pdf, .svg or .png (a figure), .csv (a table) or .graphml (for "
                "visone, Gephi or igraph)."
            )
        if self.figure not in get_args(FigureKind):
            raise EvenhandError(
                f"--figure takes network, stances or timeline, not '{self.figure}'."
            )
        if self.figure != "network" and self.format not in _FIGURES:
            raise EvenhandError(
                f"{self.path}: --figure needs a name that ends in .pdf, .svg or .png."
            )
        if self.type == "eventlist" and (self.format != ".csv" or self.coalitions):
            raise EvenhandError(
                f"{self.path}: an event list is a table, with no ties or coalitions. End the name "
                "in .csv and leave out --coalitions, or change --type."
            )
        if self.coalitions and self.coalitions.suffix.lower() != ".csv":
            raise EvenhandError(f"{self.coalitions}: --coalitions is a table. End the name in .csv")
        if self.coalitions and self.coalitions.resolve() == self.path.resolve():
            raise EvenhandError(f"{self.path} is named twice. Give --coalitions another name.")
        for table in (self.path, self.coalitions):
            if table and table.suffix.lower() == ".csv":
                Destination(table, self.force, self.delimiter, inputs)


# The result of `claims.network`.


class Network:
    """A discourse network, whose ties are computed when they are needed.

    Print it for what it is made of, or `save` it.
    """

    def __init__(self, selection: Selection, codebook: Path | None) -> None:
        self._selection = selection
        files = selection.corpus.files if isinstance(selection.corpus, Corpus) else ()
        self._inputs = [*files, codebook] if codebook else files

    @cached_property
    def matrix(self) -> Matrix:
        """The whole period's matrix, with its `rows`, `columns` and sparse `weights`."""
        self._require_ties()
        return matrix_of(self._selection)

    def windows(self) -> Iterator[Matrix]:
        """Yield the matrix of each time window, or just the whole period's if there are none."""
        if not self._selection.settings.time_window:
            return iter([self.matrix])
        return (matrix_of(self._selection, window) for window in windows_of(self._selection))

    @cached_property
    def coalitions(self) -> list[Coalition]:
        """The groups among the rows that take the same positions, the most active first."""
        self._require_ties()
        return find_coalitions(self._selection)

    def report(self, *, coalitions: bool = False) -> Report:
        """Report how many statements count, how many are unreviewed and how many were left out.

        Args:
            coalitions: Whether to find the coalitions and list them too.
        """
        return summarize(self._selection, self.coalitions if coalitions else None)

    def save(
        self,
        path: str | PathLike[str],
        *,
        coalitions: str | PathLike[str] | None = None,
        force: bool = False,
        delimiter: str = ",",
        figure: FigureKind = "network",
    ) -> None:
        """Write the network to a file.

        Args:
            path: A page to explore (.html), a figure (.pdf, .svg, .png), a table (.csv) or
                .graphml.
            coalitions: A .csv to write as well, which says who is in which coalition.
            force: Whether to replace files that exist.
            delimiter: What stands between the cells of a .csv. German Excel expects `;`.
            figure: What a figure shows: the `network`, the `stances` on each concept as bars, or a
                `timeline` of the statements.
        """
        members = Path(coalitions) if coalitions else None
        output = Output(
            Path(path), members, self._selection.settings.type, force, delimiter, figure
        )
        output.check(self._inputs)
        with ExitStack() as both_or_neither:
            self._write(output, both_or_neither.enter_context(replacing_file(output.path)))
            if members:
                staged = both_or_neither.enter_context(replacing_file(members))
                delimited.write(rows.members(self._selection, self.coalitions), staged, delimiter)

    def __repr__(self) -> str:
        return repr(self.report())

    def _write(self, output: Output, staged: Path) -> None:
        selection, settings = self._selection, self._selection.settings
        if output.format == ".html":
            page.check_size(selection)
            page.write(selection, self.coalitions, staged)
        elif output.format in _FIGURES:
            from evenhand.claims.networks.figures.files import figure_file  # slow to import

            if output.figure == "network":
                page.check_size(selection, "figure")
            kind, format = output.figure, output.format[1:]
            staged.write_bytes(figure_file(selection, kind, format, lambda: self.coalitions))
        elif output.format == ".graphml":
            windows = self.windows()  # first, so that a refusal doesn't wait for the resampling
            graphml.write(selection, windows, self.coalitions, staged)
        elif settings.type == "eventlist":
            delimited.write(events(selection), staged, output.delimiter)
        elif settings.time_window:
            delimited.write(ties_by_window(selection, self.windows()), staged, output.delimiter)
        else:
            delimited.write(cells(selection, self.matrix), staged, output.delimiter)

    def _require_ties(self) -> None:
        if self._selection.settings.type == "eventlist":
            raise EvenhandError("An event list has no ties. Use --type twomode or onemode.")


# `claims.network`: from a corpus and a user's choices to a network.

Values = str | int | Iterable[str | int]


def network(
    corpus: Iterable[Article],
    *,
    type: NetworkType = "twomode",
    rows: str | None = None,
    columns: str | None = None,
    stance: Stance = "ignore",
    normalize: Normalization = "no",
    duplicates: Duplicates = "include",
    only: Mapping[str, Values] | None = None,
    exclude: Mapping[str, Values] | None = None,
    start: str | date | None = None,
    stop: str | date | None = None,
    time_window: TimeUnit | None = None,
    window_size: int = 1,
    isolates: bool = False,
    min_statements: int = 1,
    min_weight: float | None = None,
    coder: str | Iterable[str] | None = None,
    codebook: str | PathLike[str] | None = None,
    major: bool = False,
    resamples: int | None = None,
    seed: int = 0,
    dna_compatible: bool = False,
    checked: Iterable[Article] | None = None,
    weighted: bool = True,
    min_score: float | None = None,
) -> Network:
    """Make a discourse network of a corpus's claims: by default, actors by concepts.

    Args:
        corpus: Articles with coded or detected claims.
        type: `twomode`, `onemode` or `eventlist`.
        rows: The nodes: `actor`, `person`, `organization`, `concept` or another variable. By
            default `actor`, or `organization` with `dna_compatible`.
        columns: The second mode, or what the nodes of a one-mode network share. By default,
            `concept`.
        stance: `ignore` or `subtract`; for one mode also `congruence` or `conflict`, and for two
            also `combine`.
        normalize: `no`; for one mode `average`, `jaccard` or `cosine`, and for two `activity` or
            `prominence`.
        duplicates: `include`, or count a repeated statement once for each `document`, `week`,
            `month` or `year`, or once `acrossrange`.
        only: The values to keep, by variable, as in `{"source": "taz"}`.
        exclude: The values to leave out, by variable, as in `{"organization": ["Senate"]}`.
        start: The first day, as a date or as in `"2015-09-01"`.
        stop: The last day.
        time_window: Make a network for each step of `minutes`, `hours`, `days`, `weeks`, `months`,
            `years` or `events`.
        window_size: How many of those units a window spans.
        isolates: Whether to keep nodes that have no statement that counts.
        min_statements: Leave out the rows that have fewer statements.
        min_weight: Leave out the ties that have a lower weight.
        coder: Whose statements count. By default people's, and a model's where no person has coded.
            With `checked`, whose coding of those articles is the truth.
        codebook: A table of categories. Its labels are shown for codes, and only a claim's most
            specific category counts.
        major: Whether to count the codebook's major categories instead.
        resamples: How many resamples measure the coalitions' stability. By default, up to 100.
        seed: The seed of the search for coalitions, and of the resamples.
        dna_compatible: Whether to give Discourse Network Analyzer's exact result.
        checked: Some of the articles, coded by people. Their statements count for those, and the
            model's for the rest, weighted by the share of them that people confirmed. A review
            project's finished articles are taken so by default.
        weighted: False lets the model's statements count in full.
        min_score: Leave out the model's statements that have a lower score.
    """
    coders = _texts(coder or [])
    if checked is not None and len(coders) > 1:
        raise EvenhandError("With --checked, --coder says whose coding is the truth. Name one.")
    actors = "organization" if dna_compatible else "actor"
    settings = Settings(
        type=type,
        rows=rows or ("concept" if columns == actors else actors),
        columns=columns or (actors if rows == "concept" else "concept"),
        stance=stance,
        normalize=normalize,
        duplicates=duplicates,
        only={name: _texts(values) for name, values in (only or {}).items()},
        exclude={name: _texts(values) for name, values in (exclude or {}).items()},
        start=moment("--start", start, time.min),
        stop=moment("--stop", stop, time(23, 59, 59)),
        time_window=time_window,
        window_size=window_size,
        isolates=isolates,
        min_statements=min_statements,
        min_weight=min_weight,
        min_score=min_score,
        coders=coders if checked is None else [],
        checked=checked is not None,
        weighted=weighted and (checked is not None or not dna_compatible),
        resamples=resamples,
        seed=seed,
        dna_compatible=dna_compatible,
    )
    if isinstance(corpus, Iterator):  # quotations are fetched in a second pass
        corpus = list(corpus)
    if checked is not None:
        checked = list(checked) if isinstance(checked, Iterator) else checked
        corpus = with_checked(corpus, checked, coders[0] if coders else None)
    codebook_file = Path(codebook) if codebook else None
    concepts = Concepts(read_codebook(codebook_file) if codebook_file else Codebook({}), major)
    return Network(select(corpus, settings, concepts), codebook_file)


def _texts(values: Values) -> list[str]:
    return [str(values)] if isinstance(values, str | int) else [str(value) for value in values]
