"""Time windows that move through a debate one unit at a time."""

from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.networks.settings import TimeUnit

Times = NDArray[np.datetime64]
Period = tuple[datetime, datetime]  # both ends included

_NUMPY_UNITS = {"minutes": "m", "hours": "h", "days": "D", "months": "M", "years": "Y"}


@dataclass(frozen=True)
class Window:
    start: datetime
    stop: datetime
    statements: slice


def moving_windows(
    times: Times, period: Period, unit: TimeUnit, size: int, dna_compatible: bool = False
) -> Iterator[Window]:
    """Every window that fits into the period, over sorted `times`.

    A window reaches `size // 2` units to either side of its middle. Our middle is a whole
    calendar unit; DNA's is an instant.
    """
    reach = size // 2
    if unit == "events":
        for begin in range(len(times) - 2 * reach):
            span = slice(begin, begin + 2 * reach + 1)
            yield Window(times[span][0].item(), times[span][-1].item(), span)
        return
    first, last = period if dna_compatible else start_of(unit, np.array(period, "M8[s]")).tolist()
    for middle in _steps(first, last, unit):
        try:
            start, stop = _shift(middle, unit, -reach), _shift(middle, unit, reach)
            if start < first or stop > last:
                continue
            if not dna_compatible:
                stop = _shift(stop, unit, 1) - timedelta(seconds=1)
        except (OverflowError, ValueError):  # beyond the calendar, and so beyond the period
            continue
        since = times.searchsorted(np.datetime64(start, "s"), "left")
        until = times.searchsorted(np.datetime64(stop, "s"), "right")
        yield Window(start, stop, slice(int(since), int(until)))


def start_of(unit: TimeUnit, times: Times) -> Times:
    """When each time's day, month and so on begins. Weeks begin on Monday."""
    if unit == "weeks":
        monday = np.timedelta64(4, "D")  # numpy's weeks begin on Thursday
        weeks = (times - monday).astype("datetime64[W]")
        return np.asarray(weeks + monday, "datetime64[s]")
    return times.astype(f"datetime64[{_NUMPY_UNITS[unit]}]").astype("datetime64[s]")


def _steps(time: datetime, last: datetime, unit: TimeUnit) -> Iterator[datetime]:
    while time <= last:
        yield time
        try:
            time = _shift(time, unit, 1)
        except (OverflowError, ValueError):
            return


def _shift(time: datetime, unit: TimeUnit, amount: int) -> datetime:
    if unit not in ("months", "years"):
        return time + timedelta(**{unit: amount})
    months = amount * (12 if unit == "years" else 1)
    year, month = divmod(12 * time.year + time.month - 1 + months, 12)
    return time.replace(year, month + 1, min(time.day, monthrange(year, month + 1)[1]))
