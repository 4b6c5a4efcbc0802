"""The rules of one regression, and the limits within which they grow."""

import numpy as np

from .gates import MOST_TABLE_ENTRIES, Gate, Gates, Rule, columns_of
from .regression import Regression
from .search import best_thresholds, shortlist
from .selection import pick

_FIRST_ROUND, _GROWTH, _LARGEST_ROUND = 16, 1.5, 200  # rules
_MOST_TRIED_GATES = 160
_SEARCHED_COLUMNS, _LISTED_THRESHOLDS, _TRIED_THRESHOLDS = 100, 16, 8
_FOR_EACH_GATE, _FOR_NEW_TABLE = 0.9, 0.75  # discounts that favour short rules and few tables


class RuleSet:
    def __init__(self, gates: Gates, columns: list[int], most_tables: int) -> None:
        """`columns` come with those that say most first."""
        self.rules: list[Rule] = []  # the regression's last features
        self._gates, self._columns, self._most_tables = gates, columns, most_tables
        self._tables: dict[tuple[int, ...], list[Rule]] = {}  # those over several columns
        self._rounds = 0

    def extend(self, regression: Regression) -> bool:
        """Add one round of rules to the regression, if any are worth it."""
        most = min(regression.room, int(_FIRST_ROUND * _GROWTH**self._rounds), _LARGEST_ROUND)
        self._rounds += 1
        variance = self._new_variance(regression)
        sharp = best_thresholds(regression, self._gates, self._columns[:_SEARCHED_COLUMNS], variance)
        tried = self._gates_to_try(sharp[:_TRIED_THRESHOLDS])
        listed = shortlist(
            regression, self._gates, tried, self._strongest_first(regression), 4 * most + 60, variance
        )
        listed += [(gate,) for gate in sharp[:_LISTED_THRESHOLDS] if (gate,) not in listed + self.rules]
        if not listed:
            return False
        features = self._gates.features(listed, regression.part.places)
        discounts = np.array([self._discount(rule) for rule in listed])
        picked = pick(
            regression, features, variance, discounts, most, lambda place: self._admit(listed[place])
        )
        if picked:
            regression.add(features[picked], [("rule", listed[place]) for place in picked], variance)
        return bool(picked)

    def _new_variance(self, regression: Regression) -> float:
        """With many classes, a rule says much about a few of them."""
        least = 3 * np.sqrt(min(regression.classes - 1, 16))
        return float(max(least, np.median(regression.variances[-len(self.rules) :]) if self.rules else 0))

    def _strongest_first(self, regression: Regression) -> list[Rule]:
        own = slice(len(regression.variances) - len(self.rules), len(regression.variances))
        strengths = (
            np.square(regression.coefficients[own]).sum(axis=1) / regression.covariance.diagonal()[own]
        )
        return [self.rules[place] for place in np.argsort(-strengths, kind="stable")]

    def _gates_to_try(self, sharp: list[Gate]) -> list[Gate]:
        """New thresholds and the gates in use, then each column's most general gate, then its next, and so on."""
        in_use = [gate.flipped() if gate.is_flipped else gate for rule in self.rules for gate in rule]
        standard = sorted(
            (depth, rank, gate)
            for rank, column in enumerate(self._columns[:_MOST_TRIED_GATES])
            for depth, gate in enumerate(self._gates.standard(column))
        )
        return list(dict.fromkeys([*sharp, *in_use, *(gate for _, _, gate in standard)]))[:_MOST_TRIED_GATES]

    def _discount(self, rule: Rule) -> float:
        columns = columns_of(rule)
        is_new_table = len(columns) > 1 and columns not in self._tables
        return _FOR_EACH_GATE ** (len(rule) - 1) * (_FOR_NEW_TABLE if is_new_table else 1)

    def _admit(self, rule: Rule) -> bool:
        """Take the rule in, unless tables would become too many or too large."""
        columns = columns_of(rule)
        if len(columns) > 1:
            together = [*self._tables.get(columns, ()), rule]
            if columns not in self._tables and len(self._tables) >= self._most_tables:
                return False
            if self._gates.table_cells(together) * self._gates.classes > 2 * MOST_TABLE_ENTRIES:
                return False
            self._tables[columns] = together
        self.rules.append(rule)
        return True
