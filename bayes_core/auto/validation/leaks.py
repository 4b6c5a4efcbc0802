"""Columns that give the target away: most often they were filled in after the outcome was known."""

import numpy as np

from ..features.discrete_column import DiscreteColumn
from ..features.space import FeatureSpace
from ..rows.distinct import DistinctRows

_MOST_LOSS_LEFT = 0.05  # of the base rate's log loss: an honest column seldom leaves less
_FEWEST_GROUPS = 30  # fewer can be predicted perfectly by chance
_IMAGINARY_GROUPS = 0.1  # at the base rate, added to each cell: light, so that a small pure cell still shows


def leaking_columns(features: FeatureSpace, rows: DistinctRows) -> tuple[str, ...]:
    """Those that alone predict nearly every row's class from the other rows in its cell."""
    group_size = _group_size(rows)
    columns = features.columns.values()
    return tuple(column.name for column in columns if _loss_left(column, group_size) < _MOST_LOSS_LEFT)


def _group_size(rows: DistinctRows) -> float:
    """That of the average row's group. Without groups, each row is one."""
    if rows.groups is None:
        return 1.0
    sizes = np.bincount(rows.groups, rows.counts)
    return float(sizes @ sizes / sizes.sum())


def _loss_left(column: DiscreteColumn, group_size: float) -> float:
    """The log loss with each row's group left out of its cell, over that of the base rate."""
    rows = column.totals.sum()
    if rows < _FEWEST_GROUPS * group_size:
        return 1.0
    prior = column.counts.sum(axis=0) / rows
    counts = column.counts_by_majority_class()
    cells, classes = np.nonzero(counts)
    in_class = counts[cells, classes]
    in_cell = counts.sum(axis=1)[cells]
    left_out = np.minimum(in_class, group_size)
    imaginary = _IMAGINARY_GROUPS * group_size
    probabilities = (in_class - left_out + imaginary * prior[classes]) / (in_cell - left_out + imaginary)
    loss = -in_class @ np.log(probabilities)
    base_rate_loss = -rows * prior @ np.log(prior)
    return float(loss / base_rate_loss)
