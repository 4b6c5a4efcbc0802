"""Each category or number column as numbered cells: the finest table that a model may have for it.

The cells are chosen without looking at any class.
"""

from dataclasses import dataclass

import numpy as np

from ..columns.kinds.category import FoldedCategory
from ..columns.kinds.number import FoldedNumber
from ..columns.number_tally import NumberTally
from ..kernels.arrays import Floats, Ints
from ..tally.folding import FoldedTally
from ..terms.axes import Axis, CategoryAxis, NumberAxis
from .rows import Rows

MOST_BINS = 256
MOST_NARROW_VALUES = 32


@dataclass(frozen=True)
class Grid:
    """A number's cells are its bins, then missing. A category's are its codes, missing and unseen included."""

    name: str
    cells: Ints  # of each distinct row
    counts: Ints  # (cells, classes) of all rows
    totals: Floats  # (cells,)
    edges: Floats | None = None
    centres: Floats | None = None  # the mean value in each bin

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def shares(self) -> Floats:
        return self.totals / self.totals.sum()

    @property
    def is_wide(self) -> bool:
        """Too many values to fit each from the sample: they are left to the full counts."""
        return self.edges is None and self.size - 2 > MOST_NARROW_VALUES

    def ranks(self) -> Floats:
        """Where each bin lies between 0 and 1, by the rows below it. One common value takes up little room."""
        totals = np.minimum(self.totals[:-1], self.totals[:-1].sum() / 4)
        ranks = np.cumsum(totals) - totals / 2
        return (ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1e-9)

    def axis(self, merged: Ints) -> Axis:
        """The axis on which cell i is cell `merged[i]`. A number's bins merge only with their neighbours."""
        size = int(merged.max()) + 1
        if self.edges is not None:
            return NumberAxis(self.name, size, edges=self.edges[np.diff(merged[:-1]) > 0])
        return CategoryAxis(
            self.name, size, groups=None if (merged == np.arange(self.size)).all() else merged
        )


def grids_of(counts: FoldedTally, rows: Rows) -> list[Grid]:
    """In order of name, and without the columns that never vary."""
    grids = [_category(name, table, rows) for name, table in counts.columns_of(FoldedCategory).items()]
    grids += [
        _number(name, numbers.tally, counts.class_totals, rows)
        for name, numbers in counts.columns_of(FoldedNumber).items()
        if len(numbers.tally.buckets)
    ]
    return sorted((grid for grid in grids if np.count_nonzero(grid.totals) > 1), key=lambda grid: grid.name)


def _category(name: str, table: FoldedCategory, rows: Rows) -> Grid:
    hashes = rows.cells[name].combine_chunks().dictionary_encode()
    cells = table.vocabulary.codes_of_hashes(hashes.dictionary.to_numpy())[hashes.indices.to_numpy()]
    counts = np.vstack([table.counts, table.missing, np.zeros_like(table.missing)])
    return Grid(name, cells, counts, counts.sum(axis=1, dtype=float))


def _number(name: str, numbers: NumberTally, class_totals: Ints, rows: Rows) -> Grid:
    values, totals = numbers.lower_edges, numbers.counts.sum(axis=1, dtype=float)
    starts = _bin_starts(totals)
    edges = values[starts[1:]]
    if numbers.dropped_bits == 0:
        edges = _round_between(values[starts[1:] - 1], edges)
    counts = np.vstack([np.add.reduceat(numbers.counts, starts), class_totals - numbers.totals])
    centres = np.add.reduceat(values * totals, starts) / np.add.reduceat(totals, starts)
    sampled = rows.cells[name].to_numpy()
    cells = np.where(np.isnan(sampled), len(starts), np.searchsorted(edges, sampled, side="right"))
    return Grid(name, cells, counts, counts.sum(axis=1, dtype=float), edges, centres)


def _bin_starts(totals: Floats) -> Ints:
    """The first bucket of each bin. Bins hold about equal rows, and a common value has one to itself."""
    if len(totals) <= MOST_BINS:
        return np.arange(len(totals))
    for _ in range(3):
        totals = np.minimum(totals, 2 * totals.sum() / MOST_BINS)
    middles = (np.cumsum(totals) - totals / 2) / totals.sum()
    return np.flatnonzero(np.diff(np.floor(middles * MOST_BINS), prepend=-1))


def _round_between(below: Floats, above: Floats) -> Floats:
    """A short decimal in each gap, near its middle: people read the edges. It may equal `above`.

    >>> _round_between(np.array([5.0, 0.31, 100.0]), np.array([6.0, 0.38, 1000.0])).tolist()
    [6.0, 0.35, 600.0]
    """
    digits = np.ceil(-np.log10(above - below) - 1e-6).clip(-20, 20)
    up, down = 10.0 ** digits.clip(min=0), 10.0 ** (-digits).clip(min=0)
    rounded = np.floor((below + above) / 2 * up / down + 0.5 + 1e-6) * down / up
    return np.where((below < rounded) & (rounded <= above), rounded, above)
