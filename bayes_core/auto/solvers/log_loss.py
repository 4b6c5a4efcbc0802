"""The loss that every part of the fit minimises: -log P(true class)."""

import numpy as np

from ...kernels.arrays import Ints

_LOWEST_LOG_ODDS = -30  # far lower ones lead to subnormal numbers, which are very slow


def losses_and_probabilities(scores: np.ndarray, labels: Ints) -> tuple[np.ndarray, np.ndarray]:
    """(rows,) log losses and (classes, rows) probabilities, from log scores of that shape, in their precision."""
    log_odds = scores - scores.max(axis=0)
    true_log_odds = log_odds.ravel().take(true_class_indices(labels))
    np.maximum(log_odds, _LOWEST_LOG_ODDS, out=log_odds)
    odds = np.exp(log_odds, out=log_odds)
    totals = odds.sum(axis=0)
    probabilities = np.divide(odds, totals, out=odds)
    return np.log(totals) - true_log_odds, probabilities


def true_class_indices(labels: Ints) -> Ints:
    """Where each row's true class lies in a flattened (classes, rows) array."""
    return labels * len(labels) + np.arange(len(labels))
