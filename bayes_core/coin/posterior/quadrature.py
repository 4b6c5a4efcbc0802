"""Composite Gauss-Legendre quadrature, for many functions at once.

An axis is cut at breakpoints into panels, and a function is known by its heights at each panel's nodes.
See L. N. Trefethen, Approximation Theory and Approximation Practice, SIAM, 2013, chapter 19.
"""

import numpy as np
from numpy.polynomial import legendre

from ...kernels.arrays import Floats

NODES = 14  # in a panel: exact for polynomials up to degree 27
HEIGHTS_AT_ONCE = 1 << 18  # 2 MB an array: NumPy's overhead is then small, and so is the memory

_POINTS, _WEIGHTS = legendre.leggauss(NODES)  # on -1 to 1
_TO_COEFFICIENTS = np.linalg.inv(legendre.legvander(_POINTS, NODES - 1))  # of the Legendre series

# Each is applied as `heights @ matrix` to the heights at the nodes of a panel of width 1.
# (nodes,): the integral over the panel.
INTEGRAL: Floats = _WEIGHTS / 2
# (nodes, nodes): the integrals from the left edge to each node, and from each node to the right edge.
INTEGRAL_TO_NODE: Floats = legendre.legval(_POINTS, legendre.legint(_TO_COEFFICIENTS, lbnd=-1)) / 2
INTEGRAL_FROM_NODE: Floats = INTEGRAL[:, None] - INTEGRAL_TO_NODE
# (nodes, 2): the last two Legendre coefficients, which are small if the nodes resolve the function.
LAST_COEFFICIENTS: Floats = np.array(_TO_COEFFICIENTS[-2:].T, np.float64, order="C")

# Distances from a peak, in units of its width, between which one panel resolves a density. They lie close where
# it falls as a Gaussian, and double where it falls as an exponential, far enough for the tail of Beta(1e-12, 1).
_GRADED_DISTANCES = np.concatenate([[1.5, 3, 4.5, 6, 8, 11, 15, 20, 27, 36, 50], 75 * 2.0 ** np.arange(42)])


def nodes_between(left: Floats, right: Floats) -> Floats:
    """The nodes of each panel, along a new last axis."""
    return left[..., None] + (right - left)[..., None] * ((_POINTS + 1) / 2)


def graded_mesh(reach: float) -> Floats:
    """Breakpoints for a peak of width 1 at 0, on both sides, out to the first at or past `reach`."""
    distances = _GRADED_DISTANCES[: np.searchsorted(_GRADED_DISTANCES, reach) + 1]
    return np.concatenate([-distances[::-1], [0], distances])
