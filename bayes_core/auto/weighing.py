"""One non-negative weight for each source of evidence, and a bias for each class, fitted on log loss."""

import numpy as np
from numpy.typing import NDArray

from ..kernels.arrays import Floats, Ints

Floats32 = NDArray[np.float32]  # the bulk of the work needs no more precision, and goes twice as fast

_MOST_STEPS = 12


def losses_and_probabilities(scores: np.ndarray, labels: Ints) -> tuple[np.ndarray, np.ndarray]:
    """Each row's log loss, and the probabilities, from (classes, rows) log scores."""
    odds = scores - scores.max(axis=0)
    own = odds.ravel().take(labels * len(labels) + np.arange(len(labels)))
    np.exp(np.maximum(odds, -30, out=odds), out=odds)  # subnormal numbers are very slow
    totals = odds.sum(axis=0)
    odds /= totals
    return np.log(totals) - own, odds


def weigh(
    evidence: Floats32,
    offsets: Floats,
    labels: Ints,
    row_weights: Floats,
    expected: Floats,
    precision: float,
    bias_precision: float = 1.0,
) -> tuple[Floats, Floats]:
    """The weights of (sources, classes, rows) evidence, and the bias, by projected Newton steps.

    The weights have a normal prior around `expected`. `offsets` is a fixed score for each class.
    """
    sources, classes, rows = evidence.shape
    flat, row_weights32 = evidence.reshape(sources, classes * rows), row_weights.astype(np.float32)
    mean = np.append(expected, np.zeros(classes))
    precisions = np.append(np.full(sources, precision), np.full(classes, bias_precision))
    lowest = np.append(np.zeros(sources), np.full(classes, -np.inf))

    def objective(point: Floats) -> tuple[float, Floats32]:
        scores = (point[:sources].astype(np.float32) @ flat).reshape(classes, rows)
        scores += (offsets + point[sources:]).astype(np.float32)[:, None]
        losses, probabilities = losses_and_probabilities(scores, labels)
        return float(losses @ row_weights + precisions @ (point - mean) ** 2 / 2), probabilities

    point = mean
    loss, probabilities = objective(point)
    for _ in range(_MOST_STEPS):
        gradient, hessian = _derivatives(evidence, probabilities, labels, row_weights32)
        gradient += precisions * (point - mean)
        hessian += np.diag(precisions + 1e-5 * hessian.diagonal())
        step = _bounded_step(hessian, gradient, lowest - point)
        if -gradient @ step < 0.05 + 1e-5 * loss:
            break
        for length in 0.4 ** np.arange(8):
            new_loss, new_probabilities = objective(point + length * step)
            if new_loss < loss:
                point, loss, probabilities = point + length * step, new_loss, new_probabilities
                break
        else:
            break
    return point[:sources], point[sources:]


def _derivatives(
    evidence: Floats32, probabilities: Floats32, labels: Ints, weights: Floats32
) -> tuple[Floats, Floats]:
    sources, classes, rows = evidence.shape
    weighted = probabilities * weights
    centred = evidence - np.einsum("skr,kr->sr", evidence, probabilities)[:, None]
    own = centred.reshape(sources, classes * rows).take(labels * rows + np.arange(rows), axis=1)
    gradient = np.append(-own @ weights, weighted.sum(axis=1) - np.bincount(labels, weights, classes))
    cross = np.einsum("skr,kr->sk", centred, weighted)
    centred *= np.sqrt(weighted)
    flat = centred.reshape(sources, classes * rows)
    of_bias = np.diag(weighted.sum(axis=1)) - weighted @ probabilities.T
    return gradient, np.block([[flat @ flat.T, cross], [cross.T, of_bias]]).astype(float)


def _bounded_step(hessian: Floats, gradient: Floats, lowest: Floats) -> Floats:
    """The Newton step, with each coordinate that would pass its bound held there."""
    is_held = (lowest == 0) & (gradient > 0)
    while True:
        step, free = np.where(is_held, lowest, 0), np.flatnonzero(~is_held)
        step[free] = -np.linalg.solve(hessian[free][:, free], (gradient + hessian @ step)[free])
        if not (step < lowest).any():
            break
        is_held |= step < lowest
    if gradient @ step < 0:
        return step
    return np.maximum(-gradient / np.abs(hessian).sum(axis=1), lowest)
