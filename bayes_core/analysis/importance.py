"""How much evidence a term carries: the bits by which it alone moves the prior, on average."""

from functools import reduce

import numpy as np

from ..kernels.arrays import Floats, count_by
from ..kernels.softmax import softmax
from ..tally.folding import FoldedTally
from ..terms.encoded import Reading
from ..terms.table import Axis, GaussianTerm, TableTerm, Term
from ..terms.words import WordsTerm


def term_bits(term: Term, counts: FoldedTally) -> float:
    """The cells of a table over several columns are weighted as if the columns were independent."""
    prior = counts.class_totals / counts.class_totals.sum()
    rows = counts.class_totals.sum()
    if isinstance(term, TableTerm):
        shares = reduce(np.multiply.outer, [cell_counts(axis, counts) / rows for axis in term.axes]).ravel()
        return float(shares @ _bits(term.table, prior))
    if isinstance(term, GaussianTerm):
        numbers = counts.numbers[term.column]
        evidence = term.evidence(Reading(len(numbers.buckets), {}, {term.column: numbers.lower_edges}, {}))
        return float(numbers.counts.sum(axis=1) @ _bits(evidence, prior) / rows)
    assert isinstance(term, WordsTerm)
    text = counts.texts[term.column]
    codes = term.vocabulary.codes_of(text.vocabulary.keys)
    bits = text.counts.sum(axis=1) @ _bits(term.table.T, prior)[codes] / rows
    return float(min(bits, -prior @ np.log2(prior)))  # a row's words repeat each other's evidence


def cell_counts(axis: Axis, counts: FoldedTally) -> Floats:
    """How many training rows fell in each cell of an axis."""
    if axis.edges is None:
        column = counts.categories[axis.column]
        totals = np.append(column.counts.sum(axis=1), [column.missing.sum(), 0])
        reading = Reading(len(totals), {axis.column: np.arange(len(totals))}, {}, {})
    else:
        numbers = counts.numbers[axis.column]
        totals = np.append(numbers.counts.sum(axis=1), counts.class_totals.sum() - numbers.counts.sum())
        reading = Reading(len(totals), {}, {axis.column: np.append(numbers.lower_edges, np.nan)}, {})
    return count_by(axis.cells(reading), axis.size, totals).astype(np.float64)


def _bits(evidence: Floats, prior: Floats) -> Floats:
    posterior = softmax(evidence + np.log(prior)[:, None])
    return (posterior * np.log2(posterior.clip(min=1e-300) / prior[:, None])).sum(axis=0)
