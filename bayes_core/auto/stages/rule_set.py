"""The rules of one regression. Each round draws up a shortlist, and picks from it by forward selection."""

import numpy as np

from ..features.conditions import Condition, Rule, rule_columns
from ..features.space import FeatureSpace
from ..rows.splits import RowSubset
from ..solvers.forward_selection import select_forward
from ..solvers.prior_variances import VarianceGroup
from ..solvers.regression import BayesianRegression
from .rule_search import best_thresholds, shortlist

# Rounds start small, since most tables need few rules, and grow, so that the others need few rounds.
_FIRST_ROUND_RULES = 16
_ROUND_GROWTH = 1.5
_MOST_ROUND_RULES = 200

# A shortlist's gains are rough and its rules overlap, so it is much longer than the round.
_SHORTLISTED_PER_RULE = 4
_SHORTLISTED_SPARE = 60

_MOST_TRIED_CONDITIONS = 160  # the search's time grows with parents x conditions
_MOST_THRESHOLD_COLUMNS = 100  # each costs a pass over the rows
_THRESHOLDS_AS_RULES = 16  # the best are shortlisted alone, to put steps into main effects
_THRESHOLDS_IN_RULES = 8  # and fewer are tried in products, where they displace other conditions

_CONDITION_DISCOUNT = 0.9  # on a gain, for each condition after the first: short rules are easier to read
_NEW_TABLE_DISCOUNT = 0.75  # and each table costs a lookup for every row that is scored

# With many classes a rule says much about a few of them, so its first variance grows as their square root.
_TWO_CLASS_VARIANCE = 3
_MOST_CLASSES_FOR_VARIANCE = 16  # beyond the first; a wider prior would hardly hold a rule back


class RuleSet:
    """`columns` come with those that say most first. `most_tables` limits the tables over several columns."""

    def __init__(
        self,
        regression: BayesianRegression,
        features: FeatureSpace,
        training: RowSubset,
        columns: list[str],
        most_tables: int,
    ) -> None:
        self.rules: list[Rule] = []  # the regression's last dense features
        self._regression = regression
        self._features = features
        self._training = training
        self._columns = columns
        self._most_tables = most_tables
        self._tables: dict[tuple[str, ...], list[Rule]] = {}
        self._rounds = 0

    def extend(self) -> int:
        """Add one round of rules to the regression, and say how many were worth it."""
        planned = int(_FIRST_ROUND_RULES * _ROUND_GROWTH**self._rounds)
        most = min(planned, _MOST_ROUND_RULES, self._regression.room)
        self._rounds += 1
        variance = self._first_variance()
        candidates = self._candidates(most, variance)
        if not candidates:
            return 0
        values = self._features.rules.evaluate(candidates, self._training.places)
        picked = select_forward(
            self._regression,
            values,
            self._training.counts,
            variance=variance,
            discounts=np.array([self._discount(rule) for rule in candidates]),
            most=most,
            admit=lambda index: self._admit(candidates[index]),
        )
        if picked:
            groups = [VarianceGroup("rule", candidates[index]) for index in picked]
            self._regression.add(values[picked], groups, variance)
        return len(picked)

    def _candidates(self, most: int, variance: float) -> list[Rule]:
        loss = self._regression.loss
        places = self._training.places
        numbers = self._features.numbers
        searched = [numbers[name] for name in self._columns[:_MOST_THRESHOLD_COLUMNS] if name in numbers]
        thresholds = best_thresholds(loss, places, searched, variance)
        candidates = shortlist(
            loss,
            places,
            self._features.rules,
            conditions=self._conditions_to_try(thresholds[:_THRESHOLDS_IN_RULES]),
            in_use=self._strongest_first(),
            size=_SHORTLISTED_PER_RULE * most + _SHORTLISTED_SPARE,
            variance=variance,
        )
        known = {*candidates, *self.rules}
        steps = [(threshold,) for threshold in thresholds[:_THRESHOLDS_AS_RULES]]
        return candidates + [rule for rule in steps if rule not in known]

    @property
    def _rule_indices(self) -> slice:
        """Among the regression's features."""
        end = len(self._regression.variances)
        return slice(end - len(self.rules), end)

    def _first_variance(self) -> float:
        """Of a new rule's prior: at least the median of those learned so far."""
        free_classes = min(self._regression.classes - 1, _MOST_CLASSES_FOR_VARIANCE)
        variance = _TWO_CLASS_VARIANCE * np.sqrt(free_classes)
        if self.rules:
            variance = max(variance, np.median(self._regression.variances[self._rule_indices]))
        return float(variance)

    def _strongest_first(self) -> list[Rule]:
        """By their Wald statistics."""
        squares = np.square(self._regression.coefficients[self._rule_indices]).sum(axis=1)
        statistics = squares / self._regression.covariance.diagonal()[self._rule_indices]
        return [self.rules[index] for index in np.argsort(-statistics, kind="stable")]

    def _conditions_to_try(self, thresholds: list[Condition]) -> list[Condition]:
        """New thresholds, the conditions in use, then each column's most general one, then its next, and so on."""
        in_use = [condition.affirmed() for rule in self.rules for condition in rule]
        ranked = sorted(
            (rank_in_column, column_rank, condition)
            for column_rank, name in enumerate(self._columns[:_MOST_TRIED_CONDITIONS])
            for rank_in_column, condition in enumerate(self._features.columns[name].standard_conditions())
        )
        standard = [condition for _, _, condition in ranked]
        return list(dict.fromkeys(thresholds + in_use + standard))[:_MOST_TRIED_CONDITIONS]

    def _discount(self, rule: Rule) -> float:
        columns = rule_columns(rule)
        discount = _CONDITION_DISCOUNT ** (len(rule) - 1)
        if len(columns) > 1 and columns not in self._tables:
            discount *= _NEW_TABLE_DISCOUNT
        return discount

    def _admit(self, rule: Rule) -> bool:
        """Take the rule in, unless tables would become too many or too large."""
        columns = rule_columns(rule)
        if len(columns) > 1:
            if columns not in self._tables and len(self._tables) >= self._most_tables:
                return False
            together = [*self._tables.get(columns, ()), rule]
            if not self._features.rules.fit_in_one_table(together):
                return False
            self._tables[columns] = together
        self.rules.append(rule)
        return True
