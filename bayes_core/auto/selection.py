"""Picking features one by one, each for what it adds to a regression and to those picked before it."""

from collections.abc import Callable

import numpy as np

from ..kernels.arrays import Floats
from .regression import Regression, products
from .weighing import Floats32

_LEAST_SHARE_OF_BEST = 0.02


def pick(
    regression: Regression,
    features: Floats32,
    variance: float,
    discounts: Floats,
    most: int,
    admit: Callable[[int], bool],
) -> list[int]:
    """Forward selection on the loss's quadratic approximation, by a pivoted Cholesky factorisation.

    A feature's gain is multiplied by its discount. `admit` has the last word on each pick.
    """
    gram, gradients = _beyond(regression, features)
    left = gram.diagonal().clip(min=0) + 1 / variance

    # By chance alone, a gain is about chi-squared. The first few picks need only beat its mean, since rules
    # that matter together may look weak apart; the held-out rows judge them later.
    free = regression.classes - 1
    squared_errors = np.square(regression.errors).sum(axis=0) @ (1 / regression.part.counts)
    by_chance = min(squared_errors / regression.curvatures.sum(), free)
    convincing = by_chance * (1 + 2 / np.sqrt(free) + 3 / free)

    picked: list[int] = []
    factor, discounts = np.zeros((most, len(features))), discounts.copy()
    while len(picked) < most:
        gains = np.einsum("fk,fk->f", gradients, gradients) / left * discounts
        best = int(gains.argmax())
        if gains[best] <= (by_chance if 3 * len(picked) < most else convincing):
            break
        discounts[best] = 0
        if not admit(best):
            continue
        convincing = max(convincing, _LEAST_SHARE_OF_BEST * gains[best])
        row = (gram[best] - factor[: len(picked), best] @ factor[: len(picked)]) / np.sqrt(left[best])
        row = row.clip(-np.sqrt(left), np.sqrt(left))  # rounding must not explain more than there is
        gradients -= np.outer(row, gradients[best] / np.sqrt(left[best]))
        left = np.maximum(left - row**2, 1 / variance)
        factor[len(picked)] = row
        picked.append(best)
    return picked


def _beyond(regression: Regression, features: Floats32) -> tuple[Floats, Floats]:
    """The curvatures and gradients of the parts of these features that the regression cannot yet express."""
    scaled, gram = regression.gram_of(features)
    overlap = regression.scaled_features @ scaled.T
    explained = overlap.T @ regression.covariance
    # The regression stops short of its optimum, and what its own features could still gain does not count.
    own = products(regression.features, regression.errors)
    unfinished = own + regression.coefficients[: len(own)] / regression.variances[:, None]
    return gram - explained @ overlap, products(features, regression.errors) - explained @ unfinished
