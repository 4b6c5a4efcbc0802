"""Minimising a smooth convex function by preconditioned L-BFGS. SciPy's takes longer to import than this to run.

Nocedal and Wright, "Numerical Optimization", 2nd edition, Springer, 2006: chapter 3 for the line search, and
section 7.2 for L-BFGS.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # the value and the gradient at a point
Preconditioner = Callable[[np.ndarray], np.ndarray]  # multiplies by a rough inverse of the Hessian

_MEMORY = 6  # steps; the preconditioner already holds most of the curvature
_SUFFICIENT_DECREASE = 1e-4  # Armijo's condition: the share of the slope's promise that a step must keep
_MOST_BACKTRACKS = 10  # after these, rounding hides any decrease
_LEAST_SHRINK_FACTOR = 0.1  # so that a poor interpolation cannot collapse the step
_MOST_SHRINK_FACTOR = 0.5  # nor leave it nearly as it was


class SecantPair(NamedTuple):
    step: np.ndarray
    gradient_change: np.ndarray
    curvature: float  # their inner product


def minimise(
    objective: Objective, precondition: Preconditioner, point: np.ndarray, most_steps: int, tolerance: float
) -> np.ndarray:
    """Start from `point`, of any shape, and stop when a step gains less than `tolerance` times the value."""
    history: deque[SecantPair] = deque(maxlen=_MEMORY)
    value, gradient = objective(point)
    scale = 1.0
    for _ in range(most_steps):
        direction = _direction(gradient, history, precondition, scale)
        found = _line_search(objective, point, direction, value, slope=_dot(gradient, direction))
        if found is None:
            break
        step, new_value, new_gradient = found
        point = point + step
        gradient_change = new_gradient - gradient
        curvature = _dot(step, gradient_change)
        if value - new_value < tolerance * new_value or curvature <= 0:
            break
        history.append(SecantPair(step, gradient_change, curvature))
        scale = curvature / _dot(gradient_change, precondition(gradient_change))
        value = new_value
        gradient = new_gradient
    return point


def _direction(
    gradient: np.ndarray, history: deque[SecantPair], precondition: Preconditioner, scale: float
) -> np.ndarray:
    """The two-loop recursion, with the scaled preconditioner as the initial inverse Hessian."""
    direction = -gradient
    alphas = []
    for pair in reversed(history):
        alpha = _dot(pair.step, direction) / pair.curvature
        direction -= alpha * pair.gradient_change
        alphas.append(alpha)
    direction = scale * precondition(direction)
    for pair, alpha in zip(history, reversed(alphas), strict=True):
        beta = _dot(pair.gradient_change, direction) / pair.curvature
        direction += (alpha - beta) * pair.step
    return direction


def _line_search(
    objective: Objective, point: np.ndarray, direction: np.ndarray, value: float, slope: float
) -> tuple[np.ndarray, float, np.ndarray] | None:
    """A step that lowers the value enough, with the value and gradient after it. It backtracks by parabolas."""
    length = 1.0
    for _ in range(_MOST_BACKTRACKS):
        step = length * direction
        new_value, new_gradient = objective(point + step)
        if new_value <= value + _SUFFICIENT_DECREASE * length * slope:
            return step, new_value, new_gradient
        above_tangent = new_value - value - slope * length
        to_vertex = -slope * length / (2 * above_tangent)
        length *= max(_LEAST_SHRINK_FACTOR, min(_MOST_SHRINK_FACTOR, to_vertex))
    return None


def _dot(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.vdot(first, second))
