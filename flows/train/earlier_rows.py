"""Recognising rows that were counted before, in a file whose bytes are different.

A Parquet file that gained rows, or a CSV file that was saved again or compressed, shares no bytes with its
earlier self. Its rows are the same if their outcomes come in the same order and all their counts are equal.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np

from ...bayes_core.cells.block import Block
from ...bayes_core.kernels.running_sum import RunningSum
from ...storage.database.versions import CountedFile
from ...storage.sources.source import Source
from ..kinds.kind import AnyLayout, order_marks, recipe_for
from .file_tallies import FileTallies

_FEWEST_ROWS = 30  # fewer could be the same by chance


class Lineage:
    def __init__(self, tallies: FileTallies, layout: AnyLayout) -> None:
        self._tallies, self._layout, self._recipe = tallies, layout, recipe_for(layout)

    def has_rows(self, source: Source) -> bool:
        return self._tallies.has_rows(source, self._layout.read)

    def earlier_self(
        self, source: Source, candidates: Sequence[CountedFile]
    ) -> tuple[CountedFile, bool] | None:
        """The longest candidate whose rows are the source's first, and whether the source has more."""
        candidates = [file for file in candidates if file.row_count >= _FEWEST_ROWS]
        if not candidates:
            return None
        table, layout = self._tallies.table(source, self._layout.read), self._layout
        table.require(layout.required)
        request = replace(self._recipe.request, values=layout.required, texts=())
        ends, orders, total, rows = np.array([file.data_rows for file in candidates]), {}, 0, 0
        for marks in table.map(request, lambda block, _: np.cumsum(order_marks(block, layout))):
            for end in ends[(ends > rows) & (ends <= rows + len(marks))].tolist():
                orders[end] = total + int(marks[end - rows - 1])
            total, rows = total + int(marks[-1]), rows + len(marks)
        for file in sorted(candidates, key=lambda file: -file.data_rows):
            if orders.get(file.data_rows) == file.row_order and self._has_counts_of(source, file):
                return file, rows > file.data_rows
        return None

    def _has_counts_of(self, source: Source, file: CountedFile) -> bool:
        def count(block: Block, _: object) -> Any:
            cells = block.cells.slice(0, max(file.data_rows - block.first_row, 0))
            return self._recipe.count(Block(cells, block.first_row), running.merged) if len(cells) else None

        running = RunningSum(self._recipe.sum)
        for part in takewhile(bool, self._tallies.table(source, ()).map(self._recipe.request, count)):
            running.add(part)
        return self._recipe.fingerprint(running.total()) == self._recipe.fingerprint(
            self._tallies.load(file.tally_key)
        )
