"""Reading several tables as one stream of blocks, in which small files share a block."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ...bayes_core.cells.block import Block
from ...bayes_core.errors import CellError
from ...bayes_core.kernels.arrays import Ints
from .reader import ColumnRequest, TableReader

T = TypeVar("T")
_MOST_BYTES = 1 << 23


class SharedBlock(NamedTuple):
    """Consecutive rows of tables that have the same format and columns."""

    tables: list[TableReader]
    sizes: Ints  # the rows of each; a table with several blocks here is listed for each
    values: Block
    passed: pa.RecordBatch


def map_tables(
    tables: Sequence[TableReader],
    request_for: Callable[[TableReader], ColumnRequest],
    work: Callable[[SharedBlock], T],
) -> Iterator[T]:
    """`work` on every row, in order. Each file is hashed, and checked to be unchanged."""
    for is_small, run in groupby(tables, lambda table: table.is_small and len(tables) > 1):
        if not is_small:
            for table in run:
                yield from _map_one(table, request_for(table), work)
            continue
        pieces = (
            piece for table in run for piece in _map_one(table, request_for(table), lambda piece: piece)
        )
        for waiting in _runs(pieces, request_for(tables[0]).most_rows):
            try:
                yield work(_joined(waiting))
            except CellError:
                for table in dict.fromkeys(piece.tables[0] for piece in waiting):  # alone, it names its row
                    list(_map_one(table, request_for(table), work))
                raise


def _map_one(table: TableReader, request: ColumnRequest, work: Callable[[SharedBlock], T]) -> Iterator[T]:
    def on_block(values: Block, passed: pa.RecordBatch) -> T:
        return work(SharedBlock([table], np.array([len(values.cells)]), values, passed))

    with table.source.being_read():
        yield from table.map(request, on_block)


def _runs(pieces: Iterator[SharedBlock], most_rows: int) -> Iterator[list[SharedBlock]]:
    for _, alike in groupby(pieces, lambda p: (p.tables[0].is_csv, p.values.cells.schema, p.passed.schema)):
        run, rows, size = [], 0, 0
        for piece in alike:
            if run and (rows + piece.sizes[0] > most_rows or size > _MOST_BYTES):
                yield run
                run, rows, size = [], 0, 0
            run.append(piece)
            rows += piece.sizes[0]
            size += piece.values.cells.get_total_buffer_size() + piece.passed.get_total_buffer_size()
        yield run


def _joined(pieces: list[SharedBlock]) -> SharedBlock:
    return SharedBlock(
        [piece.tables[0] for piece in pieces],
        np.concatenate([piece.sizes for piece in pieces]),
        Block(pa.concat_batches([piece.values.cells for piece in pieces])),
        pa.concat_batches([piece.passed for piece in pieces]),
    )
