"""The one reader: any input file as blocks of columns, found by name."""

from collections import Counter
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing
from copy import copy
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from ...bayes_core.cells.block import Block
from ...bayes_core.cells.values import fold, without_marks
from ...bayes_core.errors import CellError
from ...bayes_core.kernels.arrays import mask, pc
from ...bayes_core.kernels.threads import ordered_map
from ...bayes_core.limits import MAX_CELL_BYTES, MAX_COLUMNS
from ...bayes_core.messages import Note, quoted, suggestion
from ...configs.reading import ReadOptions
from ..sources.errors import SourceError
from ..sources.locations import magic_of
from ..sources.source import Source
from .csv.reading import CsvFile
from .parquet.reading import ParquetFile
from .progress import watcher

T = TypeVar("T")

_TEXT_BYTES = 1 << 22  # in a block. Its words take about twenty times that
_SMALL_ROWS, _SMALL_BYTES = 20_000, 1 << 21
_OTHER_FORMATS = {
    b"PK\x03\x04": "an Excel workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
}


@dataclass(frozen=True)
class ColumnRequest:
    """Which columns to read. Names are the model's; the file may spell them otherwise."""

    values: Sequence[str]  # read as values. One that the file lacks is all missing
    coded: Collection[str] = ()  # of those, the ones with few distinct values
    passed: Sequence[str] = ()  # also wanted exactly as they are in the file
    texts: Collection[str] = ()  # of the values, the ones that will be split into words
    most_rows: int = 1 << 18  # in a block, for work whose memory is large for each row


class TableReader:
    def __init__(self, source: Source, wanted: Collection[str], options: ReadOptions) -> None:
        """`wanted` names columns that help to find the header."""
        self.source, self.options = source, options
        self._file = _open(source, wanted, options)
        self.empty_rows = 0  # of the last complete pass
        self._first_row = 0
        names = self._file.schema.names
        if len(names) > MAX_COLUMNS:
            raise self.error(f"it has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}.")
        self._by_fold = {fold(name): name for name in names}
        if len(self._by_fold) < len(names):
            folded = Counter(map(fold, names))
            twice = [name for name in names if folded[fold(name)] > 1]
            where = f"line {self._file.header.lines}" if isinstance(self._file, CsvFile) else ""
            raise self.error(
                f"columns share a name: {quoted(twice)}. Rename one, or state --column-names.", where
            )
        self._partition = {k: v for k, v in source.partition.items() if fold(k) not in self._by_fold}
        self._by_fold |= {fold(key): key for key in self._partition}
        self.schema = self._file.schema
        for key in self._partition:
            self.schema = self.schema.append(pa.field(key, pa.string()))

    @property
    def is_csv(self) -> bool:
        return isinstance(self._file, CsvFile)

    @property
    def estimated_rows(self) -> int | None:
        return self._file.estimated_rows(self.source.size)

    @property
    def is_small(self) -> bool:
        """Whether setting up the work on its columns costs about as much as its rows do."""
        rows = self.estimated_rows
        return rows is not None and rows <= _SMALL_ROWS and self.source.size <= _SMALL_BYTES

    @property
    def title_lines(self) -> int:
        return self._file.header.title_lines if isinstance(self._file, CsvFile) else 0

    @property
    def has_decimal_commas(self) -> bool:
        return isinstance(self._file, CsvFile) and self._file.has_decimal_commas

    def find(self, name: str) -> str | None:
        """The file's own spelling of a column's name."""
        return self._by_fold.get(name) or self._by_fold.get(fold(name))

    def require(self, names: Sequence[str]) -> None:
        if absent := [name for name in names if self.find(name) is None]:
            taken = {self.find(name) for name in names}
            others = [name for name in self.schema.names if name not in taken]
            hint = suggestion(absent[0], others) if others else ""
            raise self.error(f"there is no column {quoted(absent)}. {hint}".strip())

    def require_modelled(self, names: Sequence[str]) -> None:
        excused = set(map(fold, self.options.absent))
        needed = [name for name in names if fold(name) not in excused]
        try:
            self.require(needed)
        except SourceError as error:
            raise self.error(f"{error.problem} To go on without a column, name it with --absent.") from None

    def error(self, problem: Note, where: str = "") -> SourceError:
        return SourceError(self.source.path, problem, where)

    def map(self, request: ColumnRequest, work: Callable[[Block, pa.RecordBatch], T]) -> Iterator[T]:
        """`work(values, passed)` for each block, on all cores, in the file's order."""
        try:
            yield from ordered_map(lambda raw: work(*self._prepared(raw, request)), self._raw_blocks(request))
        except CellError as error:
            raise self._located(error) from error

    def head(self, request: ColumnRequest) -> Block | None:
        try:
            with closing(self._raw_blocks(request, is_peek=True)) as blocks:
                return next((self._prepared(raw, request)[0] for raw in blocks), None)
        except CellError as error:
            raise self._located(error) from error

    def split(self, most_rows: int) -> list["TableReader"]:
        """Parts that can be read apart. Only Parquet has any: a CSV file's quotes hide where its rows start."""
        if isinstance(self._file, CsvFile):
            return [self]
        parts, first_row = [], 0
        for groups in self._file.runs_of_row_groups(most_rows):
            part, file = copy(self), copy(self._file)
            part._file, part._first_row, file.row_groups = file, first_row, groups
            parts.append(part)
            first_row += file.rows_in(groups)
        return parts or [self]

    def _located(self, error: CellError) -> SourceError:
        return self.error(error.problem, f"{self._file.place_of(error.row)}, column {error.column!r}")

    def _raw_blocks(self, request: ColumnRequest, is_peek: bool = False) -> Generator[Block, None, None]:
        wanted = {self.find(name) or "" for name in (*request.values, *request.passed)}
        names = [name for name in self._file.schema.names if name in wanted] or self._file.schema.names[:1]
        few_values = {self.find(name) or "" for name in request.coded}
        first_row, empty_rows = self._first_row, 0
        for cells, empty in self._file.batches(names, few_values, is_peek):
            for key, value in self._partition.items():
                cells = cells.append_column(key, pa.repeat(pa.scalar(value, pa.string()), len(cells)))
            text_bytes = sum(cells[own].nbytes for name in request.texts if (own := self.find(name)))
            rows = max(min(request.most_rows, len(cells) * _TEXT_BYTES // max(text_bytes, _TEXT_BYTES)), 1)
            for start in range(0, len(cells), rows):
                yield Block(cells.slice(start, rows), first_row + start)
            first_row, empty_rows = first_row + len(cells), empty_rows + empty
            if not is_peek:
                watcher.get()(self.source.name, first_row, self.estimated_rows)
        self.empty_rows = empty_rows

    def _prepared(self, raw: Block, request: ColumnRequest) -> tuple[Block, pa.RecordBatch]:
        cells = raw.cells
        values = {}
        for name in request.values:
            own = self.find(name)
            if own is None:
                values[name] = pa.nulls(len(cells), pa.string())
                continue
            column = cells[own]
            if pa.types.is_nested(column.type):
                raise self.error(
                    "it holds lists or records, and a model needs single values.", f"column {own!r}"
                )
            if column.get_total_buffer_size() > MAX_CELL_BYTES:
                _check_cell_sizes(column, own, raw.first_row)
            values[name] = without_marks(self._file.as_values(own, column), self.options.missing)
        block = pa.record_batch(values) if values else cells.select([])
        return Block(block, raw.first_row), cells.select([self.find(name) for name in request.passed])


def _open(source: Source, wanted: Collection[str], options: ReadOptions) -> CsvFile | ParquetFile:
    magic = magic_of(source.path)
    if not magic:
        raise SourceError(source.path, "it is empty.")
    if magic in _OTHER_FORMATS:
        raise SourceError(source.path, f"it is {_OTHER_FORMATS[magic]}. Save the table as CSV or Parquet.")
    if source.path.suffix.lower() in (".parquet", ".pq") or (
        magic == b"PAR1" and source.path.suffix.lower() != ".csv"
    ):
        return ParquetFile(source.path)
    return CsvFile(source.path, wanted, options)


def _check_cell_sizes(cells: pa.Array, name: str, first_row: int) -> None:
    texts = cells.dictionary if pa.types.is_dictionary(cells.type) else cells
    if (
        texts.type not in (pa.string(), pa.large_string(), pa.binary())
        or texts.get_total_buffer_size() <= MAX_CELL_BYTES
    ):
        return
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_CELL_BYTES:
        too_long = mask(pc.greater(pc.binary_length(cells.cast(texts.type)), MAX_CELL_BYTES))
        if too_long.any():
            problem = (
                f"the cell is over {MAX_CELL_BYTES >> 20} MB, the limit. Leave the column out with --ignore."
            )
            raise CellError(name, first_row + int(too_long.argmax()), problem)
