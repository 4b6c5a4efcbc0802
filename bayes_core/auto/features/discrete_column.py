"""A category or number column as numbered cells: the finest table that a model may have for it."""

from abc import ABC, abstractmethod
from collections.abc import Collection

import numpy as np

from ...kernels.arrays import Floats, Ints, firsts
from ...terms.axes import Axis
from ..solvers.arrays import Floats32
from .basis import Basis
from .conditions import Condition


class DiscreteColumn(ABC):
    """Methods that merge cells give a (cells,) array: the number of the merged cell that each belongs to."""

    def __init__(self, name: str, cells: Ints, counts: Ints) -> None:
        self.name = name
        self.cells = cells  # (distinct rows,)
        self.counts = counts  # (cells, classes), of all rows
        self.totals: Floats = counts.sum(axis=1, dtype=float)  # (cells,)
        self._degrees: dict[tuple[Condition, int], Floats32] = {}

    @property
    def size(self) -> int:
        return len(self.counts)

    @property
    def shares(self) -> Floats:
        return self.totals / self.totals.sum()

    @property
    def varies(self) -> bool:
        return bool(np.count_nonzero(self.totals) > 1)

    @property
    @abstractmethod
    def is_wide(self) -> bool:
        """Whether it has too many cells to fit each from the sample. They are then left to the full counts."""

    @abstractmethod
    def bases(self) -> list[Basis]:
        """The features of its main effect."""

    @abstractmethod
    def standard_conditions(self) -> list[Condition]:
        """Those that every search for rules tries, the most general first."""

    @abstractmethod
    def merged_for_counting(self) -> Ints:
        """Runs of cells, each with enough rows for a table of counts."""

    @abstractmethod
    def merged_for_conditions(self, conditions: Collection[Condition], ramp_steps: int) -> Ints:
        """Cells merged wherever these conditions do not tell them apart."""

    @abstractmethod
    def counts_by_majority_class(self) -> Ints:
        """(merged cells, classes), where neighbours with the same commonest class are merged."""

    @abstractmethod
    def compressed(self, table: Floats) -> tuple[Ints, Floats]:
        """Neighbours of nearly equal evidence merged, and the (cells, classes) table on the merged cells."""

    @abstractmethod
    def axis(self, merged: Ints) -> Axis:
        """The side of a lookup table that has these merged cells."""

    def degrees(self, condition: Condition, ramp_steps: int) -> Floats32:
        """(cells,): how far the condition holds, if a ramp over the whole range rises in so many steps."""
        key = (condition, ramp_steps if condition.shape == "ramp" else 0)
        if key not in self._degrees:
            degrees = self._affirmed_degrees(condition, ramp_steps)
            degrees[self.totals == 0] = (
                degrees @ self.shares
            )  # a cell never seen is average, and says nothing
            if condition.is_negated:
                degrees = 1 - degrees
            self._degrees[key] = degrees.astype(np.float32)
        return self._degrees[key]

    @abstractmethod
    def _affirmed_degrees(self, condition: Condition, ramp_steps: int) -> Floats: ...

    def _indicator(self, cell: float) -> Floats:
        return (np.arange(self.size) == cell).astype(float)


def sum_runs(table: np.ndarray, merged: Ints) -> np.ndarray:
    """Add up the rows of a (cells, ...) table by their merged cells, which must count up from 0."""
    is_unmerged = merged[-1] == len(merged) - 1
    if is_unmerged:
        return table
    return np.add.reduceat(table, np.flatnonzero(firsts(merged)))
