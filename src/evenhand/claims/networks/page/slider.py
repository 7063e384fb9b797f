"""The steps of the page's time slider, each a range of the statements in order of time."""

import numpy as np

from evenhand.claims.networks.matrices import windows_of
from evenhand.claims.networks.selection import Selection
from evenhand.claims.networks.settings import TimeUnit
from evenhand.claims.networks.windows import Times, start_of
from evenhand.numerals import counted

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
            steps.append((f"Until {starts[n].item():%d %B %Y}", first, first))
        steps.append((format(starts[n].item(), _LABELS[unit]), first, first + size))
    return steps
