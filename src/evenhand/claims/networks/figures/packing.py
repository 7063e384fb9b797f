"""Place rectangles as near to their targets as they can be without touching."""

import numpy as np
from numpy.typing import NDArray

from evenhand.claims.networks.layout import Points

_CELL = 1.5  # points


def pack(
    targets: Points, sizes: Points, room: tuple[float, float], order: NDArray[np.intp]
) -> Points | None:
    """Return each rectangle's middle, or None if they don't fit. They choose in `order`."""
    taken = np.zeros(np.floor(np.array(room) / _CELL).astype(int), dtype=np.int32)
    middles = np.empty_like(targets)
    for index in order:
        cells = np.ceil(sizes[index] / _CELL).astype(int)
        corner = _nearest_free(taken, targets[index] / _CELL - cells / 2, cells)
        if corner is None:
            return None
        (x, y), (width, height) = corner, cells
        taken[x : x + width, y : y + height] = 1
        middles[index] = _CELL * (corner + cells / 2)
    return middles


def _nearest_free(
    taken: NDArray[np.int32], wanted: Points, cells: NDArray[np.intp]
) -> NDArray[np.intp] | None:
    """Looks in ever wider windows, since most rectangles find room nearby."""
    (width, height), last = cells, np.array(taken.shape) - cells
    if (last < 0).any():
        return None
    wanted, reach = np.clip(wanted.round().astype(int), 0, last), 8
    while True:
        low, high = np.maximum(wanted - reach, 0), np.minimum(wanted + reach, last) + cells
        sums = np.pad(taken[low[0] : high[0], low[1] : high[1]].cumsum(0).cumsum(1), (1, 0))
        strips = sums[width:] - sums[:-width]
        free = np.argwhere(strips[:, height:] == strips[:, :-height]) + low
        if len(free):
            return free[((free - wanted) ** 2).sum(axis=1).argmin()]  # type: ignore[no-any-return]
        if reach > last.max():
            return None
        reach *= 2
