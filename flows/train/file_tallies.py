"""One tally for each file: taken from the database where it is there, and otherwise counted."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import Any

from ...bayes_core.kernels.running_sum import RunningSum
from ...configs.reading import ReadOptions
from ...storage.database.codec import from_bytes
from ...storage.database.database import Database
from ...storage.database.versions import CountedFile, all_files, find_model, load_file_tally
from ...storage.formats.reader import ColumnRequest, TableReader
from ...storage.sources.source import Source, partition_of
from ..kinds.kind import AnyLayout, Recipe, digest, recipe_for
from .file_counting import count_files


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
        self._tables: dict[Any, TableReader] = {}

    def table(self, source: Source, wanted: Collection[str]) -> TableReader:
        if source.path not in self._tables:
            self._tables[source.path] = TableReader(source, wanted, self.options)
        return self._tables[source.path]

    def has_rows(self, source: Source, wanted: Collection[str]) -> bool:
        return self.table(source, wanted).head(ColumnRequest([])) is not None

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
        new = [
            s for s in sources if s.size not in self._known_sizes or self._key(s, recipe) not in self._known
        ]
        by_path = {source.path: source for source in new}
        tables = [self.table(source, layout.read) for source in new]
        files = {}
        for bundle in count_files(tables, recipe, self.options.scheduler):
            for path, sha256, tally, figures in bundle.files:
                source = by_path[path]
                source.known_sha256 = sha256
                files[path] = CountedFile(str(path), sha256, source.size, self._key(source, recipe), *figures)
                self.keep(files[path], tally)
            running.add(bundle.total)
        for source in sources:
            if source.path not in files:
                files[source.path] = replace(self._known[self._key(source, recipe)], path=str(source.path))
                running.add(self.load(files[source.path].tally_key))
        return [files[source.path] for source in sources], running.total()

    def keep(self, file: CountedFile, tally: bytes) -> None:
        self._spooled[file.tally_key] = self._spool.seek(0, os.SEEK_END), self._spool.write(tally)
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
