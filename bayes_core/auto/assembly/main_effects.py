"""Each category or number column's own table.

A cell that training never saw looks up 0, and a row of nothing but such cells should get the base rate. So the bias
is moved into the cells that were seen, each column taking a share in proportion to the variance of its evidence.
Rows whose cells were all seen score the same either way.
"""

from typing import NamedTuple

import numpy as np

from ...kernels.arrays import Floats
from ...terms.table import TableTerm
from ..features.discrete_column import DiscreteColumn
from ..features.space import FeatureSpace
from .effects import LEAST_TERM_SIZE, Effects, centred, root_mean_square

_MOST_BIAS_DEVIATIONS = 4  # of the main effects' sum: a larger bias comes from interactions or texts
_LEAST_BIAS_RANGE = 1e-12  # keeps a division finite


class MainEffect(NamedTuple):
    column: DiscreteColumn
    table: Floats  # (cells, classes), averaging 0 over rows and over classes
    size: float  # its root mean square


def main_effect_terms(features: FeatureSpace, effects: Effects) -> tuple[list[TableTerm], Floats]:
    """The terms, and the (classes,) bias that is left."""
    bias = effects.bias
    kept = []
    for name, column in features.columns.items():
        if name not in effects.tables:
            continue
        table = centred(effects.tables[name])
        mean = column.shares @ table
        bias = bias + mean
        table = table - mean
        size = root_mean_square(table, column.shares)
        if size > LEAST_TERM_SIZE:
            kept.append(MainEffect(column, table, size))

    total_variance = sum(effect.size**2 for effect in kept)
    moved_bias = _movable_bias(bias, kept, total_variance)
    terms = []
    for column, table, size in kept:
        table = table + moved_bias * size**2 / total_variance
        table[column.totals == 0] = 0
        merged, table = column.compressed(table)
        terms.append(TableTerm((column.axis(merged),), np.ascontiguousarray(table.T), size))
    return terms, centred(bias) - moved_bias


def _movable_bias(bias: Floats, effects: list[MainEffect], total_variance: float) -> Floats:
    """The bias, scaled down to log odds that the main effects could have caused."""
    largest_log_odds = _MOST_BIAS_DEVIATIONS * np.sqrt(total_variance)
    for column, table, _ in effects:
        of_seen_cells = np.ptp(table[column.totals > 0], axis=1)
        largest_log_odds = max(largest_log_odds, of_seen_cells.max())
    return centred(bias) * min(1.0, largest_log_odds / (np.ptp(bias) + _LEAST_BIAS_RANGE))
