"""Writing blocks of rows as a Parquet file."""

import base64
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from ..protocols import FormatWriter
from ..registry import Extension
from ..sink import Sink

# Blocks wait until they fill a row group by either measure.
_ROW_GROUP_ROWS = 100_000
_ROW_GROUP_BYTES = 1 << 25
_BLOCK_OVERHEAD = 1 << 15  # bytes that a waiting block takes, however few rows it has

_TRIED_CELLS = 8192  # of a column, to see how well it compresses
_WORTH_COMPRESSING = 2 / 3  # the largest share of its size that may be left


class ParquetWriter(FormatWriter[pa.RecordBatch]):
    """Dictionary-encoded text is written as it comes, which is fast. Readers see the types of `schema`."""

    has_typed_cells = True

    def __init__(self, path: Path, extension: Extension, schema: pa.Schema, raw_formulas: bool) -> None:
        self._sink = Sink(path)
        self._schema = schema
        self._writer: pyarrow.parquet.ParquetWriter | None = None
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_rows = self._waiting_bytes = 0

    def encode(self, cells: pa.RecordBatch) -> pa.RecordBatch:
        return cells

    def write(self, encoded: pa.RecordBatch) -> None:
        schema = self._started(encoded).schema
        self._waiting.append(encoded if encoded.schema == schema else encoded.cast(schema))
        self._waiting_rows += len(encoded)
        self._waiting_bytes += encoded.nbytes + _BLOCK_OVERHEAD
        if self._waiting_rows >= _ROW_GROUP_ROWS or self._waiting_bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        no_rows = pa.RecordBatch.from_pylist([], self._schema)
        with closing(self._sink), self._started(no_rows) as writer:
            self._flush()
            self._sink.wait()
            writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(self._schema.serialize())})

    def _started(self, first: pa.RecordBatch) -> pyarrow.parquet.ParquetWriter:
        """The first block shows which columns arrive encoded, and which are worth compressing."""
        if self._writer is None:
            coded: Any = [field.name for field in first.schema if pa.types.is_dictionary(field.type)]
            plain: Any = [field.name for field in first.schema if not pa.types.is_dictionary(field.type)]
            self._writer = pyarrow.parquet.ParquetWriter(
                self._sink.stream,
                first.schema,
                # Trying a dictionary on measurements and ids costs more than all the rest of the writing.
                use_dictionary=coded,
                # The least and greatest of a few labels skip no row groups, and finding them doubles their cost.
                write_statistics=plain,
                compression=_compression(first),
                write_batch_size=_ROW_GROUP_ROWS,
                store_schema=False,
            )
        return self._writer

    def _flush(self) -> None:
        waiting = self._waiting
        self._waiting = []
        self._waiting_rows = self._waiting_bytes = 0
        if waiting:
            self._sink.run(partial(self._started(waiting[0]).write_table, _row_group(waiting)))


def _row_group(batches: list[pa.RecordBatch]) -> pa.Table:
    """A column is written without its dictionary unless all its batches share one."""
    table = pa.Table.from_batches(batches)
    columns = [
        column.combine_chunks() if pa.types.is_dictionary(column.type) else column for column in table.columns
    ]
    return pa.Table.from_arrays(columns, schema=table.schema)


def _compression(first: pa.RecordBatch) -> Any:
    """Snappy, but not for measurements that it barely shrinks: it would take half the time of the writing."""
    if any(pa.types.is_nested(kind) for kind in first.schema.types):
        return "snappy"  # for all, since the parts of a nested column have names of their own
    return {name: "none" if _is_noisy(first[name]) else "snappy" for name in first.schema.names}


def _is_noisy(cells: pa.Array) -> bool:
    if cells.type != pa.float64():
        return False
    tried = cells.slice(0, _TRIED_CELLS).drop_null().to_numpy()
    if len(tried) == 0:
        return False
    return len(pa.compress(tried, "snappy")) > _WORTH_COMPRESSING * tried.nbytes
