"""Groups: the distinct combinations of values in some columns."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ..cells.values import Coded, coded, keys_of
from ..cells.vocabulary import fold_spellings
from ..kernels.arrays import Hashes, Ints, count_by, sorted_codes, strings
from ..kernels.hashing import GOLDEN, hash_strings, mix

# Flagging every possible slot beats sorting the occupied ones, until the slots outnumber the rows by far.
_MOST_SLOTS_A_ROW = 8
_SLOTS_ALWAYS_FLAGGED = 1024


def combine(columns: Sequence[Coded], rows: int) -> tuple[tuple[pa.Array, ...], Ints, int]:
    """The combinations of values that occur, sorted by their codes. With no columns, all rows are one.

    Returns each column's spellings (combinations,), each row's combination (rows,), and how many there are.
    """
    places = np.zeros(rows, np.intp)
    size = min(rows, 1)
    for column in columns:
        width = len(column.spellings)
        places, size = _ranks(places * width + column.codes, size * width)
    example = _one_row_of_each(places, size)
    return tuple(column.spellings.take(column.codes[example]) for column in columns), places, size


def folded(spellings: pa.Array, weights: Ints, case_sensitive: bool) -> Coded:
    """A column coded by value, in sorted order with the blank first, under its commonest spellings."""
    column = coded(spellings)
    totals = count_by(column.codes, len(column.spellings), weights)
    values, codes = fold_spellings(column.spellings, keys_of(column.spellings, case_sensitive), totals)
    codes = np.where(codes == values.missing, 0, codes + 1)  # the blank moves to the front
    return Coded(pa.concat_arrays([strings([""]), values.spellings]), codes[column.codes])


class GroupIndex:
    """Finds rows' groups by a 64-bit hash of their keys, at a cost that hardly grows with the groups."""

    def __init__(self, groups: Sequence[pa.Array], case_sensitive: bool) -> None:
        self._case_sensitive = case_sensitive
        hashes = self._hashes(groups)
        self._order = np.argsort(hashes)
        self._known = hashes[self._order]

    def places_of(self, columns: Sequence[pa.Array]) -> Ints:
        """The place of each row's group, or the number of groups for an unseen one."""
        distinct, rows, _ = combine([coded(cells) for cells in columns], len(columns[0]))
        hashes = self._hashes(distinct)
        nearest = np.searchsorted(self._known, hashes).clip(max=len(self._known) - 1)
        is_known = self._known[nearest] == hashes
        return np.where(is_known, self._order[nearest], len(self._known))[rows]

    def _hashes(self, columns: Sequence[pa.Array]) -> Hashes:
        hashes = np.zeros(len(columns[0]), np.uint64)
        for spellings in columns:
            hashes = mix(hashes + GOLDEN) + hash_strings(keys_of(spellings, self._case_sensitive))
        return hashes


def distinct_counts(successes: Ints, trials: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct (successes, trials), sorted by trials, and each group's place among them."""
    trial_ranks, trial_values = _ranks(trials, int(trials.max()) + 1)
    success_ranks, success_values = _ranks(successes, int(successes.max()) + 1)
    places, size = _ranks(trial_ranks * success_values + success_ranks, trial_values * success_values)
    example = _one_row_of_each(places, size)
    return successes[example], trials[example], places


def _ranks(slots: Ints, size: int) -> tuple[Ints, int]:
    """Each slot's rank among the occupied ones, and how many those are. Slots are numbered below `size`."""
    if size > _MOST_SLOTS_A_ROW * len(slots) + _SLOTS_ALWAYS_FLAGGED:
        occupied, ranks = sorted_codes(slots)
        return ranks, len(occupied)
    is_occupied = np.zeros(size, bool)
    is_occupied[slots] = True
    return (np.cumsum(is_occupied) - 1)[slots], int(np.count_nonzero(is_occupied))


def _one_row_of_each(places: Ints, size: int) -> Ints:
    """(size,): a row that has each place."""
    rows = np.empty(size, np.intp)
    rows[places] = np.arange(len(places))
    return rows
