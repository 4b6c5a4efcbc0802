"""The unit of work: some rows of a table."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from ..kernels.arrays import Ints


class Block(NamedTuple):
    """Some consecutive rows of a file, and how many data rows came before them."""

    cells: pa.RecordBatch
    first_row: int = 0


class KeptRows(NamedTuple):
    """Which rows of a block count, and the columns of those rows that counting has parsed."""

    kept: Ints
    parsed: Mapping[str, Any] = {}


def blocks_of(table: pa.Table, rows: int) -> Iterator[Block]:
    for start in range(0, len(table), rows):
        part = table.slice(start, rows)
        batches = part.to_batches()
        if len(batches) > 1:
            batches = part.combine_chunks().to_batches()
        yield Block(batches[0], start)
