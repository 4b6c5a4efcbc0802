"""What the `plain` method would say about held-out rows, had it never counted them."""

import numpy as np
import pyarrow as pa

from ..columns.kinds.number import FoldedNumber, gaussian
from ..columns.kinds.text import FoldedText
from ..columns.listed_values import FoldedValues
from ..columns.number_tally import NumberTally
from ..kernels.arrays import Floats, pc
from ..tally.folding import FoldedTally
from ..terms.encoded import EncodedBlock
from .grid import Grid
from .rows import Part, Rows
from .tables import class_counts


def plain_evidence(counts: FoldedTally, grids: list[Grid], rows: Rows, held_out: Part) -> Floats:
    """(classes, held-out rows), beyond the base rate."""
    evidence = np.zeros((len(counts.classes), len(held_out)))
    numbers = counts.columns_of(FoldedNumber)
    for grid in grids:
        if grid.edges is None:
            cells = grid.cells[held_out.places]
            evidence += _log_likelihoods(grid.counts[:-2], cells, held_out.labels, held_out.counts)[cells].T
        elif len(numbers[grid.name].tally.buckets) > 1:
            values = rows.cells[grid.name].to_numpy()[held_out.places]
            term = gaussian(grid.name, _without(numbers[grid.name].tally, values, held_out))
            evidence += term.evidence(EncodedBlock(len(values), {grid.name: values}))
    for name, table in sorted(counts.columns_of(FoldedText).items()):
        evidence += _of_words(table, rows.cells[name].take(held_out.places).combine_chunks(), held_out)
    return evidence


def _log_likelihoods(counts: np.ndarray, codes: np.ndarray, labels: np.ndarray, times: np.ndarray) -> Floats:
    """(values + 2, classes) under Laplace's rule, from (values, classes) counts less these occurrences."""
    values, classes = counts.shape
    left = np.vstack([counts, np.zeros((2, classes))])
    left[:values] -= class_counts(codes, values + 2, labels, times, classes)[:values]
    is_seen = left.sum(axis=1) > 0
    table = np.log(left + 1) - np.log(left.sum(axis=0) + max(is_seen.sum(), 1))
    return table * is_seen[:, None]


def _of_words(table: FoldedValues, cells: pa.Array, held_out: Part) -> Floats:
    codes = table.vocabulary.codes_of_hashes(cells.flatten().to_numpy())
    is_word = codes < len(table.vocabulary)
    rows, codes = pc.list_parent_indices(cells).to_numpy()[is_word], codes[is_word]
    lookups = _log_likelihoods(table.counts, codes, held_out.labels[rows], held_out.counts[rows])
    return np.array([np.bincount(rows, of_class[codes], len(held_out)) for of_class in lookups.T], float)


def _without(numbers: NumberTally, values: Floats, held_out: Part) -> NumberTally:
    """The moments that are left, in one bucket."""
    is_filled, classes = ~np.isnan(values), len(numbers.means)
    labels, times = held_out.labels[is_filled], held_out.counts[is_filled]
    offsets = values[is_filled] - numbers.means[labels]
    totals = numbers.totals - np.bincount(labels, times, classes).astype(np.int64)
    if not totals.any():
        return numbers
    shift = -np.bincount(labels, offsets * times, classes) / totals.clip(min=1)
    squares = numbers.squares - np.bincount(labels, offsets**2 * times, classes) - totals * shift**2
    squares = np.where(squares > 1e-9 * numbers.squares, squares, 0)  # less is the subtraction's own error
    return NumberTally(numbers.means + shift, squares, 0, numbers.buckets[:1], totals[None])
