"""Counting and scoring a table that is already in memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ..cells.block import Block
from ..columns.inference import as_declared, guess_kinds, settle_kinds
from ..columns.layout import Kind, Layout
from ..kernels.arrays import Floats
from ..kernels.running_sum import RunningSum
from ..kernels.threads import ordered_map
from ..model.classifier import Classifier, rows_in_a_block
from .counting import count_block
from .tally import Tally


def blocks_of(table: pa.Table, rows: int = 1 << 17) -> Iterator[Block]:
    for start in range(0, len(table), rows):
        part = table.slice(start, rows)
        batches = part.to_batches()
        yield Block(batches[0] if len(batches) == 1 else part.combine_chunks().to_batches()[0], start)


def count_table(table: pa.Table, layout: Layout, rows: int = 1 << 17) -> Tally:
    running = RunningSum[Tally](partial(Tally.sum, layout=layout))
    for part in ordered_map(lambda block: count_block(block, layout, running.merged), blocks_of(table, rows)):
        running.add(part)
    return running.total()


def infer_and_count(table: pa.Table, declared: Layout) -> tuple[Layout, Tally]:
    """Count every column of the table, inferring the kinds of those that `declared` does not name."""
    kinds = {column.name: column.kind for column in declared.columns}
    fields = [field for field in table.schema if field.name not in declared.required]
    columns = tuple(as_declared(field, kinds.get(field.name), declared.sampled) for field in fields)
    layout = replace(declared, columns=columns)
    undeclared = layout.names(Kind.EMPTY)
    guess = guess_kinds(layout, undeclared, blocks_of(table, 4096))
    return settle_kinds(guess, undeclared, partial(count_table, table))


def score_table(table: pa.Table, model: Classifier) -> Floats:
    """(classes, rows) probabilities."""
    blocks = blocks_of(table, rows_in_a_block(len(model.classes)))
    parts = ordered_map(lambda block: model.probabilities(model.read(block)), blocks)
    return np.concatenate([np.empty((len(model.classes), 0)), *parts], axis=1)
