"""Two models from the count tables alone: naive Bayes, and the same with a fitted weight for each table."""

from dataclasses import dataclass

import numpy as np

from ..kernels.arrays import Floats
from .grid import Grid
from .rows import Rows, Split
from .tables import BellTable, ColumnTable, Weights, WordTable
from .texts import Text
from .weighing import weigh

_LEAST_GAIN = 0.1
_WEIGHT_PRECISION = 2.0
_MOST_TABLES, _MOST_EVIDENCE = 200, 4_000_000
_FEWEST_ROWS, _MOST_ROWS = 2_000, 20_000


@dataclass(frozen=True)
class CountModels:
    naive: Weights  # each column's best table, at full weight
    weighted: list[tuple[ColumnTable | WordTable, float]]  # without the tables of no weight
    bias: Floats  # of the weighted model, beyond the base rate
    gains: dict[str, float]  # what each column says alone


def fit_count_models(
    grids: list[Grid], texts: list[Text], rows: Rows, split: Split, base: Floats
) -> CountModels:
    """`base` is the log of each class's share of the fitted weight."""
    columns = [ColumnTable(grid, rows, split) for grid in grids]
    bells = [BellTable(grid, rows, split) for grid in grids if grid.edges is not None and len(grid.edges) > 1]
    best = {table.name: table for table in sorted([*columns, *bells], key=lambda table: table.gain)}
    words = [WordTable(text, split) for text in texts if rows.groups is None]
    return CountModels(
        [(table, 1.0) for table in best.values() if table.gain > _LEAST_GAIN],
        *_weighted([*words, *columns], split, base),
        {name: table.gain for name, table in best.items()},
    )


def _weighted(
    tables: list[ColumnTable | WordTable], split: Split, base: Floats
) -> tuple[list[tuple[ColumnTable | WordTable, float]], Floats]:
    """The tables that say most, weighted on as many rows as the budget allows."""
    classes = len(base)
    most = min(_MOST_TABLES, 4 * _MOST_EVIDENCE // (classes * _FEWEST_ROWS))
    tables = sorted((table for table in tables if table.gain > _LEAST_GAIN), key=lambda table: -table.gain)[
        :most
    ]
    affordable = _MOST_EVIDENCE // (classes * max(1, len(tables)))
    part = split.training.thinned(int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS)))
    evidence = np.empty((len(tables), classes, len(part)), np.float32)
    for place, table in enumerate(tables):
        evidence[place] = table.training_evidence(part)
    expected = np.full(len(tables), 1 / max(len(tables), 4))
    weights, bias = weigh(evidence, base, part.labels, part.weights, expected, _WEIGHT_PRECISION)
    return [(table, float(weight)) for table, weight in zip(tables, weights, strict=True) if weight > 0], bias
