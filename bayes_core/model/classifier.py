"""A fitted classifier: a bias for each class plus a sum of terms. The one scoring path."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..cells.block import Block
from ..cells.vocabulary import Vocabulary
from ..columns.layout import Layout
from ..kernels.arrays import Floats
from ..kernels.binning import Binner
from ..kernels.softmax import softmax
from ..terms.encoded import Reading, read_block
from ..terms.table import TableTerm, Term


@dataclass(frozen=True, eq=False)
class Classifier:
    layout: Layout
    classes: Vocabulary
    vocabularies: dict[str, Vocabulary]  # of the category and text columns
    bias: Floats  # (classes,)
    terms: tuple[Term, ...]

    @property
    def class_names(self) -> list[str]:
        return self.classes.spellings.to_pylist()

    def read(self, block: Block) -> Reading:
        reading = read_block(block, self.layout, self.vocabularies)
        bins = {name: (binner.edges, binner(reading.numbers[name])) for name, binner in self.binners.items()}
        return replace(reading, bins=bins)

    def log_scores(self, reading: Reading) -> Floats:
        """(classes, rows): log probabilities, each row off by a constant of its own."""
        against_first = np.zeros((reading.rows, len(self.bias) - 1))
        for term, table in self._lookups:
            against_first += table.take(term.cells(reading), axis=0)
        scores = np.empty((len(self.bias), reading.rows))
        scores[0] = self.bias[0]
        np.add(against_first.T, self.bias[1:, None], out=scores[1:])
        for term in self.terms:
            if not isinstance(term, TableTerm):
                scores += term.evidence(reading)
        return scores

    def probabilities(self, reading: Reading) -> Floats:
        """(classes, rows)"""
        return softmax(self.log_scores(reading))

    @cached_property
    def binners(self) -> dict[str, Binner]:
        """For each number column, the edges of all its tables together."""
        edges = defaultdict(list)
        for term in self.terms:
            for axis in term.axes if isinstance(term, TableTerm) else ():
                if axis.edges is not None:
                    edges[axis.column].append(axis.edges)
        return {name: Binner(np.unique(np.concatenate(parts))) for name, parts in edges.items()}

    @cached_property
    def _lookups(self) -> list[tuple[TableTerm, Floats]]:
        """Each table as (cells, classes - 1), less its first class: one short read then serves a row."""
        tables = [term for term in self.terms if isinstance(term, TableTerm)]
        return [(term, np.subtract(term.table[1:].T, term.table[:1].T, order="C")) for term in tables]


def rows_in_a_block(numbers_a_row: int) -> int:
    """So that scoring takes about the same memory however many classes there are."""
    return min(max((1 << 20) // numbers_a_row, 256), 1 << 16)
