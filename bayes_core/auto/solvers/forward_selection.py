"""Picking features one by one, each for what it adds to a regression and to those picked before it.

A feature's *gain* is its score statistic g² / (h + 1 / variance), where g and h are the loss's gradient and
curvature along it: twice the loss that it would save, were the loss quadratic. After each pick, a step of a pivoted
Cholesky factorisation makes the other features orthogonal to it. Chen, Billings and Luo, "Orthogonal least squares
methods and their application to non-linear system identification", International Journal of Control 50(5), 1989.
"""

from collections.abc import Callable

import numpy as np

from ...kernels.arrays import Floats, Ints
from .arrays import Floats32
from .quadratic import feature_gradients
from .regression import BayesianRegression

# By chance alone a gain is about a scaled chi-squared, with d = classes - 1 degrees of freedom.
# A convincing one passes the mean by a share of _NOISE_MARGIN / √d + _SKEW_MARGIN / d.
_NOISE_MARGIN = 2  # √2 standard deviations
_SKEW_MARGIN = 3  # for the long tail where d is small
# The first third of the picks need only pass the mean, since features that matter together may look weak apart.
_PICKS_PER_LENIENT_PICK = 3
_LEAST_SHARE_OF_BEST = 0.02  # a smaller gain is lost in the error of the quadratic approximation


def select_forward(
    regression: BayesianRegression,
    candidates: Floats32,
    row_counts: Ints,
    *,
    variance: float,
    discounts: Floats,
    most: int,
    admit: Callable[[int], bool],
) -> list[int]:
    """The indices of up to `most` of the (candidates, rows) features, in the order picked.

    `row_counts` are the observations behind each row, and `variance` is the prior's for a new coefficient.
    A candidate's gain is multiplied by its discount. `admit` has the last word on each pick.
    """
    hessian, gradients = _given_present_features(regression, candidates)
    precisions = hessian.diagonal().clip(min=0) + 1 / variance
    chance_gain, convincing_gain = _gains_by_chance(regression, row_counts)
    discounts = discounts.copy()
    cholesky = np.zeros((most, len(candidates)))

    picked: list[int] = []
    while len(picked) < most:
        gains = np.einsum("fc,fc->f", gradients, gradients) / precisions * discounts
        best = int(gains.argmax())
        is_lenient = _PICKS_PER_LENIENT_PICK * len(picked) < most
        needed = chance_gain if is_lenient else convincing_gain
        if gains[best] <= needed:
            break
        discounts[best] = 0  # never to be tried again
        if not admit(best):
            continue
        convincing_gain = max(convincing_gain, _LEAST_SHARE_OF_BEST * gains[best])

        earlier = cholesky[: len(picked)]
        pivot = np.sqrt(precisions[best])
        overlaps = (hessian[best] - earlier[:, best] @ earlier) / pivot
        largest = np.sqrt(precisions)  # rounding must not explain more than there is
        overlaps = overlaps.clip(-largest, largest)
        gradients -= np.outer(overlaps, gradients[best] / pivot)
        precisions = np.maximum(precisions - overlaps**2, 1 / variance)
        cholesky[len(picked)] = overlaps
        picked.append(best)
    return picked


def _gains_by_chance(regression: BayesianRegression, row_counts: Ints) -> tuple[float, float]:
    """The mean gain of a useless feature, and a gain that such a feature seldom reaches."""
    freedom = regression.classes - 1
    squared_residuals = np.square(regression.loss.residuals).sum(axis=0) @ (1 / row_counts)
    mean = min(squared_residuals / regression.loss.curvatures.sum(), freedom)
    return mean, mean * (1 + _NOISE_MARGIN / np.sqrt(freedom) + _SKEW_MARGIN / freedom)


def _given_present_features(regression: BayesianRegression, candidates: Floats32) -> tuple[Floats, Floats]:
    """The Hessian and the (candidates, classes) gradients of what the regression cannot yet express.

    The Hessian is the Schur complement of the present features' block.
    """
    loss = regression.loss
    scaled = loss.scaled(candidates)
    cross_hessian = regression.scaled_features @ scaled.T  # (features, candidates)
    projection = cross_hessian.T @ regression.covariance  # (candidates, features)
    hessian = loss.hessian(scaled) - projection @ cross_hessian

    # The regression stops short of its optimum, and what its own features could still gain does not count.
    prior_gradients = regression.dense_coefficients / regression.variances[:, None]
    present_gradients = feature_gradients(regression.features, loss.residuals) + prior_gradients
    gradients = feature_gradients(candidates, loss.residuals) - projection @ present_gradients
    return hessian, gradients
