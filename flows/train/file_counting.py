"""Counting files: large ones on all threads, many small ones in processes, or either on a cluster."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from ...bayes_core.cells.block import Block
from ...bayes_core.errors import TallyflowError
from ...bayes_core.kernels.running_sum import RunningSum
from ...storage.database.codec import to_bytes
from ...storage.formats.progress import unwatched, watcher
from ...storage.formats.reader import TableReader
from ...storage.sources.source import FileError
from ..execution.cluster import map_on, parts_of
from ..execution.processes import map_in_processes
from ..kinds.kind import Recipe, order_marks

FILES_IN_A_BATCH = 50


class Counted(NamedTuple):
    tally: Any  # its `skipped` includes the wholly empty rows
    data_rows: int
    row_order: int


class Packed(NamedTuple):
    """One file's tally, ready to be stored."""

    path: Path
    sha256: str
    tally: bytes
    figures: tuple[int, int, int, int]  # counted, skipped and data rows, and the checksum of their order


class CountedBatch(NamedTuple):
    files: list[Packed]
    total: Any  # the sum of their tallies


def count_files(
    tables: Sequence[TableReader], recipe: Recipe, scheduler: str | None
) -> Iterator[CountedBatch]:
    """Every table once, in no set order."""
    done: set[Path] = set()
    for bundle in _count_small([table for table in tables if table.is_small], recipe, scheduler):
        done.update(file.path for file in bundle.files)
        yield bundle
    yield from _count_singly([table for table in tables if table.source.path not in done], recipe, scheduler)


def count_table(table: TableReader, recipe: Recipe) -> Counted:
    def count(block: Block, _: object) -> Counted:
        return Counted(
            recipe.count(block, running.merged),
            len(block.cells),
            int(order_marks(block, recipe.layout).sum()),
        )

    running, rows, order = RunningSum(recipe.sum), 0, 0
    try:
        for part in table.map(recipe.request, count):
            running.add(part.tally)
            rows, order = rows + part.data_rows, order + part.row_order
        tally = running.as_part()
        recipe.check_file(tally)
    except FileError:
        raise
    except TallyflowError as error:
        raise table.error(error.message) from error
    return Counted(replace(tally, skipped=tally.skipped + table.empty_rows), rows, order)


def _count_small(tables: list[TableReader], recipe: Recipe, scheduler: str | None) -> Iterator[CountedBatch]:
    """Stops short at a bad file. Counted singly, that file then raises its error where it can be handled."""
    if len(tables) < FILES_IN_A_BATCH:
        return
    groups = [tables[start : start + FILES_IN_A_BATCH] for start in range(0, len(tables), FILES_IN_A_BATCH)]
    work, rows = partial(_count_bundle, recipe=recipe), 0
    bundles = map_in_processes(work, groups) if scheduler is None else map_on(scheduler, work, groups)
    for done, (group, bundle) in enumerate(zip(groups, bundles, strict=True), 1):
        yield bundle
        if len(bundle.files) < len(group):
            return
        rows += bundle.total.rows
        watcher.get()(f"{len(tables):,} small files", rows, rows * len(groups) // done)


def _count_bundle(tables: list[TableReader], recipe: Recipe) -> CountedBatch:
    files, tallies = [], []
    with suppress(TallyflowError, OSError), unwatched():
        for table in tables:
            with table.source.hashing():
                counted = count_table(table, recipe)
            files.append(_packed(table, counted))
            tallies.append(counted.tally)
    return CountedBatch(files, recipe.sum(tallies))


def _count_singly(tables: list[TableReader], recipe: Recipe, scheduler: str | None) -> Iterator[CountedBatch]:
    parts = list(map(parts_of, tables))
    results = map_on(scheduler, partial(count_table, recipe=recipe), chain.from_iterable(parts))
    for table, own in zip(tables, parts, strict=True):
        with table.source.hashing():
            tally, rows, order = next(results)
            for more in islice(results, len(own) - 1):
                tally = recipe.sum([tally, more.tally])
                rows, order = rows + more.data_rows, order + more.row_order
        yield CountedBatch([_packed(table, Counted(tally, rows, order))], tally)


def _packed(table: TableReader, counted: Counted) -> Packed:
    tally, rows, order = counted
    figures = tally.rows, tally.skipped, rows, order
    return Packed(table.source.path, table.source.sha256, to_bytes(tally), figures)
