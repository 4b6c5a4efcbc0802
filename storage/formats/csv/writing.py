"""Rows as CSV text: quoted only where they must be, and safe to open in a spreadsheet."""

import numpy as np
import pyarrow as pa

from ....bayes_core.cells.values import as_text
from ....bayes_core.kernels.arrays import mask, pc, string_bytes

_FORMULA = r"^\s*[=+@-]\s*\S|^[\t\r]"
# Signed numbers in any notation, and runs of dashes, which are only ever shown.
_HARMLESS = "^ *(?:[+-][$€£¥₹]?[\\d.,' \u00a0\u202f]+(?:[eE][+-]?\\d+)? ?[%$€£¥₹]?|-+|-(?i:inf|infinity)) *$"


def csv_lines(cells: pa.RecordBatch, delimiter: str, raw_formulas: bool) -> tuple[pa.Buffer, int]:
    """The text of the rows, and how many cells had to be neutralised."""
    columns, neutralised = [], 0
    for column in cells.columns:
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            columns.append(as_text(column))
            continue
        is_coded = pa.types.is_dictionary(column.type)
        texts = as_text(column.dictionary if is_coded else column)
        is_formula = None if raw_formulas else _formulas(texts)
        if is_formula is not None:
            texts = pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
            neutralised += (is_formula.take(column.indices) if is_coded else is_formula).true_count
        texts = _quoted(texts, delimiter)
        columns.append(texts.take(column.indices) if is_coded else texts)
    columns[-1] = pc.binary_join_element_wise(columns[-1], "\n", "", null_handling="replace")
    offsets, data = string_bytes(pc.binary_join_element_wise(*columns, delimiter, null_handling="replace"))
    return pa.py_buffer(data[offsets[0] : offsets[-1]]), neutralised


def _formulas(texts: pa.Array) -> pa.Array | None:
    offsets, data = string_bytes(texts)
    if len(data) == 0:
        return None
    first = data.take(offsets[:-1], mode="clip")
    rows = np.flatnonzero(np.isin(first, list(b"=+@-\t\r\n "), kind="table"))
    rows = rows[~mask(pc.match_substring_regex(texts.take(rows), _HARMLESS))]
    rows = rows[mask(pc.match_substring_regex(texts.take(rows), _FORMULA))]
    is_formula = np.zeros(len(texts), bool)
    is_formula[rows] = True
    return pa.array(is_formula) if len(rows) else None


def _quoted(texts: pa.Array, delimiter: str) -> pa.Array:
    offsets, data = string_bytes(texts)
    used = data[offsets[0] : offsets[-1]].tobytes()
    # A semicolon or tab is quoted too, so that no spreadsheet starts a new cell, or a formula, after it.
    special = {delimiter, *'";\t\r\n'}
    if not any(character.encode() in used for character in special):
        return texts
    wrapped = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(texts, f"[{''.join(special)}]"), wrapped, texts)
