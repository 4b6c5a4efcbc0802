"""A category's cells: one for each value, then missing, then unseen. They have no order, and so no neighbours."""

from collections.abc import Collection

import numpy as np

from ...columns.kinds.category import FoldedCategory
from ...kernels.arrays import Floats, Ints
from ...terms.axes import Axis, CategoryAxis
from ..rows.distinct import DistinctRows
from .basis import Basis
from .conditions import Condition
from .discrete_column import DiscreteColumn

_MOST_NARROW_VALUES = 32  # each costs the regression a feature
_CONDITIONS_OF_WIDE_COLUMN = 8  # its commonest values; the others are too rare in the sample
_FEWEST_ROWS_FOR_CONDITION = 5  # a rule on fewer would fit noise
_FIRST_VARIANCE = 0.5  # of a value's effect on the log odds: moderate, until it is learned


class CategoryCells(DiscreteColumn):
    def __init__(self, column: FoldedCategory, rows: DistinctRows) -> None:
        hashes = rows.cells[column.name].combine_chunks().dictionary_encode()
        codes = column.vocabulary.codes_of_hashes(hashes.dictionary.to_numpy())
        unseen = np.zeros_like(column.missing)
        counts = np.vstack([column.counts, column.missing, unseen])
        super().__init__(column.name, codes[hashes.indices.to_numpy()], counts)
        self._values = len(column.vocabulary)

    @property
    def is_wide(self) -> bool:
        return self._values > _MOST_NARROW_VALUES

    def bases(self) -> list[Basis]:
        """An indicator for each value."""
        if self.is_wide:
            return []
        is_seen = self.totals > 0
        indicators = np.eye(self.size)[is_seen]
        if len(indicators) == 2:  # one does for both, scaled so that their contrast keeps its prior variance
            indicators = indicators[:1] * np.sqrt(2)
        centred = indicators - indicators @ self.shares[:, None]
        return [Basis(self.name, "indicators", _FIRST_VARIANCE, centred * is_seen)]

    def standard_conditions(self) -> list[Condition]:
        seen = np.flatnonzero(self.totals)
        if len(seen) == 2:
            most = 1  # the other is its negation
        elif self.is_wide:
            most = _CONDITIONS_OF_WIDE_COLUMN
        else:
            most = _MOST_NARROW_VALUES
        commonest = seen[np.argsort(-self.totals[seen], kind="stable")[:most]]
        common_enough = commonest[self.totals[commonest] >= _FEWEST_ROWS_FOR_CONDITION]
        return [Condition(self.name, "value", cell) for cell in common_enough.tolist()]

    def merged_for_counting(self) -> Ints:
        return np.arange(self.size)

    def merged_for_conditions(self, conditions: Collection[Condition], ramp_steps: int) -> Ints:
        """One cell for the values that no condition names, one for each named, and one for those never seen."""
        named = sorted({int(condition.low) for condition in conditions})
        merged = np.where(self.totals > 0, 0, len(named) + 1)
        merged[named] = np.arange(1, len(named) + 1)
        return merged - merged.min()  # every value may be named

    def counts_by_majority_class(self) -> Ints:
        return self.counts

    def compressed(self, table: Floats) -> tuple[Ints, Floats]:
        return np.arange(self.size), table

    def axis(self, merged: Ints) -> Axis:
        if np.array_equal(merged, np.arange(self.size)):
            return CategoryAxis(self.name, self.size)
        return CategoryAxis(self.name, int(merged.max()) + 1, groups=merged)

    def _affirmed_degrees(self, condition: Condition, ramp_steps: int) -> Floats:
        return self._indicator(condition.low)
