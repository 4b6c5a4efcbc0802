"""Two models from the count tables alone: naive Bayes, and the same with a fitted weight for each table."""

from dataclasses import dataclass

import numpy as np

from ...kernels.arrays import Floats
from ..features.space import FeatureSpace
from ..rows.distinct import DistinctRows
from ..rows.splits import RowSubset, Split
from ..solvers.nonnegative_weights import fit_nonnegative_weights
from .count_tables import EvidenceTable, GaussianTable, LeaveOneOutTable, ShrunkTable, WordTable

_LEAST_GAIN = 0.1  # summed over all rows: a table that saves less says nothing
_FEWEST_GAUSSIAN_BINS = 3  # two are fitted exactly by their counts

_WEIGHT_PRECISION = 2.0  # of the prior: weights usually lie between 0 and 1
_BIAS_PRECISION = 1.0  # weak, since any number of rows settles a bias
_MOST_PRIOR_WEIGHT = 0.25  # a priori the tables share a weight of 1, but none has more than this

# The weights are fitted on a (tables, classes, rows) array. These bound its size, and so the time.
_MOST_TABLES = 200
_PLANNED_ENTRIES = 4_000_000  # rows are thinned to reach this
_MOST_ENTRIES = 16_000_000  # and tables are dropped if the fewest rows would pass this
_FEWEST_ROWS = 2_000  # ten for each weight
_MOST_ROWS = 20_000  # more would hardly move the weights


@dataclass(frozen=True)
class CountModels:
    naive: list[tuple[EvidenceTable, float]]  # each column's best table, at full weight
    weighted: list[tuple[LeaveOneOutTable, float]]  # without the tables of no weight
    bias: Floats  # (classes,) of the weighted model, beyond the base rate
    gains: dict[str, float]  # of each column's best table


def fit_count_models(rows: DistinctRows, features: FeatureSpace, split: Split) -> CountModels:
    shrunk = [ShrunkTable(column, rows, split) for column in features.columns.values()]
    gaussians = [
        GaussianTable(column, rows, split)
        for column in features.numbers.values()
        if column.bins >= _FEWEST_GAUSSIAN_BINS
    ]
    worst_first = sorted([*shrunk, *gaussians], key=lambda table: table.gain)
    best = {table.name: table for table in worst_first}  # the later of a column's two tables stays
    naive: list[tuple[EvidenceTable, float]] = [
        (table, 1.0) for table in best.values() if table.gain > _LEAST_GAIN
    ]

    words = []
    if rows.groups is None:  # the counts of words cannot be split by group
        words = [WordTable(text, split) for text in features.texts]
    weighted, bias = _weighted([*words, *shrunk], rows, split.training)
    return CountModels(naive, weighted, bias, {name: table.gain for name, table in best.items()})


def _weighted(
    tables: list[LeaveOneOutTable], rows: DistinctRows, training: RowSubset
) -> tuple[list[tuple[LeaveOneOutTable, float]], Floats]:
    """The tables that say most, weighted on as many rows as the budget allows, and the bias."""
    useful = [table for table in tables if table.gain > _LEAST_GAIN]
    affordable_tables = min(_MOST_TABLES, _MOST_ENTRIES // (rows.classes * _FEWEST_ROWS))
    tables = sorted(useful, key=lambda table: -table.gain)[:affordable_tables]
    sharing = max(1, len(tables))
    affordable_rows = _PLANNED_ENTRIES // (rows.classes * sharing)
    training = training.thinned(int(np.clip(affordable_rows, _FEWEST_ROWS, _MOST_ROWS)))

    evidence = np.empty((len(tables), rows.classes, len(training)), np.float32)
    for index, table in enumerate(tables):
        evidence[index] = table.training_evidence(training)
    weights, bias = fit_nonnegative_weights(
        evidence,
        rows.weighted_log_prior,
        training.labels,
        training.weights,
        prior_means=np.full(len(tables), min(1 / sharing, _MOST_PRIOR_WEIGHT)),
        weight_precision=_WEIGHT_PRECISION,
        bias_precision=_BIAS_PRECISION,
    )
    return [
        (table, weight) for table, weight in zip(tables, weights.tolist(), strict=True) if weight > 0
    ], bias
