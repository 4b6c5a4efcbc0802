"""Textbook naive Bayes: P(class | row) is proportional to P(class) times each P(cell | class).

Manning, Raghavan and Schütze, "Introduction to Information Retrieval", Cambridge University Press, 2008, chapter 13.
"""

import numpy as np

from ..settings.classifier import Smoothing
from ..tally.folding import FoldedTally
from .classifier import Classifier


def fit_plain(folded: FoldedTally, smoothing: Smoothing = "laplace", alpha: float = 1.0) -> Classifier:
    log_prior = np.log(folded.class_shares)
    log_likelihoods = [column.plain_term(smoothing, alpha) for column in folded.columns.values()]
    terms = tuple(term for term in log_likelihoods if term is not None)
    return Classifier(folded.layout, folded.classes, folded.vocabularies, log_prior, terms)
