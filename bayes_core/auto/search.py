"""A shortlist of rules that might explain what a regression still gets wrong.

Every parent, which is a gate or a rule in use or a part of one, is tried with every gate in a few matrix products.
"""

from itertools import combinations

import numpy as np

from .gates import MOST_GATES_IN_RULE, THRESHOLD, Gate, Gates, Rule
from .regression import Regression
from .rows import thin
from .weighing import Floats32

_MOST_PARENTS = 320
_GATES_FOR_EACH_PARENT = 4  # so that one strong interaction does not fill the list with its variants
_FEW_GATES = 20
_MOST_MULTIPLICATIONS = 2_000_000_000
_FEWEST_ROWS, _MOST_ROWS = 2_000, 20_000


def best_thresholds(regression: Regression, gates: Gates, columns: list[int], variance: float) -> list[Gate]:
    """The best sharp threshold of each number column, the most promising first."""
    found = {}
    for column in columns:
        grid = gates.grids[column]
        if grid.edges is None or len(grid.edges) == 0:
            continue
        cells = grid.cells.take(regression.part.places)
        by_bin = [
            np.bincount(cells, row, grid.size)[:-1] for row in (regression.curvatures, *regression.errors)
        ]
        sums = np.cumsum(by_bin, axis=1)
        below, total = sums[:, :-1], sums[:, -1:]
        share = below[0] / (total[0] + 1e-12)
        gains = np.square(below[1:] - share * total[1:]).sum(axis=0) / (below[0] * (1 - share) + 1 / variance)
        found[Gate(column, THRESHOLD, int(gains.argmax()) + 1)] = gains.max()
    return sorted(found, key=lambda gate: -found[gate])


def shortlist(
    regression: Regression, gates: Gates, tried: list[Gate], in_use: list[Rule], size: int, variance: float
) -> list[Rule]:
    """About `size` new rules. `tried` and `in_use` come with the most promising first."""
    parents = _parents(tried, in_use)
    affordable = _MOST_MULTIPLICATIONS // (len(parents) * max(len(tried), 1) * (regression.classes + 2))
    importance = np.abs(regression.errors).sum(axis=0) + regression.curvatures
    kept, factors = thin(importance, int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS)))
    factors, places = factors.astype(np.float32), regression.part.places[kept]
    errors = regression.errors[:1] if regression.classes == 2 else regression.errors  # two mirror each other
    gains = _gains(
        gates.features(parents, places),
        gates.features([(gate,) for gate in tried], places),
        errors.take(kept, axis=1) * factors,
        regression.curvatures[kept] * factors,
        variance,
    )
    best = np.argsort(-gains, axis=1)[:, :_GATES_FOR_EACH_PARENT]
    found: dict[Rule, None] = {}
    known = set(in_use)
    for place in np.argsort(-np.take_along_axis(gains, best, axis=1), axis=None, kind="stable").tolist():
        parent, gate = parents[place // best.shape[1]], tried[best.flat[place]]
        if gate not in parent and gate.flipped() not in parent:
            children = (tuple(sorted((*parent, side))) for side in (gate, gate.flipped()))
            found |= {rule: None for rule in children if rule not in known}
        if len(found) >= size:
            break
    return list(found)


def _parents(tried: list[Gate], in_use: list[Rule]) -> list[Rule]:
    parents: list[Rule] = [()]
    parents += [(side,) for gate in tried[: _MOST_PARENTS // 4] for side in (gate, gate.flipped())]
    for rule in in_use:
        if len(rule) < MOST_GATES_IN_RULE:
            parents.append(rule)
        if len(rule) > 2:
            parents += combinations(rule, len(rule) - 1)
    parents = list(dict.fromkeys(parents))[:_MOST_PARENTS]
    if len(tried) <= _FEW_GATES:  # then even three columns of which no two say anything can be found
        parents += combinations(sorted(tried), 2)
    return parents


def _gains(
    parents: Floats32, openings: Floats32, errors: Floats32, curvatures: Floats32, variance: float
) -> Floats32:
    """(parents, gates): the loss saved by parent x gate, beyond what the parent saves alone."""
    openings = openings - (openings @ curvatures / curvatures.sum())[:, None]
    weighted = np.square(parents) * curvatures
    totals = weighted.sum(axis=1, keepdims=True) + 1e-9
    means = weighted @ openings.T / totals
    spreads = (weighted @ np.square(openings).T - np.square(means) * totals).clip(min=0)
    squares = np.zeros_like(means)
    for of_class in errors:
        squares += np.square(parents @ (openings * of_class).T - means * (parents @ of_class)[:, None])
    return squares / (spreads + np.float32(1 / variance))
