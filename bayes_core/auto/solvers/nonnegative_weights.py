"""One non-negative weight for each source of evidence, and a bias for each class, fitted on log loss.

    score(class, row) = offset(class) + bias(class) + sum over sources of weight(source) * evidence(source, class, row)

Bertsekas, "Projected Newton methods for optimization problems with simple constraints", SIAM Journal on Control
and Optimization 20(2), 1982.
"""

import numpy as np

from ...kernels.arrays import Floats, Ints
from .arrays import Floats32
from .log_loss import losses_and_probabilities, true_class_indices

_MOST_STEPS = 12  # Newton's method seldom needs half as many
_DAMPING = 1e-5  # of the Hessian's diagonal: single precision can leave equal sources indefinite
_NEGLIGIBLE_DECREASE = 0.05  # in the summed loss; far less than one row's
_NEGLIGIBLE_SHARE = 1e-5  # of the summed loss; single precision hides less
_STEP_LENGTHS = 0.4 ** np.arange(8)  # tried in turn, until one lowers the loss


def fit_nonnegative_weights(
    evidence: Floats32,
    offsets: Floats,
    labels: Ints,
    row_weights: Floats,
    *,
    prior_means: Floats,
    weight_precision: float,
    bias_precision: float,
) -> tuple[Floats, Floats]:
    """The (sources,) weights and (classes,) bias, for (sources, classes, rows) evidence and (classes,) offsets.

    Priors are normal: the weights' around `prior_means`, and the bias's around 0.
    """
    sources, classes, rows = evidence.shape
    flat_evidence = evidence.reshape(sources, classes * rows)
    row_weights32 = row_weights.astype(np.float32)
    # A point is the weights, then the bias.
    means = np.append(prior_means, np.zeros(classes))
    precisions = np.append(np.full(sources, weight_precision), np.full(classes, bias_precision))
    lower_bounds = np.append(np.zeros(sources), np.full(classes, -np.inf))

    def objective(point: Floats) -> tuple[float, Floats32]:
        scores = (point[:sources].astype(np.float32) @ flat_evidence).reshape(classes, rows)
        scores += (offsets + point[sources:]).astype(np.float32)[:, None]
        losses, probabilities = losses_and_probabilities(scores, labels)
        penalty = precisions @ (point - means) ** 2 / 2
        return float(losses @ row_weights + penalty), probabilities

    point = means
    loss, probabilities = objective(point)
    for _ in range(_MOST_STEPS):
        gradient, hessian = _derivatives(evidence, probabilities, labels, row_weights32)
        gradient += precisions * (point - means)
        hessian += np.diag(precisions + _DAMPING * hessian.diagonal())
        step = _bounded_step(hessian, gradient, lower_bounds - point)
        if -gradient @ step < _NEGLIGIBLE_DECREASE + _NEGLIGIBLE_SHARE * loss:
            break
        for length in _STEP_LENGTHS:
            new_point = point + length * step
            new_loss, probabilities = objective(new_point)
            if new_loss < loss:
                break
        else:
            break  # no length helps
        point = new_point
        loss = new_loss
    return point[:sources], point[sources:]


def _derivatives(
    evidence: Floats32, probabilities: Floats32, labels: Ints, row_weights: Floats32
) -> tuple[Floats, Floats]:
    """The gradient and Hessian of the summed log loss, by the weights and then the bias."""
    sources, classes, rows = evidence.shape
    weighted = probabilities * row_weights  # (classes, rows)
    predicted_totals = weighted.sum(axis=1)
    expected_evidence = np.einsum("scr,cr->sr", evidence, probabilities)
    centred = evidence - expected_evidence[:, None]

    of_true_class = centred.reshape(sources, classes * rows).take(true_class_indices(labels), axis=1)
    weight_gradient = -of_true_class @ row_weights
    bias_gradient = predicted_totals - np.bincount(labels, row_weights, classes)

    cross_block = np.einsum("scr,cr->sc", centred, weighted)
    centred *= np.sqrt(weighted)
    scaled = centred.reshape(sources, classes * rows)
    weight_block = scaled @ scaled.T
    bias_block = np.diag(predicted_totals) - weighted @ probabilities.T
    hessian = np.block([[weight_block, cross_block], [cross_block.T, bias_block]])
    return np.append(weight_gradient, bias_gradient), hessian.astype(float)


def _bounded_step(hessian: Floats, gradient: Floats, lowest_step: Floats) -> Floats:
    """The Newton step, with each coordinate that would pass its bound held there."""
    is_held = (lowest_step == 0) & (gradient > 0)
    while True:
        free = np.flatnonzero(~is_held)
        step = np.where(is_held, lowest_step, 0)
        gradient_after = gradient + hessian @ step
        step[free] = -np.linalg.solve(hessian[free][:, free], gradient_after[free])
        is_past_bound = step < lowest_step
        if not is_past_bound.any():
            break
        is_held |= is_past_bound
    if gradient @ step < 0:
        return step
    # Holding has turned the step uphill. A projected gradient step, scaled by a bound on the curvature, is safe.
    return np.maximum(-gradient / np.abs(hessian).sum(axis=1), lowest_step)
