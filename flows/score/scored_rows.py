"""The rows of a scored file: the inputs' own columns, then the model's."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...bayes_core.cells.values import as_text, fold
from ...bayes_core.messages import quoted, suggestion
from ...configs.scoring import ScoreSettings
from ...storage.formats.reader import ColumnRequest, TableReader
from ...storage.formats.shared_blocks import SharedBlock, map_tables
from ...storage.formats.writers import Writer, open_writer
from .scorers import Scorer, Scores


@dataclass(frozen=True)
class Totals:
    """Of some scored rows. Those of blocks, and of a file's parts, add up."""

    rows: int = 0
    empty_rows: int = 0
    sums: Sequence[np.ndarray] = ()

    def __add__(self, other: "Totals") -> "Totals":
        if not (self.sums and other.sums):
            sums = self.sums or other.sums
        else:
            sums = [a + b for a, b in zip(self.sums, other.sums, strict=True)]
        return Totals(self.rows + other.rows, self.empty_rows + other.empty_rows, sums)


class Written(NamedTuple):
    totals: dict[Path, Totals]  # of each input
    neutralised: int
    unsure: int


class ScoredLayout:
    """Several inputs may share one output. It then has the columns of all, matched by name."""

    def __init__(
        self,
        tables: Sequence[TableReader],
        scorer: Scorer,
        settings: ScoreSettings,
        version: int,
        is_parquet: bool,
    ) -> None:
        self._scorer, self._version, self._raw_formulas = scorer, version, settings.raw_formulas
        self._numbers = {fold(name): name for name in scorer.number_columns} if is_parquet else {}
        found: dict[str, list[pa.Field]] = {}
        for table in _distinct(tables):
            table.require_modelled(scorer.request.values)
            for field in table.schema:
                is_number = table.is_csv and fold(field.name) in self._numbers
                found.setdefault(fold(field.name), []).append(
                    field.with_type(pa.float64()) if is_number else field
                )
        for name in settings.keep:
            if fold(name) not in found:
                raise tables[0].error(
                    f"there is no column {name!r} to keep. {suggestion(name, tables[0].schema.names)}"
                )
        keys = dict.fromkeys(map(fold, settings.keep)) or found
        self._passed = [_common_field(found[key]) for key in keys]
        self._passed_names = [field.name for field in self._passed]
        added = [
            f.with_name(settings.prefix + f.name)
            for f in [*scorer.fields, pa.field("model_version", pa.int32())]
        ]
        if clashes := [field.name for field in added if fold(field.name) in keys]:
            table = next(table for table in tables if table.find(clashes[0]))
            raise table.error(
                f"it already has the column {quoted(clashes)}, which scoring adds. "
                "Set the new columns apart with --prefix, such as --prefix new_"
            )
        self.schema = pa.schema(self._passed + added)

    def write(self, task: tuple[Sequence[TableReader], Path], name: str) -> Written:
        """Score some tables into one file, in the format of `name`. On a cluster, this is what a worker runs."""
        tables, target = task
        totals: dict[Path, Totals] = defaultdict(Totals)
        unsure = 0
        with closing(open_writer(target, name, self.schema, self._raw_formulas)) as writer:
            for encoded, of_files, blanks in map_tables(
                tables, self._request_for, partial(self._score, writer)
            ):
                writer.write(encoded)
                unsure += blanks
                for path, more in of_files:
                    totals[path] += more
        for table in tables:
            totals[table.source.path] += Totals(0, table.empty_rows)
        return Written(totals, writer.neutralised, unsure)

    def _request_for(self, table: TableReader) -> ColumnRequest:
        return replace(self._scorer.request, passed=[name for name in self._passed_names if table.find(name)])

    def _score(self, writer: Writer, bundle: SharedBlock) -> tuple[Any, list[tuple[Path, Totals]], int]:
        scores = self._scorer.score(bundle.values, bundle.sizes)
        of_files = [
            (table.source.path, Totals(int(bundle.sizes[place]), sums=[sums[place] for sums in scores.sums]))
            for place, table in enumerate(bundle.tables)
        ]
        encoded = writer.encode(self._rows(bundle.tables[0], bundle.passed, scores))
        return encoded, of_files, scores.columns[0].null_count

    def _rows(self, table: TableReader, passed: pa.RecordBatch, scores: Scores) -> pa.RecordBatch:
        size = len(scores.columns[0])
        columns = []
        for field in self._passed:
            if (own := table.find(field.name)) is None:
                columns.append(pa.nulls(size, field.type))
            elif table.is_csv and field.type == pa.float64():
                columns.append(pa.array(scores.numbers[self._numbers[fold(own)]], from_pandas=True))
            else:
                columns.append(_as_type(passed[own], field.type))
        version = pa.array(np.full(size, self._version, np.int32))
        return pa.record_batch([*columns, *scores.columns, version], names=self.schema.names)


def _distinct(tables: Sequence[TableReader]) -> list[TableReader]:
    """The first of each run with one format and the same columns."""
    return [next(run) for _, run in groupby(tables, lambda table: (table.is_csv, table.schema))]


def _common_field(fields: Sequence[pa.Field]) -> pa.Field:
    """Where the inputs' types differ, one that loses nothing."""
    types = {field.type for field in fields} - {pa.null()} or {pa.null()}
    if len(types) > 1:
        if all(pa.types.is_signed_integer(kind) for kind in types):
            types = {pa.int64()}
        elif all(pa.types.is_floating(kind) for kind in types):
            types = {pa.float64()}
        else:
            types = {pa.string()}
    return pa.field(fields[0].name, types.pop())


def _as_type(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    is_coded_text = pa.types.is_dictionary(cells.type) and cells.type.value_type == pa.string()
    if cells.type == kind or (is_coded_text and kind in (pa.string(), pa.large_string())):
        return cells
    return as_text(cells) if kind == pa.string() else cells.cast(kind)
