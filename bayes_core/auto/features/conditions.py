"""Conditions on one column, and rules, which are products of conditions.

Friedman and Popescu, "Predictive learning via rule ensembles", Annals of Applied Statistics 2(3), 2008.
"""

from typing import Literal, NamedTuple


class Condition(NamedTuple):
    """It holds for a row to a degree from 0 to 1.

    A "value" holds in cell `low`, and a "threshold" from bin `low` up. A "ramp" is the difference of two hinges: it
    rises from 0 at position `low` to 1 at position `high`.

    Conditions sort by their fields, and that order settles ties between rules.
    """

    column: str
    shape: Literal["ramp", "threshold", "value"]
    low: float
    high: float = 0
    is_negated: bool = False

    def negated(self) -> "Condition":
        return Condition(self.column, self.shape, self.low, self.high, not self.is_negated)

    def affirmed(self) -> "Condition":
        return self.negated() if self.is_negated else self


Rule = tuple[Condition, ...]  # sorted


def rule_columns(rule: Rule) -> tuple[str, ...]:
    return tuple(sorted({condition.column for condition in rule}))
