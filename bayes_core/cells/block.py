"""The unit of work: some rows of a table."""

from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa


class Block(NamedTuple):
    """Some consecutive rows of a file, and how many data rows came before them."""

    cells: pa.RecordBatch
    first_row: int = 0


def blocks_of(table: pa.Table, rows: int) -> Iterator[Block]:
    for start in range(0, len(table), rows):
        part = table.slice(start, rows)
        batches = part.to_batches()
        if len(batches) > 1:
            batches = part.combine_chunks().to_batches()
        yield Block(batches[0], start)
