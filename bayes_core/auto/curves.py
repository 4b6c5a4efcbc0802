"""The features that a regression starts from: for each column, a few functions of its cells."""

from dataclasses import dataclass

import numpy as np

from ..kernels.arrays import Floats
from .gates import positions, scaled_values
from .grid import Grid

FIRST_VARIANCES = {"values": 0.5, "line": 0.5, "waves": 0.2, "missing": 0.5}  # by kind, until learned
_WAVES = np.arange(1, 5)


@dataclass(frozen=True)
class Curves:
    """Features of one column whose coefficients share a prior variance. Each averages 0 over all rows."""

    column: int
    kind: str
    values: Floats  # (features, cells)


def curves_of(column: int, grid: Grid) -> list[Curves]:
    """A category has an indicator for each value. A number has a line, waves that bend it, and missing."""
    if grid.is_wide:
        return []
    seen = np.flatnonzero(grid.totals)
    if grid.edges is None:
        indicators = np.eye(grid.size)[seen] if len(seen) > 2 else np.eye(grid.size)[seen[:1]] * np.sqrt(2)
        return [
            Curves(column, "values", (indicators - indicators @ grid.shares[:, None]) * (grid.totals > 0))
        ]

    curves, bins = [], grid.size - 1
    shares = grid.totals[:-1] / grid.totals[:-1].sum()

    def centred(values: Floats) -> Floats:
        return np.hstack([values - values @ shares[:, None], np.zeros((len(values), 1))])

    if bins > 1:
        line = centred(scaled_values(grid, 0.005)[None])
        curves.append(Curves(column, "line", line / np.sqrt(line[0, :-1] ** 2 @ shares + 1e-12)))
    if bins > 2:
        waves = _WAVES[: bins - 1, None]
        curves.append(Curves(column, "waves", centred(np.cos(np.pi * waves * positions(grid)) / waves)))
    if grid.totals[-1]:
        curves.append(Curves(column, "missing", np.eye(grid.size)[-1:] - grid.shares[-1]))
    return curves
