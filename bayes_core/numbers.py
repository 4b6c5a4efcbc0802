"""Reading cells as numbers."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .arrays import Floats, Ints, Mask, mask, pc, string_bytes, strings
from .errors import CellError, NotANumberError, quoted
from .limits import MAX_COUNT, MAX_NUMBER
from .values import as_text

MISSING_MARKS = (
    "na",
    "n/a",
    "n.a.",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "nil",
    "missing",
    "?",
    ".",
    "\\n",
)
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_CODE_DIGITS = 16  # from here on a float cannot hold every whole number


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. `values` is NaN wherever the cell is not one."""

    values: Floats
    has_gaps: bool = False
    words: Mask | None = None  # cells that are not numbers, marks or blank
    texts: pa.Array | None = None  # the trimmed cells, where they were read from text

    def count_codes(self) -> int:
        """Cells that parse as numbers but are written as codes: a leading zero, or too many digits."""
        if self.texts is None:
            return 0
        offsets, data = string_bytes(self.texts)
        if len(data) == 0:
            return 0
        starts, lengths = offsets[:-1], np.diff(offsets)
        zeros = np.flatnonzero((data.take(starts, mode="clip") == ord("0")) & (lengths > 1))
        padded = zeros[data[starts[zeros] + 1] - np.uint8(ord("0")) < 10]
        long = np.flatnonzero(np.abs(self.values) >= 10 ** (_CODE_DIGITS - 1))
        return int(
            np.isfinite(self.values[padded]).sum() + mask(pc.ascii_is_decimal(self.texts.take(long))).sum()
        )


def read_numbers(cells: pa.Array) -> Numbers:
    """Never fails: cells that are not numbers are flagged as words."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    is_integer = pa.types.is_integer(cells.type)
    if is_integer or pa.types.is_float64(cells.type):
        values = cells.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
        largest = 10 ** (_CODE_DIGITS - 1) if is_integer else MAX_NUMBER
        if _within(values, largest):
            return Numbers(values)
        if not (np.abs(values) >= largest).any():
            return Numbers(values, has_gaps=True)
    # A 32-bit float goes through its shortest spelling, so that 0.1 is the 0.1 of a CSV file.
    texts = as_text(cells)
    if (values := _all_numbers(texts)) is not None:
        return Numbers(values, texts.null_count > 0, texts=texts)
    texts = pc.utf8_trim_whitespace(texts)
    is_mark = mask(pc.is_in(pc.ascii_lower(texts), strings(MISSING_MARKS)))
    is_filled = mask(pc.not_equal(texts, "")) & ~is_mark
    if (values := _all_numbers(pc.if_else(pa.array(is_filled), texts, None))) is None:
        numbers = pc.if_else(pc.match_substring_regex(texts, _NUMBER), texts, None)
        values = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
        values = np.where(np.abs(values) < MAX_NUMBER, values, np.nan)
    words = is_filled & np.isnan(values)
    return Numbers(values, True, words if words.any() else None, texts)


def require_numbers(cells: pa.Array, column: str, first_row: int) -> Numbers:
    numbers = read_numbers(cells)
    if numbers.words is None:
        return numbers
    row = int(numbers.words.argmax())
    word = quoted([as_text(cells.slice(row, 1))[0].as_py().strip()])
    raise NotANumberError(
        column,
        first_row + row,
        f"{word} is not a number. Mend the cell, or if it marks a missing value, pass --missing {word}. "
        f"If the column holds labels, train with --category {column!r}.",
    )


def require_counts(cells: pa.Array, column: str, first_row: int, needed: Mask | None = None) -> Ints:
    """Whole numbers from 0 up. Rows outside `needed` may hold anything, and count 0."""
    values = read_numbers(cells).values
    if needed is not None:
        values = np.where(needed, values, 0)
    bad = ~((values >= 0) & (values <= MAX_COUNT) & (values == np.rint(values)))
    if bad.any():
        row = int(bad.argmax())
        cell = (as_text(cells.slice(row, 1))[0].as_py() or "").strip()
        problem = f"{quoted([cell]) if cell else 'an empty cell'} is not a count."
        raise CellError(column, first_row + row, f"{problem} Counts are whole numbers from 0 to 10^15.")
    return values.astype(np.int64)


def _within(values: Floats, largest: float) -> bool:
    return bool(-largest < values.min(initial=0) and values.max(initial=0) < largest)


def _all_numbers(texts: pa.Array) -> Floats | None:
    with suppress(pa.ArrowInvalid):
        texts.slice(0, 64).cast(pa.float64())  # a failing cast is slow, so fail on a few cells if we can
        floats = texts.cast(pa.float64())
        values = floats.to_numpy(zero_copy_only=False)
        if _within(floats.drop_null().to_numpy() if floats.null_count else values, MAX_NUMBER):
            return values
    return None
