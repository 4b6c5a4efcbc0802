"""Rules that might explain what a regression still gets wrong, found quickly by a rough gain.

A new rule is a parent times one more condition, as in the forward pass of Friedman, "Multivariate adaptive
regression splines", Annals of Statistics 19(1), 1991. Gains are the score statistics of
`solvers/forward_selection.py`, but allow only for the parent, and not for the regression's other features.
"""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from ...kernels.arrays import Ints
from ..features.conditions import Condition, Rule
from ..features.number_bins import NumberBins
from ..features.rules import RuleFeatures
from ..solvers.arrays import Floats32
from ..solvers.quadratic import QuadraticLoss
from ..solvers.thinning import thin

_MOST_CONDITIONS_IN_RULE = 6  # longer rules hold for too few rows
_MOST_PARENTS = 320  # the search's time grows with parents x conditions
_MOST_PARENT_CONDITIONS = 80  # with their negations, they leave half of the places to rules
_CHILDREN_PER_PARENT = 4  # so that one strong interaction does not fill the list with its variants
_MOST_CONDITIONS_FOR_ALL_PAIRS = 20  # which adds 190 parents

_MOST_MULTIPLICATIONS = 2_000_000_000  # rows are thinned to this budget, a fraction of a second
_CURVATURE_PRODUCTS = 2  # matrix products in `_child_gains`, beside one for each class
_FEWEST_ROWS = 2_000  # on fewer, the shortlist would be mostly chance
_MOST_ROWS = 20_000  # more would hardly change it

# These keep a division finite where no row is left.
_LEAST_COLUMN_CURVATURE = 1e-12
_LEAST_PARENT_CURVATURE = 1e-9


def best_thresholds(
    loss: QuadraticLoss, places: Ints, columns: Iterable[NumberBins], variance: float
) -> list[Condition]:
    """The best threshold of each column, the most promising first. `places` are those of the loss's rows."""
    best_gains = {}
    for column in columns:
        if column.bins == 1:
            continue
        cells = column.cells.take(places)
        by_bin = [
            np.bincount(cells, values, column.size)[:-1] for values in (loss.curvatures, *loss.residuals)
        ]
        running_sums = np.cumsum(by_bin, axis=1)
        curvatures = running_sums[0]  # (bins,) of the rows up to each bin
        gradients = running_sums[1:]  # (classes, bins)

        # Each is (..., bins - 1), for the indicator of "below the edge" less its mean.
        share_below = curvatures[:-1] / (curvatures[-1] + _LEAST_COLUMN_CURVATURE)
        centred_gradients = gradients[:, :-1] - share_below * gradients[:, -1:]
        centred_curvatures = curvatures[:-1] * (1 - share_below)
        gains = np.square(centred_gradients).sum(axis=0) / (centred_curvatures + 1 / variance)
        first_bin_above = int(gains.argmax()) + 1
        best_gains[Condition(column.name, "threshold", first_bin_above)] = gains.max()
    return sorted(best_gains, key=lambda condition: -best_gains[condition])


def shortlist(
    loss: QuadraticLoss,
    places: Ints,
    rule_features: RuleFeatures,
    *,
    conditions: list[Condition],
    in_use: list[Rule],
    size: int,
    variance: float,
) -> list[Rule]:
    """About `size` new rules. `conditions` and the rules `in_use` come with the most promising first."""
    parents = _parents(conditions, in_use)
    gains = _thinned_gains(loss, places, rule_features, parents, conditions, variance)
    best_conditions = np.argsort(-gains, axis=1)[:, :_CHILDREN_PER_PARENT]  # (parents, children)
    best_gains = np.take_along_axis(gains, best_conditions, axis=1)

    known = set(in_use)
    found: list[Rule] = []
    for index in np.argsort(-best_gains, axis=None, kind="stable").tolist():
        parent = parents[index // best_conditions.shape[1]]
        condition = conditions[best_conditions.flat[index]]
        if condition in parent or condition.negated() in parent:
            continue
        for side in (condition, condition.negated()):  # beyond the parent, both have the same gain
            child = tuple(sorted((*parent, side)))
            if child not in known:
                known.add(child)
                found.append(child)
        if len(found) >= size:
            break
    return found


def _parents(conditions: list[Condition], in_use: list[Rule]) -> list[Rule]:
    """The empty rule, single conditions, the rules in use, and those rules less one condition."""
    parents: list[Rule] = [()]
    for condition in conditions[:_MOST_PARENT_CONDITIONS]:
        parents += [(condition,), (condition.negated(),)]
    for rule in in_use:
        if len(rule) < _MOST_CONDITIONS_IN_RULE:
            parents.append(rule)
        if len(rule) > 2:
            parents += combinations(rule, len(rule) - 1)
    parents = list(dict.fromkeys(parents))[:_MOST_PARENTS]
    if len(conditions) <= _MOST_CONDITIONS_FOR_ALL_PAIRS:
        parents += combinations(
            sorted(conditions), 2
        )  # finds even three columns of which no two say anything
    return parents


def _thinned_gains(
    loss: QuadraticLoss,
    places: Ints,
    rule_features: RuleFeatures,
    parents: list[Rule],
    conditions: list[Condition],
    variance: float,
) -> Floats32:
    """(parents, conditions), estimated from the rows that are most wrong or most in doubt."""
    classes = len(loss.residuals)
    multiplications_per_row = len(parents) * max(len(conditions), 1) * (classes + _CURVATURE_PRODUCTS)
    affordable = _MOST_MULTIPLICATIONS // multiplications_per_row
    importance = np.abs(loss.residuals).sum(axis=0) + loss.curvatures
    kept, factors = thin(importance, int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS)))
    factors = factors.astype(np.float32)
    residuals = loss.residuals[:1] if classes == 2 else loss.residuals  # two classes mirror each other
    return _child_gains(
        rule_features.evaluate(parents, places[kept]),
        rule_features.evaluate([(condition,) for condition in conditions], places[kept]),
        residuals.take(kept, axis=1) * factors,
        loss.curvatures[kept] * factors,
        variance,
    )


def _child_gains(
    parents: Floats32, conditions: Floats32, residuals: Floats32, curvatures: Floats32, variance: float
) -> Floats32:
    """(parents, conditions): the gain of each product, made orthogonal to its parent. Last axes are rows."""
    overall_means = conditions @ curvatures / curvatures.sum()
    conditions = conditions - overall_means[:, None]  # so that the differences below lose fewer digits
    row_curvatures = np.square(parents) * curvatures
    parent_curvatures = row_curvatures.sum(axis=1, keepdims=True) + _LEAST_PARENT_CURVATURE
    means = row_curvatures @ conditions.T / parent_curvatures  # of each condition, where each parent holds
    child_curvatures = row_curvatures @ np.square(conditions).T - np.square(means) * parent_curvatures

    squared_gradients = np.zeros_like(means)
    for of_class in residuals:
        parent_gradients = parents @ of_class
        child_gradients = parents @ (conditions * of_class).T - means * parent_gradients[:, None]
        squared_gradients += np.square(child_gradients)
    return squared_gradients / (child_curvatures.clip(min=0) + np.float32(1 / variance))
