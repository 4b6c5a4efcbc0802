"""What the `plain` method would say about held-out rows, had it never counted them."""

from dataclasses import replace

import numpy as np

from ...columns.kinds.category import FoldedCategory
from ...columns.kinds.number import FoldedNumber, gaussian
from ...columns.kinds.text import FoldedText
from ...columns.listed_values import FoldedValues
from ...columns.number_tally import NumberTally
from ...kernels.arrays import Floats, Ints, count_by, pc
from ...tally.folding import FoldedTally
from ...terms.encoded import EncodedBlock
from ..features.space import FeatureSpace
from ..features.tokens import vocabulary_subset
from ..rows.distinct import DistinctRows
from ..rows.splits import RowSubset
from ..stages.count_tables import class_counts

_CANCELLATION = 1e-9  # of a sum of squares: less than this is the subtraction's own error


def plain_evidence(
    folded: FoldedTally, rows: DistinctRows, features: FeatureSpace, held_out: RowSubset
) -> Floats:
    """(classes, held-out rows), beyond the base rate."""
    evidence = np.zeros((rows.classes, len(held_out)))
    categories = folded.columns_of(FoldedCategory)
    for name, column in features.categories.items():
        evidence += _category_evidence(categories[name], column.cells[held_out.places], held_out)
    for _, number in sorted(folded.columns_of(FoldedNumber).items()):
        if len(number.tally.buckets) > 1:
            evidence += _number_evidence(number, rows, held_out)
    for _, text in sorted(folded.columns_of(FoldedText).items()):
        evidence += _text_evidence(text, rows, held_out)
    return evidence


def _category_evidence(column: FoldedCategory, codes: Ints, held_out: RowSubset) -> Floats:
    return _log_likelihoods_without(column, codes, held_out.labels, held_out.counts)[codes].T


def _number_evidence(column: FoldedNumber, rows: DistinctRows, held_out: RowSubset) -> Floats:
    values = rows.cells[column.name].to_numpy()[held_out.places]
    term = gaussian(column.name, _moments_without(column.tally, values, held_out))
    return term.evidence(EncodedBlock(len(values), {column.name: values}))


def _text_evidence(column: FoldedText, rows: DistinctRows, held_out: RowSubset) -> Floats:
    cells = rows.cells[column.name].take(held_out.places).combine_chunks()
    codes = column.vocabulary.codes_of_hashes(cells.flatten().to_numpy())
    is_word = codes < len(column.vocabulary)  # and not a pair
    codes = codes[is_word]
    row_of_word = pc.list_parent_indices(cells).to_numpy()[is_word]
    table = _log_likelihoods_without(
        column, codes, held_out.labels[row_of_word], held_out.counts[row_of_word]
    )
    return np.array([np.bincount(row_of_word, of_class[codes], len(held_out)) for of_class in table.T], float)


def _log_likelihoods_without(column: FoldedValues, codes: Ints, labels: Ints, counts: Ints) -> Floats:
    """(codes, classes), with these occurrences taken out. A value that only they had is unseen, and says nothing."""
    shape = (column.vocabulary.code_count, len(column.class_totals))
    left = column.counts - class_counts(codes, labels, counts, shape)[: len(column.vocabulary)]
    seen = np.flatnonzero(left.sum(axis=1) > 0)
    rest = replace(column, vocabulary=vocabulary_subset(column.vocabulary, seen), counts=left[seen])
    table = np.zeros(shape)
    table[seen] = rest.log_likelihoods("laplace", alpha=1.0)[: len(seen)]
    return table


def _moments_without(tally: NumberTally, values: Floats, held_out: RowSubset) -> NumberTally:
    """The totals, means and squares that are left, in one bucket."""
    classes = len(tally.means)
    is_filled = ~np.isnan(values)
    labels = held_out.labels[is_filled]
    counts = held_out.counts[is_filled]
    totals = tally.totals - count_by(labels, classes, counts)
    if not totals.any():
        return tally
    deviations = values[is_filled] - tally.means[labels]
    mean_shifts = -np.bincount(labels, deviations * counts, classes) / totals.clip(min=1)
    squares = tally.squares - np.bincount(labels, deviations**2 * counts, classes) - totals * mean_shifts**2
    squares = np.where(squares > _CANCELLATION * tally.squares, squares, 0)
    means = tally.means + mean_shifts
    return NumberTally(means, squares, dropped_bits=0, buckets=tally.buckets[:1], counts=totals[None])
