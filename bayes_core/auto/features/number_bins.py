"""A number's cells: its bins in ascending order, then missing."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from ...columns.kinds.number import FoldedNumber
from ...kernels.arrays import Floats, Ints, Mask
from ...terms.axes import Axis, NumberAxis
from ..rows.distinct import DistinctRows
from .basis import Basis
from .bin_edges import bin_starts, round_between
from .conditions import Condition
from .discrete_column import DiscreteColumn, sum_runs

_MOST_RANK_SHARE = 0.25  # of one bin, so that a common value such as 0 leaves room for the others
_LINEAR_TAIL = 0.005  # of the ranks at either end are clipped, so that an outlier has no leverage
_POSITION_TAIL = 0.01  # the same for positions, which an outlier would squeeze together
_JUST_UNDER_ONE = 0.9999  # keeps a position of 1 inside the last step
_LEAST_RANK_RANGE = 1e-9  # a single bin has none
_LEAST_VARIANCE = 1e-12  # nor has a column that clipping leaves constant

_FREQUENCIES = np.arange(1, 5)  # of the cosines, in half periods; sharper bends are left to rules
# Prior variances of effects on the log odds, until they are learned. A bend is less likely than a slope.
_LINEAR_VARIANCE = 0.5
_COSINE_VARIANCE = 0.2
_MISSING_VARIANCE = 0.5

_PARTIAL_RAMPS = (
    (0, 0.5),
    (0.5, 1),
    (0.25, 0.75),
    (0, 0.25),
    (0.25, 0.5),
    (0.5, 0.75),
    (0.75, 1),
)  # widest first
_MOST_BINS_FOR_ALL_THRESHOLDS = 6  # up to here, thresholds are fewer than the ramps, and exact
_ROWS_PER_CUBED_BIN = 4  # a histogram's best number of bins grows as the cube root of its rows
_EVIDENCE_TOLERANCE = 0.05  # in log odds, which moves a probability by about one point at most


class NumberBins(DiscreteColumn):
    def __init__(self, column: FoldedNumber, rows: DistinctRows) -> None:
        tally = column.tally
        bucket_values = tally.lower_edges
        bucket_totals = tally.counts.sum(axis=1, dtype=float)
        starts = bin_starts(bucket_totals)
        self.bins = len(starts)
        self._edges = bucket_values[starts[1:]]  # (bins - 1,)
        if tally.dropped_bits == 0:  # the values are exact, so the gaps between them are empty
            self._edges = round_between(bucket_values[starts[1:] - 1], self._edges)
        value_sums = np.add.reduceat(bucket_values * bucket_totals, starts)
        self._means = value_sums / np.add.reduceat(bucket_totals, starts)  # (bins,)

        values = rows.cells[column.name].to_numpy()
        cells = np.where(np.isnan(values), self.bins, np.searchsorted(self._edges, values, side="right"))
        counts = np.vstack([np.add.reduceat(tally.counts, starts), column.missing])
        super().__init__(column.name, cells, counts)
        self._bin_totals = self.totals[:-1]
        self._has_missing = self.totals[-1] > 0

    @property
    def is_wide(self) -> bool:
        return False

    def scaled_values(self, tail: float = 0) -> Floats:
        """(bins,): each bin's mean from 0 to 1, with a `tail` of the ranks at either end clipped."""
        low, high = np.interp([tail, 1 - tail], self._ranks, self._means)
        if high > low:
            return (self._means.clip(low, high) - low) / (high - low)
        return np.zeros(self.bins)

    def bases(self) -> list[Basis]:
        """A linear function, a cosine basis that bends it, and an indicator of missing."""
        bin_shares = self._bin_totals / self._bin_totals.sum()

        def centred(functions: Floats) -> Floats:
            """From (functions, bins) to (functions, cells), with missing at the mean."""
            at_missing = np.zeros((len(functions), 1))
            return np.hstack([functions - functions @ bin_shares[:, None], at_missing])

        bases = []
        if self.bins > 1:
            linear = centred(self.scaled_values(_LINEAR_TAIL)[None])
            deviation = np.sqrt(linear[0, :-1] ** 2 @ bin_shares + _LEAST_VARIANCE)
            bases.append(Basis(self.name, "linear", _LINEAR_VARIANCE, linear / deviation))
        if self.bins > 2:
            frequencies = _FREQUENCIES[: self.bins - 1, None]
            cosines = (
                np.cos(np.pi * frequencies * self._positions) / frequencies
            )  # so the prior favours slow ones
            bases.append(Basis(self.name, "cosines", _COSINE_VARIANCE, centred(cosines)))
        if self._has_missing:
            is_missing = self._indicator(self.bins)[None]
            bases.append(Basis(self.name, "missing", _MISSING_VARIANCE, is_missing - self.shares[-1]))
        return bases

    def standard_conditions(self) -> list[Condition]:
        conditions = []
        if self.bins > 2:
            conditions.append(Condition(self.name, "ramp", 0, 1))
        if self._has_missing:
            conditions.append(Condition(self.name, "value", self.bins))
        if self.bins > _MOST_BINS_FOR_ALL_THRESHOLDS:
            conditions += [Condition(self.name, "ramp", low, high) for low, high in _PARTIAL_RAMPS]
        else:
            conditions += [Condition(self.name, "threshold", first) for first in range(1, self.bins)]
        return conditions

    def merged_for_counting(self) -> Ints:
        wanted = max(2, round((self.totals.sum() / _ROWS_PER_CUBED_BIN) ** (1 / 3)))
        steps = np.floor(self._ranks * wanted * _JUST_UNDER_ONE)
        return _merged_between(np.diff(steps) != 0)

    def merged_for_conditions(self, conditions: Collection[Condition], ramp_steps: int) -> Ints:
        degrees = np.array([self.degrees(condition, ramp_steps)[:-1] for condition in conditions])
        return _merged_between((np.diff(degrees) != 0).any(axis=0))

    def counts_by_majority_class(self) -> Ints:
        majority_classes = self.counts[:-1].argmax(axis=1)
        return sum_runs(self.counts, _merged_between(np.diff(majority_classes) != 0))

    def compressed(self, table: Floats) -> tuple[Ints, Floats]:
        """An edge stays each time that the changes in the log odds add up to the tolerance."""
        changes = np.ptp(np.diff(table[:-1], axis=0), axis=1)
        tolerances_passed = np.cumsum(changes) // _EVIDENCE_TOLERANCE
        merged = _merged_between(np.diff(tolerances_passed, prepend=0) > 0)
        sums = sum_runs(table * self.totals[:, None], merged)
        totals = sum_runs(self.totals, merged).clip(min=1)
        return merged, sums / totals[:, None]

    def axis(self, merged: Ints) -> Axis:
        is_kept = np.diff(merged[:-1]) > 0
        return NumberAxis.cut_at(self.name, self._edges[is_kept])

    def _affirmed_degrees(self, condition: Condition, ramp_steps: int) -> Floats:
        if condition.shape == "value":
            return self._indicator(condition.low)
        if condition.shape == "threshold":
            return np.append(np.arange(self.bins) >= condition.low, 0.0)
        step_middles = (np.floor(self._positions * ramp_steps * _JUST_UNDER_ONE) + 0.5) / ramp_steps
        ramp = ((step_middles - condition.low) / (condition.high - condition.low)).clip(0, 1)
        at_missing = ramp @ self._bin_totals / self._bin_totals.sum()
        return np.append(ramp, at_missing)

    @cached_property
    def _ranks(self) -> Floats:
        """(bins,): from 0 to 1, by the rows below each."""
        totals = np.minimum(self._bin_totals, self._bin_totals.sum() * _MOST_RANK_SHARE)
        ranks = np.cumsum(totals) - totals / 2
        return (ranks - ranks[0]) / max(ranks[-1] - ranks[0], _LEAST_RANK_RANGE)

    @cached_property
    def _positions(self) -> Floats:
        """(bins,): halfway between rank and value, which resolves both where rows are dense and a long tail."""
        return (self._ranks + self.scaled_values(_POSITION_TAIL)) / 2


def _merged_between(is_kept: Mask) -> Ints:
    """The merged cells, from which of the (bins - 1,) edges stay. Missing keeps a cell of its own."""
    starts_a_cell = np.concatenate([[False], is_kept, [True]])
    return np.cumsum(starts_a_cell)
