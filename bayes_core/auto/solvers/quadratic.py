"""The second-order expansion of a multinomial log loss around the present scores.

All classes share one curvature for each row, so one (features, features) matrix serves as every class's Hessian.
With two classes that is exact.
"""

import numpy as np

from ...kernels.arrays import Floats, Ints
from .arrays import Floats32
from .log_loss import true_class_indices
from .thinning import thin

_MOST_GRAM_ROWS = 5_000  # a Hessian only steers the steps, so an estimate will do
_LEAST_CURVATURE = 1e-6  # for each unit of weight, so that a row predicted with certainty still has some
_DAMPING = 1e-5  # of the diagonal: single precision can leave collinear features indefinite
_MIRRORED = np.array([1, -1], np.float32)


class QuadraticLoss:
    """Made from (classes, rows) probabilities, which it overwrites."""

    def __init__(self, probabilities: Floats32, labels: Ints, row_weights: Floats32) -> None:
        free_classes = len(probabilities) - 1
        self.class_curvatures = probabilities * (1 - probabilities) * row_weights  # (classes, rows)
        shared = self.class_curvatures.sum(axis=0) / free_classes
        self.curvatures = shared + _LEAST_CURVATURE * row_weights  # (rows,)
        self.residuals = into_residuals(probabilities, true_class_indices(labels), row_weights)
        self._gram_rows, factors = thin(self.curvatures, _MOST_GRAM_ROWS)
        self._gram_scales = np.sqrt(self.curvatures[self._gram_rows] * factors).astype(np.float32)

    def scaled(self, features: Floats32) -> Floats32:
        """(features, thinned rows), scaled so that the inner product of two is their entry in the Hessian."""
        if len(self._gram_rows) < len(self.curvatures):
            features = features.take(self._gram_rows, axis=1)
        return features * self._gram_scales

    def hessian(self, scaled: Floats32) -> Floats:
        """(features, features), from what `scaled` gives."""
        hessian = (scaled @ scaled.T).astype(float)
        # A rare feature may have no row among the thinned ones, and must not look flat.
        dropped_share = 1 - len(self._gram_rows) / len(self.curvatures)
        floor = self._gram_scales.max() ** 2 * dropped_share
        np.fill_diagonal(hessian, hessian.diagonal() * (1 + _DAMPING) + floor)
        return hessian


def into_residuals(probabilities: Floats32, true_classes: Ints, row_weights: Floats32) -> Floats32:
    """The loss's gradient by the (classes, rows) scores, in place. `true_classes` are flat indices."""
    probabilities.ravel()[true_classes] -= 1
    probabilities *= row_weights
    return probabilities


def feature_gradients(features: Floats32, residuals: Floats32) -> Floats32:
    """(features, classes): the loss's gradient by the coefficients of (features, rows) features."""
    if len(residuals) == 2:  # two classes mirror each other, and a product with one vector is much faster
        return (features @ residuals[0])[:, None] * _MIRRORED
    return features @ residuals.T
