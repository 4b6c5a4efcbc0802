"""Reading several tables as one stream of blocks, in which small files share a block."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ...bayes_core.cells.block import Block
from ...bayes_core.errors import CellError
from ...bayes_core.kernels.arrays import Ints
from .reader import ColumnRequest, TableReader

T = TypeVar("T")
RequestFor = Callable[[TableReader], ColumnRequest]

_MOST_BYTES = 1 << 23  # in a shared block: about as much as in a block of one large file


class SharedBlock(NamedTuple):
    """Consecutive rows of tables whose columns are alike."""

    tables: list[TableReader]  # one with several blocks here is listed for each
    sizes: Ints  # (tables,) the rows of each
    values: Block
    passed: pa.RecordBatch


def map_tables(
    tables: Sequence[TableReader], request_for: RequestFor, work: Callable[[SharedBlock], T]
) -> Iterator[T]:
    """`work` on every row, in order. Each source is identified, and checked to be unchanged."""
    has_several = len(tables) > 1
    for are_shared, run in groupby(tables, lambda table: has_several and table.is_small):
        if are_shared:
            yield from _map_together(run, request_for, work, request_for(tables[0]).most_rows)
        else:
            for table in run:
                yield from _map_alone(table, request_for(table), work)


def _map_alone(table: TableReader, request: ColumnRequest, work: Callable[[SharedBlock], T]) -> Iterator[T]:
    def on_block(values: Block, passed: pa.RecordBatch) -> T:
        return work(SharedBlock([table], np.array([len(values.cells)]), values, passed))

    with table.source.being_read():
        yield from table.map(request, on_block)


def _map_together(
    tables: Iterable[TableReader], request_for: RequestFor, work: Callable[[SharedBlock], T], most_rows: int
) -> Iterator[T]:
    pieces = (
        piece for table in tables for piece in _map_alone(table, request_for(table), lambda piece: piece)
    )
    for run in _runs_to_join(pieces, most_rows):
        block = _joined(run)
        try:
            yield work(block)
        except CellError:
            # Done alone, the table at fault raises an error that names it and its own row.
            for table in dict.fromkeys(block.tables):
                list(_map_alone(table, request_for(table), work))
            raise


def _runs_to_join(pieces: Iterator[SharedBlock], most_rows: int) -> Iterator[list[SharedBlock]]:
    for _, alike in groupby(pieces, _shape_of):
        run = []
        rows = size = 0
        for piece in alike:
            is_full = rows + piece.sizes[0] > most_rows or size > _MOST_BYTES
            if run and is_full:
                yield run
                run = []
                rows = size = 0
            run.append(piece)
            rows += piece.sizes[0]
            size += piece.values.cells.get_total_buffer_size() + piece.passed.get_total_buffer_size()
        yield run


def _shape_of(piece: SharedBlock) -> object:
    return piece.tables[0].has_typed_cells, piece.values.cells.schema, piece.passed.schema


def _joined(pieces: list[SharedBlock]) -> SharedBlock:
    return SharedBlock(
        [piece.tables[0] for piece in pieces],
        np.concatenate([piece.sizes for piece in pieces]),
        Block(pa.concat_batches([piece.values.cells for piece in pieces])),
        pa.concat_batches([piece.passed for piece in pieces]),
    )
