"""A column once all its tallies are summed: what a model is fitted from, and how it is described."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from ..cells.vocabulary import Vocabulary
from ..kernels.arrays import Floats, Ints
from ..settings.classifier import Smoothing
from ..terms.axes import Axis
from ..terms.encoded import Marginal
from ..terms.term import Term
from .bands import Band


@dataclass(frozen=True, eq=False)
class Baseline:
    """A column's training rows in a few cells, to tell drift by. The last is for missing; before it, unseen."""

    axis: Axis
    counts: Floats
    rows: float


class ValueTable(NamedTuple):
    vocabulary: Vocabulary
    counts: Ints  # (values, classes)


class ClassSummary(NamedTuple):
    """Each array is (classes,), and NaN where there is no such figure."""

    totals: Ints  # of the cells, or words, that were not missing
    means: Floats
    variances: Floats


@dataclass(frozen=True, eq=False)
class FoldedColumn(ABC):
    name: str
    class_totals: Ints  # of all rows, whether or not this column was filled

    @property
    def rows(self) -> float:
        return float(self.class_totals.sum())

    @property
    def value_table(self) -> ValueTable | None:
        """Its counts by value, if it has values that can be listed."""
        return None

    @abstractmethod
    def plain_term(self, smoothing: Smoothing, alpha: float) -> Term | None:
        """The textbook's log P(cell | class), or None if the column can say nothing."""

    @abstractmethod
    def marginal(self) -> Marginal: ...

    @abstractmethod
    def baseline(self) -> Baseline: ...

    @abstractmethod
    def bands(self) -> list[Band]:
        """A few sets of its values, for a report."""

    @abstractmethod
    def class_summary(self) -> ClassSummary: ...
