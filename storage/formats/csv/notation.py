"""Numbers as people write them in CSV files, such as 1.234,5 or $1,200, rewritten as plain ones."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from ....bayes_core.kernels.arrays import mask, pc, string_bytes

_LONGEST_NUMBER = 48
_SPACERS = " '\u00a0\u202f\u2009\u2019"
_SIGNS = "+\u2212-"
_CURRENCY = "[$€£¥₹]"
_GAP = "[ \u00a0\u202f]?"
_DRESSING = f"[\\s\u00a0\u202f()%$€£¥₹{_SIGNS}]*"
_MAY_BE_A_NUMBER = f"^{_DRESSING}[.,]?\\d[\\d.,{_SPACERS}]*([eE][+-]?\\d+)?{_DRESSING}$"
_READS_BOTH_WAYS = f"^{_DRESSING}[1-9]\\d{{0,2}}[.,]\\d{{3}}{_DRESSING}$"


def _written_with(decimal: str) -> str:
    groups = "|".join(f"(?:[{spacer}]\\d{{3}})+" for spacer in ("," if decimal == "." else ".", _SPACERS))
    whole = f"[1-9]\\d{{0,2}}(?:{groups})|\\d+" + ("|[1-9]\\d?(?:,\\d\\d)+,\\d{3}" if decimal == "." else "")
    return f"(?:(?:{whole})(?:[{decimal}]\\d+)?|[{decimal}]\\d+)(?:[eE][+-]?\\d+)?"


def _dressed(number: str) -> str:
    """With a currency, a percent sign, or an accountant's brackets or trailing minus."""
    amount = f"{_CURRENCY}{_GAP}[{_SIGNS}]?{number}|{number}(?:{_GAP}{_CURRENCY})?"
    return f"[{_SIGNS}]?(?:{amount}|{number}{_GAP}%)|\\((?:{amount})\\)|{number}-"


def decimal_evidence(cells: pa.Array) -> str | None:
    """The decimal mark that a column of numbers can only have, if its cells show one."""
    texts = pc.utf8_trim_whitespace(pc.unique(cells).drop_null())
    marked = texts.filter(pc.match_substring_regex(texts, "[.,].*\\d"))
    point, comma = (
        mask(pc.match_substring_regex(marked, f"^(?:{_dressed(_written_with(m))})$")) for m in ".,"
    )
    if np.count_nonzero(point | comma) < 0.9 * len(marked):
        return None  # dates, addresses or lists
    only_point, only_comma = np.count_nonzero(point & ~comma), np.count_nonzero(comma & ~point)
    return None if only_point == only_comma else "." if only_point > only_comma else ","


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
    doubtful = found.filter(pc.match_substring_regex(found, _READS_BOTH_WAYS))
    settled = decimal_for(doubtful[0].as_py()) if len(doubtful) else None
    plain = found
    for decimal in marks:
        number = _written_with(decimal)
        fits = mask(
            pc.match_substring_regex(
                found, f"^(?:[{_SIGNS}]?{number})$" if is_coded else f"^(?:{_dressed(number)})$"
            )
        )
        if settled not in (None, decimal):
            fits = fits & ~mask(pc.match_substring_regex(found, _READS_BOTH_WAYS))
        if fits.any():
            plain = pc.replace_with_mask(plain, pa.array(fits), _undressed(found.filter(fits), decimal))
    replaced = np.zeros(len(texts), bool)
    replaced[rows] = True
    texts = pc.replace_with_mask(texts, pa.array(replaced), plain)
    return pa.DictionaryArray.from_arrays(cells.indices, texts) if is_coded else texts


def _undressed(texts: pa.Array, decimal: str) -> pa.Array:
    texts = pc.replace_substring_regex(texts, "^(.*)-$", r"-\1")
    texts = pc.replace_substring_regex(texts, "[(\u2212]", "-")
    texts = pc.replace_substring_regex(texts, f"[^\\deE%{decimal}+-]", "")
    return pc.replace_substring(pc.replace_substring(texts, ",", "."), "%", "e-2")


def _suspects(texts: pa.Array, points_are_decimal: bool) -> np.ndarray:
    """The rows that may need rewriting, found from their bytes: a clean column costs next to nothing."""
    offsets, data = string_bytes(texts)
    used = data[offsets[0] : offsets[-1]]
    suspect = np.zeros(len(texts), bool)
    # Spaces, quotes, brackets, $ and % sort below "+"; other currencies and spaces are not ASCII.
    if used.view(np.int8).min(initial=127) <= ord(","):
        odd = (used.view(np.int8) < ord("+")) | (used == ord(","))
        short = np.flatnonzero(np.diff(offsets) <= _LONGEST_NUMBER)
        odd_before = np.concatenate([[0], np.cumsum(odd, dtype=np.int32)]) if len(short) else np.empty(0)
        suspect[short] = odd_before[offsets[short + 1] - offsets[0]] > odd_before[offsets[short] - offsets[0]]
    if len(used):
        suspect |= data.take(offsets[1:] - 1, mode="clip") == ord("-")
    if not points_are_decimal and len(used):
        suspect |= (data.take(offsets[1:] - 4, mode="clip") == ord(".")) & (np.diff(offsets) > 4)
    return np.flatnonzero(suspect)
