"""What every term can do. Evidence is in natural logs, shaped (classes, rows)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from ..errors import TallyflowError
from ..kernels.arrays import Floats, Ints
from ..kernels.softmax import softmax
from ..messages import quoted
from .axes import ValueConditions
from .encoded import EncodedBlock, Marginal
from .sql import SqlWriter

_TINY = 1e-300  # keeps the log of a probability of 0 finite


class ScoreSheet:
    """The running sum of a block's terms."""

    def __init__(self, bias: Floats, rows: int) -> None:
        self._bias = bias
        self._rows = rows
        self._scores: Floats | None = None  # (classes, rows)
        self._log_odds: Floats | None = None  # (rows, classes - 1), not yet in the scores

    def add_log_odds(self, log_odds: Floats) -> None:
        """Add (rows, classes - 1) evidence against the first class, the shape in which lookups are quickest."""
        if self._log_odds is None:
            self._log_odds = np.zeros_like(log_odds)
        self._log_odds += log_odds

    def add_evidence(self, evidence: Floats) -> None:
        scores = self.total()
        scores += evidence

    def total(self) -> Floats:
        """(classes, rows): log probabilities, each row off by a constant of its own."""
        if self._scores is None:
            self._scores = np.repeat(self._bias[:, None], self._rows, axis=1)
        if self._log_odds is not None:
            self._scores[1:] += self._log_odds.T
            self._log_odds = None
        return self._scores


class Contest(NamedTuple):
    """For each row, the class to explain and the class that it is weighed against."""

    predicted: Ints
    rivals: Ints


class Reason(NamedTuple):
    """One thing to say about each row."""

    weights: Floats  # (rows,) what it adds to the log odds of the predicted class against its rival
    wording: Callable[[Ints], pa.Array]  # for the given rows


class TermSql(NamedTuple):
    cell: str  # computed once for each row
    evidence: list[str]  # for each class, in terms of the name given to that cell


class Term(ABC):
    kind: ClassVar[str]  # as the view `weights` and the JSON export call it
    weight: float  # 1 under `plain`; under `auto`, the root mean square of its evidence

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @abstractmethod
    def evidence(self, block: EncodedBlock) -> Floats: ...

    @abstractmethod
    def reasons(
        self, block: EncodedBlock, contest: Contest, most: int, values: ValueConditions
    ) -> list[Reason]:
        """What it says of each row, in at most `most` parts."""

    @abstractmethod
    def bits(self, marginals: Mapping[str, Marginal], prior: Floats, rows: int) -> float:
        """How far it alone moves the prior, on average over the `rows` of training."""

    @abstractmethod
    def as_json(self) -> dict[str, Any]:
        """All that it takes to compute its evidence."""

    def as_sql(self, sql: SqlWriter, cell: str) -> TermSql:
        """Its evidence in SQL, where `cell` is a name of its own to use."""
        raise TallyflowError(f"SQL cannot compute the term for {quoted(self.columns)}. Use `score`.")

    def add_to(self, sheet: ScoreSheet, block: EncodedBlock) -> None:
        sheet.add_evidence(self.evidence(block))

    def cuts(self) -> dict[str, Floats]:
        """The edges at which it cuts number columns into bins."""
        return {}

    def listing(self, values: ValueConditions, most_numbers: int) -> tuple[pa.Array, Floats] | None:
        """Conditions and their (classes, conditions) evidence, if it is one column's table and short enough."""
        return None


def information_gain(evidence: Floats, prior: Floats) -> Floats:
    """For each row, the Kullback-Leibler divergence of the posterior from the prior, in bits."""
    posterior = softmax(evidence + np.log(prior)[:, None])
    return (posterior * np.log2(posterior.clip(min=_TINY) / prior[:, None])).sum(axis=0)
