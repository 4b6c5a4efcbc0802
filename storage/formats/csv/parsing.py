"""Parsing one chunk of a CSV file. Every cell stays text, exactly as it was typed."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ....bayes_core.kernels.arrays import mask, pc, strings
from ....bayes_core.messages import Message, Setting
from ..protocols import StoredRows
from .header import Header
from .text import RowError

_CODED = pa.dictionary(pa.int32(), pa.string())


def parse_chunk(chunk: bytes, header: Header, names: Sequence[str], coded: Collection[str]) -> StoredRows:
    """The columns `names`, dictionary-encoded where `coded`, without empty rows and repeats of the header."""
    chunk = header.dialect.with_sound_quotes(chunk)
    cells = _parse(chunk, header, names, coded)
    skipped = _rows_without_data(cells, header)
    if len(skipped) and len(names) < len(header.names):  # their data may be in the other columns
        skipped = _rows_without_data(_parse(chunk, header, header.names, ()), header)
    if len(skipped):
        cells = cells.take(np.delete(np.arange(len(cells)), skipped))
    return StoredRows(cells, len(skipped))


def _parse(chunk: bytes, header: Header, names: Sequence[str], coded: Collection[str]) -> pa.RecordBatch:
    has_padded_quotes = header.dialect.is_padded and b' "' in chunk
    if chunk and not has_padded_quotes:
        with suppress(pa.ArrowInvalid):
            return _parse_regular(chunk, header, names, coded)
    return _parse_ragged(chunk, header, names, coded)


def _parse_regular(
    chunk: bytes, header: Header, names: Sequence[str], coded: Collection[str]
) -> pa.RecordBatch:
    # Names for the empty cells after trailing delimiters. No real name starts with a space.
    spare = [f" {place}" for place in range(len(header.names), header.width)]
    types = {name: _CODED if name in coded else pa.string() for name in [*names, *spare]}
    has_quotes = header.dialect.has_quotes and b'"' in chunk  # Arrow is faster when told what cannot occur
    table = pyarrow.csv.read_csv(
        pa.BufferReader(chunk),
        pyarrow.csv.ReadOptions(
            column_names=header.names + spare, use_threads=False, block_size=len(chunk) + 1
        ),
        pyarrow.csv.ParseOptions(
            delimiter=header.dialect.delimiter,
            quote_char='"' if has_quotes else False,
            newlines_in_values=has_quotes,
            ignore_empty_lines=False,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=not chunk.isascii(),
        ),
    )
    (cells,) = table.combine_chunks().to_batches()
    if any(cells[name].null_count < len(cells) for name in spare):
        raise pa.ArrowInvalid("a cell past the last column")
    return cells.select(names)


def _parse_ragged(
    chunk: bytes, header: Header, names: Sequence[str], coded: Collection[str]
) -> pa.RecordBatch:
    """Arrow refuses rows of uneven length, and quotes after a space. Python's reader takes both."""
    width = len(header.names)
    rows = []
    for row in header.dialect.rows(chunk.decode()):
        if len(row.cells) > width and row.extent > width:
            problem = Message(
                f"the row has {row.extent} cells, but the header names {width}. Put quotes around cells that "
                f"hold {header.dialect.delimiter!r}, or state ",
                Setting("delimiter"),
                " or ",
                Setting("header_row"),
                ".",
            )
            raise RowError(row.start, problem)
        rows.append(row.cells[:width] + [""] * (width - len(row.cells)))
    typed = dict(zip(header.names, zip(*rows, strict=True), strict=False))
    columns = {}
    for name in names:
        column = strings([cell or None for cell in typed.get(name, ())])
        columns[name] = column.dictionary_encode() if name in coded else column
    return pa.record_batch(columns)


def _rows_without_data(cells: pa.RecordBatch, header: Header) -> np.ndarray:
    """Those that are empty, or repeat the header."""
    empty = _rows_where(cells, lambda texts, _: pc.utf8_is_space(texts), null_passes=True)
    if len(header.names) < 2:  # a lone column's name may well be one of its values
        return empty
    repeats = _rows_where(cells, lambda texts, name: pc.equal(pc.utf8_trim(texts, " \ufeff"), name))
    return np.union1d(empty, repeats)


def _rows_where(
    cells: pa.RecordBatch, test: Callable[[pa.Array, str], pa.Array], null_passes: bool = False
) -> np.ndarray:
    """The rows in which every cell passes. Usually one dictionary column shows that there are none."""
    rows = None
    coded_first = sorted(cells.schema.names, key=lambda name: cells[name].type != _CODED)
    for name in coded_first:
        column = cells[name] if rows is None else cells[name].take(rows)
        is_coded = column.type == _CODED
        passes = test(column.dictionary, name).take(column.indices) if is_coded else test(column, name)
        found = np.flatnonzero(mask(passes.fill_null(null_passes)))
        rows = found if rows is None else rows[found]
        if len(rows) == 0:
            break
    return np.empty(0, np.intp) if rows is None else rows
