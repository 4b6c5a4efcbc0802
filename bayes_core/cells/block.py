"""The unit of work: some rows of a table."""

from typing import NamedTuple

import pyarrow as pa


class Block(NamedTuple):
    """Some consecutive rows of a file, and how many data rows came before them."""

    cells: pa.RecordBatch
    first_row: int = 0
