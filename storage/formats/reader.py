"""The one reader: any source as blocks of columns, found by name."""

from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from ...bayes_core.cells.block import Block
from ...bayes_core.cells.values import fold, without_marks
from ...bayes_core.errors import CellError
from ...bayes_core.kernels.threads import ordered_map
from ...bayes_core.limits import MAX_COLUMNS
from ...bayes_core.messages import Message, Note, Setting, quoted, suggestion
from ...configs.reading import ReadOptions
from ..sources.errors import SourceError
from ..sources.source import Source
from .cell_limits import check_cell_sizes
from .progress import watcher

T = TypeVar("T")

_TEXT_BYTES = 1 << 22  # in a block. Its words take about twenty times that
# Up to both of these, setting up the work on a table's columns costs about as much as its rows do.
_SMALL_ROWS = 20_000
_SMALL_BYTES = 1 << 21


@dataclass(frozen=True)
class ColumnRequest:
    """Which columns to read. Names are the model's; the source may spell them otherwise."""

    values: Sequence[str]  # read as values. One that the source lacks is all missing
    coded: Collection[str] = ()  # of those, the ones with few distinct values
    passed: Sequence[str] = ()  # also wanted exactly as they are in the source
    texts: Collection[str] = ()  # of the values, the ones that will be split into words
    most_rows: int = 1 << 18  # in a block, for work whose memory is large for each row


class TableReader:
    """A source's own columns, and then those of its partition. It can be sent to another process."""

    def __init__(self, source: Source, wanted: Collection[str], options: ReadOptions) -> None:
        """`wanted` names columns that help to find the header."""
        self.source = source
        self.options = options
        self.empty_rows = 0  # of the last complete pass
        self._format = source.open_reader(wanted, options)
        self._first_row = 0  # more in a part that `split` made

        self._by_fold = self._spellings(self._format.schema.names)
        self._partition = {
            key: value for key, value in source.partition.items() if fold(key) not in self._by_fold
        }
        self.schema = self._format.schema
        for key in self._partition:
            self._by_fold[fold(key)] = key
            self.schema = self.schema.append(pa.field(key, pa.string()))

    @property
    def has_typed_cells(self) -> bool:
        """Or else every cell is text, whatever it stands for."""
        return self._format.has_typed_cells

    @property
    def estimated_rows(self) -> int | None:
        return self._format.estimated_rows

    @property
    def is_small(self) -> bool:
        """Whether it is worth working on together with others."""
        rows = self._format.estimated_rows
        return rows is not None and rows <= _SMALL_ROWS and self.source.size <= _SMALL_BYTES

    @property
    def title_lines(self) -> int:
        return self._format.title_lines

    @property
    def has_decimal_commas(self) -> bool:
        return self._format.has_decimal_commas

    def find(self, name: str) -> str | None:
        """The source's own spelling of a column's name."""
        return self._by_fold.get(name) or self._by_fold.get(fold(name))

    def require(self, names: Sequence[str]) -> None:
        if problem := self._absence_of(names):
            raise self.error(problem)

    def require_modelled(self, names: Sequence[str]) -> None:
        """Like `require`, but the options may excuse some."""
        excused = set(map(fold, self.options.absent))
        if problem := self._absence_of([name for name in names if fold(name) not in excused]):
            raise self.error(
                Message(problem, " To go on without a column, name it with ", Setting("absent"), ".")
            )

    def error(self, problem: Note, where: str = "") -> SourceError:
        return SourceError(self.source.location, problem, where)

    def map(self, request: ColumnRequest, work: Callable[[Block, pa.RecordBatch], T]) -> Iterator[T]:
        """`work(values, passed)` for each block, on all cores, in the source's order."""

        def on_block(raw: Block) -> T:
            passed = raw.cells.select([self.find(name) for name in request.passed])
            return work(self._values_of(raw, request), passed)

        try:
            yield from ordered_map(on_block, self._raw_blocks(request))
        except CellError as error:
            raise self._located(error) from error

    def plain(self, name: str, cells: pa.Array) -> pa.Array:
        """A passed column as values. One whose notation is unclear stays as it is, since no model needs it."""
        with suppress(SourceError):
            cells = self._format.as_values(name, cells)
        return without_marks(cells, self.options.missing)

    def head(self, request: ColumnRequest) -> Block | None:
        """The values of the first few rows, or None if there are no rows."""
        try:
            with closing(self._raw_blocks(request, is_peek=True)) as blocks:
                return next((self._values_of(raw, request) for raw in blocks), None)
        except CellError as error:
            raise self._located(error) from error

    def split(self, most_rows: int) -> list["TableReader"]:
        """Consecutive parts that can be read apart, if the format has any."""
        tables = []
        for first_row, part in self._format.parts(most_rows):
            table = copy(self)
            table._format = part
            table._first_row = first_row
            tables.append(table)
        return tables

    def _spellings(self, names: list[str]) -> dict[str, str]:
        """Each name, under its folded form."""
        if len(names) > MAX_COLUMNS:
            raise self.error(f"it has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.")
        by_fold = {fold(name): name for name in names}
        if len(by_fold) < len(names):
            uses = Counter(map(fold, names))
            shared = [name for name in names if uses[fold(name)] > 1]
            problem = Message(
                f"columns share a name: {quoted(shared)}. Rename one, or state ", Setting("column_names"), "."
            )
            raise self.error(problem, self._format.header_place)
        return by_fold

    def _absence_of(self, names: Sequence[str]) -> str | None:
        """The problem, if any of the columns is absent."""
        absent = [name for name in names if self.find(name) is None]
        if not absent:
            return None
        problem = f"there is no column {quoted(absent)}."
        taken = {self.find(name) for name in names}
        others = [name for name in self.schema.names if name not in taken]
        return f"{problem} {suggestion(absent[0], others)}" if others else problem

    def _located(self, error: CellError) -> SourceError:
        return self.error(error.problem, f"{self._format.place_of(error.row)}, column {error.column!r}")

    def _own_names(self, names: Collection[str]) -> set[str]:
        """The source's spellings of those that it has."""
        return {own for name in names if (own := self.find(name)) is not None}

    def _raw_blocks(self, request: ColumnRequest, is_peek: bool = False) -> Generator[Block, None, None]:
        """The requested columns, as the source spells them and their cells."""
        wanted = self._own_names([*request.values, *request.passed])
        stored = self._format.schema.names
        names = [name for name in stored if name in wanted] or stored[:1]  # one is needed to count the rows
        texts = self._own_names(request.texts)
        first_row = self._first_row
        empty_rows = 0
        for cells, empty in self._format.batches(names, self._own_names(request.coded), is_peek):
            for key, value in self._partition.items():
                cells = cells.append_column(key, pa.repeat(pa.scalar(value, pa.string()), len(cells)))
            rows = _rows_in_a_block(cells, texts, request.most_rows)
            for start in range(0, len(cells), rows):
                yield Block(cells.slice(start, rows), first_row + start)
            first_row += len(cells)
            empty_rows += empty
            if not is_peek:
                watcher.get()(self.source.name, first_row, self._format.estimated_rows)
        self.empty_rows = empty_rows

    def _values_of(self, raw: Block, request: ColumnRequest) -> Block:
        """Under the request's names, in plain notation, and with no missing marks."""
        values = {}
        for name in request.values:
            own = self.find(name)
            if own is None:
                values[name] = pa.nulls(len(raw.cells), pa.string())
                continue
            column = raw.cells[own]
            if pa.types.is_nested(column.type):
                raise self.error(
                    "it holds lists or records, and a model needs single values.", f"column {own!r}"
                )
            check_cell_sizes(column, own, raw.first_row)
            values[name] = without_marks(self._format.as_values(own, column), self.options.missing)
        cells = (
            pa.record_batch(values) if values else raw.cells.select([])
        )  # with no columns, it keeps its length
        return Block(cells, raw.first_row)


def _rows_in_a_block(cells: pa.RecordBatch, texts: Collection[str], most_rows: int) -> int:
    text_bytes = sum(cells[name].nbytes for name in texts)
    rows_that_fit = len(cells) * _TEXT_BYTES // max(text_bytes, _TEXT_BYTES)
    return max(min(most_rows, rows_that_fit), 1)
