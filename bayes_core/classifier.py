"""A fitted classifier: a bias for each class plus a sum of terms. The one scoring path."""

import numpy as np

from .arrays import Floats
from .layout import Block, Layout
from .reading import Reading, read_block
from .records import record
from .terms import Term
from .vocabulary import Vocabulary


@record
class Classifier:
    layout: Layout
    classes: Vocabulary
    vocabularies: dict[str, Vocabulary]  # of the category and text columns
    bias: Floats  # (classes,)
    terms: tuple[Term, ...]

    def read(self, block: Block) -> Reading:
        return read_block(block, self.layout, self.vocabularies)

    def log_scores(self, reading: Reading) -> Floats:
        """(classes, rows): log probabilities, each row off by a constant of its own."""
        scores = np.repeat(self.bias[:, None], reading.rows, axis=1)
        for term in self.terms:
            scores += term.evidence(reading)
        return scores

    def probabilities(self, reading: Reading) -> Floats:
        """(classes, rows)"""
        return softmax(self.log_scores(reading))


def softmax(log_scores: Floats) -> Floats:
    """Probabilities from (classes, rows) log scores."""
    odds = log_scores - log_scores.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return odds
