"""The term that looks a row up by one column, or by several together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Ints, pc
from .axes import Axis, ValueConditions
from .encoded import EncodedBlock, Marginal
from .sql import SqlWriter
from .term import Contest, Reason, ScoreSheet, Term, TermSql, information_gain


@dataclass(frozen=True, eq=False)
class TableTerm(Term):
    axes: tuple[Axis, ...]
    table: Floats  # (classes, cells), the last axis varying fastest
    weight: float = 1.0

    kind = "table"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(axis.column for axis in self.axes)

    def cells(self, block: EncodedBlock) -> Ints:
        cells = self.axes[0].cells(block)
        for axis in self.axes[1:]:
            cells = cells * axis.size + axis.cells(block)
        return cells

    def evidence(self, block: EncodedBlock) -> Floats:
        return self.table.take(self.cells(block), axis=1)

    def add_to(self, sheet: ScoreSheet, block: EncodedBlock) -> None:
        sheet.add_log_odds(self._log_odds.take(self.cells(block), axis=0))

    def cuts(self) -> dict[str, Floats]:
        return {column: edges for axis in self.axes for column, edges in axis.cuts().items()}

    def reasons(
        self, block: EncodedBlock, contest: Contest, most: int, values: ValueConditions
    ) -> list[Reason]:
        def wording(rows: Ints) -> pa.Array:
            parts = [axis.conditions(values).take(axis.condition_codes(block)[rows]) for axis in self.axes]
            return pc.binary_join_element_wise(*parts, " and ")

        cells = self.cells(block)
        weights = self.table[contest.predicted, cells] - self.table[contest.rivals, cells]
        return [Reason(weights, wording)]

    def bits(self, marginals: Mapping[str, Marginal], prior: Floats, rows: int) -> float:
        """The cells of a table over several columns are weighted as if the columns were independent."""
        axis_shares = [axis.cell_counts(marginals[axis.column]) / rows for axis in self.axes]
        cell_shares = reduce(np.multiply.outer, axis_shares).ravel()
        return float(cell_shares @ information_gain(self.table, prior))

    def listing(self, values: ValueConditions, most_numbers: int) -> tuple[pa.Array, Floats] | None:
        if len(self.axes) != 1:
            return None
        axis = self.axes[0]
        cells = axis.cells_of_conditions()
        if len(self.table) * len(cells) > most_numbers:
            return None
        return axis.conditions(values), self.table[:, cells]

    def as_json(self) -> dict[str, Any]:
        axes = [axis.as_json() for axis in self.axes]
        return {"kind": self.kind, "axes": axes, "evidence": self.table.T.tolist()}

    def as_sql(self, sql: SqlWriter, cell: str) -> TermSql:
        place = self.axes[0].as_sql(sql)
        for axis in self.axes[1:]:
            place = f"({place}) * {axis.size} + {axis.as_sql(sql)}"
        return TermSql(place, [sql.lookup(of_class, cell) for of_class in self.table])

    @cached_property
    def _log_odds(self) -> Floats:
        """(cells, classes - 1), against the first class: one short read then serves a row."""
        return np.subtract(self.table[1:].T, self.table[:1].T, order="C")
