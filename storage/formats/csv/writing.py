"""Rows as CSV text: quoted only where they must be, and safe to open in a spreadsheet."""

from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ....bayes_core.cells.values import as_text
from ....bayes_core.errors import TallyflowError
from ....bayes_core.kernels.arrays import mask, pc, string_bytes, strings
from ....bayes_core.messages import Setting
from ..protocols import FormatWriter
from ..registry import Extension
from ..sink import Sink

_FORMULA = r"^\s*[=+@-]\s*\S|^[\t\r]"
_FIRST_BYTES_OF_FORMULAS = list(b"=+@-\t\r\n ")
# Signed numbers in any notation, and runs of dashes, which are only ever shown.
_HARMLESS = "^ *(?:[+-][$€£¥₹]?[\\d.,' \u00a0\u202f]+(?:[eE][+-]?\\d+)? ?[%$€£¥₹]?|-+|-(?i:inf|infinity)) *$"


class CsvLines(NamedTuple):
    text: pa.Buffer
    neutralised: int  # cells


class CsvWriter(FormatWriter[CsvLines]):
    has_typed_cells = False

    def __init__(self, path: Path, extension: Extension, schema: pa.Schema, raw_formulas: bool) -> None:
        if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
            raise TallyflowError(
                f"Column {nested[0]!r} holds lists or records, which CSV cannot. "
                "Write Parquet, or choose other columns with ",
                Setting("keep"),
                ".",
            )
        self._delimiter = "\t" if extension.suffix == ".tsv" else ","
        self._raw_formulas = raw_formulas
        self._sink = Sink(path)
        self._stream = self._sink.stream
        if extension.compression is not None:
            self._stream = pa.CompressedOutputStream(self._stream, extension.compression.codec)
        header = pa.record_batch({name: strings([name]) for name in schema.names})
        self.write(self.encode(header))

    def encode(self, cells: pa.RecordBatch) -> CsvLines:
        return csv_lines(cells, self._delimiter, self._raw_formulas)

    def write(self, encoded: CsvLines) -> None:
        self._sink.run(partial(self._stream.write, encoded.text))
        self.neutralised += encoded.neutralised

    def close(self) -> None:
        with closing(self._sink):
            self._sink.run(self._stream.close)


def csv_lines(cells: pa.RecordBatch, delimiter: str, raw_formulas: bool) -> CsvLines:
    columns = []
    neutralised = 0
    for column in cells.columns:
        texts, formulas = _as_cells(column, delimiter, raw_formulas)
        columns.append(texts)
        neutralised += formulas
    columns[-1] = pc.binary_join_element_wise(columns[-1], "\n", "", null_handling="replace")
    lines = pc.binary_join_element_wise(*columns, delimiter, null_handling="replace")
    offsets, data = string_bytes(lines)
    return CsvLines(pa.py_buffer(data[offsets[0] : offsets[-1]]), neutralised)


def _as_cells(column: pa.Array, delimiter: str, raw_formulas: bool) -> tuple[pa.Array, int]:
    """A column as it is written, and how many of its cells were neutralised."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return as_text(column), 0
    is_coded = pa.types.is_dictionary(column.type)

    def for_each_row(of_texts: pa.Array) -> pa.Array:
        return of_texts.take(column.indices) if is_coded else of_texts

    texts = as_text(column.dictionary if is_coded else column)
    neutralised = 0
    is_formula = None if raw_formulas else _formulas(texts)
    if is_formula is not None:
        texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
        neutralised = for_each_row(is_formula).true_count
    return for_each_row(_quoted(texts, delimiter)), neutralised


def _formulas(texts: pa.Array) -> pa.Array | None:
    """Which texts a spreadsheet would run, or None if it would run none."""
    offsets, data = string_bytes(texts)
    if len(data) == 0:
        return None
    first_bytes = data.take(offsets[:-1], mode="clip")
    rows = np.flatnonzero(np.isin(first_bytes, _FIRST_BYTES_OF_FORMULAS, kind="table"))
    rows = rows[~mask(pc.match_substring_regex(texts.take(rows), _HARMLESS))]
    rows = rows[mask(pc.match_substring_regex(texts.take(rows), _FORMULA))]
    if len(rows) == 0:
        return None
    is_formula = np.zeros(len(texts), bool)
    is_formula[rows] = True
    return pa.array(is_formula)


def _quoted(texts: pa.Array, delimiter: str) -> pa.Array:
    offsets, data = string_bytes(texts)
    used = data[offsets[0] : offsets[-1]].tobytes()
    # A semicolon or tab is quoted too, so that no spreadsheet starts a new cell, or a formula, after it.
    special = {delimiter, *'";\t\r\n'}
    if not any(character.encode() in used for character in special):
        return texts
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f"[{''.join(special)}]"), wrapped, texts)
