"""A network as rows of a table: its matrix, its ties by time window, its events, its coalitions."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from evenhand.claims.formats.destination import Rows
from evenhand.claims.networks.coalitions import Coalition
from evenhand.claims.networks.matrices import TIES, Matrix, rows_of, threshold_for, ties_of
from evenhand.claims.networks.selection import Selection
from evenhand.claims.networks.statements import ACTORS, OF_ARTICLES, further, getter, sources
from evenhand.errors import EvenhandError

_CELLS_PER_TIE = 10


def cells(selection: Selection, matrix: Matrix) -> Rows:
    height, width = matrix.weights.shape
    if height * width > (most := _CELLS_PER_TIE * TIES.value):
        rows = math.isqrt(most) if selection.settings.type == "onemode" else most // width
        raise EvenhandError(
            f"{selection.place}: a matrix of {height:,} by {width:,} cells is too large for a "
            f"table. Write .graphml, which lists only the ties; thin it with --min-statements "
            f"{threshold_for(selection.statements, rows)}; or raise {TIES.variable}."
        )
    yield ["", *matrix.columns]
    for label, ties in zip(matrix.rows, rows_of(matrix), strict=True):
        row: list[object] = ["0"] * width  # as text, which spares formatting it for every cell
        for column, weight in ties:
            row[column] = weight
        yield [label, *row]


def ties_by_window(selection: Selection, windows: Iterable[Matrix]) -> Rows:
    """A row for each tie. A node without ties, or a window without nodes, has a row of its own."""
    one_mode = selection.settings.type == "onemode"
    yield "start", "stop", "statements", "from", "to", "weight"
    for matrix in windows:
        window = str(matrix.start), str(matrix.stop), matrix.statements
        for row, column, weight in ties_of(matrix, one_mode):
            yield *window, matrix.rows[row], matrix.columns[column], weight
        for row in np.flatnonzero(np.diff(matrix.weights.indptr) == 0).tolist():
            yield *window, matrix.rows[row], None, None
        if not one_mode:
            for column in np.setdiff1d(np.arange(len(matrix.columns)), matrix.weights.indices):
                yield *window, None, matrix.columns[column], None
        if not matrix.rows:
            yield *window, None, None, None


def events(selection: Selection) -> Rows:
    """A row for each statement, in order of time."""
    statements = selection.statements
    about = [getter(name) for name in ACTORS]
    of_article = [getter(name) for name in OF_ARTICLES]
    rows: list[tuple[tuple[object, ...], dict[str, object]]] = [((), {})] * len(statements)
    for index, article, coding, claim in sources(selection.corpus, statements):
        code = selection.concepts.of(claim)[statements["category"][index]]
        row = (
            *(article.date, *(get(article, claim) for get in about)),
            *(code and selection.concepts.label(code), claim.polarity),
            *(article.text[claim.start : claim.end], claim.start, claim.end),
            *(claim.coder or coding.coder, coding.kind, claim.score, claim.id),
            *(get(article, claim) for get in of_article),
            *([float(statements["weight"][index])] if selection.weighting else []),
        )
        rows[index] = row, further(article, claim)
    header = (
        *("date", *ACTORS, "concept", "polarity", "text", "start", "end"),
        *("coder", "kind", "score", "claim_id", *OF_ARTICLES),
        *(["weight"] if selection.weighting else []),
    )
    own = sorted({name for _, extra in rows for name in extra})
    yield *header, *(f"variables.{name}" if name in header else name for name in own)
    for row, extra in rows:
        yield *row, *map(extra.get, own)


def members(selection: Selection, coalitions: Sequence[Coalition]) -> Rows:
    """A row for each of the network's rows, those in no coalition last."""
    counts = np.bincount(selection.statements["row"], minlength=len(selection.row_labels))
    statements = {selection.row_labels[row]: int(counts[row]) for row in selection.nodes[0]}
    yield selection.settings.rows, "statements", "coalition", "stability", "coalition_stability"
    for coalition in coalitions:
        for name, stability in coalition.members.items():
            yield name, statements.pop(name), coalition.number, stability, coalition.stability
    for name, count in statements.items():
        yield name, count, None, None, None
