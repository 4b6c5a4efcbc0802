"""The rules on each set of columns as one table, less what that says of any column alone.

This is a functional ANOVA decomposition to first order, with the columns taken as independent. Lengerich, Tan,
Chang, Hooker and Caruana, "Purifying interaction effects with the functional ANOVA", AISTATS, 2020.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from ...kernels.arrays import Floats, Ints
from ...terms.table import TableTerm
from ..features.conditions import Rule
from ..features.discrete_column import DiscreteColumn
from ..features.space import FeatureSpace
from .effects import LEAST_TERM_SIZE, Effects, centred, root_mean_square


def interaction_terms(features: FeatureSpace, effects: Effects) -> list[TableTerm]:
    """Each table's mean and main effects are added to `effects`. Of rules on one column, nothing else is left."""
    terms = []
    for names, rules in sorted(effects.rules.items()):
        columns = [features.columns[name] for name in names]
        merges, table = _rule_table(columns, rules, features.rules.ramp_steps(len(columns)))
        shares = [np.bincount(merged, column.shares) for column, merged in zip(columns, merges, strict=True)]

        mean = _averaged(table, shares, keep=None)
        effects.bias = effects.bias + mean
        table = table - mean
        for axis, (name, merged) in enumerate(zip(names, merges, strict=True)):
            main_effect = _averaged(table, shares, keep=axis)
            effects.add_table(name, main_effect[merged])
            other_axes = tuple(other for other in range(len(names)) if other != axis)
            table -= np.expand_dims(main_effect, other_axes)

        table = table.reshape(-1, len(mean))
        size = root_mean_square(table, reduce(np.multiply.outer, shares).ravel())
        if size > LEAST_TERM_SIZE:
            axes = tuple(column.axis(merged) for column, merged in zip(columns, merges, strict=True))
            terms.append(TableTerm(axes, np.ascontiguousarray(table.T), size))
    return terms


def _rule_table(
    columns: list[DiscreteColumn], rules: dict[Rule, Floats], ramp_steps: int
) -> tuple[list[Ints], Floats]:
    """How each column's cells merge, and the (merged cells of each column..., classes) table of the rules."""
    merges = []
    degrees = np.ones((len(rules), 1))  # (rules, cells of the columns so far)
    for column in columns:
        by_rule = [[condition for condition in rule if condition.column == column.name] for rule in rules]
        merged = column.merged_for_conditions(set().union(*by_rule), ramp_steps)
        examples = np.empty(merged.max() + 1, np.intp)  # one cell of each merged cell
        examples[merged] = np.arange(column.size)
        factors = np.ones((len(rules), len(examples)), np.float32)
        for factor, conditions in zip(factors, by_rule, strict=True):
            for condition in conditions:
                factor *= column.degrees(condition, ramp_steps)[examples]
        degrees = (degrees[:, :, None] * factors[:, None]).reshape(len(rules), -1)
        merges.append(merged)
    coefficients = np.array(list(rules.values()))  # (rules, classes)
    table = centred(degrees.T @ coefficients)
    sizes = [merged.max() + 1 for merged in merges]
    return merges, table.reshape(*sizes, -1)


def _averaged(table: Floats, shares: Sequence[np.ndarray], keep: int | None) -> Floats:
    """The mean over every column's axis but `keep`, with the cells of each axis weighted by their `shares`."""
    for axis in reversed(range(len(shares))):
        if axis != keep:
            table = np.tensordot(shares[axis], table, (0, axis))
    return table
