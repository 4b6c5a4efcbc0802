"""Textbook naive Bayes: P(class | row) is proportional to P(class) times each P(cell | class)."""

from typing import Literal

import numpy as np

from ..columns.number_tally import NumberTally, pool_moments
from ..kernels.arrays import Floats, Ints
from ..tally.folding import FoldedTally
from ..terms.table import Axis, GaussianTerm, TableTerm, Term
from ..terms.words import WordsTerm
from .classifier import Classifier

Smoothing = Literal["laplace", "zero-only"]

VARIANCE_FLOOR = 1e-9  # of the column's own variance
_LEAST_VARIANCE = 1e-90  # the largest squared distance over this is still finite


def fit_plain(counts: FoldedTally, smoothing: Smoothing = "laplace", alpha: float = 1.0) -> Classifier:
    terms: list[Term] = []
    for name, column in counts.categories.items():
        table = log_likelihoods(column.counts, smoothing, alpha)
        terms.append(TableTerm((Axis(name, len(table)),), np.ascontiguousarray(table.T)))
    for name, numbers in counts.numbers.items():
        if len(numbers.buckets) > 1:  # a constant is no evidence
            terms.append(gaussian(name, numbers))
    for name, text in counts.texts.items():
        terms.append(WordsTerm(name, text.vocabulary, log_likelihoods(text.counts, smoothing, alpha)))
    vocabularies = {name: table.vocabulary for name, table in (counts.categories | counts.texts).items()}
    log_prior = np.log(counts.class_totals / counts.class_totals.sum())
    return Classifier(counts.layout, counts.classes, vocabularies, log_prior, tuple(terms))


def log_likelihoods(counts: Ints, smoothing: Smoothing, alpha: float) -> Floats:
    """log P(value | class) for (values, classes) counts, then a row for missing and one for unseen."""
    values, totals = len(counts), counts.sum(axis=0)
    table = np.zeros((values + 2, len(totals)))
    if values == 0:
        return table
    if smoothing == "laplace":
        table[:values] = np.log(counts + alpha) - np.log(totals / values + alpha) - np.log(values)
    else:
        table[-1] = -np.log(totals + 1)
        table[:values] = np.where(counts > 0, np.log(counts.clip(min=1) / totals.clip(min=1)), table[-1])
    return table


def gaussian(name: str, numbers: NumberTally) -> GaussianTerm:
    """A class with no value in the column gets the curve of all classes together."""
    totals = numbers.totals
    mean, squares = pool_moments(totals, numbers.means, numbers.squares)
    variance = float(squares / totals.sum())
    variances = np.where(totals > 0, numbers.squares / totals.clip(min=1), variance)
    floor = max(VARIANCE_FLOOR * variance, _LEAST_VARIANCE)
    return GaussianTerm(name, np.where(totals > 0, numbers.means, mean), variances.clip(min=floor))
