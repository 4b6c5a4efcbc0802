"""Counting files: large ones on all threads, many small ones in processes, or either on a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, islice
from typing import Any, NamedTuple

import pyarrow as pa

from ...bayes_core.cells.block import Block
from ...bayes_core.errors import TallyflowError
from ...bayes_core.identity.sketch import RowSketch
from ...bayes_core.kernels.arrays import Hashes
from ...bayes_core.kernels.running_sum import RunningSum
from ...storage.database.codec import to_bytes
from ...storage.formats.progress import unwatched, watcher
from ...storage.formats.reader import TableReader
from ...storage.sources.errors import SourceError
from ...storage.sources.source import Identity, Source
from ..execution.cluster import map_on, parts_of
from ..execution.processes import map_in_processes
from ..kinds.counter import TallyCounter
from .sketching import RowSketcher

FILES_IN_A_BATCH = 50


class FileCount(NamedTuple):
    tally: Any  # its `skipped` includes the wholly empty rows
    sketch: RowSketch


class PackedCount(NamedTuple):
    """One file's count, ready to be stored."""

    identity: Identity
    tally: bytes
    sketch: bytes
    rows: int
    skipped: int


class CountedBatch(NamedTuple):
    files: list[PackedCount]
    total: Any  # the sum of their tallies


def count_files(
    tables: Sequence[TableReader], counter: TallyCounter[Any], scheduler: str | None
) -> Iterator[CountedBatch]:
    """Every table once, in no set order."""
    done: set[str] = set()
    for batch in _count_small([table for table in tables if table.is_small], counter, scheduler):
        done.update(file.identity.location for file in batch.files)
        yield batch
    yield from _count_singly(
        [table for table in tables if table.source.location not in done], counter, scheduler
    )


def count_file(table: TableReader, counter: TallyCounter[Any]) -> FileCount:
    running = RunningSum(counter.sum)
    sketches = RunningSum(RowSketch.sum)
    sketcher = RowSketcher(table, counter.request, counter.roles)

    def count(block: Block, passed: pa.RecordBatch) -> FileCount:
        tally, rows = counter.count(block, running.merged)
        return FileCount(tally, sketcher.sketch(block, passed, rows))

    try:
        for part in table.map(sketcher.request, count):
            running.add(part.tally)
            sketches.add(part.sketch)
        tally = running.as_part()
        counter.check_file(tally)
    except SourceError:
        raise
    except TallyflowError as error:
        raise table.error(error.message) from error
    return FileCount(replace(tally, skipped=tally.skipped + table.empty_rows), sketches.total())


def count_first_rows(table: TableReader, counter: TallyCounter[Any], rows: int) -> FileCount:
    """Of the first so many rows that count."""
    running = RunningSum(counter.sum)
    sketches = RunningSum(RowSketch.sum)
    sketcher = RowSketcher(table, counter.request, counter.roles)
    for block, passed in table.map(sketcher.request, lambda *both: both):
        tally, counted = counter.count(block, None)
        if len(counted.kept) > rows:
            end = int(counted.kept[rows])
            block = Block(block.cells[:end], block.first_row)
            passed = passed[:end]
            tally, counted = counter.count(block, None)
        running.add(tally)
        sketches.add(sketcher.sketch(block, passed, counted))
        rows -= len(counted.kept)
        if rows == 0:
            break
    return FileCount(running.total(), sketches.total())


def row_hashes_of(table: TableReader, counter: TallyCounter[Any]) -> Iterator[Hashes]:
    """Of the rows that count, block by block."""
    sketcher = RowSketcher(table, counter.request, counter.roles)

    def hashes(block: Block, passed: pa.RecordBatch) -> Hashes:
        _, rows = counter.count(block, None)
        return sketcher.hashes(block, passed, rows)

    return table.map(sketcher.request, hashes)


def _count_small(
    tables: list[TableReader], counter: TallyCounter[Any], scheduler: str | None
) -> Iterator[CountedBatch]:
    """Stops short at a bad file. Counted singly, that file then raises its error where it can be handled."""
    if len(tables) < FILES_IN_A_BATCH:
        return
    groups = [tables[start : start + FILES_IN_A_BATCH] for start in range(0, len(tables), FILES_IN_A_BATCH)]
    work = partial(_count_batch, counter=counter)
    batches = map_in_processes(work, groups) if scheduler is None else map_on(scheduler, work, groups)
    rows = 0
    for done, (group, batch) in enumerate(zip(groups, batches, strict=True), 1):
        yield batch
        if len(batch.files) < len(group):
            return
        rows += batch.total.rows
        watcher.get()(f"{len(tables):,} small files", rows, rows * len(groups) // done)


def _count_batch(tables: list[TableReader], counter: TallyCounter[Any]) -> CountedBatch:
    files = []
    tallies = []
    with suppress(TallyflowError, OSError), unwatched():
        for table in tables:
            with table.source.being_read():
                count = count_file(table, counter)
            files.append(_packed(table.source, count))
            tallies.append(count.tally)
    return CountedBatch(files, counter.sum(tallies))


def _count_singly(
    tables: list[TableReader], counter: TallyCounter[Any], scheduler: str | None
) -> Iterator[CountedBatch]:
    parts = [parts_of(table) for table in tables]
    counts = map_on(scheduler, partial(count_file, counter=counter), chain.from_iterable(parts))

    def joined(first: FileCount, second: FileCount) -> FileCount:
        tally = counter.sum([first.tally, second.tally])
        return FileCount(tally, RowSketch.sum([first.sketch, second.sketch]))

    for table, own_parts in zip(tables, parts, strict=True):
        with table.source.being_read():
            count = reduce(joined, islice(counts, len(own_parts)))
        yield CountedBatch([_packed(table.source, count)], count.tally)


def _packed(source: Source, count: FileCount) -> PackedCount:
    tally = count.tally
    return PackedCount(source.identity, to_bytes(tally), to_bytes(count.sketch), tally.rows, tally.skipped)
