"""The chance that each group's rate is the best, by adaptive quadrature over log odds.

With densities f and distribution functions F, P(i is best) is the integral of f_i times the product of the
other F_j. All groups share one mesh, so that product is taken once and the work is linear in the groups.

The mesh is in log odds times a `sign`, which is -1 where lower is better, so that higher is always better.
"""

import numpy as np
from scipy.special import expit

from ...kernels.arrays import Floats, Ints, Mask
from .quadrature import HEIGHTS_AT_ONCE, INTEGRAL, INTEGRAL_FROM_NODE, LAST_COEFFICIENTS, NODES, nodes_between
from .updating import Posterior

_MOST_LAST_COEFFICIENT = 1e-7  # in a panel; the error of its integral is far smaller
_NARROWEST = 1e-13  # relative width at which nodes can no longer be told apart
_NEGLIGIBLE_MASS = 1e-13  # as much as a posterior's breakpoints leave out
_LEAST_CDF = 1e-30  # rounding can take F to 0 or below, where it could not be logged or divided by


def chances_of_best(posterior: Posterior, repeats: Ints, lower_is_better: bool) -> tuple[Floats, float]:
    """P(best) of one group with each posterior, and the expected best rate.

    `repeats` (posteriors,) says how many groups have each posterior.
    """
    sign = -1 if lower_is_better else 1
    edges, contenders = _shared_mesh(posterior, sign)
    groups = repeats[contenders].astype(np.float64)
    panels_at_once = max(HEIGHTS_AT_ONCE // (len(contenders) * NODES), 1)
    wins = np.zeros(len(contenders))
    best_rate = 0.0

    # Sweep down from the top, a batch of panels at a time, carrying each contender's mass above the sweep.
    mass_above = np.zeros(len(contenders))
    while len(edges) > 1:
        batch = edges[-panels_at_once - 1 :]
        left, right = batch[:-1], batch[1:]
        widths = right - left
        x = nodes_between(left, right)  # (panels, nodes)

        # `density`, `cdf` and `winning` are (contenders, panels, nodes). A density is scaled to panels of width 1.
        density = np.exp(posterior.log_density_of_log_odds(sign * x.ravel(), contenders))
        density = density.reshape(len(contenders), -1, NODES) * widths[:, None]
        cdf, mass_above_left = _distribution_functions(density, mass_above)
        log_cdf = np.log(np.minimum(cdf, 1)).reshape(len(contenders), -1)
        cdf_of_best = np.exp(groups @ log_cdf).reshape(x.shape)
        winning = density * (cdf_of_best / cdf)

        to_halve = _is_unresolved(density, winning, groups) & (widths > _NARROWEST * np.abs(right))
        if to_halve.any():
            edges = np.union1d(edges, (left + widths / 2)[to_halve])
            continue
        wins += _apply(winning, INTEGRAL).sum(axis=1)
        best_rate += float(groups @ _apply(winning * expit(sign * x), INTEGRAL).sum(axis=1))
        if cdf_of_best[0, 0] < _NEGLIGIBLE_MASS:
            break
        mass_above = mass_above_left[:, 0]
        edges = edges[: len(edges) - len(widths)]

    total = float(groups @ wins)  # 1, but for the error of the quadrature
    chances = np.zeros(len(posterior))
    chances[contenders] = wins / total
    return chances, best_rate / total


def _distribution_functions(density: Floats, mass_above: Floats) -> tuple[Floats, Floats]:
    """F at each node, and the mass above each panel's left edge (contenders, panels)."""
    masses = _apply(density, INTEGRAL)
    mass_above_left = mass_above[:, None] + np.cumsum(masses[:, ::-1], axis=1)[:, ::-1]
    cdf_at_right = 1 - mass_above_left + masses
    cdf = cdf_at_right[..., None] - _apply(density, INTEGRAL_FROM_NODE)
    return np.maximum(cdf, _LEAST_CDF), mass_above_left


def _is_unresolved(density: Floats, winning: Floats, groups: Floats) -> Mask:
    """(panels,): whether the nodes are too few for any one density, or for all the groups' integrands."""
    of_densities = np.abs(_apply(density, LAST_COEFFICIENTS)).max(axis=0)  # (panels, 2)
    of_integrands = np.abs(_apply(winning, LAST_COEFFICIENTS)).T.dot(groups).T
    return (of_densities + of_integrands).max(axis=1) > _MOST_LAST_COEFFICIENT


def _shared_mesh(posterior: Posterior, sign: int) -> tuple[Floats, Ints]:
    """Panel edges over the stretch where the best rate can lie, and the posteriors that reach into it."""
    floor = -np.inf  # some group is all but surely above it
    tops = []
    candidates = []
    for batch in posterior.batches():
        breakpoints = sign * batch.breakpoints()[:, ::sign]  # still ascending
        floor = max(floor, breakpoints[:, 0].max())
        tops.append(breakpoints[:, -1])
        candidates.append(_dyadic_edges(breakpoints, floor))
    tops = np.concatenate(tops)
    ceiling = tops.max()
    edges = np.concatenate([*candidates, sign * posterior.kinks, [floor, ceiling]])
    return np.unique(edges[(edges >= floor) & (edges <= ceiling)]), np.flatnonzero(tops > floor)


def _dyadic_edges(breakpoints: Floats, floor: float) -> Floats:
    """Each panel's edges moved out to multiples of a power of two, which similar posteriors then share."""
    left, right = breakpoints[:, :-1], breakpoints[:, 1:]
    matters = (right > floor) & (right > left)
    left, right = left[matters], right[matters]
    step = np.exp2(np.floor(np.log2(right - left)))
    return np.unique(np.concatenate([np.floor(left / step) * step, np.ceil(right / step) * step]))


def _apply(heights: Floats, matrix: Floats) -> Floats:
    """`heights @ matrix` as one product, and not one for each contender."""
    return (heights.reshape(-1, NODES) @ matrix).reshape(heights.shape[:-1] + matrix.shape[1:])
