"""Scored rows: the input's own columns, then the model's.

`ScoredColumns` says which columns those are, and needs no file. `ScoredLayout` applies it to the sources of one output.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...bayes_core.cells.block import Block
from ...bayes_core.cells.values import as_text, fold
from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Choice, Message, MessagePart, Setting, quoted, suggestion
from ...configs.scoring import ScoreSettings
from ...storage.formats.protocols import FormatWriter, WriterOpener
from ...storage.formats.reader import ColumnRequest, TableReader
from ...storage.formats.shared_blocks import SharedBlock, map_tables
from .scorer import Scorer, Scores


class PassThroughError(TallyflowError):
    """A column of the input cannot be passed through. Whoever knows the source puts it in the message."""

    def __init__(self, column: str, *problem: MessagePart) -> None:
        self.args = (column, *problem)
        self.column = column
        self.problem = Message(*problem)

    @property
    def message(self) -> Message:
        return Message("The table cannot be scored: ", self.problem)


class ScoredColumns:
    """The columns of scored rows, for a file and for a table in memory alike."""

    def __init__(self, scorer: Scorer, settings: ScoreSettings, version: int) -> None:
        self.scorer = scorer
        self.settings = settings
        self._version = version
        fields = [*scorer.fields, pa.field("model_version", pa.int32())]
        self.added = pa.schema([field.with_name(settings.prefix + field.name) for field in fields])

    def passed(self, names: Sequence[str]) -> list[str]:
        """Which of an input's columns come before the added ones, in order and as the input spells them."""
        passed = list(names)
        if self.settings.keep:
            by_fold = {fold(name): name for name in names}
            for name in self.settings.keep:
                if fold(name) not in by_fold:
                    raise PassThroughError(
                        name, f"there is no column {name!r} to keep. {suggestion(name, names)}"
                    )
            passed = list(dict.fromkeys(by_fold[fold(name)] for name in self.settings.keep))
        self._refuse_clashes(passed)
        return passed

    def added_to(self, values: Block) -> pa.RecordBatch:
        """The columns of `added`, in exactly its types, for a block of the columns that the scorer requests."""
        arrays = self.arrays_of(self.scorer.score(values))
        return pa.record_batch(arrays, self.added.names).cast(self.added)

    def arrays_of(self, scores: Scores) -> list[pa.Array]:
        """The columns of `added`. Text may still be dictionary-encoded."""
        rows = len(scores.columns[0])
        return [*scores.columns, pa.array(np.full(rows, self._version, np.int32))]

    def _refuse_clashes(self, passed: Sequence[str]) -> None:
        taken = set(map(fold, passed))
        if clashes := [name for name in self.added.names if fold(name) in taken]:
            raise PassThroughError(
                clashes[0],
                f"it already has the column {quoted(clashes)}, which scoring adds. Set the new columns apart with ",
                Setting("prefix"),
                ", such as ",
                Choice("prefix", "new_"),
            )


@dataclass(frozen=True)
class ScoringTotals:
    """Of some scored rows. Those of blocks, and of a source's parts, add up."""

    rows: int = 0
    empty_rows: int = 0
    sums: Sequence[np.ndarray] = ()  # what the scorer measures drift from; none while there are no rows

    def __add__(self, other: "ScoringTotals") -> "ScoringTotals":
        if self.sums and other.sums:
            sums = [ours + theirs for ours, theirs in zip(self.sums, other.sums, strict=True)]
        else:
            sums = self.sums or other.sums
        return ScoringTotals(self.rows + other.rows, self.empty_rows + other.empty_rows, sums)


class WrittenPart(NamedTuple):
    totals: dict[str, ScoringTotals]  # for the location of each input
    neutralised: int
    unsure: int


class _ScoredBlock(NamedTuple):
    encoded: Any  # as the writer wants it
    totals: list[tuple[str, ScoringTotals]]  # with the location of each input
    unsure: int


class ScoredLayout:
    """Several inputs may share one output. It then has the columns of all, matched by name."""

    def __init__(self, tables: Sequence[TableReader], columns: ScoredColumns, has_typed_cells: bool) -> None:
        """With `has_typed_cells` the output has them, and the model's number columns go into it as numbers."""
        self._columns = columns
        self._scorer = columns.scorer
        self._numbers = {fold(name): name for name in self._scorer.number_columns} if has_typed_cells else {}
        fields = self._fields_of(tables)
        try:
            self._passed_names = columns.passed(list(fields))
        except PassThroughError as error:
            at_fault = next((table for table in tables if table.find(error.column)), tables[0])
            raise at_fault.error(error.problem) from None
        self._passed = [fields[name] for name in self._passed_names]
        self.schema = pa.schema([*self._passed, *columns.added])

    def write(self, task: tuple[Sequence[TableReader], WriterOpener]) -> WrittenPart:
        """Score some tables into one part of a draft. On a cluster, this is what a worker runs."""
        tables, open_writer = task
        totals: dict[str, ScoringTotals] = defaultdict(ScoringTotals)
        unsure = 0
        with closing(open_writer(self.schema, self._columns.settings.raw_formulas)) as writer:
            for block in map_tables(tables, self._request_for, partial(self._score, writer)):
                writer.write(block.encoded)
                unsure += block.unsure
                for location, more in block.totals:
                    totals[location] += more
        for table in tables:
            totals[table.source.location] += ScoringTotals(empty_rows=table.empty_rows)
        return WrittenPart(totals, writer.neutralised, unsure)

    def _fields_of(self, tables: Sequence[TableReader]) -> dict[str, pa.Field]:
        """Each column that any table has, under its first spelling."""
        found: dict[str, list[pa.Field]] = defaultdict(list)
        for table in _distinct(tables):
            table.require_modelled(self._scorer.request.values)
            for field in table.schema:
                key = fold(field.name)
                is_number_as_text = not table.has_typed_cells and key in self._numbers
                found[key].append(field.with_type(pa.float64()) if is_number_as_text else field)
        return {
            first.name: pa.field(first.name, _common_type([first, *rest])) for first, *rest in found.values()
        }

    def _request_for(self, table: TableReader) -> ColumnRequest:
        return replace(self._scorer.request, passed=[name for name in self._passed_names if table.find(name)])

    def _score(self, writer: FormatWriter[Any], block: SharedBlock) -> _ScoredBlock:
        scores = self._scorer.score(block.values, block.sizes)
        totals = []
        for place, table in enumerate(block.tables):
            own = ScoringTotals(int(block.sizes[place]), sums=[sums[place] for sums in scores.sums])
            totals.append((table.source.location, own))
        passed = [self._passed_column(field, block, scores) for field in self._passed]
        rows = pa.record_batch([*passed, *self._columns.arrays_of(scores)], names=self.schema.names)
        predictions = scores.columns[0]
        return _ScoredBlock(writer.encode(rows), totals, predictions.null_count)

    def _passed_column(self, field: pa.Field, block: SharedBlock, scores: Scores) -> pa.Array:
        table = block.tables[0]  # the others have the same columns
        own_name = table.find(field.name)
        if own_name is None:
            return pa.nulls(len(scores.columns[0]), field.type)
        if not table.has_typed_cells and field.type == pa.float64():
            return pa.array(scores.numbers[self._numbers[fold(own_name)]], from_pandas=True)
        return _as_type(block.passed[own_name], field.type)


def _distinct(tables: Sequence[TableReader]) -> list[TableReader]:
    """The first of each run of tables whose columns are alike."""
    return [next(run) for _, run in groupby(tables, lambda table: (table.has_typed_cells, table.schema))]


def _common_type(fields: Iterable[pa.Field]) -> pa.DataType:
    """Where the inputs' types differ, one that loses nothing."""
    types = {field.type for field in fields} - {pa.null()}
    if not types:
        return pa.null()
    if len(types) == 1:
        return types.pop()
    if all(map(pa.types.is_signed_integer, types)):
        return pa.int64()
    if all(map(pa.types.is_floating, types)):
        return pa.float64()
    return pa.string()


def _as_type(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    """Dictionary-encoded text stays so, which writers take and are faster with."""
    is_coded_text = pa.types.is_dictionary(cells.type) and cells.type.value_type == pa.string()
    if cells.type == kind or (is_coded_text and kind in (pa.string(), pa.large_string())):
        return cells
    return as_text(cells) if kind == pa.string() else cells.cast(kind)
