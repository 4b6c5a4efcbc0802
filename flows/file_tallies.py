"""One tally for each file: taken from the database where it is there, and otherwise counted."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from ..bayes_core.errors import TallyflowError
from ..bayes_core.layout import Block
from ..bayes_core.records import from_bytes, to_bytes
from ..bayes_core.running_sum import RunningSum
from ..configs.reading import ReadOptions
from ..storage.database.database import Database
from ..storage.database.versions import CountedFile, all_files, find_model, load_file_tally
from ..storage.tables.sources import FileError, Source, partition_of
from ..storage.tables.table import Request, Table
from .cluster import hash_on, map_on, parts_of
from .recipes import AnyLayout, Recipe, digest, order_marks, recipe_for


class Counted(NamedTuple):
    tally: Any  # its `skipped` includes the wholly empty rows
    data_rows: int
    row_order: int


def count_table(table: Table, recipe: Recipe) -> Counted:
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
        raise table.error(str(error)) from error
    return Counted(replace(tally, skipped=tally.skipped + table.empty_rows), rows, order)


def _count_tables(tables: Sequence[Table], recipe: Recipe, scheduler: str | None) -> Iterator[Counted]:
    parts = list(map(parts_of, tables))
    results = map_on(scheduler, partial(count_table, recipe=recipe), chain.from_iterable(parts))
    for table, own in zip(tables, parts, strict=True):
        with table.source.hashing():
            tally, rows, order = next(results)
            for more in islice(results, len(own) - 1):
                tally, rows, order = (
                    recipe.sum([tally, more.tally]),
                    rows + more.data_rows,
                    order + more.row_order,
                )
        yield Counted(tally, rows, order)


class FileTallies:
    """New tallies wait on disk until their version is stored, so memory does not grow with the files."""

    def __init__(self, database: Database, name: str, options: ReadOptions) -> None:
        self.database, self.options = database, options
        self._model_id, stored = 0, []
        if database.exists():
            with database.reading() as connection:
                if (model := find_model(connection, name)) is not None:
                    self._model_id, stored = model.id, all_files(connection, model.id)
        self._known = {file.tally_key: file for file in stored}
        self._known_sizes = {file.size for file in stored}  # a file of another size need not be hashed first
        self._spool = SpooledTemporaryFile(1 << 24)  # noqa: SIM115
        self._spooled: dict[str, tuple[int, int]] = {}
        self._tables: dict[Any, Table] = {}

    def table(self, source: Source, wanted: Collection[str]) -> Table:
        if source.path not in self._tables:
            self._tables[source.path] = Table(source, wanted, self.options)
        return self._tables[source.path]

    def has_rows(self, source: Source, wanted: Collection[str]) -> bool:
        return self.table(source, wanted).head(Request([])) is not None

    def add_up(
        self,
        layout: AnyLayout,
        sources: Sequence[Source],
        counted: Sequence[CountedFile] = (),
        start: Any = None,
    ) -> tuple[list[CountedFile], Any]:
        """The files of `sources`, and the sum of their tallies, those of `counted` and `start`."""
        recipe = recipe_for(layout)
        running = RunningSum(recipe.sum)
        if start is not None:
            running.add(start)
        for file in counted:
            running.add(self.load(file.tally_key))
        hash_on(self.options.scheduler, sources)
        is_known = [s.size in self._known_sizes and self._key(s, recipe) in self._known for s in sources]
        new = [
            self.table(source, layout.read)
            for source, known in zip(sources, is_known, strict=True)
            if not known
        ]
        counting, files = _count_tables(new, recipe, self.options.scheduler), []
        for source, known in zip(sources, is_known, strict=True):
            if known:
                file = replace(self._known[self._key(source, recipe)], path=str(source.path))
                tally = self.load(file.tally_key)
            else:
                tally, *order = next(counting)
                key = self._key(source, recipe)
                file = CountedFile(
                    str(source.path), source.sha256, source.size, key, tally.rows, tally.skipped, *order
                )
                self.keep(file, tally)
            files.append(file)
            running.add(tally)
        return files, running.total()

    def keep(self, file: CountedFile, tally: Any) -> None:
        self._spooled[file.tally_key] = self._spool.seek(0, os.SEEK_END), self._spool.write(to_bytes(tally))
        self._known[file.tally_key] = file
        self._known_sizes.add(file.size)

    def new_for(self, files: Sequence[CountedFile]) -> Iterator[tuple[str, bytes]]:
        """The tallies of these files that the database lacks."""
        for key in dict.fromkeys(file.tally_key for file in files):
            if key in self._spooled:
                yield key, self._unspool(key)

    def _key(self, source: Source, recipe: Recipe) -> str:
        return digest(source.sha256, partition_of(source.path), recipe.identity, self.options.meaning)

    def load(self, key: str) -> Any:
        if key in self._spooled:
            return from_bytes(self._unspool(key))
        with self.database.reading() as connection:
            return load_file_tally(connection, self._model_id, key)

    def _unspool(self, key: str) -> bytes:
        start, size = self._spooled[key]
        self._spool.seek(start)
        return self._spool.read(size)
