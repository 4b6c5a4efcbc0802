"""Integrals over panels, and roots, for many functions at once."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre

from ...kernels.arrays import Floats, Ints

NODES = 14
_POINTS, _WEIGHTS = legendre.leggauss(NODES)
_TO_SERIES = np.linalg.inv(legendre.legvander(_POINTS, NODES - 1))

# Each is applied by `heights @ matrix` to a function's heights at the nodes of a panel of width 1.
WHOLE: Floats = _WEIGHTS / 2  # its integral
UP_TO_NODE: Floats = legendre.legval(_POINTS, legendre.legint(_TO_SERIES, lbnd=-1)) / 2
FROM_NODE: Floats = WHOLE[:, None] - UP_TO_NODE
# A function's last Legendre terms: small if the nodes resolve it.
RIPPLE: Floats = np.array(_TO_SERIES[-2:].T, np.float64, order="C")

_MOST_STEPS = 200


def nodes_between(left: Floats, right: Floats) -> Floats:
    """The Gauss-Legendre nodes of each panel, along a new last axis."""
    return left[..., None] + (right - left)[..., None] * ((_POINTS + 1) / 2)


def solve(
    function: Callable[[Floats, Ints], tuple[Floats, Floats | float]],
    low: Floats,
    high: Floats,
    start: Floats,
    tolerance: float,
) -> Floats:
    """Where each of some rising functions crosses zero, or the end of its bracket that comes nearest.

    `function(x, which)` gives the values and slopes of the functions `which`. Newton's step is taken where it
    stays in the bracket and closes in; otherwise, as for a slope of NaN, the bracket is halved.
    """
    roots, which = start.astype(np.float64), np.arange(len(start))
    x, last_step = roots.copy(), 2 * (high - low)
    for _ in range(_MOST_STEPS):
        if len(which) == 0:
            break
        value, slope = function(x, which)
        low, high = np.where(value < 0, x, low), np.where(value < 0, high, x)
        with np.errstate(all="ignore"):
            newton = x - value / slope
        is_sound = (newton > low) & (newton < high) & (np.abs(newton - x) < 0.7 * last_step)
        is_close = np.abs(value) <= tolerance
        stepped = np.where(is_sound, newton, np.where(is_close, x, (low + high) / 2))
        roots[which], last_step = stepped, np.abs(stepped - x)
        goes_on = ~is_close & (last_step > 4e-16 * np.abs(x))
        which = which[goes_on]
        x, low, high, last_step = stepped[goes_on], low[goes_on], high[goes_on], last_step[goes_on]
    return roots
