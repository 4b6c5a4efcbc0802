"""Counting numbers by their leading bits.

A number's key is an integer that sorts as the number does. Dropping low bits of the keys merges neighbours, so
histograms can be made coarser, and added up, in any order.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Floats, Ints, count_by, firsts, sorted_codes

_MAGNITUDE = np.int64(2**63 - 1)


class Histogram(NamedTuple):
    dropped_bits: int
    buckets: Ints  # ascending keys
    counts: Ints  # (buckets, classes)


def flip_negatives(bits: Ints) -> Ints:
    """Between a float's bits and its key. Its own inverse."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


def histogram_of(
    values: Floats, sizes: Ints, weights: Ints | None, most: int, at_least: int | None
) -> Histogram:
    """In at most `most` buckets, with `at_least` so many bits dropped. `sizes` are of the classes, in order."""
    if len(values) <= most:
        return _counted(*sorted_codes(_keys(values)), sizes, weights, most, 0)
    if at_least is None:  # some of the rows need no more bits dropped than all do
        at_least = _bits_to_drop(np.sort(_keys(values[:: len(values) // (2 * most) + 1])), most)
    keys, codes = _dense_codes(values, at_least, 4 * len(values) // len(sizes)) or sorted_codes(
        _keys(values) >> at_least
    )
    return _counted(keys, codes, sizes, weights, most, at_least)


def coarsened(dropped: int, ascending: Ints, counts: Ints, most: int) -> Histogram:
    """From a row of counts for each key. Keys may repeat."""
    bits = _bits_to_drop(ascending, most)
    ascending = ascending >> bits
    starts = firsts(ascending).nonzero()[0]
    if len(starts) < len(ascending):
        ascending, counts = ascending.take(starts), np.add.reduceat(counts, starts)
    return Histogram(dropped + bits, ascending, counts)


def _counted(
    keys: Ints, codes: Ints, sizes: Ints, weights: Ints | None, most: int, dropped: int
) -> Histogram:
    """`codes`, which are used up, are each value's place among the ascending `keys`."""
    classes = len(sizes)
    if len(keys) * classes > 4 * len(codes) + most * classes:  # merge keys first, to keep the table small
        bits = _bits_to_drop(keys, most)
        is_first = firsts(keys >> bits)
        keys, codes, dropped = keys[is_first] >> bits, (is_first.cumsum() - 1).take(codes), dropped + bits
    codes += (np.arange(classes) * len(keys)).repeat(sizes)
    counts = count_by(codes, classes * len(keys), weights).reshape(classes, len(keys))
    occurring = np.flatnonzero(counts.any(axis=0))
    return coarsened(dropped, keys.take(occurring), counts.take(occurring, axis=1).T, most)


def _dense_codes(values: Floats, dropped: int, most_keys: int) -> tuple[Ints, Ints] | None:
    """Every key between the values' least and greatest magnitudes, unless too many, and each value's place."""
    if dropped == 0:
        return None
    bits = values.view(np.int64)
    codes = bits & _MAGNITUDE
    codes >>= dropped
    below, highest = int(codes.min()) - 1, int(codes.max())
    has_zero = below < 0
    if has_zero:  # it is far from all else, so it takes the place below them
        below = int((codes - 1).view(np.uint64).min())
    span = highest - below + 1
    if not 0 < span <= most_keys // 2:
        return None
    if has_zero:
        np.maximum(codes, below, out=codes)
        bits = (values + 0.0).view(np.int64)  # minus zero becomes zero
    codes -= below
    codes ^= bits >> 63
    codes += span
    magnitudes = np.arange(below, below + span)
    magnitudes[0] = 0
    return np.concatenate([~magnitudes[::-1], magnitudes]), codes


def _keys(values: Floats) -> Ints:
    return flip_negatives((values + 0.0).view(np.int64))  # minus zero becomes zero


def _bits_to_drop(ascending: Ints, most: int) -> int:
    if len(ascending) <= most:
        return 0
    # Neighbours stay apart until the highest bit in which they differ is dropped.
    differences = (ascending[1:] ^ ascending[:-1]).view(np.uint64)
    differences.partition(-most)
    return int(differences[-most]).bit_length()
