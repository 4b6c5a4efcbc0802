"""One tally for each file: taken from the database where it is there, and otherwise counted."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from ...bayes_core.kernels.hashing import digest
from ...bayes_core.kernels.running_sum import RunningSum
from ...configs.reading import ReadOptions
from ...storage.database.codec import from_bytes
from ...storage.database.database import Database
from ...storage.database.versions import all_files, find_model, load_file_tally
from ...storage.formats.reader import ColumnRequest, TableReader
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.identity import ContentFilter
from ...storage.sources.source import Source
from ..kinds.counter import AnyTally, TallyCounter
from .file_counting import PackedCount, count_files
from .spool import TallySpool

TallyT = TypeVar("TallyT", bound=AnyTally)


@dataclass(frozen=True)
class Summed(Generic[TallyT]):
    files: list[CountedFile]  # one for each source that was given
    tally: TallyT


class FileTallies:
    """A cache for one model: no file is opened or counted twice under one layout."""

    def __init__(self, database: Database, name: str, options: ReadOptions) -> None:
        self.database = database
        self.options = options
        self.spool = TallySpool()
        self._model_id, stored = _stored_files(database, name)
        self._known = {file.tally_key: file for file in stored}
        self._contents = ContentFilter(stored)
        self._tables: dict[Source, TableReader] = {}

    def table(self, source: Source, wanted: Collection[str]) -> TableReader:
        if source not in self._tables:
            self._tables[source] = TableReader(source, wanted, self.options)
        return self._tables[source]

    def has_rows(self, source: Source, wanted: Collection[str]) -> bool:
        return self.table(source, wanted).head(ColumnRequest([])) is not None

    def add_up(
        self, counter: TallyCounter[TallyT], sources: Sequence[Source], others: Iterable[TallyT] = ()
    ) -> Summed[TallyT]:
        """The sum of the sources' tallies, and some `others`."""
        running = RunningSum(counter.sum)
        for tally in others:
            running.add(tally)
        new = {source.location: source for source in sources if not self._is_known(source, counter)}
        tables = [self.table(source, counter.request.values) for source in new.values()]
        files = {}
        for batch in count_files(tables, counter, self.options.scheduler):
            for count in batch.files:
                source = new[count.identity.location]
                files[source] = self._keep(source, count, counter)
            running.add(batch.total)
        for source in sources:
            if source not in files:
                key = self._key(source, counter)
                files[source] = self._known[key].found_again_as(source)
                running.add(self.load(key))
        return Summed([files[source] for source in sources], running.total())

    def load(self, key: str) -> Any:
        if key in self.spool:
            return from_bytes(self.spool.get(key))
        with self.database.reading() as connection:
            return load_file_tally(connection, self._model_id, key)

    def _is_known(self, source: Source, counter: TallyCounter[Any]) -> bool:
        return self._contents.could_match(source) and self._key(source, counter) in self._known

    def _keep(self, source: Source, count: PackedCount, counter: TallyCounter[Any]) -> CountedFile:
        source.learn(count.identity)
        key = self._key(source, counter)
        file = CountedFile.of(source, key, count.rows, count.skipped)
        self.spool.put(key, count.tally)
        self._known[key] = file
        self._contents.add(file)
        return file

    def _key(self, source: Source, counter: TallyCounter[Any]) -> str:
        return digest(source.content_key, source.partition, counter.meaning, self.options.meaning)


def _stored_files(database: Database, name: str) -> tuple[int, list[CountedFile]]:
    """The model's id and the files of all its versions; 0 and none if it is new."""
    if not database.exists():
        return 0, []
    with database.reading() as connection:
        model = find_model(connection, name)
        return (0, []) if model is None else (model.id, all_files(connection, model.id))
