"""Multinomial regression with normal priors whose variances are learned from the same rows.

Features come in groups that share a variance, and groups come in kinds that share a typical variance. Each is
set by MacKay's rule: the summed squares of the coefficients, over how many of them the rows determine.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from ..kernels.arrays import Floats, Ints
from .descent import minimise
from .rows import Part, thin
from .texts import Sparse
from .weighing import Floats32, losses_and_probabilities

_BIAS_VARIANCE = 25.0
_USUAL_VARIANCE, _LEAST_VARIANCE, _MOST_VARIANCE = 0.3, 1e-5, 1e3
_GRAM_ROWS = 5_000
_MOST_STEPS, _TOLERANCE = 12, 1e-3  # closer convergence predicts no better


class Regression:
    """The coefficients are (features + tokens, classes). The first feature is the constant 1.

    `offsets` are (classes, rows) scores that stay fixed. `tokens` are the rows' words, with variances as given.
    """

    def __init__(self, part: Part, offsets: Floats32, capacity: int, tokens: Sparse | None) -> None:
        self.part, self._offsets, self._tokens = part, offsets, tokens
        self.classes = len(offsets)
        self._row_weights = part.weights.astype(np.float32)
        self._own = part.labels * len(part) + np.arange(len(part))
        self._store = np.empty((capacity + 1, len(part)), np.float32)  # untouched pages cost no memory
        self._store[0] = 1
        self.variances: Floats = np.array([_BIAS_VARIANCE])
        self._kinds: dict[str, int] = {"bias": 0}
        self._groups: dict[tuple[str, Hashable], int] = {("bias", None): 0}
        self._group_of: list[int] = [0]
        self.token_variances = np.empty(0) if tokens is None else np.ones(tokens.shape[1])
        self.coefficients = np.zeros((1 + len(self.token_variances), self.classes), np.float32)

    @property
    def features(self) -> Floats32:
        return self._store[: len(self.variances)]

    @property
    def room(self) -> int:
        return len(self._store) - len(self.variances)

    def add(
        self, features: Floats32, groups: Sequence[tuple[str, Hashable]], variance: Floats | float
    ) -> None:
        """Each feature comes with its kind and group, and a first guess at its variance."""
        count = len(self.variances)
        self._store[count : count + len(features)] = features
        self.variances = np.append(self.variances, np.broadcast_to(variance, len(features)))
        for kind, group in groups:
            self._kinds.setdefault(kind, len(self._kinds))
            self._group_of.append(self._groups.setdefault((kind, group), len(self._groups)))
        zeros = np.zeros((len(features), self.classes), np.float32)
        self.coefficients = np.vstack([self.coefficients[:count], zeros, self.coefficients[count:]])
        self._look()

    def fit(self, rounds: int) -> None:
        """Fit the coefficients so many times, learning the variances in between."""
        for done in range(rounds):
            if done:
                self._learn_variances()
            self._descend()
            self._look()

    def _scores(self, coefficients: Floats32) -> Floats32:
        scores = scores_of(coefficients, self.features, self._tokens)
        scores += self._offsets
        return scores

    def _errors(self, probabilities: Floats32) -> Floats32:
        probabilities.ravel()[self._own] -= 1
        probabilities *= self._row_weights
        return probabilities

    def _descend(self) -> None:
        dense = len(self.variances)
        precisions = (1 / np.append(self.variances, self.token_variances)).astype(np.float32)[:, None]
        covariance = self.covariance.astype(np.float32)
        token_steps = None
        if self._tokens is not None:
            token_steps = 1 / (self._tokens.power(2).T @ self._class_curvatures.T + precisions[dense:])

        def objective(coefficients: Floats32) -> tuple[float, Floats32]:
            losses, probabilities = losses_and_probabilities(self._scores(coefficients), self.part.labels)
            errors, gradient = self._errors(probabilities), coefficients * precisions
            penalty = float(np.vdot(gradient, coefficients)) / 2
            gradient[:dense] += products(self.features, errors)
            if self._tokens is not None:
                gradient[dense:] += self._tokens.T @ errors.T
            return float(losses @ self.part.weights) + penalty, gradient

        def precondition(gradient: Floats32) -> Floats32:
            steps = covariance @ gradient[:dense]
            if token_steps is None:
                return steps
            of_tokens = gradient[dense:] * token_steps
            return np.vstack([steps, of_tokens - of_tokens.mean(axis=1, keepdims=True)])

        self.coefficients = minimise(objective, precondition, self.coefficients, _MOST_STEPS, _TOLERANCE)

    def _look(self) -> None:
        """The errors and curvature at the present coefficients. Classes share one curvature, their mean."""
        _, probabilities = losses_and_probabilities(self._scores(self.coefficients), self.part.labels)
        self._class_curvatures = probabilities * (1 - probabilities) * self._row_weights
        self.curvatures = self._class_curvatures.sum(axis=0) / (self.classes - 1) + 1e-6 * self._row_weights
        self.errors = self._errors(probabilities)
        self._gram_rows, factors = thin(self.curvatures, _GRAM_ROWS)
        self._gram_scales = np.sqrt(self.curvatures[self._gram_rows] * factors).astype(np.float32)
        self.scaled_features, self._gram = self.gram_of(self.features)
        self._invert()

    def gram_of(self, features: Floats32) -> tuple[Floats32, Floats]:
        """Features on the rows that matter, scaled so that their products are curvatures, and those products."""
        is_thinned = len(self._gram_rows) < len(self.part)
        scaled = (features.take(self._gram_rows, axis=1) if is_thinned else features) * self._gram_scales
        gram = (scaled @ scaled.T).astype(float)
        # A rare feature may have no row among those, and must not look flat.
        floor = self._gram_scales.max() ** 2 * (1 - len(self._gram_rows) / len(self.part))
        gram.flat[:: len(gram) + 1] = gram.diagonal() * (1 + 1e-5) + floor
        return scaled, gram

    def _invert(self) -> None:
        self.covariance = np.linalg.inv(self._gram + np.diag(1 / self.variances))

    def _learn_variances(self) -> None:
        free = self.classes - 1
        determined = (1 - self.covariance.diagonal() / self.variances).clip(min=1e-6) * free
        squares = np.square(self.coefficients[: len(self.variances)], dtype=float).sum(axis=1)
        group_of: Ints = np.array(self._group_of)
        kind_of = np.array([self._kinds[kind] for kind, _ in self._groups])
        squares, determined = np.bincount(group_of, squares), np.bincount(group_of, determined)
        typical = (np.bincount(kind_of, squares) + _USUAL_VARIANCE) / (np.bincount(kind_of, determined) + 1)
        pull = np.sqrt(free)  # imaginary coefficients of the kind's typical size
        of_groups = (squares + pull * typical[kind_of]) / (determined + pull)
        self.variances = of_groups.clip(_LEAST_VARIANCE, _MOST_VARIANCE)[group_of]
        self.variances[0] = _BIAS_VARIANCE
        self._invert()


def scores_of(coefficients: Floats32, features: Floats32, tokens: Sparse | None) -> Floats32:
    """(classes, rows)"""
    dense = coefficients[: len(features)]
    if dense.shape[1] == 2:  # two classes mirror each other, and a product with one vector is much faster
        scores = ((dense[:, 0] - dense[:, 1]) @ features) * np.array([[0.5], [-0.5]], np.float32)
    else:
        scores = dense.T @ features
    if tokens is not None:
        scores += (tokens @ coefficients[len(features) :]).T
    return scores


def products(features: Floats32, errors: Floats32) -> Floats32:
    """(features, classes)"""
    if len(errors) == 2:
        return (features @ errors[0])[:, None] * np.array([1, -1], np.float32)
    return features @ errors.T
