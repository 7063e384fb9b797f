"""A network as one HTML page that works offline."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from evenhand.claims.networks import layout, summary
from evenhand.claims.networks.coalitions import Coalition
from evenhand.claims.networks.matrices import threshold_for, windows_of
from evenhand.claims.networks.selection import Selection
from evenhand.claims.networks.settings import TimeUnit
from evenhand.claims.networks.statements import sources
from evenhand.claims.networks.time_windows import Times, start_of
from evenhand.errors import EvenhandError
from evenhand.limits import Limit
from evenhand.numerals import counted

_NODES = Limit("EVENHAND_MAX_PAGE_NODES", 3000, "nodes")
_STATEMENTS_PER_NODE = 50


def check_size(selection: Selection, what: str = "page") -> None:
    """Refuse a network that is too large to draw. A figure holds no quotations."""
    most = _NODES.value
    rows, columns = map(len, selection.nodes)
    if selection.settings.type == "onemode":
        columns = 0
    statements = selection.statements
    if rows + columns > most or (what == "page" and len(statements) > _STATEMENTS_PER_NODE * most):
        threshold = (
            threshold_for(statements, most - columns) if columns < most < rows + columns else ""
        )
        raise EvenhandError(
            f"{selection.place}: {rows + columns:,} nodes and {len(statements):,} statements are "
            f"too many for a {what}, which holds {most:,} and {_STATEMENTS_PER_NODE * most:,}. "
            f"Thin the network with --min-statements {threshold or 'N'}, or with --start and "
            f"--stop; write .graphml or .csv; or raise {_NODES.variable}."
        )


def write(selection: Selection, coalitions: Sequence[Coalition], path: Path) -> None:
    environment = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = environment.get_template("page.html.jinja").render(
        title=summary.title(selection),
        sentences=summary.sentences(selection),
        method=summary.method(selection),
        stability_note=summary.stability_note(selection),
        data=content(selection, coalitions),
    )
    path.write_text(page, encoding="utf-8")


# The data behind the page: statements, from which the browser works out any period's ties.


def content(selection: Selection, coalitions: Sequence[Coalition]) -> dict[str, object]:
    settings, statements = selection.settings, selection.statements
    rows, columns = selection.nodes
    row, column = rows.searchsorted(statements["row"]), columns.searchsorted(statements["column"])
    quotations, quotation_of = _quotations(selection)
    nodes = layout.lay_out(selection, coalitions)
    return {
        "oneMode": settings.type == "onemode",
        "stance": settings.stance,
        "normalize": settings.normalize,
        "minWeight": settings.min_weight,
        "size": [layout.WIDTH, layout.HEIGHT],
        "rows": len(rows),
        "columns": [selection.column_labels[each] for each in columns],
        "nodes": _nodes(nodes, coalitions),
        "figure": _figure(selection, nodes, coalitions),
        "coalitions": [
            {key: getattr(each, key) for key in ("number", "stability", "checked")}
            for each in coalitions
        ],
        "statements": np.c_[row, column, statements["polarity"], quotation_of].tolist(),
        "weights": statements["weight"].tolist() if selection.weighting else None,
        "quotations": quotations,
        "undated": int(np.isnat(statements["time"]).sum()),
        "scales": scales(selection),
    }


def _nodes(nodes: layout.Nodes, coalitions: Sequence[Coalition]) -> list[dict[str, object]]:
    stability = {(c.number, name): s for c in coalitions for name, s in c.members.items()}
    shapes = np.c_[nodes.places, nodes.radii].round(1).tolist()
    return [
        {"name": name, "coalition": number, "stability": stability.get((number, name))}
        | {"x": x, "y": y, "radius": radius}
        for name, number, (x, y, radius) in zip(
            nodes.names, nodes.coalitions.tolist(), shapes, strict=True
        )
    ]


def _figure(
    selection: Selection, nodes: layout.Nodes, coalitions: Sequence[Coalition]
) -> dict[str, object]:
    """The figure for print, which the page hands out."""
    from evenhand.claims.networks.figures.files import graph_with_places

    svg, places = graph_with_places(selection, nodes, coalitions)
    return {"svg": svg, "places": places.round(2).tolist()}


def _quotations(selection: Selection) -> tuple[list[dict[str, object]], list[int]]:
    """Each claim once, however many categories it has, and the number of each statement's."""
    quotations: list[dict[str, object]] = []
    numbers: dict[tuple[int, int], int] = {}
    claims = selection.statements[["article", "claim"]].tolist()
    for index, article, coding, claim in sources(selection.corpus, selection.statements):
        if claims[index] not in numbers:
            numbers[claims[index]] = len(quotations)
            origin = [(article.date or "")[:10], article.source, article.title or article.id]
            quotations.append(
                {
                    "text": article.text[claim.start : claim.end],
                    "actor": claim.actor,
                    "origin": " · ".join(filter(None, origin)),
                    "unreviewed": coding.kind == "predicted",
                }
            )
    return quotations, [numbers[claim] for claim in claims]


# The steps of the page's time slider, each a range of the statements in order of time.

Step = tuple[str, int, int]  # its label, its first statement and the one after its last

_LABELS: dict[TimeUnit, str] = {
    "years": "%Y",
    "months": "%B %Y",
    "weeks": "Week of %d %B %Y",
    "days": "%d %B %Y",
}
_GOOD_STEPS, _MOST_STEPS = 15, 400


def scales(selection: Selection) -> list[dict[str, object]]:
    """The ways in which the slider can step through time. The first is the one it starts with."""
    times, settings = selection.statements["time"], selection.settings
    times = times[~np.isnat(times)]
    steps = {f"by {unit[:-1]}": _calendar_steps(times, unit) for unit in _LABELS}
    names = [name for name in steps if 1 < len(steps[name]) <= _MOST_STEPS]
    names.sort(key=lambda name: abs(np.log(len(steps[name]) / _GOOD_STEPS)))
    if settings.time_window:
        label = "%d %b %Y %H:%M" if settings.time_window in ("minutes", "hours") else "%d %b %Y"
        names.insert(0, f"window of {counted(settings.window_size, settings.time_window[:-1])}")
        steps[names[0]] = [
            (f"{w.start:{label}} to {w.stop:{label}}", w.statements.start, w.statements.stop)
            for w in windows_of(selection)
        ]
    return [
        {"name": name, "steps": [{"label": text, "from": a, "to": b} for text, a, b in steps[name]]}
        for name in names
    ]


def _calendar_steps(times: Times, unit: TimeUnit) -> list[Step]:
    """A silence is one step however long it lasts, so that a stray date squeezes nothing."""
    starts, firsts, sizes = np.unique(start_of(unit, times), return_index=True, return_counts=True)
    preceding = start_of(unit, starts - np.timedelta64(1, "s"))
    steps: list[Step] = []
    for n, (first, size) in enumerate(zip(firsts.tolist(), sizes.tolist(), strict=True)):
        if n and preceding[n] != starts[n - 1]:
            before, after = (format(starts[each].item(), _LABELS[unit]) for each in (n - 1, n))
            silence = f"Between {before} and {after}".replace("Week of", "the week of")
            steps.append((silence, first, first))
        steps.append((format(starts[n].item(), _LABELS[unit]), first, first + size))
    return steps
