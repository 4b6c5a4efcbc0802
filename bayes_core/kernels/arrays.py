"""Whole-array helpers that counting and scoring share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]

pc: Any = pyarrow.compute  # its functions are generated at import, so no type checker sees them

_QUICKER_TO_SORT = 2048  # keys, than to hash


def strings(values: Sequence[str | None]) -> pa.Array:
    return pa.array(values, pa.string())


def mask(flags: pa.Array) -> Mask:
    """Arrow booleans as NumPy's, with null as false."""
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)


def string_bytes(texts: pa.Array) -> tuple[Ints, NDArray[np.uint8]]:
    """The offsets and the bytes behind an array of strings, without a copy."""
    _, offsets, data = texts.buffers()
    if len(texts) == 0 or data is None:
        return np.zeros(len(texts) + 1, np.int32), np.empty(0, np.uint8)
    return np.frombuffer(offsets, np.int32, len(texts) + 1, texts.offset * 4), np.frombuffer(data, np.uint8)


def string_lengths(texts: pa.Array) -> Ints:
    offsets, _ = string_bytes(texts)
    return offsets[1:] - offsets[:-1]


def is_ascii(texts: pa.Array) -> bool:
    offsets, data = string_bytes(texts)
    return bool(data[offsets[0] : offsets[-1]].max(initial=0) < 128)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, end to end."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def firsts(ascending: np.ndarray) -> Mask:
    """Where each run of equal values starts."""
    is_first = np.empty(len(ascending), bool)
    is_first[:1] = True
    np.not_equal(ascending[1:], ascending[:-1], out=is_first[1:])
    return is_first


def sorted_codes(keys: np.ndarray) -> tuple[np.ndarray, Ints]:
    """The distinct keys, ascending, and each key's place among them: `np.unique`, in less time."""
    if len(keys) <= _QUICKER_TO_SORT:
        return _by_sorting(keys)
    encoded = pa.array(keys).dictionary_encode()
    distinct, places = _by_sorting(encoded.dictionary.to_numpy())
    return distinct, places.take(encoded.indices.to_numpy())


def _by_sorting(keys: np.ndarray) -> tuple[np.ndarray, Ints]:
    order = keys.argsort()
    ascending = keys.take(order)
    is_first = firsts(ascending)
    codes = np.empty(len(keys), np.intp)
    codes[order] = is_first.cumsum() - 1
    return ascending[is_first], codes


def count_by(slots: Ints, size: int, weights: Ints | None = None) -> Ints:
    """How many rows fall in each of `size` slots; a row counts `weights` times."""
    return np.bincount(slots, weights, size).astype(np.int64, copy=False)


def sum_by(slots: Ints, size: int, terms: Floats) -> Floats:
    return np.bincount(slots, terms, size).astype(np.float64, copy=False)


def count_sparse(slots: Ints, size: int, weights: Ints | None = None) -> tuple[Ints, Ints]:
    """The occupied slots, ascending, and their counts, in memory bounded by the rows."""
    if size > 8 * len(slots) + 1024:
        occupied, slots = _by_sorting(slots)
        return occupied, count_by(slots, len(occupied), weights)
    counts = count_by(slots, size, weights)
    occupied = (counts != 0).nonzero()[0]
    return occupied, counts.take(occupied)
