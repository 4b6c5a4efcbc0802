"""Writing blocks of rows as CSV or Parquet. `encode` may run on any thread; `write` runs in order."""

import base64
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from ...bayes_core.errors import TallyflowError
from ...bayes_core.kernels.arrays import strings
from .csv.writing import csv_lines
from .sink import Sink

_ROW_GROUP_ROWS, _ROW_GROUP_BYTES = 100_000, 1 << 25
_BLOCK_OVERHEAD = 1 << 15
_TRIED_CELLS, _WORTH_COMPRESSING = 8192, 2 / 3


class CsvWriter:
    def __init__(self, draft: Path, name: str, schema: pa.Schema, raw_formulas: bool) -> None:
        if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
            raise TallyflowError(
                f"Column {nested[0]!r} holds lists or records, which CSV cannot. "
                "Write Parquet, or choose other columns with --keep."
            )
        compression = {".gz": "gzip", ".zst": "zstd"}.get(Path(name).suffix)
        self._delimiter = "\t" if ".tsv" in Path(name).suffixes[-2:] else ","
        self._raw_formulas = raw_formulas
        self._sink = Sink(draft)
        plain = self._sink.stream
        self._stream = plain if compression is None else pa.CompressedOutputStream(plain, compression)
        self.neutralised = 0
        self.write(self.encode(pa.record_batch({name: strings([name]) for name in schema.names})))

    def encode(self, cells: pa.RecordBatch) -> tuple[pa.Buffer, int]:
        return csv_lines(cells, self._delimiter, self._raw_formulas)

    def write(self, encoded: Any) -> None:
        self._sink.run(partial(self._stream.write, encoded[0]))
        self.neutralised += encoded[1]

    def close(self) -> None:
        with closing(self._sink):
            self._sink.run(self._stream.close)


class ParquetWriter:
    """Text may arrive dictionary-encoded, which is fast to write. Readers see the types of `schema`."""

    neutralised = 0

    def __init__(self, draft: Path, schema: pa.Schema) -> None:
        self._sink, self._schema = Sink(draft), schema
        self._writer: pyarrow.parquet.ParquetWriter | None = None
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_rows = self._waiting_bytes = 0

    def encode(self, cells: pa.RecordBatch) -> pa.RecordBatch:
        return cells

    def write(self, encoded: Any) -> None:
        schema = self._open(encoded).schema
        self._waiting.append(encoded if encoded.schema == schema else encoded.cast(schema))
        self._waiting_rows += len(encoded)
        self._waiting_bytes += encoded.nbytes + _BLOCK_OVERHEAD
        if self._waiting_rows >= _ROW_GROUP_ROWS or self._waiting_bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        with closing(self._sink), self._open(pa.RecordBatch.from_pylist([], self._schema)) as writer:
            self._flush()
            self._sink.wait()
            writer.add_key_value_metadata({"ARROW:schema": base64.b64encode(self._schema.serialize())})

    def _open(self, first: pa.RecordBatch) -> pyarrow.parquet.ParquetWriter:
        """The first block shows which columns arrive encoded, and which are worth compressing."""
        if self._writer is None:
            schema = first.schema
            # Trying a dictionary on measurements and ids costs more than all the rest of the writing.
            coded: Any = [field.name for field in schema if pa.types.is_dictionary(field.type)]
            # The least and greatest of a few labels skip no row groups, and finding them doubles their cost.
            ranged: Any = [field.name for field in schema if not pa.types.is_dictionary(field.type)]
            self._writer = pyarrow.parquet.ParquetWriter(
                self._sink.stream,
                schema,
                use_dictionary=coded,
                write_statistics=ranged,
                compression=_compression(first),
                write_batch_size=_ROW_GROUP_ROWS,
                store_schema=False,
            )
        return self._writer

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._waiting_rows = self._waiting_bytes = 0
        if waiting:
            self._sink.run(partial(self._open(waiting[0]).write_table, _row_group(waiting)))


def _row_group(batches: list[pa.RecordBatch]) -> pa.Table:
    """A column is written without its dictionary unless all its batches share one."""
    table = pa.Table.from_batches(batches)
    columns = [c.combine_chunks() if pa.types.is_dictionary(c.type) else c for c in table.columns]
    return pa.Table.from_arrays(columns, schema=table.schema)


def _compression(first: pa.RecordBatch) -> Any:
    """Snappy, but not for measurements that it barely shrinks: it would take half the time of the writing."""
    if any(pa.types.is_nested(kind) for kind in first.schema.types):
        return "snappy"  # their parts have names of their own
    return {name: "none" if _is_noisy(first[name]) else "snappy" for name in first.schema.names}


def _is_noisy(cells: pa.Array) -> bool:
    if cells.type != pa.float64():
        return False
    some = cells.slice(0, _TRIED_CELLS).drop_null().to_numpy()
    return len(pa.compress(some, "snappy")) > _WORTH_COMPRESSING * some.nbytes > 0


Writer = CsvWriter | ParquetWriter


def is_parquet(name: str) -> bool:
    return name.lower().endswith((".parquet", ".pq"))


def open_writer(draft: Path, name: str, schema: pa.Schema, raw_formulas: bool) -> Writer:
    """`name`, the file's final one, picks the format."""
    return (
        ParquetWriter(draft, schema)
        if is_parquet(name)
        else CsvWriter(draft, name.lower(), schema, raw_formulas)
    )
