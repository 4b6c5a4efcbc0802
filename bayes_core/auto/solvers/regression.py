"""Multinomial logistic regression with normal priors, to which features can be added between fits."""

from collections.abc import Sequence

import numpy as np

from ...kernels.arrays import Floats, Ints
from .arrays import Floats32, Sparse
from .lbfgs import minimise
from .log_loss import losses_and_probabilities, true_class_indices
from .prior_variances import VarianceGroup, updated_variances
from .quadratic import QuadraticLoss, feature_gradients, into_residuals

_INTERCEPT_VARIANCE = 25.0  # so wide that it only keeps the intercept finite
_MOST_STEPS = 12  # of L-BFGS in one round; the next round goes on from there
_TOLERANCE = 1e-3  # closer convergence predicts no better
_MIRRORED_HALVES = np.array([[0.5], [-0.5]], np.float32)


class BayesianRegression:
    """The posterior mode of the coefficients, with a Laplace approximation around it.

    Dense features are (features, rows), the first being the intercept, and their prior variances are learned.
    Sparse `tokens` are (rows, tokens), and their `token_variances` are the caller's to set. `offsets` are
    (classes, rows) scores that stay fixed. `capacity` is how many dense features may be added; call `add` first.
    """

    # At the present coefficients, and of the dense features only:
    loss: QuadraticLoss
    scaled_features: Floats32  # as `loss.scaled` gives them
    covariance: np.ndarray  # (features, features), of the posterior of each class's coefficients
    _hessian: Floats

    def __init__(
        self,
        labels: Ints,
        row_weights: Floats,
        offsets: Floats32,
        capacity: int,
        tokens: Sparse | None = None,
    ) -> None:
        self.classes = len(offsets)
        self._labels = labels
        self._true_classes = true_class_indices(labels)
        self._row_weights = row_weights
        self._row_weights32 = row_weights.astype(np.float32)
        self._offsets = offsets
        self._tokens = tokens
        self._store = np.empty((1 + capacity, len(labels)), np.float32)  # untouched pages cost no memory
        self._store[0] = 1
        self._groups = [VarianceGroup("intercept", None)]
        self.variances: Floats = np.array([_INTERCEPT_VARIANCE])
        self.token_variances: Floats = np.ones(0 if tokens is None else tokens.shape[1])
        # (features + tokens, classes). The array is replaced and never changed, so callers may keep it.
        self.coefficients: Floats32 = np.zeros((1 + len(self.token_variances), self.classes), np.float32)

    @property
    def features(self) -> Floats32:
        return self._store[: len(self.variances)]

    @property
    def dense_coefficients(self) -> Floats32:
        return self.coefficients[: len(self.variances)]

    @property
    def room(self) -> int:
        return len(self._store) - len(self.variances)

    def add(self, features: Floats32, groups: Sequence[VarianceGroup], variances: Floats | float) -> None:
        """Each feature comes with its group and a first guess at its variance. Its coefficients start at 0."""
        dense = len(self.variances)
        self._store[dense : dense + len(features)] = features
        self._groups += groups
        self.variances = np.append(self.variances, np.broadcast_to(variances, len(features)))
        zeros = np.zeros((len(features), self.classes), np.float32)
        self.coefficients = np.vstack([self.coefficients[:dense], zeros, self.coefficients[dense:]])
        self._approximate_posterior()

    def fit(self, rounds: int) -> None:
        """Fit the coefficients so many times, learning the variances in between."""
        self._fit_coefficients()
        for _ in range(rounds - 1):
            self._learn_variances()
            self._fit_coefficients()

    def _fit_coefficients(self) -> None:
        dense = len(self.variances)
        precisions = (1 / np.append(self.variances, self.token_variances)).astype(np.float32)[:, None]
        covariance = self.covariance.astype(np.float32)
        token_covariances = None  # (tokens, classes): only the diagonal, since tokens are many
        if self._tokens is not None:
            token_curvatures = self._tokens.power(2).T @ self.loss.class_curvatures.T
            token_covariances = 1 / (token_curvatures + precisions[dense:])

        def negative_log_posterior(coefficients: Floats32) -> tuple[float, Floats32]:
            losses, probabilities = self._predict(coefficients)
            residuals = into_residuals(probabilities, self._true_classes, self._row_weights32)
            gradient = coefficients * precisions
            penalty = float(np.vdot(gradient, coefficients)) / 2
            gradient[:dense] += feature_gradients(self.features, residuals)
            if self._tokens is not None:
                gradient[dense:] += self._tokens.T @ residuals.T
            return float(losses @ self._row_weights) + penalty, gradient

        def precondition(gradient: Floats32) -> Floats32:
            dense_steps = covariance @ gradient[:dense]
            if token_covariances is None:
                return dense_steps
            token_steps = gradient[dense:] * token_covariances
            token_steps -= token_steps.mean(axis=1, keepdims=True)  # moving all classes alike changes nothing
            return np.vstack([dense_steps, token_steps])

        start = self.coefficients
        self.coefficients = minimise(negative_log_posterior, precondition, start, _MOST_STEPS, _TOLERANCE)
        self._approximate_posterior()

    def _learn_variances(self) -> None:
        posterior_variances = self.covariance.diagonal()
        variances = updated_variances(
            self.dense_coefficients, self.variances, posterior_variances, self._groups
        )
        variances[0] = _INTERCEPT_VARIANCE
        self.variances = variances
        self._update_covariance()

    def _approximate_posterior(self) -> None:
        _, probabilities = self._predict(self.coefficients)
        self.loss = QuadraticLoss(probabilities, self._labels, self._row_weights32)
        self.scaled_features = self.loss.scaled(self.features)
        self._hessian = self.loss.hessian(self.scaled_features)
        self._update_covariance()

    def _update_covariance(self) -> None:
        self.covariance = np.linalg.inv(self._hessian + np.diag(1 / self.variances))

    def _predict(self, coefficients: Floats32) -> tuple[Floats32, Floats32]:
        scores = linear_scores(coefficients, self.features, self._tokens)
        scores += self._offsets
        return losses_and_probabilities(scores, self._labels)


def linear_scores(coefficients: Floats32, features: Floats32, tokens: Sparse | None) -> Floats32:
    """(classes, rows), from (features + tokens, classes) coefficients."""
    dense = coefficients[: len(features)]
    if dense.shape[1] == 2:  # two classes mirror each other, and a product with one vector is much faster
        log_odds = (dense[:, 0] - dense[:, 1]) @ features
        scores = log_odds * _MIRRORED_HALVES
    else:
        scores = dense.T @ features
    if tokens is not None:
        scores += (tokens @ coefficients[len(features) :]).T
    return scores
