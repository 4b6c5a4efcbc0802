"""When two cells are the same value, whatever type or spelling their files gave them."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ..kernels.arrays import Ints, Mask, is_ascii, mask, pc, string_bytes, string_lengths, strings

LARGEST_EXACT_INTEGER = 2**53  # in a float

_DATE_LENGTH = len("2024-03-01")
_DATE_DASHES = (4, 7)
_STRING = pa.string()
_PLAIN_NUMBER = r"^[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d\d?)?$"
_WHOLE_NUMBER = r"^[+-]?\d+(\.0*)?$"
_TIMESTAMP = r"^(\d{4}-\d\d-\d\d)[tT ](\d\d:\d\d:\d\d)(?:\.0*|(\.\d*[1-9])0*)?(?:[zZ]|\+00:00)?$"


@dataclass(frozen=True)
class Coded:
    """A column as its spellings and each row's index into them. A missing cell is spelled ""."""

    spellings: pa.Array
    codes: Ints


def fold(text: str, case_sensitive: bool = False) -> str:
    """The form in which names and words are compared."""
    if text.isascii():
        return text.strip() if case_sensitive else text.strip().lower()
    text = unicodedata.normalize("NFKC", text).strip()
    return text if case_sensitive else unicodedata.normalize("NFKC", text.casefold())


def fold_all(texts: pa.Array, case_sensitive: bool = False) -> pa.Array:
    """`fold` of each trimmed string. Arrow has no case folding, so Python folds those outside ASCII."""
    folded = texts if case_sensitive else pc.ascii_lower(texts)
    if is_ascii(texts):
        return folded
    accented = pc.invert(pc.string_is_ascii(texts))
    slow = [fold(text, case_sensitive) for text in texts.filter(accented).to_pylist()]
    return pc.replace_with_mask(folded, accented, strings(slow))


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any flat type as they would be written in a CSV file. NaN becomes null."""
    if cells.type == _STRING:
        return cells
    if pa.types.is_dictionary(cells.type):
        return as_text(cells.dictionary).take(cells.indices)
    if isinstance(cells, pa.ExtensionArray):
        return strings([None if cell is None else str(cell) for cell in cells.to_pylist()])
    if pa.types.is_floating(cells.type):
        cells = cells.cast(pa.float32()) if pa.types.is_float16(cells.type) else cells
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    if "binary" in str(cells.type):
        try:
            return cells.cast(pa.binary()).cast(pa.string())
        except pa.ArrowInvalid:
            raw = cells.to_pylist()
            return strings([None if cell is None else cell.decode(errors="backslashreplace") for cell in raw])
    if pa.types.is_decimal(cells.type):
        return pc.replace_substring_regex(cells.cast(pa.string()), r"^0E-\d+$", "0")
    return cells.cast(pa.string())


def coded(cells: pa.Array) -> Coded:
    if pa.types.is_dictionary(cells.type) and len(cells.dictionary) > len(cells):
        cells = cells.dictionary_decode()  # a slice of a row group, whose dictionary is mostly unused here
    if not pa.types.is_dictionary(cells.type):
        hashable = (
            pa.types.is_integer(cells.type) or pa.types.is_float64(cells.type) or cells.type == pa.bool_()
        )
        cells = (cells if hashable else as_text(cells)).dictionary_encode()
    spellings = pc.utf8_trim_whitespace(as_text(cells.dictionary))
    if spellings.null_count:
        spellings = spellings.fill_null("")
    codes = cells.indices
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(len(spellings))
        spellings = pa.concat_arrays([spellings, strings([""])])
    return Coded(spellings, codes.to_numpy().astype(np.intp))


def keys_of(spellings: pa.Array, case_sensitive: bool = False) -> pa.Array:
    """The key of each trimmed spelling. Spellings with one key are one value.

    >>> keys_of(strings(["Red", "12.0", "007", "TRUE", "2024-03-01T00:00:00"])).to_pylist()
    ['red', '12', '007', 'true', '2024-03-01']
    """
    keys = fold_all(spellings, case_sensitive)
    if case_sensitive:
        lower = pc.ascii_lower(keys)
        keys = pc.if_else(pc.is_in(lower, strings(["true", "false"])), lower, keys)
    is_numeric = may_be_numbers(keys)
    if not is_numeric.any():
        return keys
    return _rewritten(keys, pa.array(is_numeric), _numeric_keys(keys.filter(is_numeric)))


def may_be_numbers(texts: pa.Array) -> Mask:
    """Those that start as a number or a date does. Looking at one byte spares compiling a pattern."""
    offsets, data = string_bytes(texts)
    if len(data) == 0:
        return np.zeros(len(texts), bool)
    first = data.take(offsets[:-1], mode="clip")
    return (first >= ord("+")) & (first <= ord("9")) & (offsets[1:] > offsets[:-1])


def are_shaped_as_dates(texts: pa.Array) -> Mask:
    """Those with dashes where an ISO date has them."""
    offsets, data = string_bytes(texts)
    is_shaped = string_lengths(texts) >= _DATE_LENGTH
    if is_shaped.any():
        for place in _DATE_DASHES:
            is_shaped &= data.take(offsets[:-1] + place, mode="clip") == ord("-")
    return is_shaped


def key_of(spelling: str, case_sensitive: bool = False) -> str:
    return keys_of(strings([spelling.strip()]), case_sensitive)[0].as_py()


def without_marks(cells: pa.Array, marks: Sequence[str]) -> pa.Array:
    """With null for each cell that is the same value as one of the marks."""
    if not marks:
        return cells
    column = coded(cells)
    mark_keys = strings([key_of(mark) for mark in marks])
    is_mark = mask(pc.is_in(keys_of(column.spellings), mark_keys))[column.codes]
    return cells.take(pa.array(np.arange(len(cells)), mask=is_mark)) if is_mark.any() else cells


def _numeric_keys(texts: pa.Array) -> pa.Array:
    """One spelling for each number, and for each moment in time."""
    if mask(pc.ascii_is_decimal(texts)).all():
        return texts
    is_number = pc.match_substring_regex(texts, _PLAIN_NUMBER)
    numbers = texts.filter(is_number)
    floats = pc.add(numbers.cast(pa.float64()), 0.0)  # minus zero becomes zero
    values = floats.to_numpy()
    is_exact_integer = (values == np.rint(values)) & (np.abs(values) < LARGEST_EXACT_INTEGER)
    integers = pa.array(np.where(is_exact_integer, values, 0).astype(np.int64)).cast(pa.string())
    digits = pc.replace_substring_regex(numbers, r"^\+|\.0*$", "")  # a float would lose the last ones
    others = pc.if_else(pc.match_substring_regex(numbers, _WHOLE_NUMBER), digits, floats.cast(pa.string()))
    texts = _rewritten(texts, is_number, pc.if_else(pa.array(is_exact_integer), integers, others))
    if not mask(pc.match_substring(texts, ":")).any():
        return texts
    moments = pc.replace_substring_regex(texts, _TIMESTAMP, r"\1 \2\3")
    return pc.replace_substring_regex(moments, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")


def _rewritten(texts: pa.Array, where: pa.Array, replacements: pa.Array) -> pa.Array:
    return (
        replacements if len(replacements) == len(texts) else pc.replace_with_mask(texts, where, replacements)
    )
