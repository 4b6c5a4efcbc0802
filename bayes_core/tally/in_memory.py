"""Counting a table that is already in memory."""

from functools import partial

import pyarrow as pa

from ..cells.block import blocks_of
from ..columns.declaring import declared_layout
from ..columns.inference import guess_kinds
from ..columns.kinds.unused import EMPTY
from ..columns.layout import Layout
from ..errors import TallyflowError
from ..kernels.running_sum import RunningSum
from ..kernels.threads import ordered_map
from ..limits import MAX_COLUMNS
from ..settings.classifier import ClassifierSettings
from .counting import count_block
from .settling import settle_kinds
from .tally import Tally

_BLOCK_ROWS = 1 << 17
_GUESSING_BLOCK_ROWS = 4096


def count_table(table: pa.Table, layout: Layout, block_rows: int = _BLOCK_ROWS) -> Tally:
    running = RunningSum[Tally](partial(Tally.sum, layout=layout))
    for part in ordered_map(
        lambda block: count_block(block, layout, running.merged), blocks_of(table, block_rows)
    ):
        running.add(part)
    return running.total()


def infer_and_count(table: pa.Table, settings: ClassifierSettings) -> tuple[Layout, Tally]:
    """Count every column of the table, inferring the kinds of those that the settings do not declare."""
    if table.num_columns > MAX_COLUMNS:
        raise TallyflowError(
            f"The table has {table.num_columns:,} columns, and the limit is {MAX_COLUMNS:,}."
        )
    declared = declared_layout(settings, list(table.schema))
    undeclared = declared.names(EMPTY)
    guess = guess_kinds(declared, undeclared, blocks_of(table, _GUESSING_BLOCK_ROWS), len(table))
    return settle_kinds(guess, undeclared, partial(count_table, table), lambda tally: tally)
