"""One tally for each file: taken from the database where it is there, and otherwise counted."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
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
from .recipes import AnyLayout, Recipe, digest, recipe_for


def count_table(table: Table, recipe: Recipe) -> Any:
    running = RunningSum(recipe.sum)
    try:
        for part in table.map(recipe.request, lambda block, _: recipe.count(block, running.merged)):
            running.add(part)
        recipe.check_file(running.total())
    except FileError:
        raise
    except TallyflowError as error:
        raise table.error(str(error)) from error
    return running.total()


class FileTallies:
    """New tallies wait on disk until their version is stored, so memory does not grow with the files."""

    def __init__(self, database: Database, name: str, options: ReadOptions) -> None:
        self.database, self.options = database, options
        self._model_id, self._known = None, dict[str, CountedFile]()
        if database.exists():
            with database.reading() as connection:
                if (model := find_model(connection, name)) is not None:
                    self._model_id = model.id
                    self._known = {file.tally_key: file for file in all_files(connection, model.id)}
        self._known_sizes = {file.size for file in self._known.values()}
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
        files = []
        for source in sources:
            file, tally = self._tally(source, layout, recipe)
            files.append(file)
            running.add(tally)
        return files, running.total()

    def new_for(self, files: Sequence[CountedFile]) -> Iterator[tuple[str, bytes]]:
        """The tallies of these files that the database lacks."""
        for key in dict.fromkeys(file.tally_key for file in files):
            if key in self._spooled:
                yield key, self._unspool(key)

    def _tally(self, source: Source, layout: AnyLayout, recipe: Recipe) -> tuple[CountedFile, Any]:
        def key() -> str:
            how = self.options.model_dump(exclude={"absent"}, exclude_defaults=True)
            return digest(source.sha256, partition_of(source.path), recipe.identity, how)

        if source.size in self._known_sizes and key() in self._known:
            return replace(self._known[key()], path=str(source.path)), self._load(key())
        table = self.table(source, layout.read)
        with source.hashing():
            tally = count_table(table, recipe)
        own_key, data = key(), to_bytes(tally)
        self._spooled[own_key] = self._spool.seek(0, os.SEEK_END), self._spool.write(data)
        self._known_sizes.add(source.size)
        skipped = tally.skipped + table.empty_rows
        self._known[own_key] = CountedFile(
            str(source.path), source.sha256, source.size, own_key, tally.rows, skipped
        )
        return self._known[own_key], tally

    def _load(self, key: str) -> Any:
        if key in self._spooled:
            return from_bytes(self._unspool(key))
        with self.database.reading() as connection:
            return load_file_tally(connection, self._model_id or 0, key)

    def _unspool(self, key: str) -> bytes:
        start, size = self._spooled[key]
        self._spool.seek(start)
        return self._spool.read(size)
