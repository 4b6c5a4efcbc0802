"""How much it proves that two tables have the same rows in the same order."""

from collections.abc import Sequence
from math import lgamma, log

import numpy as np

from ..kernels.arrays import Hashes, firsts

PROOF_BITS = 30  # chance would do it once in a billion times
# One odd row among common ones is up to three surprises: itself, and the two rows after it.
_SURPRISES_AN_EVENT = 3


def opening_of(rows: Hashes) -> int:
    """How many first rows are too surprising to come again by chance; 0 if all of them are not.

    A row is a surprise unless it also came after the row before it, the last time that one was seen. So fifty
    rows of `0` hold no surprise, nor does `A, B, A, B`, nor a sorted table of few values.

    >>> opening_of(np.arange(100, dtype=np.uint64)), opening_of(np.arange(100, dtype=np.uint64) % 2)
    (30, 0)
    """
    if len(rows) < PROOF_BITS:
        return 0
    if len(set(rows[:PROOF_BITS].tolist())) == PROOF_BITS:
        return PROOF_BITS
    by_row_before = rows[:-1].argsort(kind="stable")
    is_unprecedented = np.empty(len(by_row_before), bool)
    is_unprecedented[by_row_before] = firsts(rows[:-1][by_row_before])
    is_surprise = np.empty(len(by_row_before), bool)
    is_surprise[by_row_before] = firsts(rows[1:][by_row_before])

    events = np.cumsum(is_surprise | is_unprecedented) / _SURPRISES_AN_EVENT
    lengths = np.arange(2, len(rows) + 1)
    bits_of_places = events * np.log2(1 + lengths / events)  # to say where so many events fall
    bits = np.maximum(bits_of_places, np.cumsum(is_unprecedented))
    is_enough = bits >= PROOF_BITS
    return int(lengths[is_enough.argmax()]) if is_enough.any() else 0


def run_from(start: Hashes, rows: Hashes, at_least: int) -> tuple[int, int]:
    """Where in `rows` the first `at_least` of `start` occur, and for how long the two then agree. Else 0 and 0."""
    if not 0 < at_least <= len(start):
        return 0, 0
    byte = rows.tobytes().find(start[:at_least].tobytes())
    if byte < 0:
        return 0, 0
    place = byte // rows.itemsize
    length = min(len(start), len(rows) - place)
    differs = start[:length] != rows[place : place + length]
    return place, int(differs.argmax()) if differs.any() else length


def arrangement_bits(totals: Sequence[int]) -> float:
    """What it takes to say which rows had which outcome: the log of the multinomial coefficient.

    >>> round(arrangement_bits([50, 0]), 1), round(arrangement_bits([63, 1]), 1)
    (0.0, 6.0)
    """
    return (lgamma(sum(totals) + 1) - sum(lgamma(total + 1) for total in totals)) / log(2)
