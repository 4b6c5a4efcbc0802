"""The term that takes a number to be normally distributed within each class."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Floats, Ints, pc
from .axes import ValueConditions
from .encoded import EncodedBlock, Marginal
from .sql import SqlWriter
from .term import Contest, Reason, Term, TermSql, information_gain


@dataclass(frozen=True, eq=False)
class GaussianTerm(Term):
    """The log density of a number in each class, less a constant. A missing number is no evidence."""

    column: str
    means: Floats  # (classes,)
    variances: Floats  # (classes,)
    weight: float = 1.0

    kind = "gaussian"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def evidence(self, block: EncodedBlock) -> Floats:
        values = block[self.column]
        evidence = values - self.means[:, None]
        np.square(evidence, out=evidence)
        evidence *= self._scales[:, None]
        evidence -= self._offsets[:, None]
        evidence[:, np.isnan(values)] = 0
        return evidence

    def reasons(
        self, block: EncodedBlock, contest: Contest, most: int, values: ValueConditions
    ) -> list[Reason]:
        def wording(rows: Ints) -> pa.Array:
            numbers = pa.array(block[self.column][rows]).cast(pa.string())
            return pc.binary_join_element_wise(f"{self.column} = ", numbers, "")

        evidence = self.evidence(block)
        row = np.arange(block.rows)
        return [Reason(evidence[contest.predicted, row] - evidence[contest.rivals, row], wording)]

    def bits(self, marginals: Mapping[str, Marginal], prior: Floats, rows: int) -> float:
        marginal = marginals[self.column]
        evidence = self.evidence(marginal.as_block(self.column))
        return float(marginal.counts @ information_gain(evidence, prior) / rows)

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "column": self.column,
            "weight": self.weight,
            "means": self.means.tolist(),
            "variances": self.variances.tolist(),
        }

    def as_sql(self, sql: SqlWriter, cell: str) -> TermSql:
        evidence = []
        for mean, scale, offset in np.column_stack([self.means, self._scales, self._offsets]).tolist():
            distance = f"({cell} - ({sql.exact(mean)}))"
            evidence.append(
                f"COALESCE({distance} * {distance} * ({sql.exact(scale)}) - ({sql.exact(offset)}), 0)"
            )
        return TermSql(sql.encoded(self.column), evidence)

    @cached_property
    def _scales(self) -> Floats:
        return -0.5 * self.weight / self.variances

    @cached_property
    def _offsets(self) -> Floats:
        return 0.5 * self.weight * np.log(self.variances)
