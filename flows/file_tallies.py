"""One tally for each file: taken from the database where it is there, and otherwise counted."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

from ..bayes_core.errors import TallyflowError
from ..bayes_core.records import from_bytes, to_bytes
from ..bayes_core.running_sum import RunningSum
from ..configs.reading import ReadOptions
from ..storage.database.database import Database
from ..storage.database.versions import CountedFile, all_files, find_model, load_file_tally
from ..storage.tables.sources import FileError, Source, partition_of
from ..storage.tables.table import Request, Table
from .cluster import hash_on, map_on, parts_of
from .recipes import AnyLayout, Recipe, digest, recipe_for


def count_table(table: Table, recipe: Recipe) -> Any:
    """Its `skipped` includes the wholly empty rows."""
    running = RunningSum(recipe.sum)
    try:
        for part in table.map(recipe.request, lambda block, _: recipe.count(block, running.merged)):
            running.add(part)
        tally = running.as_part()
        recipe.check_file(tally)
    except FileError:
        raise
    except TallyflowError as error:
        raise table.error(str(error)) from error
    return replace(tally, skipped=tally.skipped + table.empty_rows)


def _count_tables(tables: Sequence[Table], recipe: Recipe, scheduler: str | None) -> Iterator[Any]:
    parts = list(map(parts_of, tables))
    tallies = map_on(scheduler, partial(count_table, recipe=recipe), chain.from_iterable(parts))
    for table, own in zip(tables, parts, strict=True):
        with table.source.hashing():
            tally = next(tallies)
            for _ in own[1:]:
                tally = recipe.sum([tally, next(tallies)])
        yield tally


class FileTallies:
    """New tallies wait on disk until their version is stored, so memory does not grow with the files."""

    def __init__(self, database: Database, name: str, options: ReadOptions) -> None:
        self.database, self.options = database, options
        self._model_id, stored = 0, []
        if database.exists():
            with database.reading() as connection:
                if (model := find_model(connection, name)) is not None:
                    self._model_id, stored = model.id, all_files(connection, model.id)
        self._known = {file.tally_key for file in stored}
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
            running.add(self._load(file.tally_key))
        hash_on(self.options.scheduler, sources)
        is_known = [s.size in self._known_sizes and self._key(s, recipe) in self._known for s in sources]
        new = [
            self.table(source, layout.read)
            for source, known in zip(sources, is_known, strict=True)
            if not known
        ]
        counting, files = _count_tables(new, recipe, self.options.scheduler), []
        for source, known in zip(sources, is_known, strict=True):
            tally = self._load(self._key(source, recipe)) if known else next(counting)
            key = self._key(source, recipe)
            files.append(
                CountedFile(str(source.path), source.sha256, source.size, key, tally.rows, tally.skipped)
            )
            if not known:
                self.keep(files[-1], tally)
            running.add(tally)
        return files, running.total()

    def keep(self, file: CountedFile, tally: Any) -> None:
        self._spooled[file.tally_key] = self._spool.seek(0, os.SEEK_END), self._spool.write(to_bytes(tally))
        self._known.add(file.tally_key)
        self._known_sizes.add(file.size)

    def new_for(self, files: Sequence[CountedFile]) -> Iterator[tuple[str, bytes]]:
        """The tallies of these files that the database lacks."""
        for key in dict.fromkeys(file.tally_key for file in files):
            if key in self._spooled:
                yield key, self._unspool(key)

    def _key(self, source: Source, recipe: Recipe) -> str:
        return digest(source.sha256, partition_of(source.path), recipe.identity, self.options.meaning)

    def _load(self, key: str) -> Any:
        if key in self._spooled:
            return from_bytes(self._unspool(key))
        with self.database.reading() as connection:
            return load_file_tally(connection, self._model_id, key)

    def _unspool(self, key: str) -> bytes:
        start, size = self._spooled[key]
        self._spool.seek(start)
        return self._spool.read(size)
