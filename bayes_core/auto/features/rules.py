"""Rules as features, and the size of the lookup table that the rules on one set of columns add up to."""

from collections.abc import Mapping
from functools import cache, lru_cache
from math import prod

import numpy as np

from ...kernels.arrays import Ints
from ..solvers.arrays import Floats32
from .bin_edges import MOST_BINS
from .conditions import Condition, Rule, rule_columns
from .discrete_column import DiscreteColumn

_PLANNED_TABLE_ENTRIES = 20_000  # cells x classes: ramps are made coarse enough for a table of this size
_MOST_TABLE_ENTRIES = 2 * _PLANNED_TABLE_ENTRIES  # which leaves room for thresholds and missing
_RAMP_STEPS = (32, 16, 8)  # the finest that fits is used
_FEWEST_RAMP_STEPS = 4  # the narrowest ramp spans a quarter of the range
_MOST_CACHED_DEGREES = 10_000_000  # 40 MB
_SPARE_CELLS = 2  # of an axis, beyond one for each cut: the rest, and missing or unseen


class RuleFeatures:
    def __init__(self, columns: Mapping[str, DiscreteColumn], classes: int) -> None:
        self._columns = columns
        self._classes = classes

    def evaluate(self, rules: list[Rule], places: Ints) -> Floats32:
        """(rules, rows): how far each rule holds for the distinct rows at these places."""

        @cache
        def cells(column: str) -> Ints:
            return self._columns[column].cells.take(places)

        @lru_cache(_MOST_CACHED_DEGREES // max(len(places), 1))
        def degrees(condition: Condition, table_columns: int) -> Floats32:
            by_cell = self._columns[condition.column].degrees(condition, self.ramp_steps(table_columns))
            return by_cell.take(cells(condition.column))

        features = np.ones((len(rules), len(places)), np.float32)
        for feature, rule in zip(features, rules, strict=True):
            table_columns = len({condition.column for condition in rule})
            for condition in rule:
                feature *= degrees(condition, table_columns)
        return features

    def ramp_steps(self, table_columns: int) -> int:
        """In how many steps a ramp rises over a whole range. The more columns a table has, the fewer."""
        if table_columns == 1:
            return MOST_BINS
        affordable = (_PLANNED_TABLE_ENTRIES / self._classes) ** (1 / table_columns)
        return next((steps for steps in _RAMP_STEPS if steps < affordable), _FEWEST_RAMP_STEPS)

    def fit_in_one_table(self, rules: list[Rule]) -> bool:
        """Whether the table of these rules, which are on the same columns, is sure to be small enough."""
        names = rule_columns(rules[0])
        steps = self.ramp_steps(len(names))
        cuts: dict[str, set[tuple[str, float]]] = {name: set() for name in names}
        for condition in set().union(*rules):
            if condition.shape == "ramp":
                rising = range(int(condition.low * steps), int(condition.high * steps))
                cuts[condition.column].update((condition.shape, step) for step in rising)
            else:
                cuts[condition.column].add((condition.shape, condition.low))
        sizes = [min(len(cuts[name]) + _SPARE_CELLS, self._columns[name].size) for name in names]
        return prod(sizes) * self._classes <= _MOST_TABLE_ENTRIES
