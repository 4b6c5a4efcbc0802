"""Minimising a smooth convex function by preconditioned L-BFGS. SciPy's takes longer to import than this to run."""

from collections import deque
from collections.abc import Callable

import numpy as np

Vector = np.ndarray
_MEMORY = 6


def minimise(
    objective: Callable[[Vector], tuple[float, Vector]],
    precondition: Callable[[Vector], Vector],
    point: Vector,
    most_steps: int,
    tolerance: float,
) -> Vector:
    """`objective` gives a value and its gradient; `precondition` applies a rough inverse of the Hessian.

    It stops when a step gains less than `tolerance` times the value.
    """
    history: deque[tuple[Vector, Vector, float]] = deque(maxlen=_MEMORY)
    value, gradient = objective(point)
    scale = 1.0
    for _ in range(most_steps):
        direction = _direction(gradient, history, precondition, scale)
        slope, length = float(np.vdot(gradient, direction)), 1.0
        for _ in range(10):
            new_value, new_gradient = objective(point + length * direction)
            if new_value <= value + 1e-4 * length * slope:
                break
            length *= max(0.1, min(0.5, -slope * length / (2 * (new_value - value - slope * length))))
        else:
            break
        step, change = length * direction, new_gradient - gradient
        point, gain, value, gradient = point + step, value - new_value, new_value, new_gradient
        curvature = float(np.vdot(step, change))
        if gain < tolerance * value or curvature <= 0:
            break
        history.append((step, change, curvature))
        scale = curvature / float(np.vdot(change, precondition(change)))
    return point


def _direction(
    gradient: Vector,
    history: deque[tuple[Vector, Vector, float]],
    precondition: Callable[[Vector], Vector],
    scale: float,
) -> Vector:
    """The two-loop recursion."""
    direction, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(float(np.vdot(step, direction)) / curvature)
        direction -= shares[-1] * change
    direction = scale * precondition(direction)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - float(np.vdot(change, direction)) / curvature) * step
    return direction
