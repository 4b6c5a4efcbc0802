"""Numbers as people write them in CSV files, such as 1.234,5 or $1,200, rewritten as plain ones."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ....bayes_core.cells.values import are_shaped_as_dates
from ....bayes_core.kernels.arrays import mask, pc, string_bytes

_LONGEST_NUMBER = 48  # bytes
_LEAST_SHARE_OF_NUMBERS = (
    0.9  # among cells with a point or comma. With fewer they are dates, addresses or lists
)

_SPACERS = " '\u00a0\u202f\u2009\u2019"
_SIGNS = "+\u2212-"
_CURRENCY = "[$€£¥₹]"
_GAP = "[ \u00a0\u202f]?"
_DRESSING = f"[\\s\u00a0\u202f()%$€£¥₹{_SIGNS}]*"
_MAY_BE_A_NUMBER = f"^{_DRESSING}[.,]?\\d[\\d.,{_SPACERS}]*([eE][+-]?\\d+)?{_DRESSING}$"
_READS_BOTH_WAYS = f"^{_DRESSING}[1-9]\\d{{0,2}}[.,]\\d{{3}}{_DRESSING}$"
_IN_LAKHS = "[1-9]\\d?(?:,\\d\\d)+,\\d{3}"  # as in 12,34,567


def decimal_evidence(cells: pa.Array) -> str | None:
    """The decimal mark that a column of numbers can only have, if its cells show one."""
    texts = pc.utf8_trim_whitespace(pc.unique(cells).drop_null())
    marked = texts.filter(pc.match_substring_regex(texts, "[.,].*\\d"))
    fits_point = _are_wholly(marked, _dressed(_written_with(".")))
    fits_comma = _are_wholly(marked, _dressed(_written_with(",")))
    if np.count_nonzero(fits_point | fits_comma) < _LEAST_SHARE_OF_NUMBERS * len(marked):
        return None
    only_point = np.count_nonzero(fits_point & ~fits_comma)
    only_comma = np.count_nonzero(fits_comma & ~fits_point)
    if only_point == only_comma:
        return None
    return "." if only_point > only_comma else ","


def implied_decimal(
    cell: str, of_others: set[str], delimiter: str, was_comma_in_training: bool
) -> str | None:
    """The decimal mark of a cell that reads both ways, in a column that shows none, if the file leaves no doubt.

    `of_others` are the marks that the other columns show.
    """
    if of_others == {"."}:
        return "."
    if of_others == {","} and delimiter != ",":  # between commas, other columns' "1,2" may well be lists
        return ","
    if of_others:
        return None
    if was_comma_in_training:
        return "," if delimiter == ";" else None
    if delimiter == ";":
        return None
    return "." if delimiter == "," or "." in cell else None


def as_plain_numbers(
    cells: pa.Array, marks: str, points_are_decimal: bool, decimal_for: Callable[[str], str]
) -> pa.Array:
    """`marks` are the possible decimal marks. `decimal_for` is asked only if some cell reads both ways.

    Dictionary columns hold categories, where "10%" is a label: only their separators are rewritten.
    """
    is_coded = pa.types.is_dictionary(cells.type)
    texts = cells.dictionary if is_coded else cells
    rows = _suspects(texts, points_are_decimal)
    if len(rows):
        rows = rows[mask(pc.match_substring_regex(texts.take(rows), _MAY_BE_A_NUMBER))]
    if len(rows) == 0:
        return cells
    found = pc.utf8_trim_whitespace(texts.take(rows))
    plain = _rewritten(found, marks, _signed if is_coded else _dressed, decimal_for)
    is_replaced = np.zeros(len(texts), bool)
    is_replaced[rows] = True
    texts = pc.replace_with_mask(texts, pa.array(is_replaced), plain)
    return pa.DictionaryArray.from_arrays(cells.indices, texts) if is_coded else texts


def _rewritten(
    texts: pa.Array, marks: str, pattern_around: Callable[[str], str], decimal_for: Callable[[str], str]
) -> pa.Array:
    """Those that are numbers under one of the decimal marks become plain. The others stay."""
    reads_both_ways = mask(pc.match_substring_regex(texts, _READS_BOTH_WAYS))
    settled = decimal_for(texts[int(reads_both_ways.argmax())].as_py()) if reads_both_ways.any() else None
    plain = texts
    for decimal in marks:
        fits = _are_wholly(texts, pattern_around(_written_with(decimal)))
        if settled not in (None, decimal):
            fits = fits & ~reads_both_ways
        if fits.any():
            plain = pc.replace_with_mask(plain, pa.array(fits), _undressed(texts.filter(fits), decimal))
    return plain


def _are_wholly(texts: pa.Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def _written_with(decimal: str) -> str:
    """The pattern of an unsigned number with this decimal mark, with or without separators between thousands."""
    other_mark = "," if decimal == "." else "."
    thousands = "|".join(f"(?:[{separators}]\\d{{3}})+" for separators in (other_mark, _SPACERS))
    whole = f"[1-9]\\d{{0,2}}(?:{thousands})|\\d+"
    if decimal == ".":
        whole += f"|{_IN_LAKHS}"
    fraction = f"[{decimal}]\\d+"
    return f"(?:(?:{whole})(?:{fraction})?|{fraction})(?:[eE][+-]?\\d+)?"


def _signed(number: str) -> str:
    return f"[{_SIGNS}]?{number}"


def _dressed(number: str) -> str:
    """With a sign, a currency, a percent sign, or an accountant's brackets or trailing minus."""
    amount = f"{_CURRENCY}{_GAP}[{_SIGNS}]?{number}|{number}(?:{_GAP}{_CURRENCY})?"
    return f"[{_SIGNS}]?(?:{amount}|{number}{_GAP}%)|\\((?:{amount})\\)|{number}-"


def _undressed(texts: pa.Array, decimal: str) -> pa.Array:
    texts = pc.replace_substring_regex(texts, "^(.*)-$", r"-\1")
    texts = pc.replace_substring_regex(texts, "[(\u2212]", "-")
    texts = pc.replace_substring_regex(texts, f"[^\\deE%{decimal}+-]", "")
    texts = pc.replace_substring(texts, ",", ".")
    return pc.replace_substring(texts, "%", "e-2")


def _suspects(texts: pa.Array, points_are_decimal: bool) -> np.ndarray:
    """The rows that may need rewriting, found from their bytes: a clean column costs next to nothing."""
    offsets, data = string_bytes(texts)  # (rows + 1,) and (bytes,)
    used = data[offsets[0] : offsets[-1]]
    if len(used) == 0:
        return np.empty(0, np.intp)
    ends = offsets[1:]
    is_suspect = data.take(ends - 1, mode="clip") == ord("-")
    if not points_are_decimal:
        tail = len(".000")
        is_suspect |= (data.take(ends - tail, mode="clip") == ord(".")) & (np.diff(offsets) > tail)
    # Spaces, quotes, brackets, $ and % sort below "+". So do other currencies and spaces, as signed bytes.
    signed = used.view(np.int8)
    if signed.min() <= ord(","):
        short = np.flatnonzero((np.diff(offsets) <= _LONGEST_NUMBER) & ~are_shaped_as_dates(texts))
        if len(short):
            is_odd = (signed < ord("+")) | (used == ord(","))
            odd_before = np.concatenate([[0], np.cumsum(is_odd, dtype=np.int32)])  # (bytes + 1,)
            is_suspect[short] |= (
                odd_before[ends[short] - offsets[0]] > odd_before[offsets[short] - offsets[0]]
            )
    return np.flatnonzero(is_suspect)
