"""The weighted sum of fits, gathered by column and by rule."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...kernels.arrays import Floats
from ..features.conditions import Rule, rule_columns
from ..stages.count_tables import EvidenceTable
from ..stages.fold_model import FoldFit

LEAST_TERM_SIZE = 0.01  # root mean square evidence: a smaller table is not worth its lookup


class Effects:
    def __init__(self, weighted_fits: Sequence[tuple[FoldFit, float]], bias: Floats) -> None:
        self.bias = bias + sum(weight * fit.bias for fit, weight in weighted_fits)  # (classes,)
        self.tables: dict[str, Floats] = {}  # by column: (cells or tokens, classes)
        self.rules: dict[tuple[str, ...], dict[Rule, Floats]] = defaultdict(
            dict
        )  # by columns: (classes,) each

        table_weights: dict[EvidenceTable, float] = defaultdict(float)  # stages share their count tables
        for fit, weight in weighted_fits:
            for table, table_weight in fit.tables:
                table_weights[table] += weight * table_weight
            for basis, coefficients in fit.bases:
                self.add_table(basis.column, basis.functions.T @ (weight * coefficients.astype(float)))
            for rule, coefficients in fit.rules:
                self._add_rule(rule, weight * coefficients.astype(float))
            for text, coefficients in fit.texts:
                self.add_table(text.name, weight * coefficients.astype(float))
        for table, weight in table_weights.items():
            self.add_table(table.name, weight * table.final_table())

    def add_table(self, column: str, table: Floats) -> None:
        self.tables[column] = self.tables.get(column, 0) + table

    def _add_rule(self, rule: Rule, coefficients: Floats) -> None:
        on_same_columns = self.rules[rule_columns(rule)]
        on_same_columns[rule] = on_same_columns.get(rule, 0) + coefficients


def centred(table: Floats) -> Floats:
    """Over the last axis, which is classes. Adding the same to every class changes no probability."""
    return table - table.mean(axis=-1, keepdims=True)


def root_mean_square(table: Floats, cell_weights: np.ndarray) -> float:
    """The size of a (cells, classes) table: how far it moves the typical row."""
    return float(np.sqrt(np.average(np.square(table).mean(axis=1), weights=cell_weights)))
