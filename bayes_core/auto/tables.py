"""Naive Bayes tables for one split: log P(class | cell) - log P(class), from the counts of all rows.

No row is scored by a table that counts it. A table's `gain` is the log loss that it saves alone, in all.
"""

from collections.abc import Sequence

import numpy as np

from ..kernels.arrays import Floats, Ints
from .gates import scaled_values
from .grid import Grid
from .rows import Part, Rows, Split
from .texts import Text
from .weighing import Floats32

_STRENGTHS = 4.0 ** np.arange(-1, 7)  # imaginary rows at the base rate, added to each cell
_WORD_STRENGTH = 0.1  # the same for a word, for each class
_POOLED_ROWS = 5  # imaginary rows of the other classes, added to a bell curve
_MOST_TRIED_ENTRIES = 50_000


def class_counts(cells: Ints, size: int, labels: Ints, counts: np.ndarray, classes: int) -> Floats:
    """(size, classes)"""
    return np.bincount(cells * classes + labels, counts, size * classes).reshape(size, classes).astype(float)


def split_counts(grid: Grid, rows: Rows, split: Split) -> tuple[Floats | Ints, Floats]:
    """The (cells, classes) counts for the finished table, and those that may score held-out rows."""

    def counted(part: Part) -> Floats:
        return class_counts(grid.cells[part.places], grid.size, part.labels, part.counts, len(rows.rates))

    if rows.groups is None:
        return grid.counts, grid.counts - counted(split.held_out)
    sampled = counted(split.training)  # the full counts may hold unsampled rows of a held-out group
    return sampled, sampled


class ColumnTable:
    """A column's counts, shrunk toward the base rate by the strength that best predicts rows left out."""

    def __init__(self, grid: Grid, rows: Rows, split: Split) -> None:
        self.name, self._grid, self._groups, self._training = grid.name, grid, rows.groups, split.training
        self._all, self._counts = split_counts(grid, rows, split)
        self._bins = _coarse_bins(grid)
        if self._bins is not None:
            starts = np.flatnonzero(np.diff(self._bins, prepend=-1))
            self._all, self._counts = (
                np.add.reduceat(self._all, starts),
                np.add.reduceat(self._counts, starts),
            )
        self._prior = _smoothed_prior(self._counts)
        gains = self._left_out_gains()
        self._strength, self.gain = np.float32(_STRENGTHS[gains.argmax()]), float(gains.max())

    def training_evidence(self, part: Part) -> Floats32:
        return self._evidence(self._without_own(part))

    def held_out_evidence(self, part: Part) -> Floats32:
        if len(self._counts) < len(part):
            return self._evidence(self._counts.T).take(self._cells(part), axis=1)
        return self._evidence(self._counts.take(self._cells(part), axis=0).T)

    def table(self) -> Floats:
        """(cells of the grid, classes)"""
        table = self._evidence(self._all.T).T.astype(float)
        return table if self._bins is None else table[self._bins]

    def _evidence(self, counts: np.ndarray) -> Floats32:
        counts = counts.astype(np.float32, order="C")
        lifts = counts / self._prior.astype(np.float32)[:, None] + self._strength
        return np.log(lifts / (counts.sum(axis=0) + self._strength))

    def _left_out_gains(self) -> Floats:
        """The gain at each strength. Without groups, the counts alone give it."""
        if self._groups is None:
            stride = self._counts.size // _MOST_TRIED_ENTRIES + 1
            counts = self._counts[:: stride if len(self._counts) > 100 * stride else 1]
            cells, labels = np.nonzero(counts)
            times = counts[cells, labels] * (len(self._counts) / len(counts))
            own, totals = counts[cells, labels] - 1, counts.sum(axis=1)[cells] - 1
        else:
            others = self._without_own(self._training)
            labels, times = self._training.labels, self._training.counts
            own, totals = others[labels, np.arange(len(labels))], others.sum(axis=0)
        strengths = _STRENGTHS[:, None]
        return np.log((own / self._prior[labels] + strengths) / (totals + strengths)) @ times

    def _without_own(self, part: Part) -> Floats:
        """(classes, rows): the counts in each row's cell, less the row itself, or less its whole group."""
        cells, groups = self._cells(part), self._groups
        counts = self._counts.take(cells, axis=0)
        if groups is None:
            counts[np.arange(len(part)), part.labels] -= 1
            return counts.T
        training, size = self._training, len(self._counts)
        slots, places = np.unique(groups[training.places] * size + self._cells(training), return_inverse=True)
        own = class_counts(places, len(slots), training.labels, training.counts, len(self._prior))
        return (counts - own[np.searchsorted(slots, groups[part.places] * size + cells)]).T

    def _cells(self, part: Part) -> Ints:
        cells = self._grid.cells[part.places]
        return cells if self._bins is None else self._bins[cells]


class BellTable:
    """A number's bins under a bell curve for each class: far fewer things to estimate, where it fits."""

    def __init__(self, grid: Grid, rows: Rows, split: Split) -> None:
        self.name, self._grid, self._values = grid.name, grid, scaled_values(grid, 0)
        self._all, counts = split_counts(grid, rows, split)
        self._table = self._of(counts)
        # Akaike's correction stands in for leaving rows out: a mean and a variance for each class but one.
        self.gain = float(np.vdot(counts, self._table)) - 2 * (counts.shape[1] - 1)

    def held_out_evidence(self, part: Part) -> Floats32:
        return self._table.T.astype(np.float32, order="C").take(self._grid.cells[part.places], axis=1)

    def table(self) -> Floats:
        return self._of(self._all)

    def _of(self, counts: Floats | Ints) -> Floats:
        values, filled, prior = self._values, counts[:-1], _smoothed_prior(counts)
        totals = filled.sum(axis=0)
        means = (values @ filled + 0.1 * values.mean()) / (totals + 0.1)
        distances = np.square(values[:, None] - means)
        squares = (distances * filled).sum(axis=0)
        variances = (squares + _POOLED_ROWS * squares.sum() / (totals.sum() + 1)) / (
            totals + _POOLED_ROWS
        ) + 1e-6
        logs = np.log(_smoothed_prior(filled)) - (distances / variances + np.log(variances)) / 2
        odds = np.exp(logs - logs.max(axis=1, keepdims=True))
        lifts = odds / odds.sum(axis=1, keepdims=True) / prior
        return np.log(np.vstack([lifts + 1e-4, (counts[-1] / prior + 16) / (counts[-1].sum() + 16)]))


class WordTable:
    """A text's words, each shrunk toward the classes' shares of all words."""

    gain = np.inf

    def __init__(self, text: Text, split: Split) -> None:
        self.name, self._text, held_out = text.name, text, split.held_out
        self._occurrences = text.occurrences[:, : len(text.counts)]
        classes = text.counts.shape[1]
        by_class = np.zeros((len(held_out), classes))
        by_class[np.arange(len(held_out)), held_out.labels] = held_out.counts
        self._counts = text.counts - self._occurrences[held_out.places].T @ by_class
        totals = self._counts.sum(axis=0) + 1
        self._imagined = _WORD_STRENGTH * classes * totals / totals.sum()

    def training_evidence(self, part: Part) -> Floats32:
        evidence, found = self.held_out_evidence(part), self._occurrences[part.places].tocoo()
        labels = part.labels[found.row]
        counts = self._counts[found.col, labels] + self._imagined[labels]
        changes = found.data * np.log((counts - found.data).clip(min=self._imagined[labels]) / counts)
        evidence[part.labels, np.arange(len(part))] += np.bincount(found.row, changes, len(part))
        return evidence

    def held_out_evidence(self, part: Part) -> Floats32:
        evidence = self._occurrences[part.places] @ np.log1p(self._counts / self._imagined)
        return (evidence.T - evidence.mean(axis=1)).astype(np.float32, order="C")

    def table(self) -> Floats:
        """(tokens, classes)"""
        table = np.zeros((self._text.occurrences.shape[1], len(self._imagined)))
        table[: len(self._counts)] = np.log1p(self._text.counts / self._imagined)
        return table


Table = ColumnTable | BellTable | WordTable
Weights = Sequence[tuple[Table, float]]


def _smoothed_prior(counts: Floats | Ints) -> Floats:
    totals = counts.sum(axis=0) + 0.5
    return totals / totals.sum()


def _coarse_bins(grid: Grid) -> Ints | None:
    """A number's bins merged until each holds enough rows to speak for itself."""
    if grid.edges is None:
        return None
    wanted = max(2, round((grid.totals.sum() / 4) ** (1 / 3)))
    bins = np.unique(np.floor(grid.ranks() * wanted * 0.9999), return_inverse=True)[1]
    return np.append(bins, bins[-1] + 1)
