"""The sides of a table: which cell a row falls in, and that cell in words, such as `tenure < 6`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from ..cells.vocabulary import Vocabulary
from ..kernels.arrays import Floats, Ints, count_by, pc, strings
from ..kernels.binning import Binner
from .encoded import EncodedBlock, Marginal
from .sql import SqlWriter

_EDGE_DIGITS = (6, 9, 12, 17)  # tried in turn, until the edges look different
_LARGEST_WHOLE_EDGE = 1e15  # past it, a whole number is written with an exponent


class ValueConditions(dict[str, pa.Array]):
    """For each category column, the wording of each code. Tables share it, since there may be a million."""

    def __init__(self, vocabularies: Mapping[str, Vocabulary]) -> None:
        self._vocabularies = vocabularies

    def __missing__(self, column: str) -> pa.Array:
        known = pc.binary_join_element_wise(f"{column} = ", self._vocabularies[column].spellings, "")
        self[column] = pa.concat_arrays([known, strings([f"{column} is missing", f"{column} is new"])])
        return self[column]


@dataclass(frozen=True, eq=False)
class Axis(ABC):
    column: str
    size: int  # how many cells it has

    has_unseen_cell: ClassVar[bool]

    @abstractmethod
    def cells(self, block: EncodedBlock) -> Ints:
        """The cell of each row."""

    @abstractmethod
    def conditions(self, values: ValueConditions) -> pa.Array:
        """All that it can say of a row."""

    @abstractmethod
    def condition_codes(self, block: EncodedBlock) -> Ints:
        """The place of each row among those conditions."""

    @abstractmethod
    def cells_of_conditions(self) -> Ints: ...

    @abstractmethod
    def as_json(self) -> dict[str, Any]: ...

    @abstractmethod
    def as_sql(self, sql: SqlWriter) -> str:
        """The cell of a row."""

    def cuts(self) -> dict[str, Floats]:
        return {}

    def cell_counts(self, marginal: Marginal) -> Floats:
        """How many training rows fell in each cell."""
        cells = self.cells(marginal.as_block(self.column))
        return count_by(cells, self.size, marginal.counts).astype(np.float64)


@dataclass(frozen=True, eq=False)
class CategoryAxis(Axis):
    """A cell for each code of a vocabulary, unless codes share cells."""

    groups: Ints | None = None  # the cell of each code

    has_unseen_cell = True

    def cells(self, block: EncodedBlock) -> Ints:
        codes = block[self.column]
        return codes if self.groups is None else self.groups.take(codes)

    def conditions(self, values: ValueConditions) -> pa.Array:
        return values[self.column]

    def condition_codes(self, block: EncodedBlock) -> Ints:
        return block[self.column]  # a reason names the row's own value, even where it shares a cell

    def cells_of_conditions(self) -> Ints:
        return np.arange(self.size) if self.groups is None else self.groups

    def as_json(self) -> dict[str, Any]:
        facts = {"column": self.column, "size": self.size}
        return facts if self.groups is None else facts | {"groups": self.groups.tolist()}

    def as_sql(self, sql: SqlWriter) -> str:
        code = sql.encoded(self.column)
        return code if self.groups is None else _integer_lookup(sql, self.groups, code)


@dataclass(frozen=True, eq=False)
class NumberAxis(Axis):
    """A number's cell is how many edges are at or below it. The cell after the last bin is for missing."""

    edges: Floats

    has_unseen_cell = False

    @staticmethod
    def cut_at(column: str, edges: Floats) -> "NumberAxis":
        return NumberAxis(column, len(edges) + 2, edges)

    def cells(self, block: EncodedBlock) -> Ints:
        if self.column not in block.bins:
            return Binner(self.edges)(block[self.column])
        finer_edges, bins = block.bins[self.column]
        if len(finer_edges) == len(self.edges):
            return bins
        return self._cells_of_bins(finer_edges).take(bins)

    def conditions(self, values: ValueConditions) -> pa.Array:
        return self._conditions

    def condition_codes(self, block: EncodedBlock) -> Ints:
        return self.cells(block)

    def cells_of_conditions(self) -> Ints:
        return np.arange(self.size)

    def as_json(self) -> dict[str, Any]:
        return {"column": self.column, "size": self.size, "edges": self.edges.tolist()}

    def as_sql(self, sql: SqlWriter) -> str:
        finer_bin, finer_edges = sql.bin(self.column)
        return _integer_lookup(sql, self._cells_of_bins(finer_edges), finer_bin)

    def cuts(self) -> dict[str, Floats]:
        return {self.column: self.edges}

    def _cells_of_bins(self, finer_edges: Floats) -> Ints:
        """The cell of each bin of a finer cut of the column, and last that of missing."""
        missing = self.size - 1
        return np.concatenate([[0], np.searchsorted(self.edges, finer_edges, side="right"), [missing]])

    @cached_property
    def _conditions(self) -> pa.Array:
        name = self.column
        edges = edges_in_words(self.edges)
        if not edges:
            return strings([f"{name} is given", f"{name} is missing"])
        inner = [f"{low} <= {name} < {high}" for low, high in pairwise(edges)]
        return strings([f"{name} < {edges[0]}", *inner, f"{name} >= {edges[-1]}", f"{name} is missing"])


def edges_in_words(edges: Floats) -> list[str]:
    """With the fewest digits that keep them apart."""
    for digits in _EDGE_DIGITS:
        texts = [_in_words(edge, digits) for edge in edges]
        if len(set(texts)) == len(texts):
            return texts
    return list(map(repr, edges.tolist()))


def _in_words(edge: float, digits: int) -> str:
    if edge.is_integer() and abs(edge) < _LARGEST_WHOLE_EDGE:
        return f"{edge:.0f}"
    return f"{edge:.{digits}g}"


def _integer_lookup(sql: SqlWriter, values: Ints, place: str) -> str:
    return f"CAST({sql.lookup(values.astype(float), place)} AS INTEGER)"
