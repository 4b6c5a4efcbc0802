"""Naive Bayes tables for one split: log P(class | cell) - log P(class), from the counts of all rows.

No row is scored by a table that counts it: held-out rows are subtracted, and a training row is left out in turn.
"""

from abc import ABC, abstractmethod

import numpy as np

from ...kernels.arrays import Floats, Ints, sum_by
from ..features.discrete_column import DiscreteColumn, sum_runs
from ..features.number_bins import NumberBins
from ..features.tokens import TokenisedText
from ..rows.distinct import DistinctRows
from ..rows.splits import RowSubset, Split
from ..solvers.arrays import Floats32

_PRIOR_ROWS = 0.5  # added to each class, as in Jeffreys' prior, since a split may leave one with none

_STRENGTHS = 4.0 ** np.arange(-1, 7)  # imaginary rows at the base rate, added to each cell; the best is used
_MOST_TRIED_ENTRIES = 50_000  # cells x classes; of a larger table, evenly spaced cells choose the strength
_FEWEST_TRIED_CELLS = 100  # fewer would not stand for the rest

_MEAN_ROWS = 0.1  # imaginary rows at mid-range, so that a class with no value has a mean
_VARIANCE_ROWS = 5  # imaginary rows with the pooled variance, which steady that of a small class
_LEAST_VARIANCE = 1e-6  # on a range of 1, for a class that has a single value
_LEAST_LIFT = 1e-4  # real tails are heavier than a Gaussian's, so no value rules a class out
_MISSING_STRENGTH = 16  # imaginary rows at the base rate, added to the cell for missing
_GAUSSIAN_PARAMETERS = 2  # a mean and a variance

_WORD_STRENGTH = 0.1  # imaginary uses of a word for each class: light, since rare words say most


class EvidenceTable(ABC):
    name: str
    gain: float  # the log loss that it saves alone, summed over all rows

    @abstractmethod
    def held_out_evidence(self, held_out: RowSubset) -> Floats32:
        """(classes, rows)"""

    @abstractmethod
    def final_table(self) -> Floats:
        """(cells or tokens, classes), for the finished model: held-out rows are counted too where they can be."""


class LeaveOneOutTable(EvidenceTable):
    @abstractmethod
    def training_evidence(self, training: RowSubset) -> Floats32:
        """(classes, rows), each row as if it had not been counted."""


class ShrunkTable(LeaveOneOutTable):
    """A column's counts, shrunk toward the base rate by the strength that best predicts rows left out.

    This is the m-estimate of Cestnik, "Estimating probabilities: a crucial task in machine learning", ECAI, 1990.
    """

    def __init__(self, column: DiscreteColumn, rows: DistinctRows, split: Split) -> None:
        self.name = column.name
        self._column = column
        self._groups = rows.groups
        self._training = split.training
        self._merged = column.merged_for_counting()
        final_counts, training_counts = _final_and_training_counts(column, rows, split)
        self._final_counts = sum_runs(final_counts, self._merged)
        self._counts = sum_runs(training_counts, self._merged)  # (merged cells, classes)
        self._prior = _smoothed_prior(self._counts)
        gains = self._gain_at_each_strength()
        self._strength = np.float32(_STRENGTHS[gains.argmax()])
        self.gain = float(gains.max())

    def training_evidence(self, training: RowSubset) -> Floats32:
        return self._evidence(self._counts_of_others(training))

    def held_out_evidence(self, held_out: RowSubset) -> Floats32:
        cells = self._cells(held_out)
        if len(self._counts) < len(held_out):  # the same either way, but with fewer logarithms
            return self._evidence(self._counts.T).take(cells, axis=1)
        return self._evidence(self._counts.take(cells, axis=0).T)

    def final_table(self) -> Floats:
        return self._evidence(self._final_counts.T).take(self._merged, axis=1).T.astype(float)

    def _evidence(self, counts: np.ndarray) -> Floats32:
        """From (classes, n) counts, in the same shape."""
        counts = counts.astype(np.float32, order="C")
        prior = self._prior.astype(np.float32)[:, None]
        return np.log((counts / prior + self._strength) / (counts.sum(axis=0) + self._strength))

    def _gain_at_each_strength(self) -> Floats:
        """Each observation is predicted from the others in its cell: `agreeing` of `others` have its class."""
        if self._groups is None:  # the observations of one cell and class are then all alike
            counts = _evenly_spaced_cells(self._counts)
            cells, labels = np.nonzero(counts)
            observations = counts[cells, labels] * (len(self._counts) / len(counts))
            agreeing = counts[cells, labels] - 1
            others = counts.sum(axis=1)[cells] - 1
        else:
            counts = self._counts_of_others(self._training)
            labels = self._training.labels
            observations = self._training.counts
            agreeing = counts[labels, np.arange(len(labels))]
            others = counts.sum(axis=0)
        strengths = _STRENGTHS[:, None]
        return np.log((agreeing / self._prior[labels] + strengths) / (others + strengths)) @ observations

    def _counts_of_others(self, subset: RowSubset) -> Floats:
        """(classes, rows): the counts in each training row's cell, less the row itself, or less its whole group."""
        counts = self._counts.take(self._cells(subset), axis=0)
        if self._groups is None:
            counts[np.arange(len(subset)), subset.labels] -= 1
            return counts.T
        training = self._training
        keys, key_of_row = np.unique(self._group_cell_keys(self._groups, training), return_inverse=True)
        by_key = class_counts(key_of_row, training.labels, training.counts, (len(keys), len(self._prior)))
        of_own_group = by_key[np.searchsorted(keys, self._group_cell_keys(self._groups, subset))]
        return (counts - of_own_group).T

    def _group_cell_keys(self, groups: Ints, subset: RowSubset) -> Ints:
        return groups[subset.places] * len(self._counts) + self._cells(subset)

    def _cells(self, subset: RowSubset) -> Ints:
        return self._merged.take(self._column.cells.take(subset.places))


class GaussianTable(EvidenceTable):
    """A number's bins under a Gaussian for each class: far fewer things to estimate, where it fits.

    Its gain is corrected for its parameters as in Akaike, "A new look at the statistical model identification",
    IEEE Transactions on Automatic Control 19(6), 1974. That stands in for leaving rows out.
    """

    def __init__(self, column: NumberBins, rows: DistinctRows, split: Split) -> None:
        self.name = column.name
        self._column = column
        self._values = column.scaled_values()
        self._final_counts, counts = _final_and_training_counts(column, rows, split)
        self._table = self._fitted(counts)
        parameters = _GAUSSIAN_PARAMETERS * (rows.classes - 1)
        self.gain = float(np.vdot(counts, self._table)) - parameters

    def held_out_evidence(self, held_out: RowSubset) -> Floats32:
        return self._table.T.astype(np.float32, order="C").take(self._column.cells[held_out.places], axis=1)

    def final_table(self) -> Floats:
        return self._fitted(self._final_counts)

    def _fitted(self, counts: Floats | Ints) -> Floats:
        """(cells, classes) evidence, from counts of that shape."""
        in_bins = counts[:-1]
        missing = counts[-1]
        totals = in_bins.sum(axis=0)
        means = (self._values @ in_bins + _MEAN_ROWS * self._values.mean()) / (totals + _MEAN_ROWS)
        squared_distances = np.square(self._values[:, None] - means)
        squares = (squared_distances * in_bins).sum(axis=0)
        imaginary_squares = _VARIANCE_ROWS * squares.sum() / (totals.sum() + 1)
        variances = (squares + imaginary_squares) / (totals + _VARIANCE_ROWS) + _LEAST_VARIANCE

        log_densities = -(squared_distances / variances + np.log(variances)) / 2
        log_joint = np.log(_smoothed_prior(in_bins)) + log_densities
        odds = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
        posteriors = odds / odds.sum(axis=1, keepdims=True)

        prior = _smoothed_prior(counts)
        bin_lifts = posteriors / prior + _LEAST_LIFT
        missing_lifts = (missing / prior + _MISSING_STRENGTH) / (missing.sum() + _MISSING_STRENGTH)
        return np.log(np.vstack([bin_lifts, missing_lifts]))


class WordTable(LeaveOneOutTable):
    """Multinomial naive Bayes on a text's words, each shrunk toward the classes' shares of all words."""

    gain = np.inf  # not measured: a text is always worth a weight

    def __init__(self, text: TokenisedText, split: Split) -> None:
        self.name = text.name
        self._text = text
        self._occurrences = text.occurrences[:, : text.words]
        held_out = split.held_out
        classes = text.counts.shape[1]
        rows_by_class = np.zeros((len(held_out), classes))
        rows_by_class[np.arange(len(held_out)), held_out.labels] = held_out.counts
        self._counts = text.counts - self._occurrences[held_out.places].T @ rows_by_class  # (words, classes)
        totals = self._counts.sum(axis=0) + 1
        self._imaginary_uses = _WORD_STRENGTH * classes * totals / totals.sum()  # (classes,)

    def training_evidence(self, training: RowSubset) -> Floats32:
        """Leaving a row out changes only the evidence for its own class."""
        evidence = self.held_out_evidence(training)
        uses = self._occurrences[training.places].tocoo()
        labels = training.labels[uses.row]
        with_row = self._counts[uses.col, labels] + self._imaginary_uses[labels]
        without_row = (with_row - uses.data).clip(min=self._imaginary_uses[labels])
        changes = uses.data * np.log(without_row / with_row)
        evidence[training.labels, np.arange(len(training))] += np.bincount(uses.row, changes, len(training))
        return evidence

    def held_out_evidence(self, held_out: RowSubset) -> Floats32:
        evidence = self._occurrences[held_out.places] @ np.log1p(self._counts / self._imaginary_uses)
        centred = evidence.T - evidence.mean(axis=1)  # a long text's sums would swamp single precision
        return centred.astype(np.float32, order="C")

    def final_table(self) -> Floats:
        table = np.zeros((self._text.tokens, len(self._imaginary_uses)))
        table[: self._text.words] = np.log1p(self._text.counts / self._imaginary_uses)
        return table


def class_counts(cells: Ints, labels: Ints, counts: np.ndarray, shape: tuple[int, int]) -> Floats:
    """Rows added up into a table, whose `shape` is (cells, classes)."""
    size, classes = shape
    return sum_by(cells * classes + labels, size * classes, counts).reshape(shape)


def _final_and_training_counts(
    column: DiscreteColumn, rows: DistinctRows, split: Split
) -> tuple[Floats | Ints, Floats]:
    """The (cells, classes) counts for the finished table, and those that may score held-out rows."""

    def counted(subset: RowSubset) -> Floats:
        cells = column.cells[subset.places]
        return class_counts(cells, subset.labels, subset.counts, (column.size, rows.classes))

    if rows.groups is None:
        return column.counts, column.counts - counted(split.held_out)
    sampled = counted(split.training)  # the full counts may hold unsampled rows of a held-out group
    return sampled, sampled


def _evenly_spaced_cells(counts: Floats) -> Floats:
    stride = counts.size // _MOST_TRIED_ENTRIES + 1
    if len(counts) > _FEWEST_TRIED_CELLS * stride:
        return counts[::stride]
    return counts


def _smoothed_prior(counts: Floats | Ints) -> Floats:
    totals = counts.sum(axis=0) + _PRIOR_ROWS
    return totals / totals.sum()
