"""Columns that give the target away: most often they were filled in after the outcome was known."""

import numpy as np

from .grid import Grid
from .rows import Rows

_MOST_DOUBT_LEFT = 0.05  # of the target's entropy
_FEWEST_ROWS = 30


def leaking_columns(grids: list[Grid], rows: Rows) -> tuple[str, ...]:
    """Those that alone predict nearly every row's class from the other rows in its cell."""
    sizes = np.ones(1) if rows.groups is None else np.bincount(rows.groups, rows.counts)
    together = float(sizes @ sizes / sizes.sum())  # a group's rows do not vouch for each other
    return tuple(grid.name for grid in grids if _doubt_left(grid, together) < _MOST_DOUBT_LEFT)


def _doubt_left(grid: Grid, together: float) -> float:
    """The log loss of each row left out of its own cell, over that of the base rate."""
    rows, counts = grid.totals.sum(), grid.counts
    if rows < _FEWEST_ROWS * together:
        return 1.0
    prior = counts.sum(axis=0) / rows
    if grid.edges is not None:  # neighbouring bins that favour the same class vouch for each other
        favourites = np.append(counts[:-1].argmax(axis=1), -1)
        counts = np.add.reduceat(counts, np.flatnonzero(np.diff(favourites, prepend=-2)))
    cells, classes = np.nonzero(counts)
    own, totals = counts[cells, classes], counts.sum(axis=1)[cells]
    left_out, imagined = np.minimum(own, together), 0.1 * together
    loss = -own @ np.log((own - left_out + imagined * prior[classes]) / (totals - left_out + imagined))
    return float(loss / (-rows * prior @ np.log(prior)))
