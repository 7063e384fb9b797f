"""GraphML for visone, Gephi and igraph, written as a stream: networkx would hold every tie."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from evenhand.claims.networks import summary
from evenhand.claims.networks.coalitions import Coalition
from evenhand.claims.networks.matrices import Matrix, ties_of
from evenhand.claims.networks.selection import Selection
from evenhand.report.content import NOT_IN_XML

_KEYS = {
    "graph": {"description": "string"},
    "node": {
        "name": "string",  # igraph and visone show this,
        "label": "string",  # and Gephi this
        "variable": "string",
        "statements": "int",
        "unreviewed": "int",
        "coalition": "int",
        "stability": "double",
    },
    "edge": {"weight": "double", "start": "string", "stop": "string"},
}


def write(
    selection: Selection, windows: Iterable[Matrix], coalitions: Sequence[Coalition], path: Path
) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in _lines(selection, windows, coalitions))


def _lines(
    selection: Selection, windows: Iterable[Matrix], coalitions: Sequence[Coalition]
) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, keys in _KEYS.items():
        for key, kind in keys.items():
            yield f'<key id="{key}" for="{owner}" attr.name="{key}" attr.type="{kind}"/>'
    yield '<graph edgedefault="undirected">'
    yield _data(
        {"description": " ".join([*summary.sentences(selection), summary.method(selection)])}
    )

    one_mode = selection.settings.type == "onemode"
    membership = {
        name: {"coalition": coalition.number, "stability": stability}
        for coalition in coalitions
        for name, stability in coalition.members.items()
    }
    ids: dict[str, dict[str, str]] = {"row": {}, "column": {}}
    for side in ["row"] if one_mode else ["row", "column"]:
        for name, about in _nodes(selection, side):
            ids[side][name] = node = f"{side}{len(ids[side])}"
            coalition = membership.get(name, {}) if side == "row" else {}
            yield f'<node id="{node}">{_data(about)}{_data(coalition)}</node>'

    for matrix in windows:
        sources = [ids["row"][name] for name in matrix.rows]
        targets = [ids["row" if one_mode else "column"][name] for name in matrix.columns]
        period = _data({"start": matrix.start, "stop": matrix.stop})
        for row, column, weight in ties_of(matrix, one_mode):
            yield (
                f'<edge source="{sources[row]}" target="{targets[column]}">'
                f'<data key="weight">{weight}</data>{period}</edge>'
            )
    yield "</graph>"
    yield "</graphml>"


def _nodes(selection: Selection, side: str) -> Iterator[tuple[str, Mapping[str, object]]]:
    settings, statements = selection.settings, selection.statements
    variable, labels, nodes = {
        "row": (settings.rows, selection.row_labels, selection.nodes[0]),
        "column": (settings.columns, selection.column_labels, selection.nodes[1]),
    }[side]
    total = np.bincount(statements[side], minlength=len(labels))
    unreviewed = np.bincount(statements[side][statements["unreviewed"]], minlength=len(labels))
    for node in nodes:
        name, counts = labels[node], {"statements": total[node], "unreviewed": unreviewed[node]}
        yield name, {"name": name, "label": name, "variable": variable, **counts}


def _data(values: Mapping[str, object]) -> str:
    return "".join(
        f'<data key="{key}">{_text(str(value))}</data>'
        for key, value in values.items()
        if value is not None
    )


def _text(text: str) -> str:
    return escape(NOT_IN_XML.sub("\ufffd", text), {"\r": "&#13;"})
