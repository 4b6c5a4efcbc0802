"""Counting a table that is already in memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa

from .counting import count_block
from .kinds import guess_kinds, settle_kinds
from .layout import Block, Column, Kind, Layout
from .running_sum import RunningSum
from .tally import Tally


def blocks_of(table: pa.Table, rows: int = 1 << 16) -> Iterator[Block]:
    first_row = 0
    for cells in table.to_batches(rows):
        yield Block(cells, first_row)
        first_row += len(cells)


def count_table(table: pa.Table, layout: Layout, rows: int = 1 << 16) -> Tally:
    running = RunningSum[Tally](partial(Tally.sum, layout=layout))
    for block in blocks_of(table, rows):
        running.add(count_block(block, layout, running.merged))
    return running.total()


def infer_and_count(table: pa.Table, declared: Layout) -> tuple[Layout, Tally]:
    """Count every column of the table, inferring the kinds of those that `declared` does not name."""
    known = {column.name: column for column in declared.columns}
    names = [name for name in table.column_names if name not in declared.required]
    undeclared = [name for name in names if name not in known]
    layout = replace(declared, columns=tuple(known.get(name, Column(name, Kind.EMPTY)) for name in names))
    guess = guess_kinds(layout, undeclared, next(blocks_of(table, 4096)))
    return settle_kinds(guess, undeclared, partial(count_table, table))
