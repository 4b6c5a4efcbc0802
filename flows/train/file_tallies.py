"""One tally for each file: taken from the database where it is there, and otherwise counted."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar

from ...bayes_core.identity.sketch import RowSketch
from ...bayes_core.kernels.hashing import digest
from ...bayes_core.kernels.running_sum import RunningSum
from ...configs.reading import ReadOptions
from ...storage.database.codec import from_bytes
from ...storage.database.database import Database
from ...storage.database.sketches import add_sketches, load_sketches, sketched_keys
from ...storage.database.versions import all_files, find_model, load_file_tally
from ...storage.formats.reader import TableReader
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.identity import ContentFilter
from ...storage.sources.source import Source
from ..kinds.counter import AnyTally, TallyCounter
from .file_counting import PackedCount, count_files
from .spool import Spool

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
        self.spool = Spool()
        self.sketch_spool = Spool()
        self.model_id, stored, self._sketched = _stored_files(database, name)
        self._known = {file.tally_key: file for file in stored}
        self._contents = ContentFilter(stored)
        self._tables: dict[Source, TableReader] = {}
        self._last: tuple[Any, Summed[Any]] | None = None

    def table(self, source: Source, wanted: Collection[str]) -> TableReader:
        if source not in self._tables:
            self._tables[source] = TableReader(source, wanted, self.options)
        return self._tables[source]

    def add_up(
        self, counter: TallyCounter[TallyT], sources: Sequence[Source], others: Iterable[TallyT] = ()
    ) -> Summed[TallyT]:
        """The sum of the sources' tallies, and some `others`."""
        asked = (counter.meaning, list(sources))
        if (
            self._last is None or self._last[0] != asked
        ):  # sources are added up to compare them, and then again
            self._last = asked, self._sum_of(counter, sources)
        _, own = self._last
        running = RunningSum(counter.sum)
        for tally in chain(others, [own.tally]):
            running.add(tally)
        return Summed(own.files, running.as_part())

    def _sum_of(self, counter: TallyCounter[TallyT], sources: Sequence[Source]) -> Summed[TallyT]:
        running = RunningSum(counter.sum)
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
            return load_file_tally(connection, self.model_id, key)

    def has_sketch(self, key: str) -> bool:
        return key in self._sketched or key in self.sketch_spool

    def sketches(self, keys: Sequence[str]) -> Iterator[RowSketch | None]:
        encoded = {}
        if stored := [key for key in keys if key in self._sketched]:
            with self.database.reading() as connection:
                encoded = load_sketches(connection, self.model_id, stored)
        for key in keys:
            data = self.sketch_spool.get(key) if key in self.sketch_spool else encoded.get(key)
            yield None if data is None else from_bytes(data)

    def store_sketch(self, key: str, sketch: bytes) -> None:
        """For a stored tally that lacks one."""
        with self.database.writing() as connection:
            add_sketches(connection, self.model_id, [(key, sketch)])
        self._sketched.add(key)

    def _is_known(self, source: Source, counter: TallyCounter[Any]) -> bool:
        return self._contents.could_match(source) and self.has_sketch(self._key(source, counter))

    def _keep(self, source: Source, count: PackedCount, counter: TallyCounter[Any]) -> CountedFile:
        source.learn(count.identity)
        key = self._key(source, counter)
        file = CountedFile.of(source, key, count.rows, count.skipped)
        self.spool.put(key, count.tally)
        self.sketch_spool.put(key, count.sketch)
        self._known[key] = file
        self._contents.add(file)
        return file

    def _key(self, source: Source, counter: TallyCounter[Any]) -> str:
        return digest(source.content_key, source.partition, counter.meaning, self.options.meaning)


def _stored_files(database: Database, name: str) -> tuple[int, list[CountedFile], set[str]]:
    """The model's id, the files of all its versions, and the keys that have a sketch; 0 and none if it is new."""
    if database.exists():
        with database.reading() as connection:
            if (model := find_model(connection, name)) is not None:
                return model.id, all_files(connection, model.id), sketched_keys(connection, model.id)
    return 0, [], set()
