"""Hashes of cells for telling rows apart. Stored sketches hold their sums, so they never change.

A value has one hash whether its file typed it or spelled it, and a missing cell has 0. They are not yet well mixed.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..cells.numbers import MISSING_MARKS, all_numbers, read_numbers
from ..cells.values import (
    LARGEST_EXACT_INTEGER,
    Coded,
    are_shaped_as_dates,
    as_text,
    coded,
    fold,
    fold_all,
    may_be_numbers,
)
from ..kernels.arrays import Floats, Hashes, Ints, Mask, mask, pc, string_lengths, strings
from ..kernels.hashing import GOLDEN, hash_strings, mix

# A column as it was read, or as counting has parsed it already.
Cells = pa.Array | Coded | Floats

_MISSING_NUMBER = np.array([np.nan]).view(np.uint64)[0]
# Words that another format would store as a number, or as no value.
_SYNONYMS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0} | dict.fromkeys(MISSING_MARKS, np.nan)
_SYNONYM_HASHES = pa.array(hash_strings(strings(list(_SYNONYMS))))
_SYNONYM_NUMBERS = np.array(list(_SYNONYMS.values()))
_LONGEST_SYNONYM = max(map(len, _SYNONYMS))
_FEW_CELLS = 2048  # so few that each call costs more than its cells do
_PROBED_CELLS = 256
_MOMENT_TYPES = (pa.timestamp("ns"), pa.timestamp("ns", "UTC"), pa.timestamp("us"))
_DAY = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
_TIME = r"[T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,9})?)?"
_MOMENT_SPELLINGS = (f"^{_DAY}({_TIME})?$", rf"^{_DAY}{_TIME}(Z|[+-]\d\d(:?\d\d)?)$")
_TICKS_A_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_MICROSECONDS_A_SECOND = 10**6


class HashedColumn(NamedTuple):
    """Cells that are ready to be added into their rows' hashes."""

    values: NDArray[Any]  # hashes that are salted already, or numbers
    codes: Ints | None  # each row's place among the hashes, unless there is one for each row
    salt: np.uint64  # of the column's name, so that a row's hash is the sum of its cells' in any order

    def first(self, rows: int) -> "HashedColumn":
        if self.codes is None:
            return self._replace(values=self.values[:rows])
        return self._replace(codes=self.codes[:rows])


def hashed_columns(columns: Mapping[str, Cells]) -> dict[str, HashedColumn]:
    values = {name: _as_values(cells) for name, cells in columns.items()}
    texts = {name: cells.spellings if isinstance(cells, Coded) else cells for name, cells in values.items()}
    text_hashes = _hash_each({name: cells for name, cells in texts.items() if isinstance(cells, pa.Array)})

    hashed = {}
    for name, cells in values.items():
        own = cells if isinstance(cells, np.ndarray) else text_hashes[name]
        salt = _salt(name)
        codes = cells.codes if isinstance(cells, Coded) else None
        hashed[name] = HashedColumn(own * salt if own.dtype == np.uint64 else own, codes, salt)
    return hashed


def summed_hashes(columns: Iterable[HashedColumn], rows: int) -> Hashes:
    """Every column goes through one buffer, which stays in the processor's cache."""
    total = np.zeros(rows, np.uint64)
    buffer = np.empty(rows, np.uint64)
    for values, codes, salt in columns:
        if codes is not None:
            total += values.take(codes, out=buffer, mode="wrap")
        elif values.dtype == np.uint64:
            total += values
        else:
            total += np.multiply(_hash_numbers(values, buffer), salt, out=buffer)
    return total


@cache
def _salt(name: str) -> np.uint64:
    """Odd, so that multiplying by it loses no bit."""
    return mix(np.array([crc32(fold(name).encode())], np.uint64) + GOLDEN)[0] | np.uint64(1)


def _as_values(cells: Cells) -> Floats | Hashes | Coded | pa.Array:
    """Numbers, or the hashes of moments. All else becomes text, coded if it repeats."""
    if isinstance(cells, Coded | np.ndarray):
        return cells
    kind = cells.type
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return _hash_moments(cells)
    if pa.types.is_integer(kind) or pa.types.is_float64(kind):
        numbers = read_numbers(cells)
        if numbers.texts is None:
            return numbers.values
    if pa.types.is_dictionary(kind) or pa.types.is_boolean(kind):
        return coded(cells)
    texts = as_text(cells)
    if len(texts) > _FEW_CELLS:  # most long columns are of one type throughout, which one cast shows
        numbers = all_numbers(texts)
        if numbers is not None and numbers.are_within(LARGEST_EXACT_INTEGER):
            return numbers.values
        if are_shaped_as_dates(texts[:1]).all() and (hashes := _hash_if_all_moments(texts)) is not None:
            return hashes
    repeats = len(texts) > _FEW_CELLS and len(pc.unique(texts[:_PROBED_CELLS])) < _PROBED_CELLS // 2
    return coded(texts) if repeats else texts


def _hash_numbers(values: NDArray[Any], out: Hashes) -> Hashes:
    np.add(values, 0.0, out=out.view(np.float64))  # minus zero becomes zero
    out ^= _MISSING_NUMBER
    if np.isnan(values.min(initial=0)):
        out[np.isnan(values)] = 0
    return out.byteswap(inplace=True)  # round numbers differ in their high bits, which a product would lose


def _hash_moments(moments: pa.Array) -> Hashes:
    """To the microsecond. A date is its midnight, and a moment with a zone is taken in UTC."""
    if pa.types.is_date(moments.type):
        moments = moments.cast(pa.timestamp("s"))
    ticks = moments.cast(pa.int64()).fill_null(0).to_numpy()
    ticks_a_second = _TICKS_A_SECOND[moments.type.unit]
    if ticks_a_second > _MICROSECONDS_A_SECOND:
        microseconds = ticks // (ticks_a_second // _MICROSECONDS_A_SECOND)
    else:
        microseconds = ticks * (_MICROSECONDS_A_SECOND // ticks_a_second)
    hashes = microseconds.view(np.uint64) + GOLDEN
    if moments.null_count:
        hashes[mask(moments.is_null())] = 0
    return hashes


def _hash_each(columns: Mapping[str, pa.Array]) -> dict[str, Hashes]:
    """Short columns are hashed end to end, in one call."""
    short = {name: texts for name, texts in columns.items() if len(texts) <= _FEW_CELLS}
    hashes = {name: _hash_texts(texts) for name, texts in columns.items() if name not in short}
    if short:
        ends = np.cumsum([len(texts) for texts in short.values()])
        joined = _hash_texts(pa.concat_arrays(list(short.values())))
        hashes |= zip(short, np.split(joined, ends[:-1]), strict=True)
    return hashes


def _hash_texts(texts: pa.Array) -> Hashes:
    texts = pc.utf8_trim_whitespace(texts.fill_null("") if texts.null_count else texts)
    hashes = np.zeros(len(texts), np.uint64)
    is_left = string_lengths(texts) > 0
    may_be_numeric = may_be_numbers(texts)
    if may_be_numeric.any():
        is_date = may_be_numeric & are_shaped_as_dates(texts)
        for is_tried, hash_some in (
            (is_date, _hash_spelled_moments),
            (may_be_numeric & ~is_date, _hash_spelled_numbers),
        ):
            if is_tried.any():
                found = hash_some(_where(texts, is_tried))
                hashes[is_tried] = found
                is_left[is_tried] = found == 0
    if is_left.any():
        hashes[is_left] = _hash_words(_where(texts, is_left))
    return hashes


def _where(texts: pa.Array, is_wanted: Mask) -> pa.Array:
    return texts if is_wanted.all() else texts.filter(is_wanted)


def _hash_words(words: pa.Array) -> Hashes:
    hashes = hash_strings(fold_all(words))
    short = np.flatnonzero(string_lengths(words) <= _LONGEST_SYNONYM)
    places = pc.index_in(pa.array(hashes[short]), _SYNONYM_HASHES)
    numbers = _SYNONYM_NUMBERS.take(places.drop_null().to_numpy())
    hashes[short[mask(places.is_valid())]] = _hash_numbers(numbers, np.empty(len(numbers), np.uint64))
    return hashes


def _hash_spelled_numbers(texts: pa.Array) -> Hashes:
    """0 for a cell that is no number, or one too long for a float to tell from its neighbours."""
    values = read_numbers(texts).values
    exact = np.where(np.abs(values) < LARGEST_EXACT_INTEGER, values, np.nan)
    return _hash_numbers(exact, np.empty(len(exact), np.uint64))


def _hash_spelled_moments(texts: pa.Array) -> Hashes:
    """0 for a cell that is not in ISO 8601."""
    if (hashes := _hash_if_all_moments(texts)) is not None:
        return hashes
    hashes = np.zeros(len(texts), np.uint64)
    for spelling in _MOMENT_SPELLINGS:
        fits = mask(pc.match_substring_regex(texts, spelling))
        if fits.any() and (found := _hash_if_all_moments(texts.filter(fits))) is not None:
            hashes[fits] = found
    return hashes


def _hash_if_all_moments(texts: pa.Array) -> Hashes | None:
    for kind in _MOMENT_TYPES:
        with suppress(pa.ArrowInvalid):
            texts[:1].cast(kind)  # a failing cast is slow, so fail on one cell if we can
            return _hash_moments(texts.cast(kind))
    return None
