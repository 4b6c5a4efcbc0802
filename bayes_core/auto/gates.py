"""Gates, which let a row through by its cell in one column, and rules, which are products of gates.

A gate is a value, a threshold, or a ramp: a threshold that opens gradually. Rules on the same columns add up
to one table.
"""

from functools import cache, lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from ..kernels.arrays import Floats, Ints
from .grid import MOST_BINS, MOST_NARROW_VALUES, Grid
from .weighing import Floats32

MOST_GATES_IN_RULE = 6
MOST_TABLE_ENTRIES = 20_000  # cells x classes
_RAMPS = ((0, 1), (0, 0.5), (0.5, 1), (0.25, 0.75), (0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1))
_VALUES_OF_WIDE_COLUMN = 8
_MOST_REMEMBERED_CELLS = 10_000_000
_FEWEST_ROWS = 5  # with a value, for it to have a gate


class Gate(NamedTuple):
    """A value's gate opens at cell `low`; a threshold's from that cell up; a ramp's from position low to high."""

    column: int
    kind: str
    low: float
    high: float = 0
    is_flipped: bool = False

    def flipped(self) -> "Gate":
        return Gate(self.column, self.kind, self.low, self.high, not self.is_flipped)


VALUE, THRESHOLD, RAMP = "value", "threshold", "ramp"
Rule = tuple[Gate, ...]  # sorted


def columns_of(rule: Rule) -> tuple[int, ...]:
    return tuple(sorted({gate.column for gate in rule}))


class Gates:
    """How far each gate opens, for every cell of its column."""

    def __init__(self, grids: list[Grid], classes: int) -> None:
        self.grids, self.classes = grids, classes
        self._positions = [np.empty(0) if grid.edges is None else positions(grid) for grid in grids]
        self._known: dict[tuple[Gate, int], Floats32] = {}

    def standard(self, column: int) -> list[Gate]:
        """The gates that every search tries, the most general first."""
        grid = self.grids[column]
        seen = np.flatnonzero(grid.totals)
        if grid.edges is None:
            most = 1 if len(seen) == 2 else _VALUES_OF_WIDE_COLUMN if grid.is_wide else MOST_NARROW_VALUES
            commonest = seen[np.argsort(-grid.totals[seen], kind="stable")[:most]]
            return [Gate(column, VALUE, int(cell)) for cell in commonest if grid.totals[cell] >= _FEWEST_ROWS]
        bins, missing = grid.size - 1, [Gate(column, VALUE, grid.size - 1)] if grid.totals[-1] else []
        ramps = [Gate(column, RAMP, low, high) for low, high in _RAMPS]
        if bins > 6:
            return ramps[:1] + missing + ramps[1:]
        return ramps[: bins > 2] + missing + [Gate(column, THRESHOLD, cell) for cell in range(1, bins)]

    def opening(self, gate: Gate, columns: int) -> Floats32:
        """In a rule on so many columns. The more they are, the fewer steps a ramp has, to keep tables small."""
        key = gate, self._steps(columns) if gate.kind == RAMP else 0
        if key not in self._known:
            opening = _opening(self.grids[gate.column], self._positions[gate.column], *key)
            self._known[key] = (1 - opening if gate.is_flipped else opening).astype(np.float32)
        return self._known[key]

    def features(self, rules: list[Rule], places: Ints) -> Floats32:
        """(rules, rows): how far each rule lets through the rows at these places."""

        @cache
        def cells(column: int) -> Ints:
            return self.grids[column].cells.take(places)

        @lru_cache(_MOST_REMEMBERED_CELLS // max(len(places), 1))
        def opened(gate: Gate, columns: int) -> Floats32:
            return self.opening(gate, columns).take(cells(gate.column))

        features = np.ones((len(rules), len(places)), np.float32)
        for feature, rule in zip(features, rules, strict=True):
            columns = len({gate.column for gate in rule})
            for gate in rule:
                feature *= opened(gate, columns)
        return features

    def table_cells(self, rules: list[Rule]) -> int:
        """At most how many cells the table of these rules has. They are on the same columns."""
        columns = columns_of(rules[0])
        cuts: dict[int, set[tuple[str, float]]] = {column: set() for column in columns}
        steps = self._steps(len(columns))
        for gate in {gate for rule in rules for gate in rule}:
            if gate.kind == RAMP:
                cuts[gate.column] |= {
                    (RAMP, step) for step in range(int(gate.low * steps), int(gate.high * steps))
                }
            else:
                cuts[gate.column].add((gate.kind, gate.low))
        return prod(min(len(cuts[column]) + 2, self.grids[column].size) for column in columns)

    def _steps(self, columns: int) -> int:
        if columns == 1:
            return MOST_BINS
        fitting = (MOST_TABLE_ENTRIES / self.classes) ** (1 / columns)
        return next((steps for steps in (32, 16, 8) if steps < fitting), 4)


def positions(grid: Grid) -> Floats:
    """Where each bin lies between 0 and 1: halfway between its rank and its value."""
    return (grid.ranks() + scaled_values(grid, 0.01)) / 2


def scaled_values(grid: Grid, tail: float) -> Floats:
    """Each bin's value between 0 and 1, with a `tail` of ranks at either end clipped."""
    assert grid.centres is not None
    low, high = np.interp([tail, 1 - tail], grid.ranks(), grid.centres)
    return (grid.centres.clip(low, high) - low) / (high - low) if high > low else np.zeros(len(grid.centres))


def _opening(grid: Grid, bin_positions: Floats, gate: Gate, steps: int) -> Floats:
    """A cell that training never saw opens as far as the average row, and so says nothing."""
    cells = np.arange(grid.size)
    if gate.kind == VALUE:
        opening = (cells == gate.low).astype(float)
    elif gate.kind == THRESHOLD:
        opening = np.append(cells[:-1] >= gate.low, 0.0)
    else:
        stepped = (np.floor(bin_positions * steps * 0.9999) + 0.5) / steps
        opening = np.append(((stepped - gate.low) / (gate.high - gate.low)).clip(0, 1), 0)
        opening[-1] = opening[:-1] @ grid.totals[:-1] / grid.totals[:-1].sum()
    opening[grid.totals == 0] = opening @ grid.shares
    return opening
