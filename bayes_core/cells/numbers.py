"""Reading cells as numbers."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ..errors import CellError, NotANumberError
from ..kernels.arrays import Floats, Ints, Mask, mask, pc, string_bytes, strings
from ..limits import MAX_COUNT, MAX_NUMBER
from ..messages import Setting, quoted, shortened
from .values import as_text, may_be_numbers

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
_MARKS = strings(MISSING_MARKS)
_EMPTY = strings([""])[0]
_NULL = strings([None])[0]
_TRIAL_CELLS = 16
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_LONG = 10**15  # with 16 digits, a float cannot hold every whole number


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. `values` is NaN wherever the cell is not one."""

    values: Floats
    has_gaps: bool = False
    words: Mask | None = None  # cells that are not numbers, marks or blank
    texts: pa.Array | None = None  # the trimmed cells, where they were read from text

    @cached_property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest number."""
        least = (np.fmin if self.has_gaps else np.minimum).reduce(self.values, initial=np.inf)
        greatest = (np.fmax if self.has_gaps else np.maximum).reduce(self.values, initial=-np.inf)
        return float(least), float(greatest)

    def are_within(self, largest: float) -> bool:
        """False too if there is a NaN, unless gaps are expected."""
        return -largest < self.bounds[0] and self.bounds[1] < largest

    def count_codes(self) -> int:
        """Cells that parse as numbers but are written as codes: a leading zero, or too many digits."""
        if self.texts is None:
            return 0
        offsets, data = string_bytes(self.texts)
        if len(data) < 2:
            return 0
        first_bytes = data.take(offsets[:-1], mode="clip")
        from_zero = (first_bytes == ord("0")).nonzero()[0]
        second_bytes = data[1:].take(offsets.take(from_zero), mode="clip")
        padded = from_zero[(second_bytes >= ord("0")) & (second_bytes <= ord("9"))]
        padded = padded[offsets[padded + 1] - offsets[padded] > 1]  # or that byte is the next cell's
        codes = int(np.isfinite(self.values[padded]).sum())
        if not self.are_within(_LONG):
            codes += pc.ascii_is_decimal(self.texts.filter(np.abs(self.values) >= _LONG)).true_count
        return codes


def read_numbers(cells: pa.Array) -> Numbers:
    """Never fails: cells that are not numbers are flagged as words."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    is_integer = pa.types.is_integer(cells.type)
    if is_integer or pa.types.is_float64(cells.type):
        values = cells.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
        for numbers in (Numbers(values), Numbers(values, has_gaps=True)):
            if numbers.are_within(_LONG if is_integer else MAX_NUMBER):
                return numbers
    # A 32-bit float goes through its shortest spelling, so that 0.1 is the 0.1 of a CSV file.
    texts = as_text(cells)
    if (numbers := all_numbers(texts)) is not None:
        return numbers
    texts = pc.utf8_trim_whitespace(texts)
    is_mark = mask(pc.is_in(pc.ascii_lower(texts), _MARKS))
    is_filled = mask(pc.not_equal(texts, _EMPTY)) & ~is_mark
    if (numbers := all_numbers(pc.if_else(pa.array(is_filled), texts, _NULL))) is not None:
        return Numbers(numbers.values, True, None, texts)
    values = np.full(len(texts), np.nan)
    rows = np.flatnonzero(may_be_numbers(texts))
    if len(rows):
        rows = rows[mask(pc.match_substring_regex(texts.take(rows), _NUMBER))]
        values[rows] = texts.take(rows).cast(pa.float64()).to_numpy()
        values[np.abs(values) >= MAX_NUMBER] = np.nan
    words = is_filled & np.isnan(values)
    return Numbers(values, True, words if words.any() else None, texts)


def require_numbers(cells: pa.Array, column: str, first_row: int) -> Numbers:
    numbers = read_numbers(cells)
    if numbers.words is None:
        return numbers
    row = int(numbers.words.argmax())
    word = as_text(cells.slice(row, 1))[0].as_py().strip()
    raise NotANumberError(
        column,
        first_row + row,
        f"{quoted([word])} is not a number. Mend the cell, or if it marks a missing value, pass ",
        Setting("missing", shortened(word)),
        ". If the column holds labels, train with ",
        Setting("category", column),
        ".",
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


def all_numbers(texts: pa.Array) -> Numbers | None:
    with suppress(pa.ArrowInvalid):
        texts.slice(0, _TRIAL_CELLS).cast(
            pa.float64()
        )  # a failing cast is slow, so fail on a few cells if we can
        values = texts.cast(pa.float64()).to_numpy(zero_copy_only=False)
        numbers = Numbers(values, texts.null_count > 0, texts=texts)
        spells_nan = numbers.has_gaps and np.count_nonzero(np.isnan(values)) > texts.null_count
        if numbers.are_within(MAX_NUMBER) and not spells_nan:
            return numbers
    return None
