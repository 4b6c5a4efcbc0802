"""The chance that each group's rate is the best, by quadrature over log odds.

With densities f and distribution functions F, P(i is best) is the integral of f_i times the product of the
other F_j. All groups share one mesh, so that product is taken once and the work is linear in the groups.
"""

import numpy as np
from scipy.special import expit

from ...kernels.arrays import Floats, Ints
from .numerics import FROM_NODE, NODES, RIPPLE, WHOLE, nodes_between
from .updating import Posterior

_MOST_RIPPLE = 1e-7  # in a panel; the error of its integral is far smaller
_NARROWEST = 1e-13  # relative width at which nodes can no longer be told apart
_NEGLIGIBLE = 1e-13
_HEIGHTS_AT_ONCE = 1 << 18


def chances_of_best(posterior: Posterior, repeats: Ints, lower_is_better: bool) -> tuple[Floats, float]:
    """P(best) of one group with each posterior, and the expected best rate.

    `repeats` says how many groups have each posterior.
    """
    sign = -1 if lower_is_better else 1  # the mesh is in signed log odds, so that higher is always better
    edges, rivals = _mesh(posterior, sign)
    copies = repeats[rivals].astype(np.float64)
    wins, above, best_rate = np.zeros(len(rivals)), np.zeros(len(rivals)), 0.0
    panels_at_once = max(_HEIGHTS_AT_ONCE // (len(rivals) * NODES), 1)

    # Sweep down from the top, carrying each rival's mass above the sweep.
    while len(edges) > 1:
        batch = edges[-panels_at_once - 1 :]
        x, widths = nodes_between(batch[:-1], batch[1:]), batch[1:] - batch[:-1]
        heights = np.exp(posterior.log_density_of_log_odds(sign * x.ravel(), rivals))
        heights = heights.reshape(len(rivals), -1, NODES) * widths[:, None]
        masses = _times(heights, WHOLE)
        through = above[:, None] + np.cumsum(masses[:, ::-1], axis=1)[:, ::-1]
        below = np.maximum((1 - through + masses)[..., None] - _times(heights, FROM_NODE), 1e-30)
        all_below = np.exp(copies @ np.log(np.minimum(below, 1)).reshape(len(rivals), -1)).reshape(x.shape)
        winning = heights * (all_below / below)

        ripple = np.abs(_times(heights, RIPPLE)).max(axis=0) + np.abs(_times(winning, RIPPLE)).T.dot(copies).T
        is_rough = (ripple.max(axis=1) > _MOST_RIPPLE) & (widths > _NARROWEST * np.abs(batch[1:]))
        if is_rough.any():
            edges = np.union1d(edges, (batch[:-1] + widths / 2)[is_rough])
            continue
        wins += _times(winning, WHOLE).sum(axis=1)
        best_rate += float(copies @ _times(winning * expit(sign * x), WHOLE).sum(axis=1))
        above, edges = through[:, 0], edges[: len(edges) - len(widths)]
        if all_below[0, 0] < _NEGLIGIBLE:
            break

    chances, total = np.zeros(len(posterior)), float(copies @ wins)
    chances[rivals] = wins / total
    return chances, best_rate / total


def _mesh(posterior: Posterior, sign: int) -> tuple[Floats, Ints]:
    """Panel edges over the stretch where the best rate can lie, and the members that reach into it."""
    floor, tops, points = -np.inf, [], []
    for part in posterior.parts():
        marks = sign * part.landmarks()[:, ::sign]
        floor = max(floor, marks[:, 0].max())
        tops.append(marks[:, -1])
        points.append(_snapped(marks, floor))
    tops = np.concatenate(tops)
    ceiling = tops.max()
    edges = np.concatenate([*points, sign * posterior.kinks, [floor, ceiling]])
    return np.unique(edges[(edges >= floor) & (edges <= ceiling)]), np.flatnonzero(tops > floor)


def _snapped(marks: Floats, floor: float) -> Floats:
    """Each panel's edges moved out to multiples of a power of two, which similar members then share."""
    left, right = marks[:, :-1], marks[:, 1:]
    matters = (right > floor) & (right > left)
    left, right = left[matters], right[matters]
    step = np.exp2(np.floor(np.log2(right - left)))
    return np.unique(np.concatenate([np.floor(left / step) * step, np.ceil(right / step) * step]))


def _times(heights: Floats, matrix: Floats) -> Floats:
    """`heights @ matrix` as one product, and not one for each member."""
    return (heights.reshape(-1, NODES) @ matrix).reshape(heights.shape[:-1] + matrix.shape[1:])
