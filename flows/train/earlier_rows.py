"""Recognising rows that were counted before, in a file whose bytes are different.

A Parquet file that gained rows, or a CSV file that was saved again or compressed, shares no bytes with its
earlier self. Its rows are the same if their outcomes come in the same order and all their counts are equal.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from ...bayes_core.cells.block import Block
from ...bayes_core.kernels.arrays import Ints
from ...bayes_core.kernels.running_sum import RunningSum
from ...storage.formats.reader import TableReader
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.source import Source
from ..kinds.counter import TallyCounter
from .file_tallies import FileTallies

_FEWEST_ROWS = 30  # fewer could be the same by chance


class EarlierSelf(NamedTuple):
    file: CountedFile
    has_grown: bool


class EarlierRows:
    def __init__(self, tallies: FileTallies, counter: TallyCounter[Any]) -> None:
        self._tallies = tallies
        self._counter = counter

    def has_rows(self, source: Source) -> bool:
        return self._tallies.has_rows(source, self._counter.request.values)

    def earlier_self(self, source: Source, candidates: Sequence[CountedFile]) -> EarlierSelf | None:
        """The longest candidate whose rows are the source's first."""
        candidates = []
        if not candidates:
            return None
        table = self._tallies.table(source, self._counter.request.values)
        table.require(self._counter.required)
        orders, rows = self._orders(table, np.array([file.data_rows for file in candidates]))
        for file in sorted(candidates, key=lambda file: -file.data_rows):
            if orders.get(file.data_rows) == file.row_order and self._starts_with_counts_of(table, file):
                return EarlierSelf(file, rows > file.data_rows)
        return None

    def _orders(self, table: TableReader, lengths: Ints) -> tuple[dict[int, int], int]:
        """The checksum of the order of the first rows, for each of these lengths; and how many rows there are."""
        request = replace(self._counter.request, values=self._counter.required, texts=())
        orders = {}
        order = 0
        rows = 0
        for running in table.map(request, lambda block, _: np.cumsum(self._counter.order_marks(block))):
            ends_here = (lengths > rows) & (lengths <= rows + len(running))
            for length in lengths[ends_here].tolist():
                orders[length] = order + int(running[length - rows - 1])
            order += int(running[-1])
            rows += len(running)
        return orders, rows

    def _starts_with_counts_of(self, table: TableReader, file: CountedFile) -> bool:
        counter = self._counter
        running = RunningSum(counter.sum)

        def count(block: Block, _: object) -> Any:
            cells = block.cells.slice(0, max(file.data_rows - block.first_row, 0))
            return counter.count(Block(cells, block.first_row), running.merged) if len(cells) else None

        for part in takewhile(bool, table.map(counter.request, count)):
            running.add(part)
        return counter.fingerprint(running.total()) == counter.fingerprint(self._tallies.load(file.tally_key))
