"""What a network is made of and what was left out of it, in words and in figures."""

from collections.abc import Sequence

from evenhand import __version__
from evenhand.claims.networks.coalitions import Coalition, resamples_for
from evenhand.claims.networks.selection import Selection, noun, reasons
from evenhand.numerals import counted
from evenhand.report import Percent, Report, Table


def summarize(selection: Selection, coalitions: Sequence[Coalition] | None) -> Report:
    found = figures(selection)
    if coalitions is None:
        return Report(title(selection), sentences(selection), [], found)
    is_weighted = selection.weighting is not None
    table = Table(
        "Coalitions",
        ["", "Members", "Stability", *["% checked"] * is_weighted, "Most active", "For", "Against"],
        [
            [
                *(each.number, len(each.members), each.stability),
                *[Percent(each.checked)] * is_weighted,
                *(
                    "; ".join(names[:2])
                    for names in (list(each.members), each.supports, each.opposes)
                ),
            ]
            for each in coalitions
        ],
        stability_note(selection),
    )
    said = sentences(selection) + ([] if coalitions else ["No two nodes form a coalition."])
    found |= {"resamples": resamples_for(selection), "coalitions": coalitions}
    return Report(title(selection), said, [table], found)


def figures(selection: Selection) -> dict[str, object]:
    (rows, columns), weighting = selection.nodes, selection.weighting
    return {
        "statements": len(selection.statements),
        "unreviewed": int(selection.statements["unreviewed"].sum()),
        "rows": len(rows),
        "columns": len(columns),
        "lacking": selection.lacking,
        "left_out": selection.left_out,
        "weighting": weighting
        and {
            "weight": weighting.weight(),
            "checked_articles": len(weighting.checks),
            "model_statements": int(weighting.made.sum()),
            "confirmed": int(weighting.confirmed.sum()),
        },
    }


def title(selection: Selection) -> str:
    settings = selection.settings
    if settings.type == "eventlist":
        return "Event list"
    rows, columns = map(counted, map(len, selection.nodes), (settings.rows, settings.columns))
    if settings.type == "onemode":
        return f"Network of {rows}, linked by {columns}"
    return f"Network of {rows} and {columns}"


def sentences(selection: Selection) -> list[str]:
    statements = selection.statements
    lacks = ", ".join(f"{n:,} with no {noun(name)}" for name, n in selection.lacking.items())
    said = [
        f"{counted(len(statements), 'statement')}, of which {statements['unreviewed'].sum():,} "
        "unreviewed (predicted by a model).",
        *weighting_note(selection),
        *selection.doubts,
        f"Left out: {lacks}.",
    ]
    if why := reasons(selection.left_out):
        said.append(f"Also left out: {', '.join(why)}.")
    return said


def weighting_note(selection: Selection) -> list[str]:
    if not (weighting := selection.weighting):
        return []
    return [
        f"The model's statements are weighted: each counts as {weighting.weight():.2g} of a "
        f"person's, since people confirmed {weighting.confirmed.sum():,.0f} of its "
        f"{weighting.made.sum():,.0f} in {counted(len(weighting.checks), 'checked article')}."
    ]


def method(selection: Selection) -> str:
    """So that a file which is passed on still says which choices shaped it."""
    settings = selection.settings
    window = settings.time_window and counted(settings.window_size, settings.time_window[:-1])
    choices = {
        "Stance": settings.stance,
        "Normalisation": settings.normalize,
        "Duplicates": settings.duplicates,
        **{f"Only {name}": ", ".join(values) for name, values in settings.only.items()},
        **{f"Without {name}": ", ".join(values) for name, values in settings.exclude.items()},
        "Coders": ", ".join(settings.coders) or None,
        "From": settings.start,
        "Until": settings.stop,
        "Time window": window,
        "Fewest statements": settings.min_statements if settings.min_statements > 1 else None,
        "Lowest weight": settings.min_weight,
        "Lowest score": settings.min_score,
    }
    made = [f"{name}: {value}." for name, value in choices.items() if value is not None]
    mode = ", DNA-compatible" if settings.dna_compatible else ""
    return f"{' '.join(made)} Made by Evenhand {__version__}{mode}."


def stability_note(selection: Selection) -> str:
    if not (resamples := resamples_for(selection)):
        return "Stability was not measured: it takes resamples of at least two articles."
    errors = ", each of which keeps a model's statement with the chance of its weight"
    return (
        f"Stability is a coalition's mean overlap with its closest match in {resamples:,} "
        f"resamples of the articles{errors if selection.weighting else ''}. From 0.75 it is "
        "stable; below 0.6, don't interpret it."
    )
