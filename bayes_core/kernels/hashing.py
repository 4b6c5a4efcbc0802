"""Hashes that are the same on every machine. Stored tallies hold them, so they never change.

The mixer is SplitMix64's: Steele, Lea and Flood, "Fast splittable pseudorandom number generators", OOPSLA 2014.
"""

import hashlib
import json
from typing import Any

import numpy as np
import pyarrow as pa

from .arrays import Hashes, Ints, ranges, string_bytes, string_lengths

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio: its multiples spread evenly
_WORD_BYTES = 8


def mix(hashes: Hashes) -> Hashes:
    """The SplitMix64 finaliser: every input bit moves every output bit."""
    hashes = np.bitwise_xor(hashes, hashes >> 30)
    hashes *= 0xBF58476D1CE4E5B9
    hashes ^= hashes >> 27
    hashes *= 0x94D049BB133111EB
    hashes ^= hashes >> 31
    return hashes


def hash_strings(texts: pa.Array) -> Hashes:
    """The sum of the mixed 8-byte words of each string. The empty string hashes to 0."""
    offsets, data = string_bytes(texts)
    padded = np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(_WORD_BYTES, np.uint8)])
    word_at = np.ndarray(len(padded) - _WORD_BYTES + 1, "<u8", padded, strides=(1,))  # one for every byte
    starts = offsets[:-1] - offsets[0]
    lengths = string_lengths(texts).astype(np.int64)

    def mixed(starts: Ints, bytes_left: Ints) -> Hashes:
        """The hash of the word at each start, with so many bytes of its string still to come."""
        remaining = bytes_left.view(np.uint64)
        words = word_at[starts]
        words <<= (_WORD_BYTES - np.minimum(remaining, _WORD_BYTES)) * 8  # drop the next string's bytes
        return mix(words + remaining * GOLDEN)

    if lengths.max(initial=0) <= _WORD_BYTES:
        return mixed(starts, lengths)
    word_counts = (lengths + _WORD_BYTES - 1) // _WORD_BYTES
    skipped = ranges(np.zeros_like(lengths), word_counts) * _WORD_BYTES
    words = mixed(starts.repeat(word_counts) + skipped, lengths.repeat(word_counts) - skipped)
    running_sums = np.concatenate([np.zeros(1, np.uint64), words.cumsum()])
    ends = word_counts.cumsum()
    return running_sums[ends] - running_sums[ends - word_counts]


def digest(*parts: Any) -> str:
    """The SHA-256 of some values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
