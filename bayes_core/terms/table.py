"""The terms that a classifier adds up. Evidence is in natural logs, shaped (classes, rows)."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..kernels.arrays import Floats, Ints
from ..kernels.binning import Binner
from .encoded import Reading


class Term(Protocol):
    @property
    def columns(self) -> tuple[str, ...]: ...

    @property
    def weight(self) -> float:
        """The fitted weight that is already in its evidence: 1 for a textbook term."""
        ...

    def evidence(self, reading: Reading) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Axis:
    """One side of a table: a category column by its codes, or a number column cut at `edges`.

    A number's cell is how many edges are at or below it; the cell after the last bin is for missing.
    """

    column: str
    size: int
    edges: Floats | None = None
    groups: Ints | None = None  # a category's cell for each of its codes, where codes share cells

    def cells(self, reading: Reading) -> Ints:
        if self.edges is None:
            codes = reading.categories[self.column]
            return codes if self.groups is None else self.groups.take(codes)
        # Several tables cut one column, each in its own way, and the search is the costly part.
        edges, places = reading.bins.get(self.column) or (
            self.edges,
            Binner(self.edges)(reading.numbers[self.column]),
        )
        return places if len(edges) == len(self.edges) else self.cells_of_bins(edges).take(places)

    def cells_of_bins(self, finer_edges: Floats) -> Ints:
        """The cell of each bin of a finer cut of the column, and last that of missing."""
        assert self.edges is not None
        return np.concatenate([[0], np.searchsorted(self.edges, finer_edges, side="right"), [self.size - 1]])


@dataclass(frozen=True, eq=False)
class TableTerm:
    """A lookup by one column, or by several together."""

    axes: tuple[Axis, ...]
    table: Floats  # (classes, cells), the last axis varying fastest
    weight: float = 1.0

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(axis.column for axis in self.axes)

    def cells(self, reading: Reading) -> Ints:
        cells = self.axes[0].cells(reading)
        for axis in self.axes[1:]:
            cells = cells * axis.size + axis.cells(reading)
        return cells

    def evidence(self, reading: Reading) -> Floats:
        return self.table.take(self.cells(reading), axis=1)


@dataclass(frozen=True, eq=False)
class GaussianTerm:
    """The log density of a number under each class's bell curve, less a constant."""

    column: str
    means: Floats
    variances: Floats
    weight: float = 1.0

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def evidence(self, reading: Reading) -> Floats:
        values = reading.numbers[self.column]
        evidence = values - self.means[:, None]
        np.square(evidence, out=evidence)
        evidence *= (-0.5 * self.weight / self.variances)[:, None]
        evidence -= (0.5 * self.weight * np.log(self.variances))[:, None]
        evidence[:, np.isnan(values)] = 0
        return evidence
