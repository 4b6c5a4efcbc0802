"""From log scores to probabilities."""

import numpy as np

from .arrays import Floats


def softmax(log_scores: Floats) -> Floats:
    """Probabilities from (classes, rows) log scores."""
    odds = log_scores - log_scores.max(axis=0)
    np.exp(odds, out=odds)
    odds /= odds.sum(axis=0)
    return odds
