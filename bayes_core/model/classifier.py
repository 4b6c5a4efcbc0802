"""A classifier: a bias for each class plus a sum of terms. The one scoring path."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..cells.block import Block, blocks_of
from ..cells.vocabulary import Vocabulary
from ..columns.layout import Layout
from ..kernels.arrays import Floats
from ..kernels.binning import Binner
from ..kernels.softmax import softmax
from ..kernels.threads import ordered_map
from ..terms.axes import ValueConditions
from ..terms.encoded import EncodedBlock
from ..terms.term import ScoreSheet, Term

_NUMBERS_IN_A_BLOCK = 1 << 20
_FEWEST_BLOCK_ROWS = 1 << 8
_MOST_BLOCK_ROWS = 1 << 16


@dataclass(frozen=True, eq=False)
class Classifier:
    layout: Layout
    classes: Vocabulary
    vocabularies: dict[str, Vocabulary]  # of the columns that have one
    bias: Floats  # (classes,)
    terms: tuple[Term, ...]

    @property
    def class_names(self) -> list[str]:
        return self.classes.spellings.to_pylist()

    def encode(self, block: Block) -> EncodedBlock:
        columns = {
            name: kind.encode(name, block, self.vocabularies.get(name), self.layout.case_sensitive)
            for name, kind in self.layout.modelled.items()
        }
        bins = {name: (binner.edges, binner(columns[name])) for name, binner in self.binners.items()}
        return EncodedBlock(len(block.cells), columns, bins)

    def log_scores(self, block: EncodedBlock) -> Floats:
        """(classes, rows): log probabilities, each row off by a constant of its own."""
        sheet = ScoreSheet(self.bias, block.rows)
        for term in self.terms:
            term.add_to(sheet, block)
        return sheet.total()

    def probabilities(self, block: Block) -> Floats:
        """(classes, rows)"""
        return softmax(self.log_scores(self.encode(block)))

    def probabilities_of_table(self, table: pa.Table) -> Floats:
        """(classes, rows), for any number of rows."""
        blocks = blocks_of(table, rows_in_a_block(len(self.classes)))
        nothing = np.empty((len(self.classes), 0))
        return np.concatenate([nothing, *ordered_map(self.probabilities, blocks)], axis=1)

    @cached_property
    def binners(self) -> dict[str, Binner]:
        """For each number column, the edges of all its tables together: one search then serves them all."""
        edges = defaultdict(list)
        for term in self.terms:
            for name, own_edges in term.cuts().items():
                edges[name].append(own_edges)
        return {name: Binner(np.unique(np.concatenate(parts))) for name, parts in edges.items()}

    @cached_property
    def value_conditions(self) -> ValueConditions:
        return ValueConditions(self.vocabularies)


def rows_in_a_block(numbers_a_row: int) -> int:
    """So that scoring takes about the same memory however many classes there are."""
    return min(max(_NUMBERS_IN_A_BLOCK // numbers_a_row, _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)
